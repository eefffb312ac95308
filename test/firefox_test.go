//go:build integration

package test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// firefoxPreferences let it choose its port, and keep it off the network.
const firefoxPreferences = `
user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.trr.mode", 5);
user_pref("dom.push.connection.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("app.normandy.enabled", false);
`

// marionette is a headless Firefox, driven by WebDriver's commands over a connection on loopback.
type marionette struct {
	conn    net.Conn
	replies *bufio.Reader
	lastID  int
}

var sharedFirefox = sync.OnceValues(func() (*marionette, error) {
	var portFile string
	process, err := startBrowser(cmp.Or(os.Getenv("FIREFOX"), "firefox-esr"), func(path, profile string) (*exec.Cmd, error) {
		portFile = filepath.Join(profile, "MarionetteActivePort")
		cmd := exec.Command(path, "--headless", "--marionette", "--no-remote", "--profile", profile, "--window-size", "1280,1000")
		cmd.Env = append(os.Environ(), "HOME="+profile)
		return cmd, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o644)
	})
	if err != nil {
		return nil, err
	}
	m := &marionette{}
	err = process.WaitReady(context.Background(), answerWithin, func(ctx context.Context) error {
		port, err := os.ReadFile(portFile)
		if err == nil {
			m.conn, err = new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+string(port))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m.replies = bufio.NewReader(m.conn)
	if _, err = m.receive(); err == nil { // its greeting
		_, err = m.call("WebDriver:NewSession", params{})
	}
	return m, err
})

// receive reads one message, which follows its length and a colon.
func (m *marionette) receive() ([]byte, error) {
	_ = m.conn.SetReadDeadline(time.Now().Add(answerWithin))
	var length int
	if _, err := fmt.Fscanf(m.replies, "%d:", &length); err != nil {
		return nil, err
	}
	text := make([]byte, length)
	_, err := io.ReadFull(m.replies, text)
	return text, err
}

func (m *marionette) call(command string, p params) (json.RawMessage, error) {
	m.lastID++
	text, err := json.Marshal([]any{0, m.lastID, command, p})
	if err == nil {
		_, err = fmt.Fprintf(m.conn, "%d:%s", len(text), text)
	}
	if err == nil {
		text, err = m.receive()
	}
	var reply [4]json.RawMessage // its kind, the ID, an error and a result
	if err == nil {
		err = json.Unmarshal(text, &reply)
	}
	if err == nil && string(reply[2]) != "null" {
		err = fmt.Errorf("%.600s", reply[2])
	}
	return reply[3], err
}

// A firefox is the browser's one tab. Tests that have it must not run in parallel.
type firefox struct {
	*marionette
	tb testing.TB
}

func newFirefox(tb testing.TB) *browser {
	tb.Helper()
	m, err := sharedFirefox()
	if err != nil {
		tb.Fatalf("install firefox-esr, or name a build of it in FIREFOX: %v", err)
	}
	return &browser{&firefox{m, tb}, tb}
}

func (f *firefox) do(command string, p params) json.RawMessage {
	f.tb.Helper()
	result, err := f.call("WebDriver:"+command, p)
	if err != nil {
		f.tb.Fatalf("%s %v: %v", command, p, err)
	}
	return result
}

func (f *firefox) evaluate(expression string) []byte {
	f.tb.Helper()
	const finders = "const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];"
	return decode[struct{ Value json.RawMessage }](f.tb, f.do("ExecuteScript", params{"script": finders + "return (" + expression + ")"})).Value
}

func (f *firefox) navigate(address string) { f.do("Navigate", params{"url": address}) }

func (f *firefox) reload() { f.do("Refresh", params{}) }

func (f *firefox) goBack() { f.do("Back", params{}) }

func (f *firefox) mouse(from, to point, count int) {
	move := func(at point) params { return params{"type": "pointerMove", "x": int(at.X), "y": int(at.Y)} }
	actions := []params{move(from), {"type": "pointerDown", "button": 0}, move(to), {"type": "pointerUp", "button": 0}}
	if count == 0 {
		actions = actions[:1]
	}
	f.do("PerformActions", params{"actions": []params{{"type": "pointer", "id": "mouse", "actions": actions}}})
}

func (f *firefox) key(name string) {
	value := cmp.Or(map[string]string{"Tab": "\uE004", "Enter": "\uE006", "Escape": "\uE00C", "ArrowDown": "\uE015"}[name], name)
	actions := []params{{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}}
	f.do("PerformActions", params{"actions": []params{{"type": "key", "id": "keyboard", "actions": actions}}})
}
