package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/tools/dev/built"
)

func documentOf(traces ...*tree.Trace) *Document {
	return New(map[string]*totals.Report{"": built.Run(diagnosis.Config{}, traces...)}, batch.Result{})
}

func TestTheStoryKeepsWhatMattersMost(t *testing.T) {
	const minute = 60_000
	var traces built.Traces
	for i := range int64(30) {
		traces = append(traces,
			built.Failure(kube.APIServer, "a", i*20*minute, tree.Event{Kind: kube.APIServerStarted}),
			built.Failure(kube.Etcd, "a", i*20*minute+minute, tree.Event{Kind: kube.QuorumLost}))
	}
	traces = append(traces,
		built.Failure(kube.Etcd, "a", 700*minute, tree.Event{Kind: kube.MessagesDropped}),
		built.Failure(kube.Etcd, "a", 800*minute, tree.Event{Kind: kube.Corruption}))
	happened, all := documentOf(traces...).story(8)
	var kinds []string
	for _, b := range happened {
		kinds = append(kinds, b.entries[0].Kind)
	}
	if all != 62 || !slices.Equal(slices.Compact(slices.Clone(kinds)), []string{kube.QuorumLost, kube.MessagesDropped, kube.Corruption}) {
		t.Errorf("of %d: %q", all, kinds)
	}
}

func TestWhatSeveralDidAtOnceIsOneRow(t *testing.T) {
	var traces built.Traces
	for member, at := range map[string]int64{"b": 0, "a": 300, "c": 60_000} {
		traces = append(traces, built.Failure(kube.Etcd, member, at, tree.Event{Kind: kube.MemberStarted}))
	}
	if happened, _ := documentOf(traces...).story(9); len(happened) != 2 || happened[0].text != "etcd on a and b starts" {
		t.Errorf("%+v", happened)
	}
}

func TestACommandCanBePasted(t *testing.T) {
	const command = "etcdctl defrag --endpoints=https://192.0.2.1:2379 --command-timeout=5m"
	d := documentOf(built.Record("a", "slow fdatasync", 0, 2_000))
	d.Findings[0].Next = "Run `" + command + "`, then *wait*. A lone ` is text."
	if out := d.Text(text.Screen{Width: 60}, DefaultRows); !strings.Contains(out, " "+command+"\n") {
		t.Errorf("text:\n%s", out)
	}
	if out := d.Markdown(DefaultRows); !strings.Contains(out, "- [ ] Run `"+command+"`, then \\*wait\\*.") || strings.Count(out, "`")-strings.Count(out, "\\`") != 2 {
		t.Errorf("Markdown:\n%s", out)
	}
}

func TestAnOutageComesBeforeSlowTime(t *testing.T) {
	d := New(map[string]*totals.Report{
		"slow": built.Run(diagnosis.Config{}, built.Record("a", "slow fdatasync", 0, 2_000)),
		"down": built.Run(diagnosis.Config{}, built.Failure(kube.Etcd, "a", 0, tree.Event{Kind: kube.Alarm, Subject: "CORRUPT"})),
	}, batch.Result{})
	if d.Cluster != "down" {
		t.Errorf("the report is about %q", d.Cluster)
	}
}
