package text

import (
	"fmt"
	"strconv"
	"time"
)

// Duration writes d to about three figures: 412ms, 3.49s, 12.0s, 4m07s.
func Duration(d time.Duration) string {
	// An apiserver's step is estimated at half a millisecond more than it prints, so a half is rounded
	// down. Nanoseconds do not count, so that the page, which has none, writes the same.
	seconds := func(unit time.Duration) float64 { return (d.Truncate(time.Microsecond) - 1).Round(unit).Seconds() }
	switch {
	case d == 0:
		return "0"
	case d < 995*time.Microsecond:
		return fmt.Sprintf("%.2fms", seconds(10*time.Microsecond)*1e3)
	case d < 9950*time.Microsecond:
		return fmt.Sprintf("%.1fms", seconds(100*time.Microsecond)*1e3)
	case d < 999500*time.Microsecond:
		return fmt.Sprintf("%.0fms", seconds(time.Millisecond)*1e3)
	case d < 9995*time.Millisecond:
		return fmt.Sprintf("%.2fs", seconds(10*time.Millisecond))
	case d < 99950*time.Millisecond:
		return fmt.Sprintf("%.1fs", seconds(100*time.Millisecond))
	case d < time.Hour-time.Second/2:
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
