package converter

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// markBytes is the size of UTF-16's byte order mark.
const markBytes = 2

// A decoder turns a file into UTF-8.
type decoder struct {
	head    []byte // held until there are enough to tell
	decided bool
	utf16   io.WriteCloser // into decoded
	decoded bytes.Buffer
}

// plain reports whether the rest of the file needs no decoding.
func (d *decoder) plain() bool { return d.decided && d.utf16 == nil }

func (d *decoder) write(b []byte, take func([]byte)) {
	if !d.decided {
		if len(d.head)+len(b) < markBytes {
			d.head = append(d.head, b...)
			return
		}
		if len(d.head) > 0 {
			b = append(d.head, b...)
		}
		d.decide(b)
	}
	if d.utf16 != nil {
		_, _ = d.utf16.Write(b) // bad input becomes U+FFFD, and a Buffer never fails
		b = d.decoded.Next(d.decoded.Len())
	}
	take(b)
}

// decide goes by the byte order mark. Without that of UTF-16 the bytes pass
// uncopied, so that offsets are the file's; the envelopes drop UTF-8's mark,
// which they meet in joined files too.
func (d *decoder) decide(head []byte) {
	d.head, d.decided = nil, true
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
	if _, err := utf16.Bytes(head[:min(len(head), markBytes)]); err == nil && len(head) >= markBytes {
		d.utf16 = transform.NewWriter(&d.decoded, utf16)
	}
}

// close ends the file. The next may have another encoding.
func (d *decoder) close(take func([]byte)) {
	if !d.decided {
		head := d.head
		d.decide(head)
		d.write(head, take)
	}
	if d.utf16 != nil {
		_ = d.utf16.Close() // as for Write
		take(d.decoded.Bytes())
	}
	*d = decoder{}
}

// isFullOfNULs reports whether a line is worth a warning about its encoding. A
// run of NULs at its start is the hole that copy-and-truncate leaves.
func isFullOfNULs(line string) bool {
	line = strings.TrimLeft(line, "\x00")
	return 3*strings.Count(line, "\x00") > len(line)
}
