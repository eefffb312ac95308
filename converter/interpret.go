package converter

import (
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
)

// Interpret fills in t.Request, and the Role and Call of its spans, from their
// names and fields. A Parser has done that for its traces, and a Joiner does it for
// one made by hand. Call it after changing fields, if those facts should follow.
func Interpret(t *tree.Trace) { interpret.Trace(t) }
