package converter

import (
	"bytes"
	"slices"
)

// recentBytes outreaches what a program prints before its version, even an apiserver that lists its flags.
const recentBytes = 32 << 10

// recentText has the run of lines at hand, which begins at offset, and the end of those before it.
type recentText struct {
	earlier, current []byte
	offset           int64
}

// keepEnd copies what is needed of the run at hand, before its memory is used again.
func (r *recentText) keepEnd() {
	if len(r.current) >= recentBytes {
		r.earlier = r.earlier[:0]
	} else if len(r.earlier) > 2*recentBytes {
		r.earlier = r.earlier[:copy(r.earlier, r.earlier[len(r.earlier)-recentBytes:])]
	}
	r.earlier = append(r.earlier, r.current[max(0, len(r.current)-recentBytes):]...)
	r.current, r.offset = nil, r.offset+int64(len(r.current))
}

// between returns the text between two offsets, or its last recentBytes.
func (r *recentText) between(from, to int64) []byte {
	from = max(from, to-recentBytes)
	cut := func(text []byte, offset int64) []byte {
		index := func(at int64) int64 { return min(max(0, at-offset), int64(len(text))) }
		return text[index(from):index(max(from, to))]
	}
	return slices.Concat(cut(r.earlier, r.offset-int64(len(r.earlier))), cut(r.current, r.offset))
}

// latestTime is [format.Stream.LatestTime].
func (p *Parser) latestTime(from, to int64) (latest int64) {
	for line := range bytes.Lines(p.extent.recent.between(from, to)) {
		latest = max(latest, p.unix(timeOfLine(string(line))))
	}
	return latest
}
