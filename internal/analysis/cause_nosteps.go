package analysis

// Needs: a slow request in etcd that has no known step.
//
// Ruled out by: what the member's other requests show for that time.
var etcdNoSteps = rule{
	id: "etcd-no-steps", label: "slow in etcd", shared: true,
	places: []place{inOpaque},
}
