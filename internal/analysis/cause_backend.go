package analysis

// Needs: a small read or write that was slow in etcd's store, or a wait behind such a write.
//
// Ruled out by: any cause that names a culprit.
var backendWait = rule{
	id: "backend-wait", label: "etcd store wait", shared: true,
	places: []place{inApply, inStore},
}
