//go:build integration

package test

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// A driver gives real input to one tab of a headless browser.
type driver interface {
	// evaluate returns the value of an expression, as JSON. In it $ and $$ find elements.
	evaluate(expression string) []byte
	// navigate and reload return once a new document has loaded.
	navigate(address string)
	reload()
	goBack()
	// mouse moves to a point and, unless count is 0, presses there for the count'th time in a row and lets go at another.
	mouse(from, to point, count int)
	// key presses one, named as KeyboardEvent.key names it.
	key(name string)
}

type point struct{ X, Y float64 }

// A browser is a tab, as a test uses it.
type browser struct {
	driver
	tb testing.TB
}

// params are a command's, as its protocol defines them.
type params map[string]any

// answerWithin is far more than a browser needs, even on a busy machine.
const answerWithin = 2 * time.Minute

// startBrowser starts a program that all tests share, with a folder for its profile.
func startBrowser(program string, command func(path, profile string) (*exec.Cmd, error)) (*child.Process, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	profile, err := os.MkdirTemp(binDir, "profile-")
	if err != nil {
		return nil, err
	}
	cmd, err := command(path, profile)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(cmd, profile+".log")
	if err == nil {
		atExit = append(atExit, process.Stop)
	}
	return process, err
}

func decode[T any](tb testing.TB, text []byte) (v T) {
	tb.Helper()
	if err := json.Unmarshal(text, &v); err != nil {
		tb.Fatalf("%v in %.300s", err, text)
	}
	return v
}

func eval[T any](b *browser, expression string) T {
	b.tb.Helper()
	return decode[T](b.tb, b.evaluate(expression))
}

// element returns an expression for the first element that a selector finds.
func element(selector string) string { return "$(" + strconv.Quote(selector) + ")" }

// open loads a file anew, with any #fragment, and waits until it has been drawn.
func (b *browser) open(path string, fragment ...string) {
	b.tb.Helper()
	if eval[bool](b, "location.protocol == 'file:'") {
		b.navigate("about:blank")
	}
	b.navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String() + strings.Join(fragment, ""))
	b.waitUntilDrawn()
}

func (b *browser) waitUntilDrawn() {
	b.tb.Helper()
	b.waitFor(`!document.body.hasAttribute('aria-busy')`)
}

// goTo changes the fragment, as following a link to the same page does.
func (b *browser) goTo(fragment string) {
	b.tb.Helper()
	b.evaluate("location.hash = " + strconv.Quote(fragment))
	b.settle()
}

// waitFor waits until an expression is true, and the page has been drawn.
func (b *browser) waitFor(expression string) {
	b.tb.Helper()
	for deadline := time.Now().Add(answerWithin / 4); !eval[bool](b, expression); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.tb.Fatalf("never true: %s", expression)
		}
	}
	b.settle()
}

// back presses the browser's Back button.
func (b *browser) back() {
	b.tb.Helper()
	before := eval[string](b, "location.href")
	b.goBack()
	b.waitFor("location.href != " + strconv.Quote(before))
}

func (b *browser) settle() {
	b.tb.Helper()
	b.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
}

type box struct{ X, Y, Width, Height float64 }

// at returns the point at fractions of the width and the height.
func (r box) at(x, y float64) point { return point{r.X + r.Width*x, r.Y + r.Height*y} }

// boxOf scrolls an element into sight, and returns where it is.
func (b *browser) boxOf(selector string) box {
	b.tb.Helper()
	return eval[box](b, "(e => (e.scrollIntoView({block: 'center'}), e.getBoundingClientRect().toJSON()))("+element(selector)+")")
}

// drag presses the mouse at one fraction of an element's width, and lets go at another.
func (b *browser) drag(selector string, from, to float64) {
	b.tb.Helper()
	r := b.boxOf(selector)
	b.mouse(r.at(from, 0.5), r.at(to, 0.5), 1)
	b.settle()
}

func (b *browser) click(selector string) {
	b.tb.Helper()
	b.drag(selector, 0.5, 0.5)
}

func (b *browser) press(keys ...string) {
	b.tb.Helper()
	for _, key := range keys {
		b.key(key)
	}
	b.settle()
}

func (b *browser) text(selector string) string {
	b.tb.Helper()
	return eval[string](b, element(selector)+".innerText")
}

// wantText checks that an element shows each of the texts.
func (b *browser) wantText(selector string, texts ...string) {
	b.tb.Helper()
	b.wantTrue(element(selector) + ".checkVisibility()")
	got := b.text(selector)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			b.tb.Errorf("%s lacks %q:\n%s", selector, text, got)
		}
	}
}

func (b *browser) wantTrue(expression string) {
	b.tb.Helper()
	if !eval[bool](b, expression) {
		b.tb.Errorf("not true: %s", expression)
	}
}
