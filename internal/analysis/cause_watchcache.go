package analysis

// Needs: a step in which a read waited for the watch cache.
//
// Ruled out by: what any member's log shows for that time.
var watchCache = rule{
	id: "watch-cache", label: "watch cache",
	places: []place{inCache}, subject: operationOf,
}
