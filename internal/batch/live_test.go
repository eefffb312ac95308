package batch

import (
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A tail is a run on a pipe that the test writes to, on a fake clock.
type tail struct {
	// flushed counts the traces that the sink had when Idle was last called.
	flushed atomic.Int64
	w       *io.PipeWriter
	result  chan Result
}

func startTail(t *testing.T, files ...string) *tail {
	l := &tail{result: make(chan Result)}
	cfg := paths(append(files, "-")...)
	cfg.Stdin, l.w = io.Pipe()
	seen := int64(0)
	cfg.Idle = func() error {
		l.flushed.Store(seen)
		return nil
	}
	go func() {
		result, err := Run(t.Context(), cfg, func(t *tree.Trace) error {
			seen += int64(1 + len(t.Joined))
			return nil
		})
		if err != nil {
			t.Error(err)
		}
		l.result <- result
	}()
	return l
}

func (l *tail) expectAfter(t *testing.T, d time.Duration, traces int64) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	if l.flushed.Load() != traces {
		t.Errorf("%d traces were flushed, want %d", l.flushed.Load(), traces)
	}
}

func (l *tail) end() Result {
	check(l.w.Close())
	return <-l.result
}

func TestQuietPipeIsFlushed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startTail(t)
		next := etcdLine(2)
		fmt.Fprint(l.w, etcdLine(1), apiBlock(1), next[:100])
		l.expectAfter(t, time.Second, 0)
		l.expectAfter(t, 2*time.Second, 2)
		fmt.Fprint(l.w, next[100:])
		l.expectAfter(t, 3*time.Second, 3)
		if r := l.end(); r.Joined != 1 || r.Damaged != 0 {
			t.Errorf("result = %+v, want one join and no damage", r)
		}
	})
}

func TestPipeThatIsNeverQuietStillStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startTail(t)
		for _, line := range []string{etcdLine(1), quietLog, quietLog, quietLog, quietLog, apiBlock(1)} {
			fmt.Fprint(l.w, line)
			time.Sleep(time.Second)
		}
		for range (converter.DefaultWait + 15*time.Second) / time.Second {
			fmt.Fprint(l.w, quietLog)
			time.Sleep(time.Second)
		}
		l.expectAfter(t, 0, 2)
		if r := l.end(); r.Joined != 1 {
			t.Errorf("result = %+v, want one join", r)
		}
	})
}

func TestFilesWaitForAPipeThatStartsSlowly(t *testing.T) {
	inFolder(t, "etcd.log", logOf(etcdLine, 0, 5, 1))
	synctest.Test(t, func(t *testing.T) {
		l := startTail(t, "etcd.log")
		l.expectAfter(t, 8*time.Second, 0)
		fmt.Fprint(l.w, logOf(apiBlock, 0, 5, 1))
		if r := l.end(); r.Joined != 5 {
			t.Errorf("result = %+v, want five joins", r)
		}

		l = startTail(t, "etcd.log")
		l.expectAfter(t, 15*time.Second, 5) // but not for ever
		l.end()
	})
}
