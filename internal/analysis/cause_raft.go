package analysis

// Needs: a step in which etcd waited for a proposal or a read index.
//
// Ruled out by: any cause that names a culprit.
var raftWait = rule{
	id: "raft-wait", label: "raft wait", shared: true,
	places: []place{inRaft},
}
