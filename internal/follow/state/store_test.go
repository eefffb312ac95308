package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func open(t *testing.T, content []byte) (*Store, string) {
	t.Helper()
	dir := t.TempDir()
	if content != nil {
		if err := os.WriteFile(filepath.Join(dir, fileName), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, dir
}

func versionOne(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// inVersionOne is what testdata/v1.json holds: every field of that format.
var inVersionOne = &State{
	Logs: []Log{{
		Path: "/var/log/pods/kube-system_etcd-cp1_0123/etcd/0.log", Via: "/var/log/containers/etcd.log",
		Place: Place{
			Resume:  Position{File{10485760, 1<<64 - 1, 2}, 10400000},
			Sent:    Position{File{52000, 3, 4}, 31000},
			Earlier: []File{{10485760, 1<<64 - 1, 2}},
			Renamed: map[string]File{"/var/log/etcd.old": {900, 5, 5}},
		},
		Member: "69b38ac7138de88d", Etcd: true, Kubernetes: true,
	}},
	Acknowledged: []SpanID{{0xab, 1, 2, 3, 4, 5, 6, 7}},
	InFlight: []Decision{
		{Span: SpanID{1, 7: 2}, Trace: TraceID{3, 15: 4}, Parent: SpanID{5, 7: 6}, Evidence: "key+time"},
		{Span: SpanID{7, 7: 8}, Trace: TraceID{9, 15: 10}},
	},
}

// Every release must read this file. Never rewrite it.
func TestVersionOneOpensWhole(t *testing.T) {
	s, _ := open(t, versionOne(t))
	if got, err := s.Load(); err != nil || !reflect.DeepEqual(got, inVersionOne) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, inVersionOne)
	}
}

func TestSaveThenLoad(t *testing.T) {
	s, dir := open(t, nil)
	if got, err := s.Load(); got != nil || err != nil {
		t.Fatalf("an empty folder gave %v, %v", got, err)
	}
	if err := s.Save(inVersionOne); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Load(); err != nil || !reflect.DeepEqual(got, inVersionOne) {
		t.Errorf("got %+v, %v", got, err)
	}

	// A write that fails leaves the last state whole.
	if err := os.Mkdir(filepath.Join(dir, fileName+".tmp"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := s.Save(inVersionOne); err != nil {
		t.Errorf("an unchanged state was written again: %v", err)
	}
	if err := s.Save(&State{}); err == nil {
		t.Error("no error from a write that cannot have worked")
	}
	if got, err := s.Load(); err != nil || !reflect.DeepEqual(got, inVersionOne) {
		t.Errorf("after a failed write: %+v, %v", got, err)
	}
}

func TestDamageIsSetAside(t *testing.T) {
	whole := versionOne(t)
	for name, content := range map[string][]byte{
		"empty":     {},
		"cut":       whole[:len(whole)/2],
		"zeros":     make([]byte, 512),
		"one digit": bytes.Replace(whole, []byte("31000"), []byte("41000"), 1),
		"no state":  []byte("{}"),
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := open(t, content)
			_, err := s.Load()
			damaged, ok := errors.AsType[*DamagedError](err)
			if !ok {
				t.Fatalf("got %v", err)
			}
			if kept, err := os.ReadFile(damaged.MovedTo); err != nil || !bytes.Equal(kept, content) {
				t.Errorf("what was set aside: %q, %v", kept, err)
			}
			if got, err := s.Load(); got != nil || err != nil {
				t.Errorf("then got %v, %v", got, err)
			}
		})
	}
}

func TestLaterVersionIsLeftAlone(t *testing.T) {
	s, dir := open(t, []byte(`{"version":2,"crc32":"other"}`))
	if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, fileName)); err != nil {
		t.Error(err)
	}
}

func TestLock(t *testing.T) {
	s, dir := open(t, nil)
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Fatalf("a second Open gave %v", err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	again, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
}
