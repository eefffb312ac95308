package batch

import (
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/source"
)

// written tells when a log that prints no year was written: in the months after
// the start of another log that does, or else when its file last changed.
func (in *input) written() time.Time {
	if dated := in.run.dated(); !dated.IsZero() {
		return dated.AddDate(0, 6, 0)
	}
	if info, err := os.Stat(in.Name); err == nil && !in.Pipe {
		return info.ModTime()
	}
	return time.Now()
}

// datePattern begins with a literal, which makes the search fast.
var datePattern = regexp.MustCompile(`20\d\d-\d\d-\d\d[T ]\d\d:`)

// lineDate returns the first date in text that begins a line or is a JSON line's time, or "".
func lineDate(text string) string {
	for _, at := range datePattern.FindAllStringIndex(text, -1) {
		before := text[:at[0]]
		if before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, `"ts":"`) || strings.HasSuffix(before, `"stageTimestamp":"`) {
			return text[at[0]:][:len(time.DateOnly)]
		}
	}
	return ""
}

// firstDate reads the inputs again, up to the first log that begins with dated lines.
func (r *run) firstDate(inputs []*input) time.Time {
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	finder := &dateFinder{stop: stop}
	for _, in := range inputs {
		if !in.Pipe && ctx.Err() == nil {
			in.Again().Read(ctx, finder)
		}
	}
	return finder.found
}

// A dateFinder is a source.Consumer that looks at the start of each log.
type dateFinder struct {
	found time.Time
	stop  func()
}

func (d *dateFinder) Piece(_ string, r io.Reader) error {
	head, _ := io.ReadAll(io.LimitReader(r, 16<<10)) // the run itself reports a failure
	if date := lineDate(string(head)); date != "" && d.found.IsZero() {
		d.found, _ = time.Parse(time.DateOnly, date)
		d.stop()
	}
	return nil
}

func (d *dateFinder) Open(source.LogInfo) source.Log { return d }
func (*dateFinder) PassOver(string, source.Reason)   {}
func (*dateFinder) Fail(string, error)               {}
func (*dateFinder) Notice(_, _ string)               {}
func (*dateFinder) Close()                           {}
func (*dateFinder) Drop()                            {}
