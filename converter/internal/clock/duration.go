package clock

import (
	"regexp"
	"time"
)

// MaxDuration is the longest duration that is believed.
const MaxDuration = 200 * Day

// garbledMicro matches what a wrong encoding makes of "µs".
var garbledMicro = regexp.MustCompile(`(\?\??|[^[:ascii:]]\D*)s`)

// Duration reads all of s as Go prints a duration, such as "1m0.003s".
func Duration(s string) (int64, bool) {
	d, err := time.ParseDuration(s)
	if err != nil {
		d, err = time.ParseDuration(garbledMicro.ReplaceAllString(s, "us"))
	}
	// A bare "0" is a duration that was cut short.
	if err != nil || s == "0" || int64(d.Abs()) > MaxDuration {
		return 0, false
	}
	return int64(d), true
}
