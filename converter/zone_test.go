package converter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the test must not depend on the machine's zones

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

func TestZones(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	block := func(prefix, start string) string {
		return prefix + `Trace[1]: "Get" (` + start + ".000) (total time: 900ms):\n" + prefix + "Trace[1]: [900ms] [900ms] END\n"
	}
	etcd := func(ts string) string {
		return `{"level":"info","ts":"` + ts + `","caller":"a/b.go:1","msg":"hello"}` + "\n"
	}
	const noon = "04-Mar-2026 12:00:00"
	for name, c := range map[string]struct {
		log      string
		location *time.Location
		want     []string // "?" marks UTC assumed, "~" an hour's doubt
	}{
		"nothing tells":           {block("", noon), nil, []string{"12:00?"}},
		"the caller tells":        {block("", noon), berlin, []string{"11:00"}},
		"an envelope tells":       {block("2026-03-04T06:30:01Z ", noon), nil, []string{"06:30"}},
		"an envelope wins":        {block("2026-03-04T12:00:01Z ", noon), berlin, []string{"12:00"}},
		"a dump's clock is none":  {block("2026-03-04T14:07:01Z ", noon), nil, []string{"12:00?"}},
		"nor is an unreal zone":   {block("2026-03-04T12:15:01Z ", noon), nil, []string{"12:00?"}},
		"an etcd line before":     {etcd("2026-03-04T11:59:00.1-0700") + block("", noon), nil, []string{"19:00"}},
		"an etcd line after":      {block("", noon) + etcd("2026-03-04T12:40:00.1+0800"), nil, []string{"04:00"}},
		"the caller beats etcd's": {etcd("2026-03-04T11:00:00.1Z") + block("", noon), berlin, []string{"11:00"}},
		"summer time ends between etcd lines": {
			etcd("2026-10-25T02:59:50.1+0200") + block("", "25-Oct-2026 02:59:55") + block("", "25-Oct-2026 02:00:10") + etcd("2026-10-25T02:00:12.1+0100"),
			nil, []string{"00:59", "01:00"},
		},
		"the repeated hour": {
			block("", "25-Oct-2026 01:50:00") + block("", "25-Oct-2026 02:40:00") + block("", "25-Oct-2026 02:10:00") +
				block("", "25-Oct-2026 02:50:00") + block("", "25-Oct-2026 03:10:00"),
			berlin, []string{"23:50", "00:40~", "01:10", "01:50", "02:10"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, trace := range convert(t, c.log, converter.Config{Location: c.location}).traces {
				text := trace.Root.Start.UTC().Format("15:04")
				if trace.ZoneAssumed {
					text += "?"
				}
				if trace.Root.Uncertainty() >= time.Hour {
					text += "~"
				}
				got = append(got, text)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestZoneIsNoPartOfIDs(t *testing.T) {
	east := convert(t, blockC+"\n", converter.Config{Location: time.FixedZone("", 3600)}).traces[0]
	if utc := one(t, blockC); utc.ID != east.ID || utc.Root.ID != east.Root.ID {
		t.Errorf("IDs differ by zone")
	}
}

func TestSources(t *testing.T) {
	for wrapped, want := range map[string]tree.Source{
		"Mar 04 10:00:02 n1 etcd[7]: $":                           {Host: "n1"},
		"kube-system etcd-n1 etcd $":                              {Namespace: "kube-system", Pod: "etcd-n1", Container: "etcd"},
		`{"log":%,"kubernetes":{"host":"n1","pod":{"name":"p"}}}`: {Host: "n1", Pod: "p"},
	} {
		want.Service = "etcd"
		if got := one(t, strings.NewReplacer("$", etcd37, "%", quote(etcd37)).Replace(wrapped)).Source; got != want {
			t.Errorf("%s: got %+v, want %+v", wrapped, got, want)
		}
	}
}

// Until the log shows which of the two hours is meant, every bound is an hour wide.
func TestJoinInTheRepeatedHour(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	names := []string{`"List" url:/api/v1/pods`, `"Get" url:/api/v1/namespaces/a/secrets/b`, `"List etcd3" key:/pods,limit:0`}
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 6))
		var log strings.Builder
		const blocks = 6
		for i := range blocks {
			fmt.Fprintf(&log, "Trace[%d]: %s (25-Oct-2026 02:30:00.%03d) (total time: %[4]dms):\nTrace[%[1]d]: [%[4]dms] [%[4]dms] END\n",
				i, names[r.IntN(len(names))], 100*r.IntN(4), 500+r.IntN(1500))
		}
		traces := convert(t, log.String(), converter.Config{Location: berlin}).traces
		requests, _ := joinAll(converter.JoinConfig{Warn: func(p converter.Problem) { t.Errorf("seed %d: %v", seed, p) }}, traces)
		got := 0
		for _, request := range requests {
			got += 1 + len(request.Joined)
		}
		if got != blocks {
			t.Errorf("seed %d: %d of %d blocks came out", seed, got, blocks)
		}
	}
}
