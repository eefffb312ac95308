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
	"regexp"
	"slices"
	"strings"
	"testing"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

// The paths of logs are from the checkout, so that a page names files as a user would.
const (
	sampleLog       = "testdata/samples/apiserver-2026-04-28.log"
	mixed           = "testdata/ha/k8s-1.30-v3/cp-*"
	followerRestart = "testdata/faults/follower-restart/*.log.gz"
	leaderKilled    = "testdata/faults/leader-killed/*.log.gz"
	sharedCorpus    = "../shared/corpus/"
	awsBundle       = sharedCorpus + "bundles/must-gather-aws.tar.xz"
	// slowestOfMixed is a patch that waited for two webhooks, and then for etcd on cp-2.
	slowestOfMixed = "0797db49-4bdc-42ee-a738-92b0574379b2"
)

func scenario(name string) string { return sharedCorpus + "scenarios/" + name + "/cp-*" }

// runReport returns what report prints.
func runReport(tb testing.TB, stdin io.Reader, args ...string) string {
	tb.Helper()
	cmd := exec.Command(binary(tb), append([]string{"report"}, args...)...)
	cmd.Dir, cmd.Stdin = checkout, stdin
	out, _ := mustRun(tb, cmd)
	return string(out)
}

// pages are those that have been made, by their arguments.
var pages = map[string]string{}

// makePage returns the path of a page.
func makePage(tb testing.TB, stdin io.Reader, args ...string) string {
	tb.Helper()
	key := fmt.Sprintf("%q", args)
	if stdin != nil {
		key = fmt.Sprint(len(pages))
	}
	if pages[key] == "" {
		path := filepath.Join(binDir, fmt.Sprintf("page-%d.html", len(pages)))
		runReport(tb, stdin, append([]string{"--html", path}, args...)...)
		pages[key] = path
	}
	return pages[key]
}

// openPage opens the page of some logs in Chromium.
func openPage(t *testing.T, args ...string) *chromium {
	t.Helper()
	b := newChromium(t)
	b.open(makePage(t, nil, args...))
	return b
}

// shown returns how many rows the table has.
func (b *browser) shown() int {
	b.tb.Helper()
	return eval[int](b, `$('#table').ariaRowCount - 1`)
}

func TestPageOpensWithTheStory(t *testing.T) {
	logs := scenario("lease-lost")
	b := openPage(t, logs)
	report := decode[struct {
		Health   string
		Reason   string `json:"health_reason"`
		Findings []struct {
			Title   string
			Effects []struct{ Text string }
		}
	}](t, []byte(runReport(t, nil, "--json", logs)))
	b.wantTrue(fmt.Sprintf(`$('#health').textContent == %q`, report.Health))
	b.wantText("h1", report.Reason)
	b.wantText(".finding summary", report.Findings[0].Title)
	if len(report.Findings[0].Effects) == 0 {
		t.Error("the finding has no effects")
	}
	for _, effect := range report.Findings[0].Effects {
		b.wantText(".finding", effect.Text)
	}
	b.wantText("#cluster", "etcd\tcp-1\t3.6.17", "apiserver\tcp-1\t1.34.3", "led")

	b.click(".effect button")
	b.wantText("#detail", report.Findings[0].Effects[0].Text)
}

func TestPageOpensAnEvent(t *testing.T) {
	b := openPage(t, followerRestart)
	b.click(".evidence button")
	b.wantText("#detail-title", "etcd on etcd-1 is told to stop")
	b.wantText("#lines mark", "received signal; shutting down")
	if got := b.copied("#copy-request"); !strings.Contains(got, "    log       etcd.log.gz:88\n") || !strings.Contains(got, "received signal") {
		t.Errorf("it copies:\n%s", got)
	}
	b.click("#detail .when")
	b.wantText("#selection-title", "11:09:18 to 11:09:34", "11 slow requests")

	// An apiserver's line can be read too, and be found by its words.
	b.click("#reset")
	b.search("connection refused")
	b.click("#none button")
	b.wantText("#lines mark", "connection refused")
}

