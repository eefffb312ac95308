package fetch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	// maxLine is twice the longest line that the converter reads.
	maxLine = 16 << 20
	// maxChecks bounds the requests for more of a busy log whose node's clock is behind ours.
	maxChecks = 8
)

var errMayGoOn = errors.New("the log may go on")

// readContainer takes what pods/log gives of a container: the live file of this run, and of the one before.
func (c *collection) readContainer(ctx context.Context, api *client, node string, of container, since time.Time) {
	path := "/api/v1/namespaces/" + of.namespace + "/pods/" + of.pod + "/log"
	current := &podLog{container: of.name, since: since}
	if err := api.get(ctx, path, current); err != nil {
		c.fail(node, "the log of "+of.name, err)
	}
	run := max(of.restarts, 0)
	if of.hasPrevious {
		run = max(run, 1)
		previous := &podLog{container: of.name, since: since, previous: true}
		err := api.get(ctx, path, previous)
		if _, gone := errors.AsType[kubeletError](err); gone || hasStatus(err, http.StatusBadRequest) {
			c.limit("On %s, the kubelet no longer has the log of the previous run of %s.", node, of.name)
		} else if err != nil {
			c.fail(node, "the log of the previous run of "+of.name, err)
		}
		if previous.first != current.first { // between two runs, the kubelet gives the last as both
			c.add("pods"+of.file(run-1), previous.data())
		}
	}
	c.add("pods"+of.file(run), current.data())
}

// A kubeletError is what a kubelet writes in place of a log, after it has sent the status 200.
type kubeletError struct{ error }

// A podLog is a download from pods/log, which has no offsets. It resumes at the
// start of the last second that it has, and skips the lines of it that it kept.
//
// An apiserver that loses the kubelet ends its answer as if it were whole. So
// a log is complete only once it has reached the present, or has nothing more.
type podLog struct {
	tempFile
	container string
	previous  bool
	since     time.Time

	// second is the latest in the stamps, and recent counts the lines of it by their hashes.
	second time.Time
	recent map[uint64]int
	// first is the hash of the first line, and unended that of a last one that had no newline.
	first, unended uint64
	// checks counts the answers that seemed whole, and checking is true if the last one did.
	checks   int
	checking bool
}

func (l *podLog) prepare(r *http.Request) {
	query := url.Values{"container": {l.container}, "timestamps": {"true"}}
	if l.previous {
		query.Set("previous", "true")
	}
	if l.second.After(l.since) {
		l.since = l.second
	}
	if !l.since.IsZero() {
		query.Set("sinceTime", l.since.UTC().Format(time.RFC3339))
	}
	r.URL.RawQuery = query.Encode()
}

func (l *podLog) read(_ int, body io.Reader) error {
	out, before, began := bufio.NewWriterSize(l, 64<<10), l.written, time.Now().Truncate(time.Second)
	err := l.copyLines(out, body)
	if writeErr := out.Flush(); writeErr != nil {
		return writeErr
	}
	if l.checking = err == nil && l.written > before && l.second.Before(began) && l.checks < maxChecks; l.checking {
		l.checks++
		return errMayGoOn
	}
	return err
}

func (l *podLog) copyLines(out *bufio.Writer, body io.Reader) error {
	resumedAt, kept := l.second, maps.Clone(l.recent)
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(withNewline)
	for lines.Scan() {
		line := lines.Bytes()
		second, stamped := secondOf(line)
		if line[len(line)-1] != '\n' {
			// A line with no end is taken for a cut, until it has come twice.
			hash := xxh3.Hash(line)
			switch {
			case lines.Err() != nil:
				return lines.Err()
			case hash != l.unended:
				l.unended = hash
				return io.ErrUnexpectedEOF
			case !stamped:
				return finalError{kubeletError{fmt.Errorf("the kubelet says: %.300s", line)}}
			}
			line = append(bytes.Clone(line), '\n')
		}
		hash := xxh3.Hash(line)
		if kept[hash] > 0 {
			kept[hash]--
		} else if !stamped || !second.Before(resumedAt) {
			l.remember(hash, second)
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return finalError{fmt.Errorf("a line is over the limit of %d MiB", maxLine>>20)}
	}
	for _, unseen := range kept {
		if unseen > 0 && lines.Err() == nil && !l.checking {
			return finalError{errors.New("it was cut, and rotated before it could be resumed")}
		}
	}
	return lines.Err()
}

func (l *podLog) remember(hash uint64, second time.Time) {
	if l.recent == nil {
		l.first, l.recent = hash, map[uint64]int{}
	}
	if second.After(l.second) {
		l.second = second
		clear(l.recent)
	}
	if second.Equal(l.second) {
		l.recent[hash]++
	}
}

// secondOf returns the second of the stamp that a line begins with.
func secondOf(line []byte) (second time.Time, stamped bool) {
	stamp, _, _ := bytes.Cut(line, []byte(" "))
	err := second.UnmarshalText(stamp)
	return second.Truncate(time.Second), err == nil
}

// withNewline is [bufio.ScanLines], but keeps each line's end.
func withNewline(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
