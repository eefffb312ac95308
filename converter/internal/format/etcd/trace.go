package etcd

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// maxSteps bounds a trace. Each printed step is a share of 100 ms, and a
// transaction has at most 128 operations by default.
const maxSteps = 20_000

func (z *zapEntry) trace() *event {
	number, operation := z.traceID.Raw, z.operation.Text()
	if rest, ok := strings.CutPrefix(z.message, "trace["); ok {
		number, operation, _ = strings.Cut(rest, "] ")
	}
	duration, durationOK := parseDuration(z.duration.Text())
	start, _, startOK := parseTime(z.start.Raw)
	end, _, endOK := parseTime(z.end.Raw)
	switch {
	case operation == "":
		return broken("trace", "operation")
	case !durationOK || duration < 0:
		return broken("trace", "duration")
	case !startOK:
		return broken("trace", "start")
	}
	s := &tree.Span{Kind: tree.KindTrace, Operation: operation, Number: number, Fields: splitDetail(z.detail.Text())}
	e := &event{span: s, kind: traceLine, operation: operation, ts: end, precision: precision(start, end, z.ts)}
	s.Start, s.End = interval(start.Unix(), duration, e.precision)
	if endOK {
		narrow(s, end.Unix(), e.precision)
	} else {
		e.ts = start
		e.ts.Local += duration
	}
	if strings.HasPrefix(z.steps.Raw, "[") {
		e.readSteps(z.steps.Text())
	}
	placeSteps(s)
	e.describe()
	format.Identify(s, start.Local, duration, number, operation)
	return e
}

// interval returns the ends of a span from its printed start and exact duration.
// etcd cuts the start short and never rounds it: to microseconds, or up to 3.4.23 and 3.5.7 to milliseconds.
func interval(start, duration, precision int64) (from, to tree.Time) {
	from = tree.Time{At: start + precision/2, Min: start, Max: start + precision}
	return from, tree.Time{At: from.At + duration, Min: from.Min + duration, Max: from.Max + duration}
}

// narrow uses the printed end. It is a reading of the wall clock, and the
// duration one of the monotonic clock, so the two can disagree: by a fraction
// of a microsecond always, and by any amount if the wall clock jumped. Then the
// duration is trusted and the bounds hold both.
func narrow(s *tree.Span, end, precision int64) {
	duration := s.End.At - s.Start.At
	low, high := max(s.End.Min, end), min(s.End.Max, end+precision)
	if low < high {
		s.End.At = low + (high-low)/2
		s.Start.At = s.End.At - duration
	}
	if low < high && precision > clock.Micro {
		s.End.Min, s.End.Max = low-clock.Micro, high+clock.Micro
		s.Start.Min, s.Start.Max = s.End.Min-duration, s.End.Max-duration
		return
	}
	s.End.Min, s.End.Max = min(s.End.At, end), max(s.End.At, end+precision)
}

// readSteps reads steps such as "trace[7] 'compare' {key:a; } (duration: 1ms)".
// Until they are placed, End.At holds each one's duration.
func (e *event) readSteps(array string) {
	const label = "(duration: "
	steps := make([]tree.Span, 0, min(strings.Count(array, label), maxSteps))
	for element := range jsonscan.Elements(array) {
		text := element.Text()
		if strings.HasPrefix(text, "trace[") { // up to 3.6
			_, text, _ = strings.Cut(text, "] ")
		}
		to := strings.LastIndex(text, label)
		if to < 1 || len(steps) == maxSteps {
			e.span.Incomplete = true
			continue
		}
		duration, ok := clock.Duration(strings.TrimSuffix(text[to+len(label):], ")"))
		if !ok {
			e.span.Incomplete = true
			continue
		}
		name, fields := splitStep(strings.Trim(text[:to], " "))
		steps = append(steps, tree.Span{Kind: tree.KindStep, Operation: name, Fields: splitDetail(fields), End: tree.Time{At: duration}})
	}
	e.span.Children = make([]*tree.Span, len(steps))
	for i := range steps {
		e.span.Children[i] = &steps[i]
	}
}

// splitStep reads "'name' {fields}". One name has an apostrophe, so the name
// ends where the fields begin. Some builds print no quotes.
func splitStep(s string) (name, fields string) {
	name, quoted := strings.CutPrefix(s, "'")
	end := " {"
	if quoted {
		end = "' {"
	}
	if n := strings.Index(name, end); n >= 0 {
		return name[:n], name[n+len(end)-1:]
	}
	return strings.TrimSuffix(name, "'"), ""
}

// splitDetail reads "{key:value; key:value; }". Values are raw key bytes, so a
// field that holds a key ends only where the field known to follow it begins.
func splitDetail(s string) []tree.Field {
	s = strings.TrimSuffix(strings.TrimPrefix(s, "{"), "}")
	if s == "" {
		return nil
	}
	fields := make([]tree.Field, 0, 6) // a companion line often adds two
	for s != "" {
		key := format.FieldKey(s)
		if key == "" || len(fields) == format.MaxFields-1 || format.HasField(fields, key) {
			if !format.HasField(fields, "detail") {
				fields = append(fields, tree.Field{Key: "detail", Value: s})
			}
			break
		}
		s = s[len(key)+1:]
		n := -1
		switch key {
		case "range_begin":
			n = strings.Index(s, "; range_end:")
		case "key":
			n = strings.LastIndex(s, "; req_size:")
		case "range_end":
			if n = strings.LastIndex(s, "; response_count:"); n < 0 {
				n = strings.LastIndex(s, "; ")
			}
		}
		if n < 0 {
			n = strings.Index(s, "; ")
		}
		if n < 0 {
			return append(fields, tree.Field{Key: key, Value: s})
		}
		fields = append(fields, tree.Field{Key: key, Value: s[:n]})
		s = s[n+len("; "):]
	}
	return fields
}

// describe notes what a trace shows of its request.
func (e *event) describe() {
	s := e.span
	switch e.operation {
	case "range":
		e.key = s.Field("range_begin")
		if len(s.Fields) > 0 && !format.HasField(s.Fields, "response_count") && !format.HasField(s.Fields, "response_revision") {
			s.Error = "the range gave no response"
		}
	case "put":
		e.key, e.puts = s.Field("key"), true
	case "transaction":
		role := interpret.Role(s)
		e.readOnly, e.puts = role == kube.EtcdTxnRead, role == kube.EtcdTxnPut
		for _, step := range s.Children {
			e.key = cmp.Or(e.key, step.Field("key"), step.Field("range_begin"))
		}
	}
}
