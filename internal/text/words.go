package text

import (
	"fmt"
	"strings"
	"time"
)

// List returns "a, b and c", with at most four names.
func List(names []string) string {
	const most = 4
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), n-most+1)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

// Capital returns words of ours as the start of a sentence.
func Capital(words string) string {
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}

// Failures returns " (3 failed)", or "" for none.
func Failures(n int) string { return IfKnown(n, fmt.Sprintf(" (%d failed)", n)) }

// SameDay reports whether two times have one date.
func SameDay(a, b time.Time) bool { return a.Format(time.DateOnly) == b.Format(time.DateOnly) }

// Period returns "2026-03-04 10:00:00 to 10:00:12", with the second date if it differs.
func Period(start, end time.Time) string {
	if SameDay(start, end) {
		return start.Format(time.DateTime) + " to " + end.Format(time.TimeOnly)
	}
	return start.Format(time.DateTime) + " to " + end.Format(time.DateTime)
}

// IfKnown returns words, unless v is its type's zero.
func IfKnown[T comparable](v T, words string) string {
	var zero T
	if v == zero {
		return ""
	}
	return words
}

// Sentences collects those that apply.
type Sentences []string

// AddIf adds a sentence if it applies.
func (s *Sentences) AddIf(applies bool, format string, args ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}
