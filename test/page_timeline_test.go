//go:build integration

package test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/converttest"
)

// pixels is a function that returns the timeline's pixels beside a label, between two fractions of its width. Each is [r, g, b, a].
const pixels = `((label, from = 0, to = 1) => {
	const [plot, box] = [$('#plot'), label.getBoundingClientRect()];
	const copy = new OffscreenCanvas(Math.ceil((to - from) * plot.width), box.height).getContext('2d');
	copy.drawImage(plot, -Math.floor(from * plot.width), Math.round(plot.getBoundingClientRect().top - box.top));
	const {data} = copy.getImageData(0, 0, copy.canvas.width, copy.canvas.height);
	return Array.from({length: data.length / 4}, (_, i) => data.subarray(4 * i, 4 * i + 4));
})`

// lane returns the selector of a lane's label.
func lane(process string) string { return fmt.Sprintf(`.lane-label[title="Filter by %s"]`, process) }

// pointAt moves the mouse down the timeline beside a label, at a fraction of its width, until it points at something. It returns the tip, or "".
func (b *browser) pointAt(label string, x float64) (tip string, at point) {
	b.tb.Helper()
	plot := b.boxOf("#plot")
	beside := eval[box](b, element(label)+".getBoundingClientRect().toJSON()")
	for y := beside.Y + beside.Height - 6; y > beside.Y && tip == ""; y -= 6 {
		at = point{plot.at(x, 0).X, y}
		b.mouse(at, at, 0)
		tip = eval[string](b, `$('#tip').hidden ? '' : $('#tip').textContent`)
	}
	return tip, at
}

func TestPageLanes(t *testing.T) {
	b := openPage(t, followerRestart)
	b.wantText("#lane-labels", "etcd-1", "etcd-2", "etcd-3", "kube-apiserver")
	// The logs begin at 11:09:06.8, and etcd-1 is away from 11:09:19 to 11:09:39.
	b.goTo("#zoom=-20000~60000")
	most := func(process string, x float64, test string) {
		t.Helper()
		b.wantTrue(fmt.Sprintf(`(all => all.filter(([r, g, b, a]) => %s).length > all.length / 2)(%s(%s, %g, %g))`, test, pixels, element(lane(process)), x, x+0.01))
	}
	most("etcd etcd-1", 0.62, "r > 2 * g && a > 30")
	most("etcd etcd-3", 0.62, "a < 30")                                                                     // which is not
	most("etcd etcd-3", 0.2, "a > 0 && Math.abs(r - g) < 20")                                               // and has no log before that
	b.wantTrue(pixels + `(` + element(lane("etcd etcd-2")) + `, 0.62, 0.63).some(([, , , a]) => a == 255)`) // the stripe of the leader
	b.wantText("#key", "leader", "away", "no log covers it")

	// The lane and the story give the absence one length.
	b.evaluate(`(fillText => { window.labels = []; CanvasRenderingContext2D.prototype.fillText = function (...all) { labels.push(all[0]); fillText.apply(this, all) } })(CanvasRenderingContext2D.prototype.fillText)`)
	b.click("#zoom-all")
	b.wantTrue(`labels.includes('away 20.1s')`)
	b.wantText("#story", "etcd-1 is back, after 20.1s")

	b.click(lane("apiserver kube-apiserver"))
	b.wantText("#count", "11 of 11")
	b.click(lane("etcd etcd-2"))
	b.wantText("#filters", "process: etcd etcd-2", "0 of 11")
}

func TestPageOutageIsABand(t *testing.T) {
	b := openPage(t, scenario("quota"))
	b.wantText("#key", "outage")
	tip, at := b.pointAt("#bands-label", 0.7)
	if !strings.HasPrefix(tip, "outage: ") {
		t.Fatalf("the band says %q", tip)
	}
	b.mouse(at, at, 1)
	b.wantText("#selection-traffic", "failed")

	// No line says that this one is an outage, only what followed from it.
	b.open(makePage(t, nil, scenario("lease-lost")))
	if tip, _ := b.pointAt("#bands-label", 0.5); !strings.HasPrefix(tip, "outage: slow WAL sync, 15.0s") {
		t.Errorf("the band says %q", tip)
	}
}