// The counts are those of the sample's lines, by grep.
func TestPageFilters(t *testing.T) {
	b := openPage(t, sampleLog)
	b.wantText(".finding", "The apiserver waited for etcd", "apiserver-2026-04-28.log:374")
	b.wantText("#warnings", "UTC was assumed")
	b.wantText("#count", "87 requests")
	b.wantText("#row-0", "3.90s", "kube-scheduler")

	b.search("KUBE-VIP update")
	b.wantTrue(`$$('#rows .row').length > 0 && $$('#rows .row').every(row => /Update.*kube-vip/s.test(row.innerText))`)
	b.search("nothing like it")
	b.wantText("#table", "No slow request matches")
	b.click("#reset")

	b.click("#story .incident")
	b.wantText("#count", "39 of 87")
	b.click("#reset")

	b.click("#head > :nth-child(2) button")
	b.wantText("#row-0", "502ms")
	b.click("#head > :nth-child(1) button")
	b.wantText("#row-0", "06:53:15.4")
}

func TestPageSearchFindsWhatIsPasted(t *testing.T) {
	b := openPage(t, mixed)
	for _, text := range []string{
		"audit-id:" + slowestOfMixed, "audit-id:" + slowestOfMixed + ",", `"auditID":"` + slowestOfMixed + `"`, slowestOfMixed[:13],
		"Trace[938277041]", "Trace[938277041]:", "/registry/pods/shop/web-516eov 08:38:27.544", "verb:PATCH name:web-516eov 08:38:26",
		"2026-12-26T09:38:26.5+01:00 web-516eov patch", `"Txn call completed" 522ms (08:38:27.544)] web-516eov`,
		`2026-12-26T08:38:27.544Z stderr F I1226 08:38:27.544772   13868 trace.go:236] Trace[938277041]: "Patch" accept:application/json`,
	} {
		if b.search(text); b.shown() != 1 || !strings.Contains(b.text("#row-0"), "2.36s") {
			t.Errorf("%q finds %d requests", text, b.shown())
		}
	}
	for _, text := range []string{"Trace[93827704]", "verb:web-516eov", "web-516eov 08:39:30", "2026-12-27", "/registry/leases/shop/web-516eov"} {
		if b.search(text); b.shown() != 0 {
			t.Errorf("%q finds %d requests", text, b.shown())
		}
	}
	b.search("verb:PUT")
	b.wantTrue(`$$('#rows .row').length > 5 && $$('#rows .row').every(row => row.innerText.includes('Update'))`)
	b.search("/registry/leases/...")
	b.wantTrue(`$$('#rows .row').length > 5 && $$('#rows .row').every(row => row.innerText.includes('leases'))`)

	// An audit event has no key, only a URL.
	b.open(makePage(t, nil, "testdata/ha/k8s-1.30-v3/cp-2/audit.log.gz"))
	b.search("/registry/pods/shop/web-516eov")
	b.wantTrue(`$$('#rows .row').length > 0 && $$('#rows .row').every(row => row.innerText.includes('/pods/web-516eov'))`)

	b.open(makePage(t, nil, leaderKilled))
	b.search("failed")
	b.wantText("#count", "9 of 11")
}

// Each count is that of the traces in which convert puts the word.
func TestPageSearchesAllThatARequestHolds(t *testing.T) {
	b := openPage(t, mixed)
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
	}
}

func TestPageRequest(t *testing.T) {
	b := openPage(t, mixed, "--ui", "http://localhost:16686/")
	b.click("#row-0")
	b.wantText("#detail-body > :first-child", "Of its 2.36s", "policy.example.com", "cp-2/apiserver.log.gz:1615", "ms went to")
	b.wantText("#lines mark", `Trace[938277041]: "Patch"`)
	b.wantText("#spans .cited", "1.01s")
	b.wantText("#layers", "mutating-webhook 822ms", "validating-webhook 1.01s")
	b.wantText("#spans", "Patch pods", "Call validating webhook policy.example.com", "~1.01s", "process raft request")
	b.wantText("#lines", "cp-2/audit.log.gz", "449", `"verb":"patch"`, `"msg":"request stats"`)
	b.click("#spans > :nth-child(3)")
	b.wantText("#attributes", "end is estimated")
	b.wantTrue(`/^http:\/\/localhost:16686\/trace\/[0-9a-f]{32}$/.test($('#detail a').href) && !$('#lines').innerText.includes('testdata')`)
	b.click(`#detail [data-key="client=deployer"]`)
	b.wantTrue(`!$('#detail').open && $('#active').innerText.includes('client: deployer')`)
}

