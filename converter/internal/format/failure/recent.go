package failure

import (
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/internal/kube"
)

// recent has the meanings of klog lines by the hash of their text, since a flood repeats few lines.
// An error that no row knows is there without its numbers, since its flood names one object after another.
var recent [512]atomic.Pointer[meaning]

// maxRecentText bounds the memory of recent.
const maxRecentText = 2048

// recentMeaning is klogMeaning, but does not parse a line that is like a recent one.
func recentMeaning(level, text string) *meaning {
	if len(text) > maxRecentText {
		return klogMeaning(level, text)
	}
	slot := &recent[xxh3.HashString(text)%uint64(len(recent))]
	if m := slot.Load(); m != nil && m.text == text && m.level == level[0] {
		return m
	}
	general := appendWithoutNumbers(make([]byte, 0, 512), text)
	generalSlot := &recent[xxh3.Hash(general)%uint64(len(recent))]
	if m := generalSlot.Load(); m != nil && m.text == string(general) && m.level == level[0] && m.isGeneral {
		return m
	}
	m := klogMeaning(level, text)
	if m == nil {
		return nil
	}
	if m.text, m.level = text, level[0]; m.isGeneral {
		m.text, slot = string(general), generalSlot
	}
	slot.Store(m)
	return m
}

// takesNoNumbers reports whether a row took only a template and a reason from its line.
func takesNoNumbers(row *Row, reason string) bool {
	return row.Kind == kube.ErrorLine && row.Begins == "" && reason != kube.ReasonExpired
}

// appendWithoutNumbers appends a klog line from its source file on, with a 0 for each word of its message that has a digit.
func appendWithoutNumbers(out []byte, text string) []byte {
	inWord := func(c byte) bool { return clock.IsDigit(c) || c >= 'a' && c <= 'z' }
	done := 0
	for i := strings.IndexByte(text, ']') + 1; i < len(text); i++ {
		if !clock.IsDigit(text[i]) {
			continue
		}
		start := i
		for start > 0 && inWord(text[start-1]) {
			start--
		}
		for i < len(text) && inWord(text[i]) {
			i++
		}
		switch text[start:i] {
		case "x509", "http2", "v1", "metav1", "503": // a row, a template or a reason depends on these
		default:
			if start > 0 && text[start-1] != '\\' { // an escape is no word
				out, done = append(append(out, text[done:start]...), '0'), i
			}
		}
	}
	return append(out, text[done:]...)
}
