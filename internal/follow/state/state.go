// Package state is what follow keeps between runs: how far each log has been
// delivered, and under which IDs the traces in flight were sent.
//
// The types are the file format. A field may be added if its zero value means
// what its absence did; any other change needs a new version, and code that
// still reads the files in testdata.
package state

import (
	"encoding/hex"
	"fmt"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// A State is the content of the state file.
type State struct {
	Logs []Log `json:"logs,omitempty"`
	// Acknowledged lists the delivered traces that lie past their log's Sent.
	Acknowledged []SpanID `json:"acknowledged,omitempty"`
	// InFlight lists the traces that the receiver may or may not have.
	InFlight []Decision `json:"in_flight,omitempty"`
	// Memory has the earlier events that explanations need.
	Memory []engine.Remembered `json:"memory,omitempty"`
}

// A Log is one log, across its rotations.
type Log struct {
	// Path is that of the live file, without symbolic links. Via is the link
	// that led to it, if any.
	Path string `json:"path"`
	Via  string `json:"via,omitempty"`
	Place
	// Member is etcd's member ID at Resume.
	Member string `json:"member,omitempty"`
	// Etcd, Kubernetes and Requests say which kinds of trace the log has held.
	Etcd       bool `json:"etcd,omitempty"`
	Kubernetes bool `json:"kubernetes,omitempty"`
	Requests   bool `json:"requests,omitempty"`
}

// A Place is how far a log has got. It is zero until something has been read.
type Place struct {
	// Everything before Sent has been acknowledged. Reading begins earlier, at
	// Resume, since the join needs the neighbours of the traces still to send.
	Resume Position `json:"resume,omitzero"`
	Sent   Position `json:"sent,omitzero"`
	// Unsent is the least number of bytes at the end of Sent's file, as far as
	// that had been read, that were not delivered.
	Unsent int64 `json:"unsent,omitempty"`
	// Earlier are the last few files before Sent's, oldest first.
	Earlier []File `json:"earlier,omitempty"`
	// Renamed are finished files, by path, whose names are no known rotation's.
	Renamed map[string]File `json:"renamed,omitempty"`
}

// A Position is the start of a line in a file, counted after decompression.
type Position struct {
	File   File  `json:"file"`
	Offset int64 `json:"offset"`
}

// A File identifies a file by its first Size bytes, whatever its name, inode
// or compression: Head and Tail are the XXH3 hashes of the first and the last
// [Window] of them.
type File struct {
	Size int64  `json:"size"`
	Head uint64 `json:"head,string"`
	Tail uint64 `json:"tail,string"`
}

// Window is the most bytes that each hash of a File covers.
const Window = 1024

// A Decision is where a trace was put. Span is its outermost span or, below
// an etcd gRPC call, also the call's child.
type Decision struct {
	Span     SpanID  `json:"span"`
	Trace    TraceID `json:"trace"`
	Parent   SpanID  `json:"parent,omitzero"`
	Evidence string  `json:"evidence,omitempty"`
	// Explanation is the one that it was sent with.
	Explanation *tree.Explanation `json:"explanation,omitempty"`
}

// A SpanID is stored in hex.
type SpanID tree.SpanID

// A TraceID is stored in hex.
type TraceID tree.TraceID

// MarshalText implements encoding.TextMarshaler.
func (id SpanID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// MarshalText implements encoding.TextMarshaler.
func (id TraceID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *SpanID) UnmarshalText(text []byte) error { return decodeID(id[:], text) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *TraceID) UnmarshalText(text []byte) error { return decodeID(id[:], text) }

func decodeID(id, text []byte) error {
	if len(text) != 2*len(id) {
		return fmt.Errorf("an ID has %d digits, not %d", len(text), 2*len(id))
	}
	_, err := hex.Decode(id, text)
	return err
}
