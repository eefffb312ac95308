package clock

// MaxDuration is the longest duration that is believed.
const MaxDuration = 200 * Day

// Duration reads all of s as Go prints a duration, such as "1m0.003s". The µ
// may be any bytes that a wrong encoding has made of it.
func Duration(s string) (int64, bool) {
	negative := len(s) > 0 && s[0] == '-'
	if negative {
		s = s[1:]
	}
	var total int64
	for more := true; more; more = s != "" {
		n := Digits(s)
		whole := Number(s[:n])
		number := s[n:]
		s = number
		if len(s) > 1 && s[0] == '.' {
			s = s[1+Digits(s[1:]):]
		}
		var unit int64
		unit, s = durationUnit(s)
		if whole < 0 || unit == 0 || (unit > Milli && int64(whole) > MaxDuration/unit) {
			return 0, false
		}
		part, _, _ := fraction(number, unit)
		total += int64(whole)*unit + part
		if total > MaxDuration {
			return 0, false
		}
	}
	if negative {
		total = -total
	}
	return total, true
}

func durationUnit(s string) (unit int64, rest string) {
	n := 0
	for n < len(s) && !IsDigit(s[n]) {
		n++
	}
	switch s[:n] {
	case "ms":
		return Milli, s[n:]
	case "s":
		return Second, s[n:]
	case "ns":
		return 1, s[n:]
	case "m":
		return Minute, s[n:]
	case "h":
		return Hour, s[n:]
	case "us", "?s", "??s":
		return Micro, s[n:]
	}
	if n >= 2 && s[0] >= 0x80 && s[n-1] == 's' {
		return Micro, s[n:]
	}
	return 0, s
}
