package analysis

// Needs: a list that waited for storage.
//
// Ruled out by: a known size, and small calls that were stuck too.
var slowList = rule{
	id: "slow-list", label: "slow list",
	places: []place{inList}, subject: readerOf,
}
