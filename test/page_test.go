//go:build integration

package test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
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
		if !slices.Equal(b.requests, []string{address}) {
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

// The counts are those of the sample's lines, by grep.
func TestPageFilters(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/samples/apiserver-2026-04-28.log"))
	b.wantText(".finding", "The apiserver waited for etcd", "apiserver-2026-04-28.log:374")
	b.wantText("#count", "87 requests")
	b.wantText("#row-0", "3.90s", "kube-scheduler")
	b.wantTrue(`$('#plot').getContext('2d').getImageData(0, 0, 1000, 200).data.some((v, i, all) => i % 4 == 3 && v > 190 && all[i-3] > 200 && all[i-1] < 40)`)

	b.search("KUBELET create")
	b.wantText("#count", "3 of 87")
	b.click("#reset")
	b.search("d59fc2eb-ef35") // an audit-id
	b.wantText("#count", "1 of 87")
	b.search("nothing like it")
	b.wantText("#table", "No request matches")
	b.click("#reset")

	b.drag("#plot", 0.45, 0.62) // the stall of 06:54:23 to 06:54:29
	b.wantText("#count", "12 of 87")
	b.click("#reset")
	b.click("#incidents tbody button")
	b.wantText("#count", "39 of 87")
	b.click("#reset")

	b.click("#head > :nth-child(2) button")
	b.wantText("#row-0", "502ms")
	b.click("#head > :nth-child(1) button")
	b.wantText("#row-0", "06:53:15.4")
}

func TestPageWaterfall(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/slow-webhook/apiserver.log.gz", "testdata/samples/etcd-2026-05-12.log", "--ui", "http://localhost:16686/"))
	b.click("#legend button") // the commonest cause
	b.wantText("#count", "20 of 32")
	b.click(".evidence button")
	b.wantText("#spans", "Create configmaps", "Call validating webhook policy.example.com", "~1.51s")
	b.click("#spans > :nth-child(2)")
	b.wantText("#attributes", "policy.example.com", "end is estimated")
	b.wantTrue(`/^http:\/\/localhost:16686\/trace\/[0-9a-f]{32}$/.test($('#detail a').href)`)
	b.click("#close")
	b.wantTrue(`!$('#detail').open`)
}

func TestPageByKeyboard(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/samples/apiserver-2026-04-28.log"))
	b.press("Tab", "Enter")
	b.wantTrue(`getComputedStyle(document.body).colorScheme == 'dark'`)
	b.press("/", "H", "e", "l", "m")
	b.wantText("#count", "14 of 87")
	b.press("Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
	b.wantText("#detail", "1.39s Create customresourcedefinitions", "(unaccounted)")
	b.press("ArrowDown")
	b.wantTrue(`$('#attributes h3').innerText == $('#spans > :nth-child(2) > span').innerText`)
	b.press("Escape")
	b.wantTrue(`!$('#detail').open && document.activeElement.id == 'table'`)

	eval[bool](b, `$('#reset').click(); $('#plot').focus(); true`)
	b.press("+", "ArrowRight")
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
		b.wantTrue(`$$('#injected, img').length == 0 && document.scripts.length == 2`)
		b.press("Escape")
	}
}

func TestPageWithNothingSlow(t *testing.T) {
	b := openPage(t, makePage(t, nil, "testdata/faults/frozen-etcd/etcd.log.gz"))
	b.wantText("body", "No slow requests in 1 file")
}

func TestPageSaysWhatItLeftOut(t *testing.T) {
	b := openPage(t, makePage(t, manyTraces(5000), "-"))
	b.wantText("#notes", "of 5,000 requests have a waterfall")
	b.wantTrue(`$$('#rows .row').length < 50`)
	eval[bool](b, `$('#table').focus(); true`)
	b.press("End", "Enter")
	b.wantText("#detail", "left out", "log2span show PATH... --trace ")
}

// With -screenshots, this also makes docs/images/report.png.
func TestPageFitsEachScreen(t *testing.T) {
	var logs []string
	for _, fault := range []string{"leader-change", "slow-fdatasync", "slow-webhook", "large-list"} {
		logs = append(logs, "testdata/faults/"+fault+"/*.log.gz")
	}
	b := openPage(t, makePage(t, nil, logs...))
	for _, screen := range []struct {
		name, scheme  string
		width, height int
	}{{"report", "light", 1280, 1455}, {"dark", "dark", 1280, 2500}, {"narrow", "light", 390, 2200}} {
		b.resize(screen.width, screen.height)
		b.do("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": screen.scheme}}})
		b.settle()
		b.wantTrue(`getComputedStyle(document.body).colorScheme == '` + screen.scheme + `'`)
		b.wantTrue(`scrollTo(0, 0); document.documentElement.scrollWidth <= innerWidth`)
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

// manyTraces returns an apiserver log of n requests, each for an object of its own.
func manyTraces(n int) io.Reader {
	r, w := io.Pipe()
	go func() {
		log := bufio.NewWriterSize(w, 1<<16)
		writeTraces(log, n)
		w.CloseWithError(log.Flush())
	}()
	return r
}

func writeTraces(log io.Writer, n int) {
	random := rand.New(rand.NewPCG(1, 2))
	end := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	for i := range n {
		end = end.Add(time.Duration(random.ExpFloat64()*200+1) * time.Millisecond)
		if random.IntN(2000) == 0 {
			end = end.Add(5 * time.Minute)
		}
		ms := 500 + int(random.ExpFloat64()*700)
		start := end.Add(-time.Duration(ms) * time.Millisecond)
		step := []string{"About to write a response", "About to write a response", "Writing http response done"}[random.IntN(3)]
		fmt.Fprintf(log, "I%s       1 trace.go:236] Trace[%d]: \"Get\" accept:application/json,audit-id:%08x-0000-4000-8000-%012x,client:10.0.0.1,"+
			"protocol:HTTP/2.0,resource:pods,scope:resource,url:/api/v1/namespaces/team-%d/pods/web-%x,user-agent:client-%d/v1.0,verb:GET (%s) (total time: %dms):\n",
			end.Format("0102 15:04:05.000000"), i, random.Uint32(), i, random.IntN(200), random.Uint64(), random.IntN(40), start.Format("02-Jan-2006 15:04:05.000"), ms)
		fmt.Fprintf(log, "Trace[%d]: ---%q %dms (%s)\n", i, step, ms-1, end.Add(-time.Millisecond).Format("15:04:05.000"))
		fmt.Fprintf(log, "Trace[%d]: [%dms] [%[2]dms] END\n", i, ms)
	}
}

// BenchmarkPageOpen times a page of 100,000 requests from navigation to its second frame.
func BenchmarkPageOpen(b *testing.B) {
	path := makePage(b, manyTraces(100_000), "-")
	tab := newBrowser(b)
	for b.Loop() {
		tab.open(path)
	}
	tab.wantText("#count", "100,000 requests")
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size())/1e6, "MB")
	if *screenshots != "" {
		tab.resize(1280, 1400)
		tab.screenshot(filepath.Join(*screenshots, "many.png"))
	}
}
