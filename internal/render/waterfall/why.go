package waterfall

import (
	"fmt"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// maxCited is how many events are shown as the evidence of one cause.
const maxCited = 2

// why returns the lines that explain a request, each as a label and its text.
func why(t *tree.Trace, e *diagnosis.Explanation) (lines [][2]string) {
	if t.Explanation == nil {
		return nil
	}
	main, cause := e.Main(), t.Explanation.Cause
	if t.Explanation.Inferred {
		cause += ", inferred"
	}
	lines = append(lines, [2]string{"why", t.Explanation.Sentence + " (" + cause + ")"})
	var evidence []totals.Evidence
	for _, event := range CitedEvents(e) {
		evidence = append(evidence, totals.EventEvidence(event))
	}
	for _, cited := range append(evidence, totals.ShareEvidence(main.Share)) {
		lines = append(lines, [2]string{"evidence", fmt.Sprintf("%s:%d: %s", cited.File, cited.Line, cited.Text)})
	}
	return append(lines, OtherCauses(e)...)
}

// CitedEvents returns the events that are shown as the evidence of a request's main cause.
func CitedEvents(e *diagnosis.Explanation) []*model.Event {
	events := e.Main().Condition.Evidence
	return events[:min(len(events), maxCited)]
}

// OtherCauses returns a line for each further cause of a request's time, and for each that also fits.
func OtherCauses(e *diagnosis.Explanation) (lines [][2]string) {
	for _, b := range e.Causes[1:] {
		if b.HoldsUp() {
			lines = append(lines, [2]string{"also", fmt.Sprintf("%s went to %s (%s)", text.Duration(time.Duration(b.Time)), b.Phrase(), b.Cause())})
		}
	}
	for _, b := range e.RunnersUp {
		if b.HoldsUp() {
			lines = append(lines, [2]string{"or else", fmt.Sprintf("%s also fits %s of it (%s)", b.Phrase(), text.Duration(time.Duration(b.Time)), b.Cause())})
		}
	}
	return lines
}