func TestPageProcessShowsItsOwnTime(t *testing.T) {
	b := openPage(t, mixed)
	b.wantTrue(`Math.abs($$('#by-process tbody td:last-child').reduce((sum, cell) => sum + parseInt(cell.innerText), 0) - 100) <= 2`)
	b.wantTrue(`$('#by-process [data-key="process=etcd cp-2"]').closest('tr').cells[4].innerText == '1.70s'`)

	// The slowest request ran from 08:38:25.2 to 27.5, and for the last half second of that in etcd.
	b.goTo("#zoom=15000~18000&search=" + slowestOfMixed)
	if tip, _ := b.pointAt(lane("etcd cp-2"), 0.4); tip != "" {
		t.Errorf("while the webhooks ran, etcd has %q", tip)
	}
	if tip, _ := b.pointAt(lane("apiserver cp-2"), 0.4); tip != "2.36s Patch pods · webhook" {
		t.Errorf("the apiserver has %q", tip)
	}
	tip, at := b.pointAt(lane("etcd cp-2"), 0.8)
	if !strings.HasPrefix(tip, "520ms in etcd, of 2.36s Patch pods · ") || strings.Contains(tip, "webhook") {
		t.Errorf("etcd has %q", tip)
	}
	b.mouse(at, at, 1)
	b.wantText("#detail-title", "2.36s")
}

func TestPageLegendIsAKeyToWhatIsDrawn(t *testing.T) {
	// Each colour is returned with whether the timeline has it.
	const colors = `(all => $$('#legend .dot').map(dot => {
		const probe = new OffscreenCanvas(1, 1).getContext('2d');
		probe.fillStyle = getComputedStyle(dot).backgroundColor;
		probe.fillRect(0, 0, 1, 1);
		const color = [...probe.getImageData(0, 0, 1, 1).data].slice(0, 3);
		return color + ' ' + all.some(pixel => pixel[3] > 150 && color.every((c, i) => Math.abs(c - pixel[i]) < 30));
	}))(` + pixels + `($('#lane-labels')))`
	// As one stream, and without the starts that would tell them apart, all the faults are of one cluster.
	files, _ := filepath.Glob(checkout + "/testdata/faults/*/*.gz")
	var logs bytes.Buffer
	for _, file := range files {
		for line := range bytes.Lines(converttest.ReadFile(t, file)) {
			if !bytes.Contains(line, []byte("] Version: v")) && !bytes.Contains(line, []byte("starting an etcd server")) {
				logs.Write(line)
			}
		}
	}
	b := newChromium(t)
	b.open(makePage(t, &logs, "-"))
	all := eval[[]string](b.browser, colors)
	if len(all) <= 8 || len(slices.Compact(slices.Sorted(slices.Values(all)))) < len(all) {
		t.Errorf("want more causes than the style sheet has colours, and each with its own: %q", all)
	}
	b.open(makePage(t, nil, mixed))
	all = eval[[]string](b.browser, colors)
	b.click(`#legend [data-key="cause=webhook"]`)
	some := eval[[]string](b.browser, colors)
	if len(some) == 0 || len(some) >= len(all) || strings.Contains(fmt.Sprint(all, some), "false") {
		t.Errorf("the legend has %q, and with one cause chosen %q", all, some)
	}
}

func TestPageMembersOfOneName(t *testing.T) {
	b := openPage(t, "testdata/samples")
	b.wantTrue(`new Set($$('.lane-label').map(label => label.innerText)).size == 5`)
	sum := 0
	for _, file := range []string{"etcd-2026-03-31.log", "etcd-2026-05-12.log", "etcd-2026-09-14.log", "etcd-2026-10-26.log"} {
		b.click(lane("etcd instance (" + file + ")"))
		sum += b.shown()
		b.wantTrue(fmt.Sprintf(`$$('#rows .row').every(row => row.innerText.startsWith(%q))`, file[5:15]))
	}
	if sum != 173-87 {
		t.Errorf("the members have %d requests", sum)
	}
}

