package render

import (
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// wordAll fills in the text of a report's evidence and notes.
func wordAll(r *totals.Report) {
	word := func(all []totals.Evidence) {
		for i := range all {
			all[i].Text = EvidenceText(all[i])
		}
	}
	for _, f := range r.Findings {
		word(f.Evidence)
	}
	for _, incident := range r.Incidents {
		word(incident.Members)
	}
	r.Notes = notes(r)
}

// EvidenceText says what a cited line says. No figure in it is the diagnosis's own.
func EvidenceText(e totals.Evidence) string {
	if event := e.Event; event != nil && event.Took > 0 && event.Kind != kube.ApplyFailed {
		return event.Name + " took " + text.Duration(event.Took) + text.IfKnown(event.Process.Name(), " on "+event.Process.Name())
	} else if event != nil {
		return totals.EventText(event)
	}
	w, r := e.Wait, e.Wait.Request
	words := w.Name + " took " + text.Duration(w.Took)
	if w.Part != &r.Parts[0] && w.Name != r.Name {
		words = "for " + r.Name + ", " + words
	}
	switch in := text.Duration(time.Duration(w.Printed)); {
	case w.Step == model.GapName && time.Duration(w.Printed) < w.Took:
		words += ", " + in + " of it in no printed step"
	case w.Step == model.GapName:
	case w.Webhook != "":
		words += ", " + in + " of it in " + w.Webhook
	case w.Step != "" && w.Step != w.Name:
		words += ", " + in + ` of it in "` + w.Step + `"`
	}
	if r.Read.Large() {
		words += ", for " + r.Read.String()
	}
	return words + text.IfKnown(w.Failure, ", and failed: "+w.Failure)
}
