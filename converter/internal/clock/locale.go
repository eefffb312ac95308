package clock

import (
	"regexp"
	"strings"
)

// A DateOrder says which of day and month a date has first.
type DateOrder uint8

// The orders.
const (
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// A LocaleTime is a date and time as a browser or a spreadsheet prints it.
type LocaleTime struct {
	// readings has the stamp by the order of the date. One that is no date has a Local of 0.
	readings [MonthFirst + 1]Stamp
}

// localeTime matches three parts of a date, words, a time with seconds, and words.
var localeTime = regexp.MustCompile(`^(\d{1,4}|[A-Z][a-z]{2})([./ -]) ?(\d{1,2})[./,-] ?(\d{1,4})\.?(\D+)(\d{1,2})[:.](\d\d)[:.](\d\d)(?:[.,](\d+))?(\D*)$`)

var punctuation = strings.NewReplacer(",", "", ".", "", "@", "", " ", "", "\u00a0", "", "\u202f", "")

// ParseLocale reads all of s as a time such as these:
//
//	3/14/2025, 1:07:15.284 PM    14.3.2025, 13:07:15,284
//	2025/3/14 下午1:07:15.284     Mar 14, 2025 @ 13:07:15.284
func ParseLocale(s string) (t LocaleTime, ok bool) {
	m := localeTime.FindStringSubmatch(s)
	if m == nil {
		return t, false
	}
	hour, zoned := Number(m[6]), false
	switch punctuation.Replace(strings.ToLower(m[5] + m[10])) {
	case "", "t", "kl", "klo":
	case "z", "tz", "utc":
		zoned = true
	case "am", "上午", "午前", "오전", "ص", "πμ":
		hour %= 12
	case "pm", "下午", "午後", "오후", "م", "μμ":
		hour = hour%12 + 12
	default:
		return t, false // the words may change the hour
	}
	minute, second := Number(m[7]), Number(m[8])
	part, digits, _ := fraction("."+m[9], Second)
	on := func(year, month, day int) Stamp {
		midnight, exists := Date(year, month, day)
		if !exists || hour > 23 || minute > 59 || second > 60 {
			return Stamp{}
		}
		ok = true
		return Stamp{Local: midnight + int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second + part, Digits: digits, Zoned: zoned}
	}
	a, b, c := Number(m[1]), Number(m[3]), Number(m[4])
	switch month := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", m[1]); {
	case month >= 0:
		t.readings[UnknownOrder] = on(c, month/3+1, b)
	case len(m[1]) == 4:
		t.readings[UnknownOrder] = on(a, b, c)
	case a == b, m[2] == ".": // no locale that writes dots has the month first
		t.readings[UnknownOrder] = on(c, b, a)
	default:
		t.readings[DayFirst], t.readings[MonthFirst] = on(c, b, a), on(c, a, b)
	}
	return t, ok
}

// Order returns the order that the date proves, as a day over 12 does.
func (t LocaleTime) Order() DateOrder {
	switch dayFirst, monthFirst := t.readings[DayFirst].Local != 0, t.readings[MonthFirst].Local != 0; {
	case dayFirst == monthFirst:
		return UnknownOrder
	case dayFirst:
		return DayFirst
	}
	return MonthFirst
}

// Stamp returns the time, given the order of the dates around it. It fails if
// that is unknown and the date could be either day or month first.
func (t LocaleTime) Stamp(others DateOrder) (Stamp, bool) {
	stamp := t.readings[t.Order()]
	if stamp.Local == 0 {
		stamp = t.readings[others]
	}
	return stamp, stamp.Local != 0
}
