package analysis

// Needs: a layer, or httplog's field, for the wait in priority and fairness.
//
// Ruled out by: a stall of etcd or a pause of the apiserver meanwhile, which keeps every seat taken.
var apfQueue = rule{
	id: "apf-queue", label: "queued by APF", culprit: true,
	places: []place{inQueue}, subject: func(it *item, _ *piece) string { return it.Client },
}

// flooder reports whether the first of the clients that queued has filled the queue. The others only waited behind it.
func flooder(clients []Cost, requests int) bool {
	const fewest = 10
	return len(clients) > 0 && clients[0].Requests >= fewest && 2*clients[0].Requests >= requests
}
