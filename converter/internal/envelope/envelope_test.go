// These tests use a format of their own. Those of package converter put the real formats in every envelope: see wrappers_test.go there.
package envelope_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/internal/scan"
	"github.com/log2span/log2span/converter/tree"
)

// A found is a line that came out of its envelopes, and what they told of it.
type found struct {
	text   string
	source tree.Source
	at     string // the envelope's time of day in UTC, or ""
}

// wanted is a format whose lines begin with "wanted", and is its own record.
type wanted struct {
	format.SingleLines
	text string
}

func (wanted) ParseText(text string) (format.Record, format.Verdict) {
	if strings.HasPrefix(text, "wanted") {
		return wanted{text: text}, format.Whole
	}
	return nil, format.Foreign
}

func (wanted) ParseObject([]jsonscan.Member) (format.Record, format.Verdict) {
	return nil, format.Foreign
}
func (wanted) Find(text string) int { return strings.Index(text, "wanted") }
func (wanted) Add(*format.Context)  {}

// A harness is an Unwrapper, and what it has given.
type harness struct {
	*envelope.Unwrapper
	found    []found
	warnings []string
}

var markers = scan.New("wanted")

func newHarness(stateless bool) *harness {
	h := new(harness)
	cfg := envelope.Config{
		Readers: []format.Reader{wanted{}}, Markers: markers, Whole: func(string) bool { return false },
		Deliver: func(r format.Record, at *format.Context) {
			f := found{text: r.(wanted).text, source: at.Writer.Source}
			if at.Stamp != 0 {
				f.at = time.Unix(0, at.Stamp).UTC().Format(time.TimeOnly)
			}
			h.found = append(h.found, f)
		},
	}
	if !stateless {
		cfg.Warn = func(at format.Place, cause string) { h.warnings = append(h.warnings, fmt.Sprint(at.Line, ": ", cause)) }
	}
	h.Unwrapper = envelope.New(cfg)
	return h
}

// write gives it a log, and reports whether every line could be read.
func (h *harness) write(log string) bool {
	at, all := format.Place{}, true
	for line := range strings.Lines(log) {
		at = format.Place{Line: at.Line + 1, Start: at.End, End: at.End + int64(len(line))}
		all = h.Unwrap(line, at, new(format.Writer), 0) && all
	}
	return all
}

func TestWhatEachEnvelopeTells(t *testing.T) {
	const ten = "10:00:02"
	k3s := tree.Source{Host: "cp-1", Service: "k3s"}
	for line, want := range map[string]found{
		"2026-03-04T18:00:02.1+08:00 stderr F wanted":                                       {at: ten},
		`{"log":"wanted\n","stream":"stderr","time":"2026-03-04T10:00:02Z"}`:                {at: ten},
		"2026-03-04 10:00:02 wanted":                                                        {}, // a time with no zone proves no instant
		"mär 04 10:00:02 cp-1 k3s[9]: wanted":                                               {source: k3s},
		"Wed 2026-03-04 11:00:02 CET cp-1 k3s[9]: wanted":                                   {source: k3s, at: ten},
		"Wed 2026-03-04 02:00:02 PST cp-1 k3s[9]: wanted":                                   {source: k3s, at: ten},
		"Wed 2026-03-04 13:00:02 +03 cp-1 k3s[9]: wanted":                                   {source: k3s, at: ten},
		"Wed 2026-03-04 18:00:02 CST cp-1 k3s[9]: wanted":                                   {source: k3s}, // China's or Chicago's
		"<30>1 2026-03-04T10:00:02Z cp-1 k3s 9 - - wanted":                                  {source: k3s, at: ten},
		`{"MESSAGE":[119,97,110,116,101,100],"_HOSTNAME":"cp-1","SYSLOG_IDENTIFIER":"k3s"}`: {source: k3s},
		`time="2026-03-04T10:00:02Z" level=info msg="wanted" component=etcd`:                {source: tree.Source{Service: "etcd"}, at: ten},
		"[pod/etcd-cp-1/etcd] wanted":                                                       {source: tree.Source{Pod: "etcd-cp-1", Container: "etcd"}},
		"\x1b[96metcd-cp-1\x1b[0m \x1b[1;36metcd\x1b[m\x1b[K wanted":                        {source: tree.Source{Pod: "etcd-cp-1", Container: "etcd"}},
		"some-tool info wanted":                                                             {}, // a level is no container
		"192.0.2.31: wanted":                                                                {source: tree.Source{Host: "192.0.2.31"}},
		"logs/kube-scheduler.log.1:20417:wanted":                                            {source: tree.Source{Service: "kube-scheduler"}},
		`> {"a":{"b":["2026-03-04T10:00:02Z stdout F wanted"]}}`:                            {at: ten},
	} {
		want.text = "wanted"
		h := newHarness(true)
		if alone := h.write(line); !alone || !slices.Equal(h.found, []found{want}) {
			t.Errorf("%q: read alone %v, got %+v, want %+v", line, alone, h.found, want)
		}
	}
}

func TestRecordsOfSeveralLines(t *testing.T) {
	const cri = "2026-03-04T10:00:02Z "
	for name, c := range map[string]struct{ first, rest string }{
		"CRI":            {cri + "stderr P wanted \n", cri + "stdout F other\n" + cri + "stderr F line\n"},
		"Docker":         {`{"log":"wanted ","stream":"stderr","time":""}` + "\n", `{"log":"line\n","stream":"stderr","time":""}` + "\n"},
		"pretty JSON":    {"{\n", "  \"message\": \"wanted line\"\n}\n"},
		"journal export": {"__CURSOR=s=1\n", "MESSAGE=wanted line\n\n"},
	} {
		if newHarness(true).write(c.first) {
			t.Errorf("%s: its first line was read alone", name)
		}
		const before, end = "other\n", 1000
		h := newHarness(false)
		if h.write(before + c.first); !h.Busy() || h.Pending(end) != int64(len(before)) || h.found != nil {
			t.Errorf("%s, half read: busy %v, pending from %d, got %+v", name, h.Busy(), h.Pending(end), h.found)
		}
		if h.write(c.rest); len(h.found) != 1 || h.found[0].text != "wanted line" || h.Pending(end) != end || h.warnings != nil {
			t.Errorf("%s: got %+v and %q, pending from %d", name, h.found, h.warnings, h.Pending(end))
		}
	}
}

func TestDamagedEnvelopesAreNamed(t *testing.T) {
	for log, want := range map[string]struct {
		lines   int
		warning string
	}{
		"[\n  {\"message\": \"wanted\"},\n  {\"mess": {1, "1: JSON that begins here is cut short"},
		"time,message\n1,\"wanted\n2,wanted\n":       {2, "2: a CSV row is cut short"},
		strings.Repeat("> ", 40) + "wanted":          {0, "1: a line was skipped: it is inside more than the limit of 32"},
	} {
		h := newHarness(false)
		h.write(log)
		if h.Close(); len(h.found) != want.lines || len(h.warnings) != 1 || !strings.HasPrefix(h.warnings[0], want.warning) {
			t.Errorf("%q: got %+v and %q", log, h.found, h.warnings)
		}
	}
}
