package analysis

// Needs: a step or a layer in which the apiserver encodes or sends the response.
//
// Ruled out by: a pause of the apiserver meanwhile.
var responseWrite = rule{
	id: "response-write", label: "response writing", culprit: true,
	places: []place{inResponse}, subject: readerOf,
}
