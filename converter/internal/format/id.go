package format

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/tree"
)

// Identify gives root, and its descendants by their position, IDs that come
// from the printed values alone: never from a file, an envelope or a zone.
// Stored follow state and spans already in a backend depend on these IDs, so
// what is hashed, and how, must not change.
func Identify(root *tree.Span, start, duration int64, texts ...string) {
	var space [192]byte
	b := binary.LittleEndian.AppendUint64(space[:0], uint64(start))
	b = binary.LittleEndian.AppendUint64(b, uint64(duration))
	for _, text := range texts {
		b = append(append(b, text...), 0)
	}
	state := xxh3.Hash(b)
	number(root, &state)
}

func number(s *tree.Span, state *uint64) {
	binary.BigEndian.PutUint64(s.ID[:], next(state))
	for _, c := range s.Children {
		number(c, state)
	}
}

// TraceID returns the trace ID that goes with a root span's ID.
func TraceID(root tree.SpanID) (id tree.TraceID) {
	state := binary.BigEndian.Uint64(root[:])
	binary.BigEndian.PutUint64(id[:8], next(&state))
	binary.BigEndian.PutUint64(id[8:], next(&state))
	return id
}

// next is the SplitMix64 generator, without the zero that is no valid ID.
func next(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := *state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return max(z^z>>31, 1)
}

// ParseUUID returns the trace ID that an audit-id is, if it is a UUID.
func ParseUUID(s string) (id tree.TraceID, ok bool) {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(s[:8]+s[9:13]+s[14:18]+s[19:23]+s[24:]))
	return id, err == nil && id != tree.TraceID{}
}
