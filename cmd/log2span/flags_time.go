package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// zoneOffset matches "+08:00", "-0330", "+8" and "UTC+8".
var zoneOffset = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?$`)

// parseZone reads a name from the tz database, "Local" or an offset.
func parseZone(s string) (*time.Location, error) {
	if m := zoneOffset.FindStringSubmatch(s); m != nil {
		hours, _ := strconv.Atoi(m[2])
		minutes, _ := strconv.Atoi(m[3]) // 0 if absent
		seconds := hours*3600 + minutes*60
		if m[1] == "-" {
			seconds = -seconds
		}
		return time.FixedZone(s, seconds), nil
	}
	switch strings.ToLower(s) {
	case "utc", "z":
		return time.UTC, nil
	case "local":
		return time.Local, nil
	}
	zone, err := time.LoadLocation(s)
	if err != nil {
		return nil, errors.New("want a zone such as Europe/Berlin, an offset such as +08:00, UTC or Local")
	}
	return zone, nil
}

// days matches what time.ParseDuration lacks, as in "2d" and "1d12h".
var days = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

var isTimeOfDay = regexp.MustCompile(`^\d\d?:\d\d`).MatchString

// parseInstant reads the value of --since or --until. A time without a zone is in zone. A time
// of day is on the date of day, or on the next if it would be before earliest.
func parseInstant(s string, zone *time.Location, now, earliest, day time.Time) (time.Time, error) {
	if isTimeOfDay(s) {
		t, err := parseInstant(day.In(zone).Format(time.DateOnly)+"T"+s, zone, now, earliest, day)
		if t.Before(earliest) {
			t = t.AddDate(0, 0, 1)
		}
		return t, err
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", // the second is etcd's
		"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	if m := days.FindStringSubmatch(s); m != nil {
		n, _ := strconv.Atoi(m[1])
		s = strconv.Itoa(24*n) + "h" + m[2]
	}
	if ago, err := time.ParseDuration(s); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New(`want a time such as 2026-04-28T06:52:00Z, "2026-04-28 06:52", 2026-04-28 or 06:52, or how long ago, such as 90m or 2d`)
}
