package follow

import (
	"bytes"
	"encoding/json"
)

// A lastLine is the bytes since the last newline, or the first of them.
type lastLine []byte

const maxLastLine = 64 << 10

func (l *lastLine) add(data []byte) {
	if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
		*l, data = (*l)[:0], data[i+1:]
	}
	*l = append(*l, data[:min(len(data), maxLastLine-len(*l))]...)
}

// whole reports whether the line can lack nothing but its newline, as at the
// end of a log that was pasted: it is one JSON object, or the end of a block.
func (l lastLine) whole() bool {
	text := []byte(l)
	if prefix, _, _ := bytes.Cut(text, []byte("{")); bytes.HasSuffix(prefix, []byte(" F ")) { // CRI
		text = text[len(prefix):]
	}
	return len(l) < maxLastLine && (bytes.HasSuffix(text, []byte("] END")) || (bytes.HasPrefix(text, []byte("{")) && json.Valid(text)))
}
