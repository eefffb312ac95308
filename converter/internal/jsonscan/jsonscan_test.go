package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

const line = `{"level":"info","ts":"2026-03-04T10:00:01.35003Z","caller":"traceutil/trace.go:171","msg":"trace[42] range",` +
	`"detail":"{range_begin:/registry/pods/ns/p\u0000; range_end:; response_count:1; response_revision:9; }","duration":"250.0004ms",` +
	`"start":"2026-03-04T10:00:01.1Z","end":"2026-03-04T10:00:01.35Z","steps":["trace[42] 'compare'  (duration: 249.8ms)"],"step_count":1}`

// FuzzMembers holds Members to encoding/json on sound objects, and to calling
// every proper prefix of one cut.
func FuzzMembers(f *testing.F) {
	f.Add(line, 40)
	f.Add(`{ "a" : { "b" : [ 1, "]}\\" ] } , "c":"\ud83d\ude00\/\"\n" , "d":null }`, 25)
	f.Add(`{"a":"b" "c"}`, 3)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		if !strings.HasPrefix(text, "{") {
			return
		}
		members, rest, status := Members(text, nil)
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) {
			return
		}
		if status != Whole || strings.TrimSpace(rest) != "" || len(members) < len(want) {
			t.Fatalf("status %d, rest %q, %d members", status, rest, len(members))
		}
		for _, m := range members {
			var s string
			// encoding/json turns half a surrogate pair into U+FFFD.
			if m.Kind == String && json.Unmarshal([]byte(`"`+m.Raw+`"`), &s) == nil && !strings.ContainsRune(s, utf8.RuneError) && m.Text() != s {
				t.Fatalf("%s decodes to %q, want %q", m.Raw, m.Text(), s)
			}
			if m.Kind != String && !json.Valid([]byte(m.Raw)) {
				t.Fatalf("%s is not one value", m.Raw)
			}
		}
		if end := len(text) - len(rest); cut > 0 && cut < end {
			if _, _, status := Members(text[:cut], nil); status != Cut {
				t.Fatalf("%q has status %d", text[:cut], status)
			}
		}
	})
}

func TestUnescapeTakesGoAndProtobuf(t *testing.T) {
	if got, want := Unescape(`\000\x41\303\251\'\q\`), "\x00Aé'\\q\\"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkObject(b *testing.B) {
	b.Run("jsonscan", func(b *testing.B) {
		var members []Member
		for b.Loop() {
			members, _, _ = Members(line, members[:0])
			for _, m := range members {
				_ = m.Text()
			}
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		data := []byte(line)
		for b.Loop() {
			var v struct {
				Ts, Msg, Detail, Duration, Start, End string
				Steps                                 []string
			}
			if err := json.Unmarshal(data, &v); err != nil {
				b.Fatal(err)
			}
		}
	})
}
