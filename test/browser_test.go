//go:build integration

package test

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/dev/child"
)

// A browser is one tab of a headless Chromium, driven by the DevTools protocol
// over a pair of pipes. That needs no port, and no module in go.mod.
type browser struct {
	tb      testing.TB
	to      *os.File
	from    *os.File
	replies *bufio.Reader
	session string
	lastID  int
	loaded  bool
	// requests are the URLs that pages asked for, and complaints all that reached the console.
	requests, complaints []string
}

// params are a command's, as the protocol defines them.
type params map[string]any

func newBrowser(tb testing.TB) *browser {
	tb.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		tb.Fatalf("install chromium, or name a build of it in CHROMIUM: %v", err)
	}
	// Not TempDir, which fails the test if one of Chromium's helpers is still writing.
	dir, err := os.MkdirTemp("", "log2span-browser-")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+dir, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-dev-shm-usage", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { _, _ = r.Close(), w.Close() })
		return r, w
	}
	itsIn, to := pipe()
	from, itsOut := pipe()
	cmd.ExtraFiles = []*os.File{itsIn, itsOut}
	process, err := child.Start(cmd, filepath.Join(dir, "chromium.log"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(process.Stop)
	_ = itsOut.Close() // so that its death ends a read

	b := &browser{tb: tb, to: to, from: from, replies: bufio.NewReader(from)}
	tab := call[struct{ TargetID string }](b, "Target.createTarget", params{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.do(domain+".enable", nil)
	}
	b.resize(1280, 900)
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

// receive reads one message, and notes it if it is an event.
func (b *browser) receive() (m message) {
	b.tb.Helper()
	_ = b.from.SetReadDeadline(time.Now().Add(2 * time.Minute))
	text, err := b.replies.ReadBytes(0)
	if err != nil {
		b.tb.Fatalf("chromium does not answer: %v", err)
	}
	m = decode[message](b.tb, text[:len(text)-1])
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, decode[struct{ Request struct{ URL string } }](b.tb, m.Params).Request.URL)
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
		b.complaints = append(b.complaints, string(m.Params))
	}
	return m
}

func decode[T any](tb testing.TB, text []byte) (v T) {
	tb.Helper()
	if err := json.Unmarshal(text, &v); err != nil {
		tb.Fatalf("%v in %.300s", err, text)
	}
	return v
}

func call[T any](b *browser, method string, p params) T {
	b.tb.Helper()
	b.lastID++
	command := params{"id": b.lastID, "method": method}
	if p != nil {
		command["params"] = p
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	if err == nil {
		_, err = b.to.Write(append(text, 0))
	}
	if err != nil {
		b.tb.Fatal(err)
	}
	for {
		if m := b.receive(); m.ID == b.lastID && m.Error != nil {
			b.tb.Fatalf("%s: %s", method, m.Error)
		} else if m.ID == b.lastID {
			return decode[T](b.tb, m.Result)
		}
	}
}

func (b *browser) do(method string, p params) {
	b.tb.Helper()
	call[struct{}](b, method, p)
}

// eval returns the value of a JavaScript expression, in which $ and $$ find elements.
func eval[T any](b *browser, expression string) T {
	b.tb.Helper()
	reply := call[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](b, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true, "includeCommandLineAPI": true})
	if reply.ExceptionDetails != nil {
		b.tb.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// open loads a file, with any #fragment, and returns its URL once it has been drawn.
func (b *browser) open(path string, fragment ...string) string {
	b.tb.Helper()
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	b.load("Page.navigate", params{"url": address + strings.Join(fragment, "")})
	return address
}

// load runs a command that loads a page, and waits until that has been drawn.
func (b *browser) load(method string, p params) {
	b.tb.Helper()
	b.loaded = false
	for b.do(method, p); !b.loaded; {
		b.receive()
	}
	b.waitFor(`!document.body.hasAttribute('aria-busy')`)
}

// waitFor waits until an expression is true, and the page has been drawn.
func (b *browser) waitFor(expression string) {
	b.tb.Helper()
	for deadline := time.Now().Add(time.Minute); !eval[bool](b, expression); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.tb.Fatalf("never true: %s\n%s", expression, b.complaints)
		}
	}
	b.settle()
}

// back presses the browser's Back button.
func (b *browser) back() {
	b.tb.Helper()
	history := call[struct {
		CurrentIndex int
		Entries      []struct{ ID int }
	}](b, "Page.getNavigationHistory", nil)
	before := eval[string](b, "location.href")
	b.do("Page.navigateToHistoryEntry", params{"entryId": history.Entries[history.CurrentIndex-1].ID})
	b.waitFor("location.href != " + strconv.Quote(before))
}

func (b *browser) settle() {
	b.tb.Helper()
	eval[bool](b, "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
}

func (b *browser) resize(width, height int) {
	b.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// drag presses the mouse at one fraction of an element's width, and lets go at another, at a fraction of its height.
func (b *browser) drag(selector string, from, to, height float64) {
	b.tb.Helper()
	element := "$(`" + selector + "`)"
	box := eval[struct{ X, Y, Width, Height float64 }](b, element+".scrollIntoView({block: 'center'}); "+element+".getBoundingClientRect().toJSON()")
	for i, event := range []string{"mousePressed", "mouseMoved", "mouseReleased"} {
		x := box.X + box.Width*[]float64{from, to, to}[i]
		b.do("Input.dispatchMouseEvent", params{"type": event, "x": x, "y": box.Y + box.Height*height, "button": "left", "clickCount": 1})
	}
	b.settle()
}

func (b *browser) click(selector string) {
	b.tb.Helper()
	b.drag(selector, 0.5, 0.5, 0.5)
}

// press presses keys, named as KeyboardEvent.key names them.
func (b *browser) press(keys ...string) {
	b.tb.Helper()
	for _, key := range keys {
		down := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]}
		if len(key) == 1 {
			down["text"] = key
		} else if key == "Enter" {
			down["text"] = "\r"
		}
		b.do("Input.dispatchKeyEvent", down)
		b.do("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key})
	}
	b.settle()
}

func (b *browser) screenshot(path string) {
	b.tb.Helper()
	b.settle()
	png, err := base64.StdEncoding.DecodeString(call[struct{ Data string }](b, "Page.captureScreenshot", nil).Data)
	if err == nil {
		err = os.WriteFile(path, png, 0o644)
	}
	if err != nil {
		b.tb.Fatal(err)
	}
}
