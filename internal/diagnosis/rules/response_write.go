package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// ResponseWrite is a step or a layer in which the apiserver encodes or sends the response, or a line that says that it could not.
var ResponseWrite = &Rule{
	ID: "response-write", Label: "response writing", Culprit: true, Detect: detectResponses, Subject: itsReader, Refine: nameCollection,
	Words: Words{
		Phrase: "writing the response", Of: "to",
		Title:  "Slow response writing: %s",
		Detail: "The apiserver had the answer, and spent this time encoding and sending it: a large response, a slow client or a slow network.",
		Next:   "Have the client list in pages (limit), with selectors and in protobuf. If the responses are small, give it more CPU or a better network.",
	},
}

var unsentWords = Words{
	Phrase: "a response that could not be written", Of: "to",
	Title:  "Responses could not be written: %s",
	Detail: "The connection to the client failed as they ended. If it broke only because the client had tired of waiting, the time went elsewhere.",
	Next:   "See whether the client was killed, as for lack of memory, or a proxy between them dropped the connection. Have it list in pages (limit).",
}

func detectResponses(c *model.Cluster) []Condition {
	found := in(model.InResponse)
	for _, s := range episodes(c, c.Events(kube.ResponseFailed), retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, e.Reason != kube.ReasonHandlerTimeout && e.Reason != kube.ReasonCanceled
	}) {
		// Only a list is large enough to fill a connection's buffers.
		busy := storesBusy(c)
		unsent := s.ending(model.InGap|model.InRequest, func(w *model.Wait) bool { return w.Request.IsList() && 2*busy.Overlap(w.Interval) < w.Length() })
		unsent.Strength, unsent.Words = Correlated, &unsentWords
		found = append(found, unsent)
	}
	return found
}