func TestPageAwayMemberAndFailedMark(t *testing.T) {
	b := openPage(t, awsBundle)
	b.wantText("#key", "failed")
	b.wantTrue(pixels + `(` + element(lane("etcd ip-10-0-195-177.ec2.internal")) + `).some(([r, g, b, a]) => a == 255 && r + g + b < 120)`)
	b.wantText("#story", "ip-10-0-187-218 is back, after 62.2s") // as long as the lane's band, which the click selects
	b.wantTrue(`!$('#story').innerText.includes('rate limiter')`)
	b.click("#story .more")
	b.wantText("#story", "rate limiter")
	b.click(".finding .subject")
	b.wantText("#selection-title", "09:25:59 to 09:27:02")
	if b.shown() < 500 {
		t.Errorf("%d requests were slow while the member was away", b.shown())
	}
}

func TestPageShowsAFindingsRequestsWhateverTheZoom(t *testing.T) {
	b := openPage(t, mixed)
	b.goTo("#zoom=0~2000")
	b.wantTrue(`$$('#legend button').length == 0`)
	b.click(".finding .show")
	b.wantTrue(`$$('#legend [aria-pressed="true"]').length == 1 && $('#plot').getBoundingClientRect().bottom < innerHeight`)
}

func TestPageSelection(t *testing.T) {
	// With only etcd's logs, there are only the other slow requests to compare with.
	b := openPage(t, "testdata/ha/k8s-1.30-v3/cp-*/etcd.log.gz")
	b.goTo("#zoom=0~60000")
	b.drag("#plot", 0.18, 0.24) // the first stall, of cp-3's database
	b.wantText("#contents", "etcd cp-3")
	b.wantText("#differences", "other slow ones", "etcd cp-3", "against", "do not show fast requests")
	selected := b.shown()
	b.click(`#differences [data-key="process=etcd cp-3"]`)
	if n := b.shown(); n == 0 || n > selected || selected >= 200 {
		t.Errorf("%d requests are selected, and %d of them on that member", selected, n)
	}
	b.wantText("#active", "process: etcd cp-3")
}

func TestPageComparesASelectionWithAllTraffic(t *testing.T) {
	b := openPage(t, sharedCorpus+"faults/apf-queueing/cp-*")
	b.goTo("#selection=25032~28040")
	b.wantText("#selection-title", "158 slow requests")
	b.wantText("#contents .difference", "inventory", "143")
	b.wantText("#differences h4", "against all")
	b.wantText("#differences .comparison", "inventory")

	// No request of this flood is slow.
	b.open(makePage(t, nil, scenario("list-flood")))
	b.click(".finding .when")
	b.wantText("#contents .difference", "cost-exporter")
	b.wantText("#differences", "All its traffic", "cost-exporter", "secrets")
}

func TestPageTraffic(t *testing.T) {
	logs := scenario("list-flood")
	b := openPage(t, logs)
	b.wantText("#clients", "cost-exporter", "others")
	if tip, _ := b.pointAt("#rate-label", 0.55); !regexp.MustCompile(`for 2.00s: \d+/s · cost-exporter \d+/s · p99 \d+ms`).MatchString(tip) {
		t.Errorf("in the flood the chart says %q", tip)
	}
	b.wantTrue(pixels + `($('#latency-label')).filter(([r, g, b, a]) => a > 200 && r + g + b < 120).length > 500`)

	for _, key := range []string{"client", "user", "verb", "resource", "namespace", "status"} {
		out, _ := log2span(t, "top", "--json", "--by", key, checkout+"/"+logs)
		first := decode[struct{ Rows []map[string]any }](t, out).Rows[0]
		b.click(`#top-keys [data-key="by ` + key + `"]`)
		if got := strings.ReplaceAll(b.text("#top td:nth-child(2)"), ",", ""); got != fmt.Sprint(first["count"]) {
			t.Errorf("by %s the first row counts %s, and top has %v", key, got, first)
		}
	}
	b.click(`#top-keys [data-key="by client"]`)
	b.click(`#top [data-key="client=cost-exporter"]`)
	b.wantTrue(`$$('#clients button').length == 1`)
	b.wantText("#none", "cost-exporter", "in all")
	b.wantText("#habits", "cost-exporter")
}

func TestPageTrend(t *testing.T) {
	b := openPage(t, mixed)
	b.wantTrue(`$('#trend-section').hidden`)
	b.open(makePage(t, manyTraces(10_000), "-"))
	b.click("#trend button:nth-child(3)")
	b.wantText("#selection-title", "10:01:00 to 10:02:00", "slow requests")
}
