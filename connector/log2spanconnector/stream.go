package log2spanconnector

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// A streamKey tells apart the logs of one cluster.
type streamKey struct{ resource, file string }

// log names the stream to its parser. The joiner keeps a clock for each name, and every node has the same paths.
func (k streamKey) log() string { return k.file + " " + k.resource }

// An origin is the resource that a stream's records came with. It never changes.
type origin struct {
	resource  pcommon.Resource
	schemaURL string
}

// A stream is the log of one process, across batches and rotations.
type stream struct {
	cluster *cluster
	key     streamKey
	parser  *converter.Parser
	file    string
	traced  bool // it has given a trace

	lastUse  uint64
	heard    time.Duration
	arrivals engine.Arrivals

	// unsettled has the entries of the write-ahead log from which the parser may yet emit, or else the last.
	unsettled []entryStart
	// lastBatch is the fingerprint of the last batch that began with this stream.
	lastBatch uint64

	// records counts those of the file, as the parser does. line is the last
	// one's line if the receiver tells it, and else 0.
	records, line int
}

// An entryStart is the offset at which an entry's records begin in a stream, and when they came.
type entryStart struct {
	entry  uint64
	offset int64
	at     time.Duration
}

func newStream(c *cluster, key streamKey, group plog.ResourceLogs, file string) *stream {
	from := &origin{resource: pcommon.NewResource(), schemaURL: group.SchemaUrl()}
	if !c.cfg.Redact {
		group.Resource().CopyTo(from.resource)
	} else if c.key.name != "" { // the rest may name hosts and pods
		from.resource.Attributes().PutStr(c.cfg.ClusterAttribute, c.key.name)
	}
	s := &stream{cluster: c, key: key, file: file}
	cfg := converter.Config{
		File: key.log(), Source: sourceOf(group.Resource().Attributes(), file), Location: c.location, Warn: s.warn,
	}
	cfg.Source.Member = c.members[cfg.File]
	s.parser = converter.NewParser(c.options.Parser(cfg), func(t *tree.Trace) {
		s.traced = true
		c.noteMember(cfg.File, t)
		c.merger.add(t, from, s.unsettled[s.entryAt(t.Origin.Start)].entry)
	})
	s.parser.NextFile(file)
	return s
}

func (s *stream) open(file string) {
	if file != s.file {
		s.parser.NextFile(file)
		s.file, s.records, s.line = file, 0, 0
	}
}

// begin says that the next records are of that entry.
func (s *stream) begin(entry uint64) {
	s.unsettled = append(s.unsettled, entryStart{entry, s.parser.Offset(), s.cluster.now()})
}

// entryAt returns the index in unsettled of the entry that holds an offset.
func (s *stream) entryAt(offset int64) int {
	return max(0, sort.Search(len(s.unsettled), func(i int) bool { return s.unsettled[i].offset > offset })-1)
}

// firstUnsettled returns the first entry from which the parser may yet emit, if it holds any lines.
func (s *stream) firstUnsettled() (first entryStart, holds bool) {
	s.unsettled = slices.Delete(s.unsettled, 0, s.entryAt(s.parser.Pending()))
	return s.unsettled[0], s.pending()
}

func (s *stream) write(record plog.LogRecord) {
	s.records++
	s.line = cmp.Or(numberOf(record), s.line)
	s.parser.WriteRecord(textOf(record), timeOf(record))
	s.arrivals.Add(engine.Arrival{Offset: s.parser.Offset(), At: engineTime(s.cluster.now())})
}

// pending reports whether the parser holds lines.
func (s *stream) pending() bool { return s.parser.Pending() < s.parser.Offset() }

func (s *stream) useful() bool { return s.traced || s.pending() }

// flush lets go of the traces that have waited long enough for other lines.
func (s *stream) flush(now time.Duration) {
	// The time moves in fixed steps, so that a replay flushes where the first reading did.
	wait := s.cluster.cfg.companionWait()
	s.arrivals.Flush(s.parser, engineTime(now.Truncate(wait)-wait-time.Nanosecond))
}

func (s *stream) warn(p converter.Problem) {
	if s.cluster.merger.replaying {
		return // it has been reported, or comes of beginning in the middle of a block
	}
	// Reading may have begun in the middle of the file, so the parser's count is not the line.
	place := zap.Int("record", p.Line)
	if line := s.line - (s.records - p.Line); p.File == s.file && p.Line <= s.records && line > 0 {
		place = zap.Int("line", line)
	}
	fields := []zap.Field{zap.String("cause", p.Cause), zap.String("file", p.File), place, zap.String("stream", s.key.resource)}
	if p.Notice {
		s.cluster.log.Info("A log needs attention.", fields...)
		return
	}
	s.cluster.metrics.ConnectorLog2spanDamaged.Add(context.Background(), 1)
	s.cluster.log.Warn("A log is damaged.", fields...)
}

// text returns an attribute as text, or "".
func text(attrs pcommon.Map, key string) string {
	if value, ok := attrs.Get(key); ok {
		return value.AsString()
	}
	return ""
}

func fileOf(attrs pcommon.Map, otherwise string) string {
	if path := text(attrs, "log.file.path"); path != "" {
		return path
	}
	return cmp.Or(otherwise, text(attrs, "log.file.name"))
}

// identityOf returns a text that is equal for equal resources, whatever their
// order. It leaves out the file, which changes at a rotation.
func identityOf(resource pcommon.Map) string {
	pairs := make([]string, 0, resource.Len())
	for key, value := range resource.All() {
		if !strings.HasPrefix(key, "log.file.") {
			pairs = append(pairs, key+"="+strconv.Quote(value.AsString()))
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

// sourceOf returns what the resource, or else the path, tells of a log's writer.
func sourceOf(resource pcommon.Map, file string) tree.Source {
	s := converter.SourceOfPath(file)
	s.Service = cmp.Or(s.Service, text(resource, "service.name"))
	s.Host = cmp.Or(text(resource, "host.name"), s.Host)
	s.Namespace = cmp.Or(text(resource, "k8s.namespace.name"), s.Namespace)
	s.Pod = cmp.Or(text(resource, "k8s.pod.name"), s.Pod)
	s.Container = cmp.Or(text(resource, "k8s.container.name"), s.Container)
	return s
}
