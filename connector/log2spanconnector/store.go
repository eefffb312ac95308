package log2spanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
)

// storageFormat is the version of all that is stored. Every later release must
// read it: testdata has a fixture of each version.
const storageFormat = 1

// The keys in the storage. A storage cannot list its keys, so the fixed ones lead to the others.
const (
	formatKey    = "format"     // storageFormat
	redactKeyKey = "redact_key" // a string, if the connector has made one
	clockKey     = "clock"      // a storedClock
	clustersKey  = "clusters"   // the IDs of the clusters
	outboxKey    = "outbox"     // an outboxIndex
)

// headKey has a walHead, entryKey a walEntry, and requestKey the spans of a request as OTLP.
func headKey(cluster uint64) string       { return fmt.Sprintf("cluster/%d", cluster) }
func entryKey(cluster, seq uint64) string { return fmt.Sprintf("cluster/%d/%012d", cluster, seq) }
func requestKey(id uint64) string         { return fmt.Sprintf("outbox/%012d", id) }

// A storedClock is the connector's clock, and the wall time at which it was read.
type storedClock struct {
	Elapsed time.Duration `json:"elapsed_ns"`
	Wall    time.Time     `json:"wall"`
}

// changes are the new values of keys. A nil value deletes its key.
type changes map[string][]byte

// A store writes to the storage extension. Changes reach it in the order in which
// they were made, and callers that wait at the same time share one transaction,
// since each may cost an fsync.
type store struct {
	client storage.Client
	log    *zap.Logger

	mu     sync.Mutex
	queued changes
	next   *transaction

	writing sync.Mutex // also guards failing, and the outcome of each transaction
	failing bool
}

type transaction struct {
	changes changes
	done    bool
	err     error
}

func newStore(log *zap.Logger) *store {
	return &store{client: storage.NewNopClient(), log: log, queued: changes{}}
}

func (s *store) open(ctx context.Context, host component.Host, extension, connector component.ID) error {
	provider, ok := host.GetExtensions()[extension].(storage.Extension)
	if !ok {
		return fmt.Errorf("no storage extension %q is listed under service::extensions", extension)
	}
	client, err := provider.GetClient(ctx, component.KindConnector, connector, "")
	if err == nil {
		s.client = client
	}
	return err
}

// queue adds changes to the next transaction, and to later ones until one succeeds.
func (s *store) queue(c changes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.queued, c)
}

// commit writes c and all that is queued. If that fails, c is forgotten.
func (s *store) commit(c changes) error {
	s.mu.Lock()
	if s.next == nil {
		s.next = &transaction{changes: changes{}}
	}
	t := s.next
	maps.Copy(t.changes, c)
	s.mu.Unlock()

	s.writing.Lock()
	defer s.writing.Unlock()
	if !t.done {
		t.done, t.err = true, s.writeNext()
	}
	return t.err
}

// sync writes all that is queued. A failure is logged, and the changes stay queued.
func (s *store) sync() { _ = s.commit(nil) }

func (s *store) writeNext() error {
	s.mu.Lock()
	queued, waited := s.queued, s.next.changes
	s.queued, s.next = changes{}, nil
	s.mu.Unlock()

	var ops []*storage.Operation
	for _, c := range []changes{queued, waited} {
		for key, value := range c {
			if value == nil {
				ops = append(ops, storage.DeleteOperation(key))
			} else {
				ops = append(ops, storage.SetOperation(key, value))
			}
		}
	}
	if len(ops) == 0 {
		return nil
	}
	// The transaction is many callers', so the deadline of none applies.
	err := s.client.Batch(context.Background(), ops...)
	wasFailing := s.failing
	s.failing = err != nil
	if err == nil {
		return nil
	}
	if !wasFailing {
		s.log.Error("The storage cannot be written. Logs are refused until it recovers.", zap.Error(err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(queued, s.queued)
	s.queued = queued
	return fmt.Errorf("writing to the storage: %w", err)
}

// read returns the values of keys, with nil for those that have none.
func (s *store) read(ctx context.Context, keys []string) ([][]byte, error) {
	ops := make([]*storage.Operation, len(keys))
	for i, key := range keys {
		ops[i] = storage.GetOperation(key)
	}
	err := s.client.Batch(ctx, ops...)
	values := make([][]byte, len(keys))
	for i, op := range ops {
		values[i] = op.Value
	}
	return values, err
}

// readJSON leaves to as it is if the key has no value.
func (s *store) readJSON(ctx context.Context, key string, to any) error {
	value, err := s.client.Get(ctx, key)
	if err == nil && value != nil {
		err = json.Unmarshal(value, to)
	}
	if err != nil {
		return fmt.Errorf("reading the key %q: %w", key, err)
	}
	return nil
}

// close writes what is queued, and releases the storage.
func (s *store) close(ctx context.Context) error {
	err := s.commit(nil)
	client := s.client
	s.client = storage.NewNopClient()
	return errors.Join(err, client.Close(ctx))
}

func toJSON(value any) []byte {
	data, _ := json.Marshal(value) // it cannot fail on the stored types
	return data
}
