//go:build integration

package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/text"
)

// recordings returns the logs of each, by its name.
func recordings(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{"samples": "testdata/samples"}
	for pattern, logs := range map[string]string{
		"testdata/faults/*/": "*.log.gz", "testdata/ha/*/": "cp-*", sharedCorpus + "faults/*/": "cp-*", sharedCorpus + "scenarios/*/": "cp-*", sharedCorpus + "bundles/*.xz": "",
	} {
		found, _ := filepath.Glob(filepath.Join(checkout, pattern))
		if len(found) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range found {
			if filepath.Ext(path) != ".md" {
				all[filepath.Base(path)] = filepath.Join(strings.TrimPrefix(path, checkout+"/"), logs)
			}
		}
	}
	return all
}

// wrongCounts clicks the counts of a view, and returns those that give another number of rows. It takes all those of the first view
// and, of the others, the ones that a filter can change. The page is hidden meanwhile, since laying it out would take most of the time.
const wrongCounts = `(view => {
	const show = () => { history.replaceState(true, '', view); dispatchEvent(new PopStateEvent('popstate')) };
	const isSet = count => count.matches('.count') && count.parentElement.closest('tr, .difference').querySelector('[aria-pressed="true"]');
	show();
	const selector = view == '#' ? '.finding .show, #story .incident, td .count' : '#contents .count, #by-process .count, tr:first-child .count';
	const counts = $$('#legend [aria-pressed="false"], ' + selector).filter(count => !count.closest('[hidden]') && !isSet(count));
	document.body.hidden = true;
	const wrong = counts.flatMap(count => {
		const says = (count.querySelector('.count') ?? count).textContent.replaceAll(',', '').match(/\d+/)[0];
		count.click();
		const [gives, address] = [$('#table').ariaRowCount - 1, location.hash];
		show();
		return gives == says ? [] : [address + ' gives ' + gives + ' rows, and its count is ' + says];
	});
	document.body.hidden = false;
	return wrong;
})`

func TestPageCountsAreWhatTheirClicksGive(t *testing.T) {
	for name, logs := range recordings(t) {
		t.Run(name, func(t *testing.T) {
			b := openPage(t, logs)
			views := []string{"#"}
			if b.shown() > 0 {
				// Real clicks take a frame each, so they go to a few counts only. They also give further views: a cause, and then a stretch and a process.
				for _, count := range []string{"#legend button", "#by-process .count"} {
					want := strings.ReplaceAll(eval[string](b.browser, "(e => e.querySelector('.count') ?? e)("+element(count)+").textContent"), ",", "")
					if b.click(count); fmt.Sprint(b.shown()) != want {
						t.Errorf("%s is %s, and gives %d rows", count, want, b.shown())
					}
					views = append(views, eval[string](b.browser, "location.hash"))
					if len(views) == 2 {
						b.goTo("#")
						b.drag("#plot", 0.02, 0.98)
					}
				}
			}
			for _, view := range views {
				b.settle()
				for _, wrong := range eval[[]string](b.browser, fmt.Sprintf("%s(%q)", wrongCounts, view)) {
					t.Errorf("from %s: %s", view, wrong)
				}
			}
		})
	}
}

func TestPageSaysOfEachRequestWhatItsSpanDoes(t *testing.T) {
	b := openPage(t, mixed)
	var ids, want []string
	for _, s := range convert(t, checkout+"/"+mixed) {
		if cause := s.Attributes["log2span.cause"]; cause != "" {
			inferred := ""
			if s.Attributes["log2span.cause.inferred"] != "" {
				inferred = "inferred"
			}
			ids = append(ids, s.TraceID)
			want = append(want, fmt.Sprintf("%s: %s %s%s", text.Duration(time.Duration(s.End-s.Start)), s.Attributes["log2span.explanation"], cause, inferred))
		}
	}
	if len(ids) != b.shown() {
		t.Errorf("%d spans have a cause, and the page has %d requests", len(ids), b.shown())
	}
	got := eval[[]string](b.browser, fmt.Sprintf(`(document.body.hidden = true) && %q.split(' ').map(id => {
		history.replaceState(true, '', '#open=' + id);
		dispatchEvent(new PopStateEvent('popstate'));
		return $('#detail-title').firstChild.data.trim() + ': ' + $('#why .lead').textContent;
	})`, strings.Join(ids, " ")))
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("trace %s is\n%s\nand its span\n%s", ids[i], got[i], want[i])
		}
	}
}

// The script has microseconds, and Go nanoseconds. Both must round a half, or nearly a half, the same way.
func TestPageWritesDurationsAsTheTextDoes(t *testing.T) {
	var log strings.Builder
	for i, took := range []time.Duration{454_500_000, 454_500_400, 455_500_000, 455_501_000, 1_005_000_000, 1_125_000_000, 10_250_000_000} {
		start := time.Date(2026, 3, 4, 10, i, 0, 0, time.UTC)
		fmt.Fprintf(&log, `{"level":"info","ts":%q,"caller":"traceutil/trace.go:171","msg":"trace[%d] range","detail":"{range_begin:/registry/pods/a/b; range_end:; `+
			`response_count:1; response_revision:9; }","duration":%q,"start":%q,"end":%[1]q,"steps":[],"step_count":0}`+"\n",
			start.Add(took).Format(time.RFC3339Nano), i+1, took, start.Format(time.RFC3339Nano))
	}
	b := newChromium(t)
	b.open(makePage(t, strings.NewReader(log.String()), "-"))
	for row, want := range []string{"10.2s", "1.12s", "1.00s", "456ms", "455ms", "454ms", "454ms"} {
		b.click(fmt.Sprint("#row-", row))
		b.wantText("#detail-title", want)
		b.wantText("#why .lead", want)
		b.press("Escape")
	}
}
