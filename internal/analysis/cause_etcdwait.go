package analysis

// Needs: an apiserver's call to etcd.
//
// Ruled out by: what any member's log shows for that time.
var etcdWait = rule{
	id: "etcd-wait", label: "waiting for etcd", shared: true,
	places: []place{inCall}, subject: ownProcess,
}
