//go:build integration

package test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

// makePage runs report in the checkout, so that the page names files as a user would.
func makePage(tb testing.TB, stdin io.Reader, args ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "report.html")
	cmd := exec.Command(binary(tb), append([]string{"report", "--html", path}, args...)...)
	cmd.Dir, cmd.Stdin = checkout, stdin
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, out)
	}
	return path
}

// openPage opens a page, and at the end of the test checks that it stayed quiet and asked for nothing.
func openPage(t *testing.T, path string) *browser {
	t.Helper()
	b := newBrowser(t)
	address := b.open(path)
	t.Cleanup(func() {
		b.settle()
		if len(b.complaints) > 0 {
			t.Errorf("the console has:\n%s", strings.Join(b.complaints, "\n"))
		}
		if !slices.Equal(slices.Compact(b.requests), []string{address}) {
			t.Errorf("requests %q, want only the page itself", b.requests)
		}
	})
	return b
}

// wantText checks that an element shows each of the texts.
func (b *browser) wantText(selector string, texts ...string) {
	b.tb.Helper()
	got := eval[string](b, "$(`"+selector+"`).innerText")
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

func (b *browser) search(text string) {
	b.tb.Helper()
	b.click("#search")
	b.do("Input.insertText", params{"text": text})
}

// shown returns how many requests pass the filters.
func (b *browser) shown() int {
	b.tb.Helper()
	return eval[int](b, `parseInt($('#count').innerText.replaceAll(',', ''))`)
}

// zoomTo zooms the timeline to a period, in milliseconds from the start of the first log.
func (b *browser) zoomTo(from, to int) {
	b.tb.Helper()
	eval[string](b, fmt.Sprintf(`location.hash = 'zoom=%d~%d'`, from, to))
	b.settle()
}

const (
	sampleLog = "testdata/samples/apiserver-2026-04-28.log"
	mixed     = "testdata/ha/k8s-1.30-v3/cp-*"
	// colorAt is a function of fractions of the timeline's width and height.
	colorAt = `((x, y, plot = $('#plot'), copy = new OffscreenCanvas(1, 1).getContext('2d')) =>
		(copy.drawImage(plot, -Math.floor(x * plot.width), -Math.floor(y * plot.height)), [...copy.getImageData(0, 0, 1, 1).data]))`
)

// The counts are those of the sample's lines, by grep.
func TestPageFilters(t *testing.T) {
	b := openPage(t, makePage(t, nil, sampleLog))
	b.wantText(".finding", "The apiserver waited for etcd", "apiserver-2026-04-28.log:374")
	b.wantText("#warnings", "UTC was assumed")
	b.wantText("#count", "87 requests")
	b.wantText("#row-0", "3.90s", "kube-scheduler")

	b.search("KUBE-VIP update")
	b.wantTrue(`$$('#rows .row').length > 0 && $$('#rows .row').every(row => /Update.*kube-vip/s.test(row.innerText))`)
	b.click("#reset")
	b.search("d59fc2eb-ef35") // an audit-id
	b.wantText("#count", "1 of 87")
	b.search("nothing like it")
	b.wantText("#table", "No request matches")
	b.click("#reset")

	b.click("#story .incident")
	b.wantText("#count", "39 of 87")
	b.click("#reset")

	b.click("#head > :nth-child(2) button")
	b.wantText("#row-0", "502ms")
	b.click("#head > :nth-child(1) button")
	b.wantText("#row-0", "06:53:15.4")
}

func TestPageLanes(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/follower-restart/*.log.gz"))
	b.wantText("#lane-labels", "etcd-1", "etcd-2", "etcd-3", "kube-apiserver")
	// The logs begin at 11:09:06.8, and etcd-1 is away from 11:09:19 to 11:09:39.
	b.zoomTo(-20_000, 60_000)
	b.wantTrue(`(([r, g]) => r > 2 * g)(` + colorAt + `(0.55, 0.15))`)
	b.wantTrue(colorAt + `(0.55, 0.6)[3] == 0`)                                               // etcd-3 is not
	b.wantTrue(`(([r, g, , a]) => a > 0 && Math.abs(r - g) < 20)(` + colorAt + `(0.2, 0.6))`) // and has no log before that
	b.wantTrue(colorAt + `(0.55, 117.5 / 262)[3] == 255`)                                     // the stripe of etcd-2, which leads

	b.click("#lane-labels button:nth-child(4)")
	b.wantText("#count", "11 of 11")
	b.click("#lane-labels button:nth-child(2)")
	b.wantText("#filters", "process: etcd etcd-2", "0 of 11")
}

func TestPageOpensARequestFromTheTimeline(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/follower-restart/*.log.gz"))
	b.drag("#plot", 0.5, 0.5, 199.0/262) // the top of the fourth lane
	b.settle()
	b.wantTrue(`$('#detail').open`)
	b.wantText("#detail-title", "28.")
}

func TestPageSelection(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/follower-restart/*.log.gz"))
	b.drag("#plot", 0.5, 0.55, 0.5) // every request began before it
	b.wantText("#count", "11 of 11")

	b.open(makePage(t, nil, mixed), "#zoom=0~60000")
	b.requests = b.requests[:1]
	b.drag("#plot", 0.18, 0.24, 0.5) // the first stall, of cp-3's database
	b.wantText("#differences", "etcd cp-3", "against")
	selected := b.shown()
	b.click(`#differences [data-key="process=etcd cp-3"]`)
	if n := b.shown(); n == 0 || n > selected || selected >= 250 {
		t.Errorf("%d requests are selected, and %d of them on that member", selected, n)
	}
	b.wantText("#active", "process: etcd cp-3")
}

func TestPageCountsAgree(t *testing.T) {
	b := openPage(t, makePage(t, nil, mixed))
	number := func(selector string) int {
		return eval[int](b, "+$(`"+selector+"`).textContent.match(/(\\d+)( requests)?$/)[1]")
	}
	for n := 1; n <= 3; n++ {
		finding := fmt.Sprintf(".finding:nth-child(%d) ", n)
		eval[bool](b, "$(`"+finding+"`).open = true")
		b.click(finding + ".show")
		if want := number(finding + "summary .soft"); b.shown() != want || number(`#legend [aria-pressed="true"]`) != want {
			t.Errorf("finding %d has %d requests, and %d are shown", n, want, b.shown())
		}
	}
	for _, key := range []string{"operation", "step", "process", "client", "resource", "prefix", "user", "webhook"} {
		b.click("#reset")
		total := "#by-" + key + " td:nth-child(2) button"
		want := number(total)
		if b.click(total); b.shown() != want || number("#legend button") > want {
			t.Errorf("a total by %s is %d; %d are shown, and the legend has %d", key, want, b.shown(), number("#legend button"))
		}
	}
}

// Each count is that of the traces in which convert puts the word.
func TestPageSearchesAllThatARequestHolds(t *testing.T) {
	b := openPage(t, makePage(t, nil, mixed))
	spans := convert(t, checkout+"/"+mixed)
	for _, word := range []string{"nodes", "policy.example.com", "/registry/leases/kube-node-lease", "deployer/v0.1.0"} {
		traces := map[string]bool{}
		for _, s := range spans {
			for key, value := range s.Attributes {
				if key != "log2span.kind" && strings.Contains(value, word) {
					traces[s.TraceID] = true
				}
			}
		}
		if b.search(word); b.shown() < len(traces) || b.shown() == 250 || len(traces) == 0 {
			t.Errorf("%q finds %d requests, and is in %d", word, b.shown(), len(traces))
		}
		b.click("#reset")
	}
}

func TestPageViewHasAnAddress(t *testing.T) {
	path := makePage(t, nil, mixed)
	b := openPage(t, path)
	const view = `[$('#count').innerText, $('#active').innerText, $('#row-0').innerText, $('#detail').open && $('#detail').innerText,
		$('#search').value, document.documentElement.dataset.theme].join()`
	var views []string
	for _, step := range []func(){
		func() { b.click("#theme") },
		func() { b.click("#legend button") },
		func() { b.drag("#plot", 0.1, 0.6, 0.5) },
		func() { b.press("/", "s", "h", "o", "p") },
		func() { b.click("#head > :nth-child(1) button") },
		func() { b.click("#row-1") },
	} {
		views = append(views, eval[string](b, view))
		if step(); eval[string](b, view) == views[len(views)-1] {
			t.Fatalf("step %d changes nothing", len(views))
		}
	}
	want := eval[string](b, view)
	b.load("Page.reload", nil)
	other := newBrowser(t)
	other.open(path, eval[string](b, "location.hash"))
	if reloaded, linked := eval[string](b, view), eval[string](other, view); reloaded != want || linked != want {
		t.Errorf("the view is\n%s\nafter a reload\n%s\nand by its link\n%s", want, reloaded, linked)
	}
	for _, want := range slices.Backward(views) {
		if b.back(); eval[string](b, view) != want {
			t.Fatalf("Back gives\n%s\nwant\n%s", eval[string](b, view), want)
		}
	}
}

func TestPageRequest(t *testing.T) {
	b := openPage(t, makePage(t, nil, mixed, "--ui", "http://localhost:16686/"))
	b.click("#row-0")
	b.wantText("#layers", "mutating-webhook 822ms", "validating-webhook 1.01s")
	b.wantText("#spans", "Patch pods", "Call validating webhook policy.example.com", "~1.01s", "process raft request")
	b.wantText("#lines", "cp-2/audit.log.gz", "449", `"verb":"patch"`, `Trace[938277041]: "Patch"`, `"msg":"request stats"`)
	b.click("#spans > :nth-child(3)")
	b.wantText("#attributes", "end is estimated")
	b.wantTrue(`/^http:\/\/localhost:16686\/trace\/[0-9a-f]{32}$/.test($('#detail a').href) && !$('#lines').innerText.includes('testdata')`)
	b.click(`#detail [data-key="client=deployer"]`)
	b.wantTrue(`!$('#detail').open && $('#active').innerText.includes('client: deployer')`)
}

func TestPageRedacted(t *testing.T) {
	path := makePage(t, nil, mixed, "--redact")
	for _, name := range []string{"cp-1", "deployer", "example.com/v1/namespaces/shop", "policy.example", "127.0.0.1", "testdata"} {
		if bytes.Contains(readFile(t, path), []byte(name)) {
			t.Errorf("%s is in the page", name)
		}
	}
	b := openPage(t, path)
	b.wantText("#warnings", "UTC was assumed")
	b.click("#row-0")
	b.wantText("#lines", "quotes no line")
	b.wantTrue(`$$('.lane-label').length == 5`)
}

func TestPageCopiesMarkdown(t *testing.T) {
	b := openPage(t, makePage(t, nil, mixed))
	b.do("Browser.grantPermissions", params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	copied := func(selector string, texts ...string) {
		t.Helper()
		b.click(selector)
		b.waitFor("$('" + selector + "').innerText == 'Copied'")
		got := eval[string](b, "navigator.clipboard.readText()")
		for _, text := range texts {
			if !strings.Contains(got, text) {
				t.Errorf("it lacks %q:\n%s", text, got)
			}
		}
	}
	b.click(`#by-client [data-key="client=deployer"]`)
	copied("#copy", "1. **Slow disk or CPU", " of 250 requests, by client: deployer", "| Patch pods | deployer |", "`#client=deployer`")
	b.click("#row-0")
	copied("#copy-request", "## 2.36s Patch pods", "process raft request |", `    Trace[938277041]: "Patch"`)
}

func TestPageCopiesNoLink(t *testing.T) {
	log := `Trace[7]: "Get" url:/api/v1/pods,user-agent:www.example.com+ana@example.com (04-Mar-2026 10:00:01.100) (total time: 900ms):` +
		"\nTrace[7]: [900ms] [900ms] END\n"
	path := t.TempDir() + "/apiserver.log"
	writeFile(t, path, log)
	b := openPage(t, makePage(t, nil, path))
	b.do("Browser.grantPermissions", params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}})
	b.click("#copy")
	b.waitFor("$('#copy').innerText == 'Copied'")
	if got := eval[string](b, "navigator.clipboard.readText()"); !strings.Contains(got, "www&#46;example.com+ana&#64;&#8288;example.com") {
		t.Errorf("the client is missing, or would become a link:\n%s", got)
	}
}

func TestPageByKeyboard(t *testing.T) {
	b := openPage(t, makePage(t, nil, sampleLog))
	b.resize(1280, 500)
	b.press("Tab", "Enter")
	b.wantTrue(`getComputedStyle(document.body).colorScheme == 'dark'`)
	b.press("/", "Tab")
	for _, key := range slices.Concat(slices.Repeat([]string{"ArrowDown"}, 20), []string{"End", "PageUp", "PageUp", "Home"}) {
		b.press(key)
		b.wantTrue(`((row, box = row.getBoundingClientRect()) => row.contains(document.elementFromPoint(box.x + 20, box.y + 15)))($('.row[aria-selected=true]'))`)
	}
	b.press("/", "H", "e", "l", "m", "/")
	b.wantText("#count", " of 87")
	b.press("Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
	b.wantText("#detail", "Create customresourcedefinitions", "Helm", "(unaccounted)")
	b.press("ArrowDown")
	b.wantTrue(`$('#attributes h3').innerText == $('#spans > :nth-child(2) > span').innerText`)
	b.press("Escape")
	b.waitFor(`!$('#detail').open && document.activeElement.id == 'table' && !location.hash.includes('open')`)

	eval[bool](b, `$('#reset').click(); $('#plot').focus(); true`)
	b.press("+", "ArrowRight", "Enter")
	b.wantText("#count", " of 87")
	b.press("Escape")
	b.wantTrue(`$('#count').innerText == '87 requests'`)
}

func TestPageKeepsMarkupAsText(t *testing.T) {
	const agent, key = `<img src=x onerror=alert(1)>`, `</script><b id=injected>&amp;<!--{{script}}`
	log := `I0304 10:00:02.000460       1 trace.go:236] Trace[42]: "Create" url:/api/v1/namespaces/a/pods,user-agent:` + agent +
		`,client:10.0.0.1 (04-Mar-2026 10:00:01.100) (total time: 900ms):
Trace[42]: ["Call mutating webhook" configuration:c,webhook:<i id=injected>,resource:pods 890ms (10:00:01.110)
Trace[42]:  ---"Request completed" 880ms (10:00:01.990)]
Trace[42]: [900.21ms] [900.21ms] END
{"level":"info","ts":"2026-03-04T10:05:01.35003Z","caller":"traceutil/trace.go:171","msg":"trace[7] range","detail":"{range_begin:/registry/pods/` + key +
		`; range_end:; response_count:1; response_revision:9; }","duration":"250ms","start":"2026-03-04T10:05:01.1Z","end":"2026-03-04T10:05:01.35Z","steps":[],"step_count":0}
`
	path := filepath.Join(t.TempDir(), "<u id=injected>.log")
	if err := os.WriteFile(path, []byte(log), 0o644); err != nil {
		t.Fatal(err)
	}
	b := openPage(t, makePage(t, nil, path))
	b.wantText("#findings", "Slow webhook: <i id=injected>", "<u id=injected>.log:1")
	b.wantText("#tables", agent)
	b.wantText("#rows", agent, key)
	for row, text := range []string{agent, key} {
		b.click(fmt.Sprint("#row-", row))
		b.wantText("#attributes", text)
		b.wantText("#lines", text)
		b.wantTrue(`$$('#injected, img').length == 0 && document.scripts.length == 2`)
		b.press("Escape")
	}
}

func TestPageWithNothingSlow(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/frozen-etcd/etcd.log.gz", "testdata/faults/leader-killed/apiserver.log.gz"))
	b.wantText("body", "No slow requests in the logs that could show one", "-v=2")
	b.open(makePage(t, nil, "-"))
	b.requests = b.requests[:1]
	b.wantText("body", "Nothing was read")
}

func TestLargePageHasEveryWaterfall(t *testing.T) {
	b := openPage(t, makePage(t, manyTraces(10_000), "-"))
	b.wantTrue(`$$('#rows .row').length < 50 && !$('#data').textContent.startsWith('{')`)
	eval[bool](b, `$('#table').focus(); true`)
	b.press("End", "Enter")
	b.wantText("#spans", "Get pods", "500ms")
	b.wantText("#lines", "not in this page")
}

// With -screenshots, this also makes docs/images/report.png.
func TestPageFitsEachScreen(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/leader-killed/*.log.gz"))
	for _, screen := range []struct {
		name, scheme  string
		width, height int
	}{{"report", "light", 1280, 1180}, {"dark", "dark", 1280, 2500}, {"narrow", "light", 390, 2200}} {
		b.resize(screen.width, screen.height)
		b.do("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": screen.scheme}}})
		b.settle()
		b.wantTrue(`getComputedStyle(document.body).colorScheme == '` + screen.scheme + `'`)
		b.wantTrue(`scrollTo(0, 0); document.documentElement.scrollWidth <= innerWidth`)
		b.wantTrue(`((cell) => cell.innerText.includes('12-26 11:08') && cell.scrollWidth <= cell.clientWidth)($('#row-0 > div'))`)
		if *screenshots != "" {
			b.screenshot(filepath.Join(*screenshots, screen.name+".png"))
		}
		b.resize(screen.width, 900)
		b.click("#row-6")
		b.wantTrue(`$('#detail').open && $('#detail').scrollWidth <= $('#detail').clientWidth`)
		if *screenshots != "" {
			b.screenshot(filepath.Join(*screenshots, screen.name+"-waterfall.png"))
		}
		b.press("Escape")
	}
}
