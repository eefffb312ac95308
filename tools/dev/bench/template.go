package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A template is a line of a real log, cut at the values that a copy must change.
type template struct {
	parts []part
	at    time.Duration // when it was written, from the start of its recording
	etcd  bool
	opens bool // it is not a later line of a block
}

// A part is literal text, then one value.
type part struct {
	text   string
	layout string // of a time, to the second
	time   time.Time
	id     uint64 // of a trace number or, with isUUID, an audit-id
	isID   bool
	isUUID bool
}

var (
	variable = regexp.MustCompile(`(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)|^[IWEF](\d{4} \d\d:\d\d:\d\d)|\((\d\d-\w{3}-\d{4} \d\d:\d\d:\d\d)|ms \((\d\d:\d\d:\d\d)|race\[(\d+)|audit-id:([0-9a-f]{8})`)
	layouts  = [...]string{"2006-01-02T15:04:05", "0102 15:04:05", "02-Jan-2006 15:04:05", time.TimeOnly}
	written  = regexp.MustCompile(`^(?:[IWEF]\d{4} |\{"level":"\w+","ts":"[\d-]+T)([\d:.]+)`)

	traceLine = regexp.MustCompile(`race\[|request stats|apply request took too long`)
	// otherSpan matches the rare lines that give spans or events and are no part of a request.
	otherSpan = regexp.MustCompile(`too long|leader|election|compaction|opened backend|etcd server|local member|added member|voters=|` +
		`peer became|signal;|Version: v|mutating admission|createTransport|unary invoker|metav1.Status`)
)

// readTemplates returns the lines of a log that belong to traces or events,
// and the others. start is when its recording began.
func readTemplates(path string, start time.Time) (traces, noise []template, err error) {
	log, err := readLog(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	var at time.Duration
	lines := bufio.NewScanner(bytes.NewReader(log))
	for lines.Scan() {
		line := lines.Text()
		t := template{parts: cutTemplate(line, start), etcd: strings.HasPrefix(line, "{")}
		if m := written.FindStringSubmatch(line); m != nil {
			at, t.opens = onDay(start, "15:04:05.999999", m[1]).Sub(start), true
		}
		switch t.at = at; {
		case traceLine.MatchString(line), t.opens && otherSpan.MatchString(line):
			traces = append(traces, t)
		case t.opens:
			noise = append(noise, t)
		}
	}
	return traces, noise, lines.Err()
}

// onDay returns the time of day in text on the date of day.
func onDay(day time.Time, layout, text string) time.Time {
	t, _ := time.Parse(layout, text) // the patterns admit nothing else
	return time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
}

func cutTemplate(line string, day time.Time) []part {
	var parts []part
	from := 0
	for _, m := range variable.FindAllStringSubmatchIndex(line, -1) {
		group := 1
		for m[2*group] < 0 {
			group++
		}
		p, value := part{text: line[from:m[2*group]]}, line[m[2*group]:m[2*group+1]]
		from = m[2*group+1]
		if group <= len(layouts) {
			p.layout = layouts[group-1]
			p.time = onDay(day, p.layout, value)
		} else {
			p.id, _ = strconv.ParseUint(value, 16, 64) // any number will do
			p.isID, p.isUUID = true, group == 6
		}
		parts = append(parts, p)
	}
	return append(parts, part{text: line[from:] + "\n"})
}

// appendTo writes the line with its times moved on, and with IDs that depend on
// salt. If now is not zero, every time becomes that.
func (t *template) appendTo(b []byte, by time.Duration, now time.Time, salt uint64) []byte {
	for _, p := range t.parts {
		b = append(b, p.text...)
		id := (p.id ^ salt) * 0x9e3779b97f4a7c15
		switch {
		case p.isUUID:
			b = fmt.Appendf(b, "%08x", id>>32)
		case p.isID:
			b = strconv.AppendUint(b, id>>33, 10)
		case p.layout != "" && now.IsZero():
			b = p.time.Add(by).AppendFormat(b, p.layout)
		case p.layout != "":
			b = now.AppendFormat(b, p.layout)
		}
	}
	return b
}

func readLog(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return data, err
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