func TestPageDoubleClickLeavesARequestOpen(t *testing.T) {
	b := openPage(t, mixed)
	for _, x := range []float64{0.01, 0.6} { // beside the dialog, and on it
		at := b.boxOf("#row-0").at(x, 0.5)
		b.mouse(at, at, 1)
		b.mouse(at, at, 2)
		b.settle()
		b.wantText("#detail-title", "2.36s")
		b.mouse(point{5, 5}, point{5, 5}, 1)
		b.waitFor(`!$('#detail').open && !location.hash.includes('open')`)
	}
}

func TestPageTotalsGoOn(t *testing.T) {
	b := openPage(t, mixed)
	b.wantTrue(`$$('#by-operation tbody tr').length == 10`)
	b.click("#by-operation .more")
	b.wantTrue(`$$('#by-operation .count').reduce((sum, count) => sum + Number(count.innerText), 0) == 250`)
}

func TestPageRedacted(t *testing.T) {
	path := makePage(t, nil, mixed, "--redact", "--cluster", "prod-eu")
	for _, name := range []string{"cp-1", "deployer", "shop", "policy.example", "127.0.0.1", "testdata"} {
		if bytes.Contains(readFile(t, path), []byte(name)) {
			t.Errorf("%s is in the page", name)
		}
	}
	b := openPage(t, mixed, "--redact", "--cluster", "prod-eu")
	b.wantText("#top", "client")
	b.wantText("#warnings", "UTC was assumed")
	b.click("#row-0")
	b.wantText("#lines", "quotes no line")
	b.wantTrue(`$$('.lane-label').length == 5`)
}

func TestPageCopiesMarkdown(t *testing.T) {
	b := openPage(t, mixed)
	want := runReport(t, nil, "--markdown", mixed)
	if got := b.copied("#copy"); got != want {
		t.Errorf("it copies\n%s\nand --markdown prints\n%s", got, want)
	}
	b.click(`#by-client [data-key="client=deployer"]`)
	if got := b.copied("#copy"); got != want+"\nFor this view, add `#client=deployer` to the page's address.\n" {
		t.Errorf("with a filter it copies\n%s", got)
	}

	// A request has the lines that show prints of it, and is all code, in which no text of a log is markup.
	logs, err := filepath.Abs(filepath.Join(checkout, "testdata/faults/leader-killed"))
	if err != nil {
		t.Fatal(err)
	}
	b.open(makePage(t, nil, logs+"/*.log.gz"), "#failed=1")
	b.click("#row-0")
	got := b.copied("#copy-request")
	shown, _ := log2span(t, "show", logs+"/*.log.gz", "--trace", b.text("#detail-body > dl code"))
	for _, label := range []string{"why", "object", "client"} {
		if line := regexp.MustCompile(`(?m)^  ` + label + ` +(.+)$`).FindSubmatch(shown); line == nil || !strings.Contains(got, string(line[1])) {
			t.Errorf("it lacks the %s of\n%s\nand has\n%s", label, shown, got)
		}
	}
	code, _, _ := strings.Cut(got, "\nFor this view")
	if strings.Contains(got, logs) || !strings.Contains(got, "\n    failed  ") || !strings.Contains(got, "\n    evidence  ") || regexp.MustCompile(`(?m)^ {0,3}\S`).MatchString(code) {
		t.Errorf("it copies\n%s", got)
	}
}

func TestPageByKeyboard(t *testing.T) {
	b := openPage(t, sampleLog)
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

	b.click("#reset")
	b.wantText("#keys", "zoom", "Enter", "Esc")
	b.evaluate(`$('#plot').focus()`)
	b.press("+", "ArrowRight", "Enter")
	b.wantText("#count", " of 87")
	b.press("Escape")
	b.wantTrue(`$('#count').innerText == '87 requests'`)
}

