// Package clock reads the timestamps and durations that logs hold. Unlike
// package time it reads timestamps from the front of a longer text, takes every
// spelling in one pass, and reports the precision that was printed.
// BenchmarkStamp compares the two.
package clock

import (
	"strconv"
	"time"
)

// Units, in the nanoseconds that every time here is counted in.
const (
	Micro  = int64(time.Microsecond)
	Milli  = int64(time.Millisecond)
	Second = int64(time.Second)
	Minute = int64(time.Minute)
	Hour   = int64(time.Hour)
	Day    = 24 * Hour
)

// The years that are believed. With MaxDuration they keep every sum of a time
// and a few durations positive and inside an int64.
const (
	minYear = 1972
	maxYear = 2200
)

// A Stamp is a printed date and time.
type Stamp struct {
	Local  int64 // the clock's reading, as Unix nanoseconds if it were UTC
	Offset int64 // east of UTC
	Zoned  bool  // whether Offset was printed
	Digits int   // in the fraction of the second
}

// Unix returns the stamp in Unix nanoseconds, taking UTC if it has no zone.
func (s Stamp) Unix() int64 { return s.Local - s.Offset }

// Unit returns the time that the stamp's last digit stands for.
func (s Stamp) Unit() int64 {
	unit := Second
	for range min(s.Digits, 9) {
		unit /= 10
	}
	return unit
}

// UnitOf returns Second or Milli if a time seems to have been cut to that, and else 0.
func UnitOf(at int64) int64 {
	for _, unit := range [...]int64{Second, Milli} {
		if at%unit == 0 {
			return unit
		}
	}
	return 0
}

// Parse reads "2006-01-02T15:04:05" from the front of s. The T may be a space,
// the dashes slashes, and a fraction and a zone (Z, +07, +0700, +07:00) may follow.
func Parse(s string) (stamp Stamp, rest string, ok bool) {
	if len(s) < 19 || (s[4] != '-' && s[4] != '/') || s[7] != s[4] || (s[10] != 'T' && s[10] != ' ') {
		return Stamp{}, s, false
	}
	midnight, ok := Date(Number(s[:4]), Number(s[5:7]), Number(s[8:10]))
	sinceMidnight, digits, rest, timeOK := TimeOfDay(s[11:])
	if !ok || !timeOK {
		return Stamp{}, s, false
	}
	stamp = Stamp{Local: midnight + sinceMidnight, Digits: digits}
	stamp.Offset, rest, stamp.Zoned = Zone(rest)
	return stamp, rest, true
}

// Zone reads Z or a numeric offset from the front of s.
func Zone(s string) (offset int64, rest string, ok bool) {
	if len(s) > 0 && s[0] == 'Z' {
		return 0, s[1:], true
	}
	if len(s) < 3 || (s[0] != '+' && s[0] != '-') {
		return 0, s, false
	}
	hours, minutes, rest := Number(s[1:3]), 0, s[3:]
	if len(rest) >= 3 && rest[0] == ':' && Number(rest[1:3]) >= 0 {
		minutes, rest = Number(rest[1:3]), rest[3:]
	} else if len(rest) >= 2 && Number(rest[:2]) >= 0 {
		minutes, rest = Number(rest[:2]), rest[2:]
	}
	if hours < 0 || hours > 14 || minutes > 59 {
		return 0, s, false
	}
	offset = int64(hours)*Hour + int64(minutes)*Minute
	if s[0] == '-' {
		offset = -offset
	}
	return offset, rest, true
}

// TimeOfDay reads "15:04:05" and any fraction from the front of s.
func TimeOfDay(s string) (sinceMidnight int64, digits int, rest string, ok bool) {
	if len(s) < 8 || s[2] != ':' || s[5] != ':' {
		return 0, 0, s, false
	}
	h, m, sec := Number(s[:2]), Number(s[3:5]), Number(s[6:8])
	if h < 0 || h > 23 || m < 0 || m > 59 || sec < 0 || sec > 60 {
		return 0, 0, s, false
	}
	part, digits, rest := fraction(s[8:], Second)
	return int64(h)*Hour + int64(m)*Minute + int64(sec)*Second + part, digits, rest, true
}

// placeValues are those of the digits of a fraction, in billionths.
var placeValues = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// fraction reads ".123" from the front of s, as a part of unit, which is a second or less.
func fraction(s string, unit int64) (part int64, digits int, rest string) {
	if len(s) < 2 || s[0] != '.' || !IsDigit(s[1]) {
		return 0, 0, s
	}
	var billionths int64
	for ; 1+digits < len(s) && IsDigit(s[1+digits]); digits++ {
		if digits < len(placeValues) {
			billionths += int64(s[1+digits]-'0') * placeValues[digits]
		}
	}
	return billionths * unit / Second, digits, s[1+digits:]
}

// Date returns the midnight that begins a day, if there is such a day.
func Date(year, month, day int) (int64, bool) {
	if year < minYear || year > maxYear || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return midnight.UnixNano(), day <= 28 || midnight.Day() == day
}

// Epoch reads all of s as a Unix time in seconds, milliseconds, microseconds
// or nanoseconds. The size tells which, for any time since 2001.
func Epoch(s string) (int64, bool) {
	n := Digits(s)
	var unit int64
	switch n {
	case 10:
		unit = Second
	case 13:
		unit = Milli
	case 16:
		unit = Micro
	case 19:
		unit = 1
	default:
		return 0, false
	}
	if s[0] == '0' || s[0] > '6' {
		return 0, false
	}
	whole, _ := strconv.ParseInt(s[:n], 10, 64) // 19 digits that begin with 6 or less fit
	part, _, rest := fraction(s[n:], unit)
	return whole*unit + part, rest == ""
}

// Number returns the value of up to nine digits, or -1 for any other text.
func Number(s string) int {
	if s == "" || len(s) > 9 {
		return -1
	}
	n := 0
	for i := range len(s) {
		if !IsDigit(s[i]) {
			return -1
		}
		n = n*10 + int(s[i]-'0')
	}
	return n
}

// Digits returns how many digits s begins with.
func Digits(s string) int {
	i := 0
	for i < len(s) && IsDigit(s[i]) {
		i++
	}
	return i
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// Abs returns the size of a difference of times.
func Abs(d int64) int64 { return max(d, -d) }
