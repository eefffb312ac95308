package format

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// maxRuns bounds the open runs of one log. An event that finds no room goes on alone.
const maxRuns = 4096

// A Folder makes one trace, a run, of the events that are alike and fall in one
// second of the clock. The seconds are fixed, so a run does not depend on where
// reading began.
type Folder struct {
	// Emit takes the runs, and every other trace.
	Emit func(*tree.Trace)

	open  []*run // in the order in which they began
	byKey map[string]*run
	// earliest and latest are the least and the greatest second among the open runs.
	earliest, latest int64
	key              []byte
}

type run struct {
	trace  *tree.Trace
	key    string
	second int64
	closed bool
	// last is the ID of its latest line, and sharing how many lines just before that one had it too.
	last    tree.SpanID
	sharing uint64
}

// add takes a log's next trace. It returns the run that has it, if any, and whether it was only counted, and so is not kept.
func (f *Folder) add(t *tree.Trace) (into *run, counted bool) {
	second := t.Root.End.At / clock.Second
	isEvent := t.Root.Kind == tree.KindEvent
	folds := isEvent && kube.Folds(t.Event.Kind)
	// A run waits a second longer, since lines are printed slightly out of order.
	switch {
	case len(f.open) == 0:
	case isEvent && !folds: // no run reaches across a start, a stop or the like
		f.Release(math.MaxInt64)
	case second > f.earliest+1:
		f.close(func(r *run) bool { return second > r.second+1 })
	case folds && second < f.latest-1: // the log runs newest first, or another has begun
		f.close(func(r *run) bool { return second < r.second-1 })
	}
	if !folds {
		f.Emit(t)
		return nil, false
	}
	f.key = appendLikeness(f.key[:0], t, second)
	if r := f.byKey[string(f.key)]; r != nil {
		r.trace.Event.Waited = max(r.trace.Event.Waited, t.Event.Waited)
		r.count(t.Root.ID, t.Root.Start, t.Root.End, t.Origin.Start, t.Origin.End)
		return r, true
	}
	return f.begin(t, second), false
}

func (f *Folder) begin(t *tree.Trace, second int64) *run {
	if len(f.open) == maxRuns {
		f.Emit(t)
		return nil
	}
	if len(f.open) == 0 {
		f.byKey, f.earliest, f.latest = map[string]*run{}, second, second
	}
	r := &run{trace: t, key: string(f.key), second: second, last: t.Root.ID}
	f.open, f.byKey[r.key] = append(f.open, r), r
	f.earliest, f.latest = min(f.earliest, second), max(f.latest, second)
	return r
}

// count adds an occurrence, whose line lies between two offsets.
func (r *run) count(id tree.SpanID, start, end tree.Time, from, to int64) {
	root, origin := r.trace.Root, &r.trace.Origin
	r.trace.Event.Repeats++
	r.trace.Repeated = append(r.trace.Repeated, r.ownID(id, end))
	if start.At < root.Start.At {
		root.Start = start
	}
	if end.At > root.End.At {
		root.End = end
	}
	origin.Start, origin.End = min(origin.Start, from), max(origin.End, to)
}

// ownID numbers the lines that share an ID only because their logger prints whole seconds or milliseconds.
// They would otherwise be taken for copies of one line. A request's ID is its own, whatever its time.
func (r *run) ownID(id tree.SpanID, at tree.Time) tree.SpanID {
	if id != r.last || !isRoundedTo(clock.Milli, at) || r.trace.Request != nil {
		r.last, r.sharing = id, 0
		return id
	}
	r.sharing++
	numbered := Repeats{seed: binary.BigEndian.Uint64(id[:]) + r.sharing}
	return numbered.id()
}

// isRoundedTo reports whether a time was printed with no unit finer than that, as its bounds show.
func isRoundedTo(unit int64, t tree.Time) bool { return t.Max-t.At >= unit/2 }

// Release emits the runs whose lines all lie before the offset.
func (f *Folder) Release(before int64) {
	f.close(func(r *run) bool { return r.trace.Origin.End <= before })
}

// Pending returns the offset of the first line of an open run, or math.MaxInt64.
func (f *Folder) Pending() int64 {
	first := int64(math.MaxInt64)
	for _, r := range f.open {
		first = min(first, r.trace.Origin.Start)
	}
	return first
}

// close emits the runs that are over, in the order of their ends.
func (f *Folder) close(over func(*run) bool) {
	var closed []*tree.Trace
	f.earliest, f.latest = math.MaxInt64, math.MinInt64
	f.open = slices.DeleteFunc(f.open, func(r *run) bool {
		if !over(r) {
			f.earliest, f.latest = min(f.earliest, r.second), max(f.latest, r.second)
			return false
		}
		closed, r.closed = append(closed, r.trace), true
		delete(f.byKey, r.key)
		return true
	})
	if len(f.open) == 0 {
		f.open, f.byKey = nil, nil // a flood's worth of room
	}
	slices.SortStableFunc(closed, func(a, b *tree.Trace) int { return cmp.Compare(a.Root.End.At, b.Root.End.At) })
	for _, t := range closed {
		f.Emit(t)
	}
}

// requestFields are those in which failed requests must be alike. A run has the other fields of its first.
var requestFields = []string{"code", "failure", "verb", "resource", "subresource", "user", "user-agent", "client"}

// appendLikeness appends what is equal in the events of one run.
func appendLikeness(key []byte, t *tree.Trace, second int64) []byte {
	add := func(texts ...string) {
		for _, text := range texts {
			key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
		}
	}
	key = binary.AppendVarint(binary.AppendVarint(key, second), t.Event.Term)
	from := &t.Source
	add(t.Event.Kind, t.Event.Subject, t.Root.Error, t.Origin.Log, from.Service, from.Host, from.Namespace, from.Pod, from.Container, from.Member)
	if e := t.Event; e.Kind != kube.RequestFailed {
		add(e.Reason, e.Detail, e.Party, e.Resource, e.Caller, e.Writer)
		key = binary.AppendVarint(key, e.Expired)
		for _, field := range t.Root.Fields {
			add(field.Key, field.Value)
		}
		return key
	}
	for _, name := range requestFields {
		add(t.Root.Field(name))
	}
	// The path tells a health check from discovery, and one API group from another.
	url := t.Root.Field("url")
	if path, ok := kube.ParseAPIPath(url); ok {
		url = path.Prefix
	}
	add(url)
	return key
}