func TestPageKeepsTheFocus(t *testing.T) {
	b := openPage(t, mixed)
	for _, selector := range []string{"#legend button", "#by-client .count", "#by-step .count", "#by-process button", "#story .incident"} {
		b.goTo("#")
		key := eval[string](b.browser, "(e => (e.focus(), e.dataset.key))("+element(selector)+")")
		b.press("Enter")
		b.wantTrue(fmt.Sprintf(`location.hash.length > 1 && document.activeElement.dataset.key == %q`, key))
	}
	for range 2 { // a filter's own chip goes when it is pressed
		b.evaluate(`$('#active button').focus()`)
		b.press("Enter")
		b.wantTrue(`$('#requests').contains(document.activeElement)`)
	}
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
	b := openPage(t, path)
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
	b := openPage(t, "testdata/faults/leader-killed/apiserver.log.gz")
	b.wantText("body", "calls to etcd fail", "-v=2")
	b.wantTrue(`$('#requests').hidden`)
	b.click("#errors button")
	b.wantText("#lines mark", "Failed to update lease")
	b.open(makePage(t, nil, scenario("healthy-busy")))
	b.wantText("body", "Healthy", "No request was slow", "gitops-sync")
	b.open(makePage(t, nil, "-"))
	b.wantText("body", "Unknown", "Nothing was read")
}

func TestLargePageHasEveryWaterfall(t *testing.T) {
	b := newChromium(t)
	b.open(makePage(t, manyTraces(10_000), "-"))
	b.wantTrue(`$$('#rows .row').length < 50 && !$('#data').textContent.startsWith('{')`)
	b.evaluate(`$('#table').focus()`)
	b.press("End", "Enter")
	b.wantText("#why", "500ms")
	b.wantText("#spans", "Get pods", "500ms")
	b.wantText("#lines", "not in this page")
}

// With -screenshots, this also makes docs/images/report.png, as lease-lost-light.png.
func TestPageFitsEachScreen(t *testing.T) {
	b := newChromium(t)
	for name, logs := range map[string]string{"lease-lost": scenario("lease-lost"), "quota": scenario("quota"), "list-flood": scenario("list-flood"), "aws": awsBundle} {
		b.open(makePage(t, nil, logs))
		for _, screen := range []struct {
			name, scheme  string
			width, height int
		}{{"light", "light", 1280, 1250}, {"dark", "dark", 1280, 2500}, {"narrow", "light", 390, 2500}} {
			if *screenshots == "" {
				screen.height = 900
			}
			b.resize(screen.width, screen.height)
			b.do("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": screen.scheme}}})
			b.waitFor(`getComputedStyle(document.body).colorScheme == '` + screen.scheme + `'`)
			b.wantTrue(`(scrollTo(0, 0), document.documentElement.scrollWidth <= innerWidth)`)
			if *screenshots != "" {
				b.screenshot(filepath.Join(*screenshots, name+"-"+screen.name+".png"))
			}
		}
	}
}

func TestPageOnAPhone(t *testing.T) {
	b := openPage(t, awsBundle)
	b.resize(390, 700)
	b.search("range deployments")
	// endShows is true if a name is too long for its place, and its last letter is in sight all the same.
	const endShows = `(place => {
		const [box, name] = [place, place.firstChild].map(e => e.getBoundingClientRect());
		return name.width > box.width && name.right <= box.right + 1;
	})`
	b.wantText("#row-0", "08-03 09:2", "/kubernetes.io/deployments/")
	b.wantTrue(`$$('#rows .row > :nth-child(4) .tail').some(` + endShows + `)`)
	b.click("#row-0")
	b.wantTrue(`$('#detail').open && $('#detail').scrollWidth <= $('#detail').clientWidth`)
	b.wantTrue(`($('#detail').scrollTo(0, 1e4), $('#detail').scrollTop > 100)`)
	b.wantTrue(`(box => document.elementFromPoint(box.x + 9, box.y + 9).id)($('#close').getBoundingClientRect()) == 'close'`)

	b.open(makePage(t, nil, mixed))
	b.wantTrue(`$$('#by-user .tail').some(` + endShows + `)`)
}
