package format

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// The most that is quoted of one line, and of one trace.
const (
	maxQuoteBytes = 2048
	MaxQuoteLines = 40
)

// Quote returns a line for [tree.Trace.Lines].
func Quote(number int, text string) tree.Line {
	if len(text) > maxQuoteBytes {
		text = strings.ToValidUTF8(text[:maxQuoteBytes], "") + "…"
	}
	return tree.Line{Number: number, Text: strings.Clone(text)}
}

// QuoteObject writes members as they were printed. shown returns each one's value, or "" to leave it out.
func QuoteObject(members []jsonscan.Member, shown func(jsonscan.Member) string) string {
	var parts []string
	for _, m := range members {
		if value := shown(m); value != "" {
			parts = append(parts, `"`+m.Key+`":`+value)
		} else if len(parts) == 0 || parts[len(parts)-1] != "…" {
			parts = append(parts, "…")
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// Printed returns a member's value as it was printed.
func Printed(m jsonscan.Member) string {
	if m.Scalar() && m.Kind != jsonscan.Literal {
		return `"` + m.Raw + `"`
	}
	return m.Raw
}
