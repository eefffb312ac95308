package log2spanconnector

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/klauspost/compress/snappy"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/engine"
)

// replayContext is how far back from its start a request may depend on other
// traces and events. Their logs stay stored for that long, and a restart reads
// them again, so that the request gets the spans it would have got without it.
const replayContext = time.Duration(diagnosis.Context)

// A wal is a cluster's write-ahead log: the records that were acknowledged, and
// the IDs of the traces that have since gone to the outbox. Each entry has the time
// on the connector's clock, so reading them again rebuilds what the cluster held.
type wal struct {
	store   *store
	cluster uint64
	head    walHead
	// entries begin at head.First.
	entries []entryNote
	// seen has the fingerprints of their records.
	seen map[uint64]struct{}
}

// A walHead names a cluster, and says where its log begins.
type walHead struct {
	Name  string `json:"name"`
	Known bool   `json:"known"`
	First uint64 `json:"first"`
	// Every trace that begins in an entry before Settled has left the cluster. Those entries are only context.
	Settled uint64 `json:"settled"`
	// Members are as they were before the first entry.
	Members members `json:"members,omitempty"`
	// Memory has the events that explanations need, which may lie before the first entry.
	Memory []engine.Remembered `json:"memory,omitempty"`
	// Checkpoints are the places to which First has yet to move.
	Checkpoints []checkpoint `json:"checkpoints,omitempty"`
}

// A walEntry is stored as a line of JSON, and then Logs as OTLP, compressed with Snappy.
type walEntry struct {
	At time.Duration `json:"at_ns"`
	// Finished has the span IDs, end to end, of the traces that went to the outbox.
	Finished []byte `json:"finished,omitempty"`
	// Logs has one resource, or none.
	Logs plog.Logs `json:"-"`
}

func (e walEntry) encode() ([]byte, error) {
	logs, err := new(plog.ProtoMarshaler).MarshalLogs(e.Logs)
	return slices.Concat(toJSON(e), []byte("\n"), snappy.Encode(nil, logs)), err
}

func decodeEntry(value []byte) (e walEntry, err error) {
	line, packed, _ := bytes.Cut(value, []byte("\n"))
	logs, err := snappy.Decode(nil, packed)
	if err = errors.Join(err, json.Unmarshal(line, &e)); err == nil {
		e.Logs, err = new(plog.ProtoUnmarshaler).UnmarshalLogs(logs)
	}
	return e, err
}

// An entryNote is what stays in memory of an entry.
type entryNote struct {
	fingerprints []uint64
	members      members // before it was read
}

// A checkpoint says that at some time the entries before Settled were settled, and Next was the next one.
type checkpoint struct {
	At      time.Duration `json:"at_ns"`
	Settled uint64        `json:"settled"`
	Next    uint64        `json:"next"`
}

func (w *wal) next() uint64 { return w.head.First + uint64(len(w.entries)) }

func (w *wal) nextKey() string { return entryKey(w.cluster, w.next()) }

// note counts an entry that is stored, or queued, under nextKey.
func (w *wal) note(n entryNote) {
	w.entries = append(w.entries, n)
	if w.seen == nil {
		w.seen = map[uint64]struct{}{}
	}
	for _, fingerprint := range n.fingerprints {
		w.seen[fingerprint] = struct{}{}
	}
}

// trim takes a checkpoint, and deletes the entries that have been settled for keep.
func (w *wal) trim(now, keep time.Duration, settled uint64, current members) {
	h := &w.head
	moved := settled > h.Settled
	if moved {
		h.Settled, h.Checkpoints = settled, append(h.Checkpoints, checkpoint{now, settled, w.next()})
	}
	// Deleting entries can leave the last lines of a trace, which a replay could take for
	// a new trace. So all entries up to the checkpoint's Next must be settled first.
	first := h.First
	for len(h.Checkpoints) > 0 && now-h.Checkpoints[0].At >= keep && h.Checkpoints[0].Next <= h.Settled {
		first, h.Checkpoints = h.Checkpoints[0].Settled, h.Checkpoints[1:]
	}
	if !moved && first == h.First {
		return
	}
	c := w.deleteBefore(first)
	h.Members = current
	if len(w.entries) > 0 {
		h.Members = w.entries[0].members
	}
	c[headKey(w.cluster)] = toJSON(h)
	w.store.queue(c)
}

// deleteBefore forgets entries, and returns the changes that delete them.
func (w *wal) deleteBefore(seq uint64) changes {
	c, gone := changes{}, int(seq-w.head.First)
	for _, n := range w.entries[:gone] {
		for _, fingerprint := range n.fingerprints {
			delete(w.seen, fingerprint)
		}
		c[entryKey(w.cluster, w.head.First)] = nil
		w.head.First++
	}
	w.entries = slices.Delete(w.entries, 0, gone)
	if len(w.entries) == 0 {
		w.entries, w.seen = nil, nil // neither shrinks after a burst
	}
	return c
}
