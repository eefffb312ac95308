package render

import (
	"testing"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/kube"
)

func TestEverythingHasWords(t *testing.T) {
	for c := range analysis.Causes {
		if w := wordings[c]; w.title == "" || w.next == "" || c.Label() == "" {
			t.Errorf("the cause %q lacks words", c)
		}
	}
	for _, kind := range kube.TimelineKinds {
		if entryWordings[kind].sentence == "" {
			t.Errorf("the kind %q lacks words", kind)
		}
	}
}
