package log2spanconnector

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/log2span/log2span/converter"
)

var errDown = errors.New("the backend is down")

func down(context.Context) error { return errDown }

func hung(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestRetriedLogsAreReadOnce(t *testing.T) {
	apiserver, _ := longPair(t)
	synctest.Test(t, func(t *testing.T) {
		r := start(t, func(c *Config) { c.MaxHeldSpans = 1 })
		// The backend takes a batch only after logs have been refused, so the
		// connector's own retries cannot hide the outage from the caller.
		var credit atomic.Int64
		r.failWith(func(context.Context) error {
			if credit.Load() == 0 {
				return errDown
			}
			credit.Add(-1)
			return nil
		})
		refusals := 0
		for lines := range slices.Chunk(apiserver, 3) {
			for {
				err := r.ConsumeLogs(t.Context(), logsOf("a", "apiserver.log", lines...))
				if err == nil {
					break
				}
				require.ErrorIs(t, err, errDown)
				require.False(t, consumererror.IsPermanent(err))
				refusals++
				if refusals%2 == 0 {
					credit.Add(1)
				}
			}
			time.Sleep(100 * time.Millisecond)
		}
		credit.Store(math.MaxInt32)
		r.stop()
		assert.Positive(t, refusals)
		assert.Equal(t, len(apiserver), r.metric("records"))
		assert.Zero(t, r.metric("damaged")+r.metric("traces_duplicate")+r.metric("spans_dropped"))
		assert.Len(t, r.rows("a"), len(expected(t, converter.JoinConfig{}, apiserver)))
	})
}

// manyBlocks returns n requests of one instant. Their URLs end in their numbers.
func manyBlocks(n int) (lines []string) {
	for i := range n {
		own := strings.NewReplacer("Trace[7]", fmt.Sprintf("Trace[%d]", i), "nodes/a", fmt.Sprint("nodes/", i))
		lines = append(lines, strings.Split(own.Replace(strings.Join(block, "\n")), "\n")...)
	}
	return lines
}

func TestARequestThatAlwaysFailsHoldsUpNoOther(t *testing.T) {
	apiserver, etcd := pair(t)
	blocks := manyBlocks(300)
	bad := blocks[3*170 : 3*171]
	badID := expected(t, converter.JoinConfig{}, bad)[0].trace
	for _, refusal := range []error{errDown, consumererror.NewPermanent(errDown)} {
		synctest.Test(t, func(t *testing.T) {
			d := newDisk()
			r := startOn(t, d, nil)
			r.judge = func(traces ptrace.Traces) error {
				for _, group := range traces.ResourceSpans().All() {
					if group.ScopeSpans().At(0).Spans().At(0).TraceID().String() == badID {
						return refusal
					}
				}
				return nil
			}
			r.send("a", "apiserver.log", blocks...)
			time.Sleep(2 * time.Minute)
			r.has("a", expected(t, converter.JoinConfig{}, blocks[:3*170], blocks[3*171:]))
			r.send("later", "apiserver.log", apiserver...)
			r.send("later", "etcd.log", etcd...)
			time.Sleep(10 * time.Minute)
			r.has("later", joined(t, apiserver, etcd))
			if consumererror.IsPermanent(refusal) {
				assert.Equal(t, 2, r.metric("spans_dropped"))
				return
			}
			assert.Equal(t, 2, r.metric("spans_held"))
			r = startOn(t, r.crash(d), nil)
			time.Sleep(time.Minute)
			r.has("a", expected(t, converter.JoinConfig{}, bad))
		})
	}
}

// While logs cannot get in, their silence says nothing.
func TestAnOutageCostsNoJoin(t *testing.T) {
	apiserver, etcd := pair(t)
	for _, hangs := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, over := start(t, nil), make(chan struct{})
			r.failWith(func(context.Context) error {
				if hangs {
					<-over
				}
				return errDown
			})
			// It takes more requests than can be set aside to hold up the logs.
			other := manyBlocks(2 * maxAside)
			r.send("other", "apiserver.log", other...)
			time.Sleep(82 * time.Second)
			r.send("a", "etcd.log", etcd...)
			time.Sleep(10 * time.Minute)
			r.failWith(nil)
			close(over)
			r.send("a", "apiserver.log", apiserver...)
			time.Sleep(2 * time.Minute)
			r.has("a", joined(t, apiserver, etcd))
			r.has("other", expected(t, converter.JoinConfig{}, other))
		})
	}
}

// overflowing returns a connector without storage that has the spans of block ready to send.
func overflowing(t *testing.T) *rig {
	r := start(t, func(c *Config) { c.MaxHeldSpans, c.Timezone, c.Storage, c.AcceptLoss = 1, "UTC", nil, true })
	r.send("first", "apiserver.log", block...)
	return r
}

func TestAPermanentErrorIsPassedBackAndCostsOnlyItsSpans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := overflowing(t)
		r.failWith(func(context.Context) error { return consumererror.NewPermanent(errDown) })
		err := r.ConsumeLogs(t.Context(), logsOf("second", "apiserver.log", block...))
		require.ErrorIs(t, err, errDown)
		require.True(t, consumererror.IsPermanent(err))
		r.failWith(nil)
		r.stop()
		assert.Empty(t, r.rows("first"))
		assert.Len(t, r.rows("second"), 2)
		assert.Equal(t, 2, r.metric("spans_dropped"))
		assert.Equal(t, 1, r.logs.FilterMessageSnippet("dropped").Len())
	})
}

func TestSpansCarryACallersDeadlineButNotItsValues(t *testing.T) {
	type tenant struct{}
	synctest.Test(t, func(t *testing.T) {
		r := overflowing(t)
		r.failWith(func(ctx context.Context) error {
			assert.Nil(t, ctx.Value(tenant{}))
			return hung(ctx)
		})
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), tenant{}, "second"), time.Millisecond)
		defer cancel()
		require.Error(t, r.ConsumeLogs(ctx, logsOf("second", "apiserver.log", block...)))
		r.failWith(nil)
		r.stop()
		assert.Len(t, r.rows("first"), 2)
		assert.Empty(t, r.rows("second"))
	})
}

func TestShutdownEndsAndSaysWhatItLost(t *testing.T) {
	for _, fault := range []func(context.Context) error{down, hung} {
		synctest.Test(t, func(t *testing.T) {
			r := overflowing(t)
			r.failWith(fault)
			time.Sleep(time.Minute)
			began := time.Now()
			require.ErrorContains(t, r.Shutdown(t.Context()), "2 spans were not delivered")
			assert.Equal(t, shutdownPatience, time.Since(began))
			assert.Equal(t, 2, r.metric("spans_dropped"))
			assert.Zero(t, r.metric("spans_held"))
		})
	}
}

func TestBatchesFitAStockReceiver(t *testing.T) {
	_, etcd := pair(t)
	r := start(t, nil)
	for i := range 100 {
		r.send(fmt.Sprint(i), "etcd.log", etcd...)
	}
	r.stop()
	total := 0
	for _, traces := range r.sink.AllTraces() {
		size := new(ptrace.ProtoMarshaler).TracesSize(traces)
		assert.Less(t, size, 2*batchBytes)
		total += size
	}
	assert.Greater(t, total, 4<<20)
}
