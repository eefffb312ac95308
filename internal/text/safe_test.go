package text

import "testing"

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		"":                     "",
		`C:\logs\etcd.log`:     `C:\logs\etcd.log`,
		"größe 日本 µs \ufffd":   "größe 日本 µs \ufffd",
		"a\nb\r\tc":            `a\nb\r\tc`,
		"\x1b[2Jx\x00\x7f":     `\x1b[2Jx\x00\x7f`,
		"\u009b31m":            `\u009b31m`,
		"ok\xff\xc3":           `ok\xff\xc3`,
		"gol.\u202eexe\u2066 ": `gol.\u202eexe\u2066 `,
		"a\u2028b\u2029":       `a\u2028b\u2029`,
	} {
		if got := Safe(in); got != want {
			t.Errorf("Safe(%q) = %q, want %q", in, got, want)
		}
		if got := Safe(want); got != want {
			t.Errorf("Safe(%q) = %q, want it unchanged", want, got)
		}
	}
}
