package render

import (
	"testing"

	"github.com/log2span/log2span/internal/diagnosis"
)

func TestEverythingHasWords(t *testing.T) {
	for _, c := range diagnosis.Causes {
		if w := c.Words; w.Phrase == "" || w.Title == "" || w.Next == "" || c.Label == "" {
			t.Errorf("the cause %q lacks words", c)
		}
	}
}
