package facts

import (
	"fmt"
	"slices"

	"github.com/log2span/log2span/converter/tree"
)

// IsUnfinished reports whether t is an API request that was received, and whose end no audit event shows.
func IsUnfinished(t *tree.Trace) bool { return t.Root.Kind == tree.KindAPI && t.Root.Incomplete }

// SilenceField is the key under which an unfinished request carries its [Silence]. It is never exported.
const SilenceField = "log-silence"

// A Silence is the longest time without an audit event that began within a
// minute after an unfinished request did. If its server was killed, that was at From.
type Silence struct{ From, Until int64 }

// Length returns the length of s in nanoseconds.
func (s Silence) Length() int64 { return s.Until - s.From }

// Holds reports whether the log was silent at that time.
func (s Silence) Holds(at int64) bool { return s.From <= at && at < s.Until }

// SilenceAfter returns the silence of an unfinished request, which is zero if there was none.
func SilenceAfter(request *tree.Span) (s Silence) {
	_, _ = fmt.Sscan(request.Field(SilenceField), &s.From, &s.Until) // it fails only if there is no such field
	return s
}

// SetSilence replaces the silence of an unfinished request.
func SetSilence(request *tree.Span, s Silence) {
	request.Fields = slices.DeleteFunc(request.Fields, func(f tree.Field) bool { return f.Key == SilenceField })
	if s != (Silence{}) {
		request.Fields = append(request.Fields, tree.Field{Key: SilenceField, Value: fmt.Sprint(s.From, s.Until)})
	}
}
