//go:build integration

package test

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// devTools is a headless Chromium, driven by the DevTools protocol over a pair of pipes. That needs no port, and no module in go.mod.
type devTools struct {
	to, from *os.File
	replies  *bufio.Reader
	lastID   int
}

var sharedChromium = sync.OnceValues(func() (*devTools, error) {
	itsIn, to, inErr := os.Pipe()
	from, itsOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	defer itsIn.Close()
	defer itsOut.Close() // so that its death ends a read
	_, err := startBrowser(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), func(path, profile string) (*exec.Cmd, error) {
		cmd := exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--disable-gpu", "--disable-quic",
			"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
			"--disable-dev-shm-usage", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND",
			"--disable-ipc-flooding-protection") // which ignores the changes of the address after 200 in 10 s
		if os.Geteuid() == 0 {
			cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
		}
		cmd.ExtraFiles = []*os.File{itsIn, itsOut}
		return cmd, nil
	})
	return &devTools{to: to, from: from, replies: bufio.NewReader(from)}, err
})

// A chromium is one tab. Tests that have one must not run in parallel.
type chromium struct {
	*browser
	*devTools
	session string
	loaded  bool
}

// newChromium opens a tab. The test fails if a page in it writes to the console, or asks for anything but itself.
func newChromium(tb testing.TB) *chromium {
	tb.Helper()
	tools, err := sharedChromium()
	if err != nil {
		tb.Fatalf("install chromium, or name a build of it in CHROMIUM: %v", err)
	}
	c := &chromium{devTools: tools}
	c.browser = &browser{c, tb}
	tab := call[struct{ TargetID string }](c, "Target.createTarget", params{"url": "about:blank"})
	c.session = call[struct{ SessionID string }](c, "Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}).SessionID
	tb.Cleanup(func() {
		c.settle()
		c.session = ""
		c.do("Target.closeTarget", params{"targetId": tab.TargetID})
	})
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		c.do(domain+".enable", nil)
	}
	c.resize(1280, 900)
	return c
}

type message struct {
	ID                    int
	Method, SessionID     string
	Params, Result, Error json.RawMessage
}

// receive reads one message, and notes it if it is an event.
func (c *chromium) receive() (m message) {
	c.tb.Helper()
	_ = c.from.SetReadDeadline(time.Now().Add(answerWithin))
	text, err := c.replies.ReadBytes(0)
	if err != nil {
		c.tb.Fatalf("chromium does not answer: %v", err)
	}
	if m = decode[message](c.tb, text[:len(text)-1]); m.SessionID != c.session {
		return m
	}
	switch m.Method {
	case "Page.loadEventFired":
		c.loaded = true
	case "Network.requestWillBeSent":
		request := decode[struct {
			Type    string
			Request struct{ URL string }
		}](c.tb, m.Params)
		if request.Type != "Document" || !strings.HasPrefix(request.Request.URL, "file:") {
			c.tb.Errorf("the page asks for %s", request.Request.URL)
		}
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
		c.tb.Errorf("the console has: %.1000s", m.Params)
	}
	return m
}

func call[T any](c *chromium, method string, p params) T {
	c.tb.Helper()
	c.lastID++
	command := params{"id": c.lastID, "method": method}
	if p != nil {
		command["params"] = p
	}
	if c.session != "" {
		command["sessionId"] = c.session
	}
	text, err := json.Marshal(command)
	if err == nil {
		_, err = c.to.Write(append(text, 0))
	}
	if err != nil {
		c.tb.Fatal(err)
	}
	for {
		if m := c.receive(); m.ID == c.lastID && m.Error != nil {
			c.tb.Fatalf("%s: %s", method, m.Error)
		} else if m.ID == c.lastID {
			return decode[T](c.tb, m.Result)
		}
	}
}

func (c *chromium) do(method string, p params) {
	c.tb.Helper()
	call[struct{}](c, method, p)
}

func (c *chromium) evaluate(expression string) []byte {
	c.tb.Helper()
	reply := call[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}](c, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true, "includeCommandLineAPI": true})
	if reply.ExceptionDetails != nil {
		c.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (c *chromium) navigate(address string) { c.load("Page.navigate", params{"url": address}) }

func (c *chromium) reload() { c.load("Page.reload", nil) }

func (c *chromium) load(method string, p params) {
	c.loaded = false
	for c.do(method, p); !c.loaded; {
		c.receive()
	}
}

func (c *chromium) goBack() {
	history := call[struct {
		CurrentIndex int
		Entries      []struct{ ID int }
	}](c, "Page.getNavigationHistory", nil)
	c.do("Page.navigateToHistoryEntry", params{"entryId": history.Entries[history.CurrentIndex-1].ID})
}

func (c *chromium) mouse(from, to point, count int) {
	send := func(event string, at point, button string) {
		c.do("Input.dispatchMouseEvent", params{"type": event, "x": at.X, "y": at.Y, "button": button, "clickCount": count})
	}
	if count == 0 {
		send("mouseMoved", to, "none")
		return
	}
	if send("mousePressed", from, "left"); to != from {
		send("mouseMoved", to, "left")
	}
	send("mouseReleased", to, "left")
}

func (c *chromium) key(name string) {
	down := params{"type": "keyDown", "key": name, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[name]}
	if len(name) == 1 {
		down["text"] = name
	} else if name == "Enter" {
		down["text"] = "\r"
	}
	c.do("Input.dispatchKeyEvent", down)
	c.do("Input.dispatchKeyEvent", params{"type": "keyUp", "key": name})
}

// search pastes text in place of what the search box has.
func (c *chromium) search(text string) {
	c.tb.Helper()
	at := c.boxOf("#search").at(0.1, 0.5)
	c.mouse(at, at, 3)
	c.do("Input.insertText", params{"text": text})
}

// copied clicks a button, and returns what that has put on the clipboard.
func (c *chromium) copied(selector string) string {
	c.tb.Helper()
	c.do("Browser.grantPermissions", params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	c.evaluate("navigator.clipboard.writeText('')")
	c.click(selector)
	c.waitFor("navigator.clipboard.readText().then(Boolean)")
	return eval[string](c.browser, "navigator.clipboard.readText()")
}

func (c *chromium) resize(width, height int) {
	c.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (c *chromium) screenshot(path string) {
	c.tb.Helper()
	c.settle()
	png, err := base64.StdEncoding.DecodeString(call[struct{ Data string }](c, "Page.captureScreenshot", nil).Data)
	if err == nil {
		err = os.WriteFile(path, png, 0o644)
	}
	if err != nil {
		c.tb.Fatal(err)
	}
}
