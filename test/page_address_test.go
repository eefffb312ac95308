//go:build integration

package test

import (
	"slices"
	"strings"
	"testing"
)

// inEachBrowser runs a test in Chromium and in Firefox.
func inEachBrowser(t *testing.T, test func(*testing.T, *browser)) {
	t.Run("chromium", func(t *testing.T) { test(t, newChromium(t).browser) })
	t.Run("firefox", func(t *testing.T) { test(t, newFirefox(t)) })
}

func TestPageViewHasAnAddress(t *testing.T) {
	const view = `[$('#count').innerText, $('#active').innerText, $('#row-0').innerText, $('#detail').open && $('#detail').innerText,
		$('#search').value, document.documentElement.dataset.theme].join()`
	path := makePage(t, nil, mixed)
	inEachBrowser(t, func(t *testing.T, b *browser) {
		b.open(path)
		var views []string
		for _, step := range []func(){
			func() { b.click("#theme") },
			func() { b.click("#legend button") },
			func() { b.drag("#plot", 0.1, 0.6) },
			func() { b.press("/", "s", "h", "o", "p") },
			func() { b.click("#head > :nth-child(1) button") },
			func() { b.click("#row-1") },
		} {
			views = append(views, eval[string](b, view))
			if step(); eval[string](b, view) == views[len(views)-1] {
				t.Fatalf("step %d changes nothing", len(views))
			}
		}
		last, link := eval[string](b, view), eval[string](b, "location.hash")
		b.reload()
		if b.waitUntilDrawn(); eval[string](b, view) != last {
			t.Errorf("the view is\n%s\nand after a reload\n%s", last, eval[string](b, view))
		}
		for _, want := range slices.Backward(views) {
			if b.back(); eval[string](b, view) != want {
				t.Fatalf("Back gives\n%s\nwant\n%s", eval[string](b, view), want)
			}
		}
		if b.open(path, link); eval[string](b, view) != last {
			t.Errorf("the view is\n%s\nand by its link\n%s", last, eval[string](b, view))
		}
	})
}

func TestPageLinkShowsItsSelection(t *testing.T) {
	const inSight = `['#selected', '#selection-title'].map(s => $(s).getBoundingClientRect()).every(box => box.width > 0 && box.top >= 0 && box.bottom <= innerHeight)`
	path := makePage(t, nil, mixed)
	inEachBrowser(t, func(_ *testing.T, b *browser) {
		b.open(path, "#selection=15000~19000")
		b.wantTrue(inSight)
		b.open(path)
		b.goTo("#selection=100~900") // before anything was slow
		b.waitFor(inSight)
	})
}

func TestPageOpensARequestByItsID(t *testing.T) {
	path := makePage(t, nil, mixed)
	inEachBrowser(t, func(_ *testing.T, b *browser) {
		b.open(path, "#open="+slowestOfMixed)
		b.wantText("#detail", "2.36s", "Of its 2.36s", "Call validating webhook")
		b.press("Escape")
		b.waitFor(`!$('#detail').open && !location.hash.includes('open')`)
		b.back()
		b.wantText("#detail-title", "2.36s")

		for id, title := range map[string]string{
			slowestOfMixed[:8]: "2.36s", strings.ToUpper(slowestOfMixed): "2.36s", strings.ReplaceAll(slowestOfMixed, "-", ""): "2.36s",
			"ffffffffffff": "No such request", "event-9999": "No such request",
		} {
			b.goTo("#open=" + id)
			b.wantText("#detail-title", title)
		}
		b.goTo("#open=0")
		b.wantText("#detail-title", "requests have an ID that begins with 0")
		b.click("#detail-body button")
		b.wantText("#why", "Of its 2.36s")
		b.mouse(point{5, 5}, point{5, 5}, 1)
		b.waitFor(`!$('#detail').open`)
	})
}
