package converter

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// An outage prints the same few lines thousands of times a second. A line that differs
// from a recent one only in the fractions of its times is counted, and not parsed again.
// That makes the benchmark's flood five times as fast.

// originals are recent lines that may be repeated, by their length.
type originals [16]original

type original struct {
	line   string
	record format.Repeater
	// from and to bound the fraction of the line's own time.
	from, to int
}

// note remembers a line if its record can be repeated.
func (o *originals) note(line string, record format.Record) {
	r, ok := record.(format.Repeater)
	if !ok {
		return
	}
	time := r.PrintedTime()
	at, dot := strings.Index(line, time), strings.LastIndexByte(time, '.')
	if digits := clock.Digits(time[dot+1:]); at >= 0 && dot >= 0 && digits <= 9 {
		o[len(line)%len(o)] = original{line: line, record: r, from: at + dot + 1, to: at + dot + 1 + digits}
	}
}

// find returns the record that a line repeats and how much later it was printed, or nil.
func (o *originals) find(line string) (record format.Repeater, later int64) {
	first := &o[len(line)%len(o)]
	if len(first.line) != len(line) || !sameButFractions(first.line, line) {
		return nil, 0
	}
	unit := clock.Second
	for i := first.from; i < first.to; i++ {
		unit /= 10
		later += (int64(line[i]) - int64(first.line[i])) * unit
	}
	return first.record, later
}

// sameButFractions reports whether two texts of one length differ only in the fractions of times such as "10:00:02.250".
func sameButFractions(a, b string) bool {
	for i := firstDifference(a, b, 0); i < len(a); i = firstDifference(a, b, i) {
		start := i
		for start > 0 && clock.IsDigit(a[start-1]) {
			start--
		}
		if start < 4 || a[start-1] != '.' || a[start-4] != ':' || !clock.IsDigit(a[i]) {
			return false
		}
		for ; i < len(a) && clock.IsDigit(a[i]); i++ {
			if !clock.IsDigit(b[i]) {
				return false
			}
		}
		if a[i:] == b[i:] {
			return true
		}
	}
	return true
}

func firstDifference(a, b string, i int) int {
	for i < len(a) && a[i] == b[i] {
		i++
	}
	return i
}
