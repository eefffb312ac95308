package converter

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A decoder turns a file into UTF-8, by its first four bytes.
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
		if len(d.head)+len(b) < 4 {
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

// decide goes by a byte order mark, or by the zeros in two ASCII characters.
// The mark itself is left for the envelopes, which meet one in joined files too.
func (d *decoder) decide(head []byte) {
	d.head, d.decided = nil, true
	zeros := func(at int) bool {
		return len(head) >= 4 && head[at] == 0 && head[at+2] == 0 && head[1-at] != 0 && head[3-at] != 0
	}
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}) || zeros(1):
		d.utf16 = transform.NewWriter(&d.decoded, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder())
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}) || zeros(0):
		d.utf16 = transform.NewWriter(&d.decoded, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder())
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
