package spool

import (
	"encoding/binary"
	"errors"

	"github.com/log2span/log2span/converter/tree"
)

// A codec writes values to a record, or reads them from one. Each method takes
// pointers and works in both directions, so fields.go lists a type's fields only once.
//
// A record is its length in four bytes and then the fields in a fixed order: numbers as
// varints, strings and lists after their length. It never outlives the process, so it has no version.
// With encoding/gob in its place, the benchmark's 200 files take over a third more time.
type codec struct {
	reading bool
	// data has the records that have been written, or that are still to be read.
	data []byte
	// record is the rest of the one being read. Its strings are cut from it, so they cost one allocation together.
	record  string
	corrupt bool
	depth   int
	last    provenance
}

const lengthSize = 4

var errCorrupt = errors.New("it is corrupt")

// write appends a trace as one record.
func (c *codec) write(t *tree.Trace) {
	at := len(c.data)
	c.data = append(c.data, make([]byte, lengthSize)...)
	c.trace(t)
	binary.LittleEndian.PutUint32(c.data[at:], uint32(len(c.data)-at-lengthSize))
}

// read returns the trace in the next record.
func (c *codec) read() (*tree.Trace, error) {
	if len(c.data) < lengthSize {
		return nil, errCorrupt
	}
	size, body := binary.LittleEndian.Uint32(c.data), c.data[lengthSize:]
	if uint64(size) > uint64(len(body)) {
		return nil, errCorrupt
	}
	c.record, c.data = string(body[:size]), body[size:]
	t := new(tree.Trace)
	c.trace(t)
	if c.corrupt || c.record != "" {
		return nil, errCorrupt
	}
	return t, nil
}

func (c *codec) fail() { c.record, c.corrupt = "", true }

// take removes n bytes from the record that is being read.
func (c *codec) take(n int) (taken string) {
	if n < 0 || n > len(c.record) {
		c.fail()
		return ""
	}
	taken, c.record = c.record[:n], c.record[n:]
	return taken
}

// varint is binary.Varint for a string.
func (c *codec) varint() int64 {
	var u uint64
	for i := 0; i < len(c.record) && i < binary.MaxVarintLen64; i++ {
		u |= uint64(c.record[i]&0x7f) << (7 * i)
		if c.record[i] < 0x80 {
			c.record = c.record[i+1:]
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	c.fail()
	return 0
}

// offset codes n as its difference from base, which is shorter if the two are close.
func offset[T ~int | ~int64 | ~uint8](c *codec, n *T, base int64) {
	if c.reading {
		*n = T(base + c.varint())
	} else {
		c.data = binary.AppendVarint(c.data, int64(*n)-base)
	}
}

func numbers[T ~int | ~int64 | ~uint8](c *codec, all ...*T) {
	for _, n := range all {
		offset(c, n, 0)
	}
}

func (c *codec) bools(all ...*bool) {
	for _, b := range all {
		switch {
		case c.reading:
			*b = c.varint() != 0
		case *b:
			c.data = append(c.data, 1)
		default:
			c.data = append(c.data, 0)
		}
	}
}

func (c *codec) strings(all ...*string) {
	for _, s := range all {
		if c.reading {
			*s = c.take(int(c.varint()))
		} else {
			c.data = append(binary.AppendVarint(c.data, int64(len(*s))), *s...)
		}
	}
}

// id codes bytes whose number is fixed.
func (c *codec) id(b []byte) {
	if c.reading {
		copy(b, c.take(len(b)))
	} else {
		c.data = append(c.data, b...)
	}
}

// required codes the fields of a value that is always there.
func required[T any](c *codec, p **T, fields func(*T)) {
	if c.reading {
		*p = new(T)
	}
	fields(*p)
}

// optional codes whether a pointer is set, and then the fields of its value.
func optional[T any](c *codec, p **T, fields func(*T)) {
	isSet := *p != nil
	c.bools(&isSet)
	if isSet {
		required(c, p, fields)
	}
}

// list codes a slice's length, and then each item. Its limits keep a corrupt record
// from exhausting the memory or the stack. The parser allows far less nesting.
func list[T any](c *codec, items *[]T, item func(*T)) {
	const maxReserved, maxDepth = 32, 10_000
	n := len(*items)
	numbers(c, &n)
	if c.reading && n > 0 {
		*items = make([]T, 0, min(n, maxReserved))
	}
	c.depth++
	if c.reading && c.depth > maxDepth {
		c.fail()
	}
	for i := 0; i < n && !c.corrupt; i++ {
		if c.reading {
			*items = append(*items, *new(T))
		}
		item(&(*items)[i])
	}
	c.depth--
}
