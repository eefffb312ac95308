package follow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// distinct returns how many spans the receiver has, not counting copies.
func (r *rig) distinct() int {
	ids := map[string]bool{}
	for _, s := range r.receiver.Spans() {
		ids[s.ID()] = true
	}
	return len(ids)
}

// age makes a file look as if it was last written a while ago.
func (r *rig) age(path string, d time.Duration) {
	r.must(os.Chtimes(path, time.Time{}, time.Now().Add(-d)))
}

func TestLateWriteToARotatedFile(t *testing.T) {
	for name, c := range map[string]struct{ stopped, compressed, joined bool }{
		"while running":               {},
		"while stopped":               {stopped: true},
		"and then compressed":         {stopped: true, compressed: true},
		"within reach of the restart": {stopped: true, joined: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, converter.JoinConfig{Off: !c.joined})
			etcd, step := r.log("etcd"), time.Hour
			if c.joined {
				step = time.Millisecond // all stay within the join's wait, and so are read again
			}
			etcd.Write(reads(0, 50, step))
			r.start()
			r.pass(time.Second)
			old := etcd.Rotate()
			r.age(old, time.Second)
			etcd.Write(reads(60, 50, step))
			r.pass(time.Second)
			r.wantSpans(200)
			if c.stopped {
				r.crash()
			}
			logtest.Append(t, old, reads(50, 2, step))
			r.age(old, time.Second)
			if c.compressed {
				etcd.Rotate()
			}
			if c.stopped {
				r.start()
			}
			r.pass(time.Second)
			r.pass(time.Second)
			if r.distinct() != 204 || r.status.Gaps != 0 {
				t.Fatalf("%d spans of 204 and %d gaps; it said %q", r.distinct(), r.status.Gaps, r.said)
			}
			sent := len(r.receiver.Spans())
			r.start()
			r.pass(time.Second)
			r.pass(time.Second)
			r.wantSpans(sent)
		})
	}
}

func TestRotationsNamedInTheRepeatedHour(t *testing.T) {
	r := newRig(t, converter.JoinConfig{Off: true})
	etcd := r.log("etcd")
	etcd.Write(reads(0, 10, time.Second))
	r.start()
	r.pass(time.Second)
	r.crash()
	for i, name := range []string{".20261025-025000", ".20261025-021000"} {
		r.must(os.Rename(etcd.Path, etcd.Path+name))
		r.age(etcd.Path+name, time.Duration(2-i)*20*time.Minute)
		etcd.Write(reads(10*(i+1), 10, time.Second))
	}
	r.start()
	r.pass(time.Second)
	r.wantSpans(60)
}

func TestOnlyUndeliveredBytesCountAsLost(t *testing.T) {
	halfLine := reads(100, 1, time.Second)[:100]
	for _, undelivered := range []string{"", halfLine} {
		r := newRig(t, converter.JoinConfig{})
		etcd := r.log("etcd")
		etcd.Write(reads(0, 100, time.Second) + undelivered)
		r.start()
		r.pass(time.Second)
		r.crash()
		r.must(os.Remove(etcd.Path))
		r.start()
		r.pass(time.Second)
		r.wantSpans(200)
		if r.status.LostBytes != int64(len(undelivered)) {
			t.Errorf("%d bytes count as lost, want %d", r.status.LostBytes, len(undelivered))
		}
	}
}

func TestStartsOnAFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	r := newRig(t, converter.JoinConfig{Off: true})
	r.log("etcd").Write(reads(0, 10, time.Second))
	r.must(os.Mkdir(r.cfg.StateDir, 0o700))
	r.must(os.Symlink("/dev/full", filepath.Join(r.cfg.StateDir, "state.json.tmp")))
	r.start()
	r.pass(time.Second)
	r.wantSpans(20)
	if r.status.NotReady != "the state cannot be written" {
		t.Errorf("not ready because %q", r.status.NotReady)
	}
}

func TestLinksThatLeadNowhereAreNamed(t *testing.T) {
	r := newRig(t, converter.JoinConfig{})
	link := logtest.PodPath(r.dir, "etcd", 0)
	r.must(os.MkdirAll(filepath.Dir(link), 0o755))
	r.must(os.Symlink(filepath.Join(r.dir, "docker/containers/7c1e/7c1e-json.log"), link))
	r.start()
	r.pass(time.Second)
	if r.saidCount("with Docker as the runtime") != 1 || r.status.NotReady != "a log cannot be read" {
		t.Errorf("not ready because %q; it said %q", r.status.NotReady, r.said)
	}
}

func TestAFirstTraceThatAlwaysFailsBlocksNothing(t *testing.T) {
	r := newRig(t, converter.JoinConfig{Off: true})
	r.receiver = otlptest.Start(t, otlptest.Config{Judge: func(_ otlptest.Request, spans []otlptest.Span) otlptest.Reply {
		if slices.ContainsFunc(spans, func(s otlptest.Span) bool { return s.Attr("log2span.id") == "0" }) {
			return otlptest.Reply{Code: codes.Internal}
		}
		return otlptest.Reply{}
	}})
	etcd := r.log("etcd")
	etcd.Write(reads(0, 1, time.Second))
	r.start()
	r.pass(time.Second)
	if r.status.NotReady == "" || r.status.Waiting != 1 {
		t.Errorf("while the one trace fails: %+v", r.status)
	}
	etcd.Write(reads(1, 3, time.Second))
	for r.pass(time.Second); r.status.Waiting > 0; {
		r.pass(time.Second)
	}
	if stats := r.Exporter.Stats(); r.distinct() != 6 || stats.Rejected != 2 || r.status.NotReady != "" {
		t.Errorf("%d spans arrived; %+v, %+v", r.distinct(), stats, r.status)
	}
}

func TestAPanicCostsOneTrace(t *testing.T) {
	r := newRig(t, converter.JoinConfig{Off: true})
	r.cfg.Only = func(t *tree.Trace) bool {
		if t.Root.Number == "1" {
			panic("a bug")
		}
		return true
	}
	r.log("etcd").Write(reads(0, 3, time.Second))
	r.start()
	r.pass(time.Second)
	r.wantSpans(4)
	if r.saidCount("0.log:2: this trace was skipped, because log2span has a bug") != 1 {
		t.Errorf("it said %s", strings.Join(r.said, "\n"))
	}
}
