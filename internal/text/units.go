package text

import (
	"fmt"
	"strconv"
	"time"
)

// shortForms say how a duration is written that is below each limit: rounded to a step, in a unit.
var shortForms = []struct {
	below, step, unit time.Duration
	decimals          int
	symbol            string
}{
	{995 * time.Microsecond, 10 * time.Microsecond, time.Millisecond, 2, "ms"},
	{9950 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 1, "ms"},
	{999500 * time.Microsecond, time.Millisecond, time.Millisecond, 0, "ms"},
	{9995 * time.Millisecond, 10 * time.Millisecond, time.Second, 2, "s"},
	{99950 * time.Millisecond, 100 * time.Millisecond, time.Second, 1, "s"},
}

// Duration writes d to about three figures: 412ms, 3.49s, 12.0s, 4m07s.
func Duration(d time.Duration) string {
	if d == 0 {
		return "0"
	}
	for _, form := range shortForms {
		if d < form.below {
			// An apiserver's step is estimated at half a millisecond more than it prints, so a half is rounded
			// down. Nanoseconds do not count, so that the page, which has none, writes the same.
			rounded := (d.Truncate(time.Microsecond) - 1).Round(form.step)
			return string(strconv.AppendFloat(make([]byte, 0, 24), float64(rounded)/float64(form.unit), 'f', form.decimals, 64)) + form.symbol
		}
	}
	if d < time.Hour-time.Second/2 {
		s := d.Round(time.Second) / time.Second
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	}
	m := d.Round(time.Minute) / time.Minute
	return fmt.Sprintf("%dh%02dm", m/60, m%60)
}

// Percent writes a share between 0 and 1, and never rounds a part to none or all.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 0.99999:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", share*100)
}

// Bytes writes a size in decimal units.
func Bytes(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.0f kB", float64(n)/1e3)
	}
	return fmt.Sprintf("%d B", n)
}

// Count returns n and the noun, in the plural unless n is 1.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}
