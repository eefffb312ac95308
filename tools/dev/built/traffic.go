package built

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// trafficLog is the log whose requests [Run] also counts as traffic.
const trafficLog = "audit"

// A Load is the requests of one client, in an audit log that has the fast ones too.
type Load struct {
	// Resource can have a group, as in "widgets.example.com". Verb is "get", "list" or "update".
	Client, Verb, Resource string
	// One starts at From, and another after each Every until To.
	From, To, Every, Took int64
	// Code is 200 if it is not set.
	Code   int
	Fields []string
}

// Requests returns the audit events of the loads.
func Requests(loads ...Load) (traces Traces) {
	for _, l := range loads {
		resource, group, hasGroup := strings.Cut(l.Resource, ".")
		path := "/api/v1/" + resource
		if hasGroup {
			path = "/apis/" + group + "/v1/" + resource
		}
		operation, _, verb := kube.OperationOf(strings.ToUpper(l.Verb))
		for at := l.From; at < l.To; at += l.Every {
			root := Span(tree.KindAPI, operation, at, at+l.Took, append([]string{
				"url", path, "verb", verb, "user-agent", l.Client + "/v1", "code", strconv.Itoa(cmp.Or(l.Code, 200)),
			}, l.Fields...)...)
			traces = append(traces, Trace(tree.Kubernetes, trafficLog, root))
		}
	}
	return traces
}

// counted returns the traces with a batch for each request of [Requests], and the sums of the batches.
func counted(traces Traces) (all Traces, sums map[*tree.Trace]*tally.Slice) {
	sums = map[*tree.Trace]*tally.Slice{}
	for _, t := range traces {
		if t.Origin.Log != trafficLog {
			all = append(all, t)
			continue
		}
		if t.Root.End.At-t.Root.Start.At >= model.MinStandstill {
			all = append(all, t)
		}
		r, end := t.Request, t.Root.End.At
		path, _ := kube.ParseAPIPath(r.Path)
		cell := tally.Cell{Class: &tally.Class{Client: r.Client, Verb: r.Verb, Group: path.Group(), Resource: r.Resource}, Code: r.Status}
		cell.Add(r.Status, t.Root.Duration())
		load := tally.ClassLoad{Class: cell.Class}
		load.Add(r.Status, t.Root.Duration(), 1)
		batch := ServerEvent(kube.RequestsCounted, "", (end-Epoch)/model.Millisecond)
		batch.Origin, batch.Source.Host = t.Origin, t.Source.Host
		all, sums[batch] = append(all, batch), &tally.Slice{
			Start: tally.StepOf(end), First: end, Last: end, File: trafficLog, Loads: []tally.ClassLoad{load}, Cells: []tally.Cell{cell},
		}
	}
	return all, sums
}
