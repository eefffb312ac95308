package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// ResponseWrite is a step or a layer in which the apiserver encodes or sends the response.
var ResponseWrite = &Rule{
	ID: "response-write", Label: "response writing", Culprit: true, Detect: onlyIn(model.InResponse), Subject: itsReader, Refine: nameCollection,
	Words: Words{
		Phrase: "writing the response", Of: "to",
		Title:  "Slow response writing: %s",
		Detail: "The apiserver had the answer, and spent this time encoding and sending it: a large response, a slow client or a slow network.",
		Next:   "Check apiserver_response_sizes, and the client's CPU and network. Pages and protobuf make responses smaller.",
	},
}
