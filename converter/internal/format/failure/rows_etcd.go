package failure

import "github.com/log2span/log2span/internal/kube"

// The versions of etcd that have each logger. 3.4 has both.
const (
	zap      = "3.4 to 3.7"
	capnslog = "3.3, 3.4"
)

// etcdRows are from etcd's server/etcdserver, its rafthttp, embed and storage, and from raft.
var etcdRows = ofEtcd([]Row{
	{
		Begins: "received signal; shutting down", Marker: "signal; shut", Versions: zap, Kind: kube.MemberStopped,
		Example: `{"level":"info","caller":"osutil/interrupt_unix.go:64","msg":"received signal; shutting down","signal":"terminated"}`,
	}, {
		Begins: "received ", Holds: " signal, shutting down", Marker: "signal, shut", Versions: capnslog, Kind: kube.MemberStopped,
		Example: `N | pkg/osutil: received terminated signal, shutting down...`,
	}, {
		Begins: "peer became inactive", Marker: "me inactive", Versions: zap, Kind: kube.MemberUnreachable, take: subjectIn("peer-id"),
		Example: `{"level":"warn","caller":"rafthttp/peer_status.go:66","msg":"peer became inactive (message send to peer failed)","peer-id":"b2",` +
			`"error":"failed to dial b2 on stream Message (dial tcp 192.0.2.12:2380: connect: connection refused)"}`,
		Gives: "subject=b2 reason=connection refused",
	}, {
		Begins: "peer became active", Marker: "ame active", Versions: zap, Kind: kube.MemberReachable, take: subjectIn("peer-id"),
		Example: `{"level":"info","caller":"rafthttp/peer_status.go:53","msg":"peer became active","peer-id":"b2"}`, Gives: "subject=b2",
	}, {
		Begins: "peer ", Holds: " became inactive", Marker: "me inactive", Versions: capnslog, Kind: kube.MemberUnreachable, take: subjectAfter("peer "),
		Example: `I | rafthttp: peer b2 became inactive (message send to peer failed)`, Gives: "subject=b2",
	}, {
		Begins: "peer ", Holds: " became active", Marker: "ame active", Versions: capnslog, Kind: kube.MemberReachable, take: subjectAfter("peer "),
		Example: `I | rafthttp: peer b2 became active`, Gives: "subject=b2",
	}, {
		Begins: "prober detected unhealthy status", Marker: "unhealthy status", Versions: zap, Kind: kube.PeerProbeFailed, take: all(subjectIn("remote-peer-id"), peerAddress),
		Example: `{"level":"warn","caller":"rafthttp/probing_status.go:68","msg":"prober detected unhealthy status","remote-peer-id":"b2","rtt":"0s",` +
			`"error":"dial tcp 192.0.2.12:2380: connect: connection refused"}`,
		Gives: "subject=b2 reason=connection refused detail=192.0.2.12:2380",
	}, {
		Begins: "health check for peer ", Marker: "check for peer", Versions: capnslog, Kind: kube.PeerProbeFailed, take: all(subjectAfter(" peer "), peerAddress),
		Example: `W | rafthttp: health check for peer b2 could not connect: dial tcp 192.0.2.12:2380: i/o timeout (prober "ROUND_TRIPPER_SNAPSHOT")`,
		Gives:   "subject=b2 reason=i/o timeout detail=192.0.2.12:2380",
	}, {
		Begins: "failed to reach the peer URL", Marker: "reach the peer", Versions: zap, Kind: kube.PeerProbeFailed,
		take: all(withReason, subjectIn("remote-member-id"), peerAddress),
		Example: `{"level":"warn","caller":"etcdserver/cluster_util.go:261","msg":"failed to reach the peer URL","remote-member-id":"b2",` +
			`"error":"Get \"https://192.0.2.12:2380/version\": dial tcp 192.0.2.12:2380: connect: no route to host"}`,
		Gives: "subject=b2 reason=no route to host detail=192.0.2.12:2380",
	}, {
		Begins: "failed to reach the peerURL(", Marker: "reach the peer", Versions: capnslog, Kind: kube.PeerProbeFailed,
		take: all(withReason, subjectAfter(" of member "), peerAddress),
		Example: `W | etcdserver: failed to reach the peerURL(https://192.0.2.12:2380) of member b2 (Get https://192.0.2.12:2380/version: ` +
			`dial tcp 192.0.2.12:2380: connect: connection refused)`,
		Gives: "subject=b2 reason=connection refused detail=192.0.2.12:2380",
	}, {
		Begins: "prober found high clock drift", Marker: "clock drift", Versions: zap, Kind: kube.ClockDrift, take: subjectIn("remote-peer-id"),
		Example: `{"level":"warn","caller":"rafthttp/probing_status.go:82","msg":"prober found high clock drift","remote-peer-id":"b2","clock-drift":"7.2s"}`,
		Gives:   "subject=b2",
	}, {
		Begins: "the clock difference against peer ", Marker: "clock difference", Versions: capnslog, Kind: kube.ClockDrift, take: subjectAfter(" peer "),
		Example: `W | rafthttp: the clock difference against peer b2 is too high [7.2s > 1s]`, Gives: "subject=b2",
	},

	{
		Begins: "* stepped down to follower since quorum is not active", Marker: "quorum is not", Versions: "all", Kind: kube.QuorumLost, take: raftMember,
		Example: `{"level":"warn","logger":"raft","caller":"v3@v3.6.0/raft.go:1275","msg":"a1 stepped down to follower since quorum is not active"}`, Gives: "subject=a1",
	}, {
		Begins: "* no leader at term ", Marker: "no leader", Versions: "all", Kind: kube.NoLeader, take: reasonIs(kube.ReasonNoLeader),
		Example: `{"level":"info","logger":"raft","caller":"v3@v3.6.0/raft.go:1760","msg":"a1 no leader at term 3; dropping index reading msg"}`, Gives: "reason=no leader",
	}, {
		Begins: "serving /health false; no leader", Marker: "no leader", Versions: "from 3.5", Kind: kube.NoLeader, take: reasonIs(kube.ReasonNoLeader),
		Example: `{"level":"warn","caller":"etcdhttp/health.go:163","msg":"serving /health false; no leader"}`, Gives: "reason=no leader",
	}, {
		Begins: "/health error; no leader", Marker: "no leader", Versions: capnslog, Kind: kube.NoLeader, take: reasonIs(kube.ReasonNoLeader),
		Example: `W | etcdserver/api/etcdhttp: /health error; no leader (status code 503)`, Gives: "reason=no leader",
	}, {
		Begins: "db file is flocked by another process", Marker: "is flocked", Versions: zap, Kind: kube.StoreNotOpened,
		Example: `{"level":"info","caller":"etcdserver/backend.go:86","msg":"db file is flocked by another process, or taking too long",` +
			`"path":"/var/lib/etcd/member/snap/db","took":"10.0000888s"}`,
	}, {
		Begins: "another etcd process is using ", Marker: "the file lock", Versions: capnslog, Kind: kube.StoreNotOpened,
		Example: `W | etcdserver: another etcd process is using "/var/lib/etcd/member/snap/db" and holds the file lock, or loading backend file is taking >10 seconds`,
	}, {
		Begins: "failed to publish local member to cluster through raft", Marker: "failed to publish", Versions: zap, Kind: kube.PublishFailed, take: published,
		Example: `{"level":"warn","caller":"etcdserver/server.go:2085","msg":"failed to publish local member to cluster through raft","local-member-id":"a1",` +
			`"publish-timeout":"7s","error":"etcdserver: request timed out"}`,
		Gives: "reason=request timed out waited=7s",
	}, {
		Begins: "publish error: ", Marker: "publish error", Versions: capnslog, Kind: kube.PublishFailed,
		Example: `E | etcdserver: publish error: etcdserver: request timed out`, Gives: "reason=request timed out",
	}, {
		Begins: "failed to revoke ", Holds: "too many requests", Marker: "too many req", Versions: "all", Kind: kube.TooManyRequests,
		Example: `{"level":"warn","caller":"etcdserver/server.go:1165","msg":"failed to revoke lease","lease-id":"1f4a","error":"etcdserver: too many requests"}`,
		Gives:   "reason=too many requests",
	},

	{
		Begins: "message exceeded backend quota; raising alarm", Marker: "raising alarm", Versions: zap, Kind: kube.Alarm, take: alarm,
		Example: `{"level":"warn","caller":"etcdserver/server.go:2023","msg":"message exceeded backend quota; raising alarm","quota-size-bytes":41943040,` +
			`"quota-size":"42 MB","error":"etcdserver: no space"}`,
		Gives: "subject=NOSPACE bytes=41943040",
	}, {
		Begins: "applying raft message exceeded backend quota", Marker: "exceeded backend", Versions: capnslog, Kind: kube.Alarm, take: alarm,
		Example: `E | etcdserver: applying raft message exceeded backend quota`, Gives: "subject=NOSPACE",
	}, {
		Begins: "alarm raised", Marker: "alarm raised", Versions: "3.4, 3.5", Kind: kube.Alarm, take: alarm,
		Example: `{"level":"warn","caller":"etcdserver/apply.go:737","msg":"alarm raised","alarm":"CORRUPT","from":"b2"}`, Gives: "subject=CORRUPT",
	}, {
		Begins: "alarm ", Holds: " raised by peer ", Marker: "raised by peer", Versions: capnslog, Kind: kube.Alarm, take: alarm,
		Example: `W | etcdserver: alarm NOSPACE raised by peer b2`, Gives: "subject=NOSPACE",
	}, {
		Begins: "serving /health false due to an alarm", Marker: "to an alarm", Versions: "from 3.5", Kind: kube.Alarm, take: alarm,
		Example: `{"level":"warn","caller":"etcdhttp/health.go:152","msg":"serving /health false due to an alarm","alarm":"memberID:1 alarm:NOSPACE "}`,
		Gives:   "subject=NOSPACE",
	}, {
		Begins: "/health error due to an alarm", Marker: "to an alarm", Versions: capnslog, Kind: kube.Alarm, take: alarm,
		Example: `W | etcdserver/api/etcdhttp: /health error due to an alarm memberID:1 alarm:NOSPACE`, Gives: "subject=NOSPACE",
	}, {
		Begins: "alarm disarmed", Marker: "alarm disarmed", Versions: "3.3 to 3.5", Kind: kube.AlarmDisarmed, take: alarm,
		Example: `{"level":"warn","caller":"etcdserver/apply.go:759","msg":"alarm disarmed","alarm":"NOSPACE","from":"b2"}`, Gives: "subject=NOSPACE",
	},

	{
		Begins: "serving /health false; ", Marker: "/health false", Versions: "from 3.5", Kind: kube.Unhealthy,
		Example: `{"level":"warn","caller":"etcdhttp/metrics.go:195","msg":"serving /health false; QGET fails","error":"etcdserver: request timed out"}`,
		Gives:   "reason=request timed out",
	}, {
		Begins: "/health error; ", Marker: "/health error;", Versions: capnslog, Kind: kube.Unhealthy,
		Example: `W | etcdserver/api/etcdhttp: /health error; QGET failed etcdserver: request timed out (status code 503)`, Gives: "reason=request timed out",
	}, {
		Begins: "Health check error", Marker: "Health check error", Versions: "from 3.5.11", Kind: kube.Unhealthy,
		Example: `{"level":"warn","caller":"etcdhttp/health.go:288","msg":"Health check error","path":"/readyz","status-code":503}`,
	},

	{
		Begins: "found different hash values from remote peer", Marker: "different hash", Versions: zap, Kind: kube.Corruption,
		take:    all(subjectIn("remote-peer-id"), detailIs("hash mismatch")),
		Example: `{"level":"warn","caller":"etcdserver/corrupt.go:135","msg":"found different hash values from remote peer","remote-peer-id":"b2"}`,
		Gives:   "subject=b2 detail=hash mismatch",
	}, {
		Begins: "same compact revision then hashes must match", Marker: "hashes must", Versions: zap, Kind: kube.Corruption,
		take:    all(subjectIn("follower-peer-id"), detailIs("hash mismatch")),
		Example: `{"level":"warn","caller":"etcdserver/corrupt.go:276","msg":"same compact revision then hashes must match","follower-peer-id":"b2"}`,
		Gives:   "subject=b2 detail=hash mismatch",
	}, {
		Holds: "hash mismatch", Versions: "from 3.5", Kind: kube.Corruption, take: detailIs("hash mismatch"),
		Example: `{"level":"error","caller":"etcdserver/corrupt.go:423","msg":"Detected compaction hash mismatch","leader-hash":1,"peer-hash":2}`,
		Gives:   "detail=hash mismatch",
	}, {
		Begins: "* hash ", Holds: " != ", Versions: capnslog, Kind: kube.Corruption, take: detailIs("hash mismatch"),
		Example: `E | etcdserver: a1's hash 1 != b2's hash 2 (revision 9, peer revision 9, compact revision 5)`, Gives: "detail=hash mismatch",
	}, {
		Holds: "crc mismatch", Versions: "all", Kind: kube.Corruption, take: detailIs("wal"),
		Example: `{"level":"fatal","caller":"etcdmain/etcd.go:204","msg":"discovery failed","error":"walpb: crc mismatch"}`, Gives: "detail=wal",
	}, {
		Begins: "failed to read WAL, cannot be repaired", Versions: zap, Kind: kube.Corruption, take: detailIs("wal"),
		Example: `{"level":"fatal","caller":"etcdserver/bootstrap.go:613","msg":"failed to read WAL, cannot be repaired","error":"unexpected EOF"}`, Gives: "detail=wal",
	}, {
		Begins: "tocommit(", Versions: "all", Kind: kube.Corruption, take: detailIs("wal"),
		Example: `{"level":"panic","logger":"raft","caller":"v3@v3.6.0/log.go:324",` +
			`"msg":"tocommit(9) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?"}`,
		Gives: "reason=corrupt detail=wal",
	}, {
		Begins: "failed to recover v3 backend from snapshot", Versions: zap, Kind: kube.Corruption, take: detailIs("snapshot"),
		Example: `{"level":"panic","caller":"etcdserver/server.go:515","msg":"failed to recover v3 backend from snapshot",` +
			`"error":"failed to find database snapshot file (snap: snapshot file doesn't exist)"}`,
		Gives: "detail=snapshot",
	}, {
		Begins: "recovering backend from snapshot error", Versions: capnslog, Kind: kube.Corruption, take: detailIs("snapshot"),
		Example: `C | etcdserver: recovering backend from snapshot error: database snapshot file path error: snap: snapshot file doesn't exist`, Gives: "detail=snapshot",
	}, {
		Holds: "invalid database", Versions: "all", Kind: kube.Corruption, take: detailIs("database"),
		Example: `{"level":"panic","caller":"backend/backend.go:189","msg":"failed to open database","path":"/var/lib/etcd/member/snap/db","error":"invalid database"}`,
		Gives:   "detail=database",
	}, {
		Begins: "request ", Holds: "cluster ID mismatch", Marker: "ID mismatch", Versions: "all", Kind: kube.ClusterMismatch,
		Example: `{"level":"warn","caller":"rafthttp/http.go:500","msg":"request cluster ID mismatch","local-member-id":"a1","remote-peer-cluster-id":"c3"}`,
	},

	{
		Begins: "rejected connection on peer endpoint", Marker: "rejected connection", Versions: "from 3.5", Kind: kube.CertificateRefused, take: refused(kube.PartyPeer),
		Example: `{"level":"warn","caller":"embed/config_logging.go:170","msg":"rejected connection on peer endpoint","remote-addr":"192.0.2.12:41112",` +
			`"server-name":"","error":"remote error: tls: bad certificate"}`,
		Gives: "subject=192.0.2.12 reason=own certificate refused party=peer",
	}, {
		Begins: "rejected connection", Marker: "rejected connection", Versions: "all", Kind: kube.CertificateRefused, take: refused(kube.PartyClient),
		Example: `I | embed: rejected connection from "192.0.2.10:41112" (error "tls: failed to verify client's certificate: ` + expiredError + `", ServerName "")`,
		Gives:   "subject=192.0.2.10 reason=certificate expired party=client expired=2026-03-01T08:00:00Z",
	},

	{
		Begins: "dropped internal raft message ", Marker: "buffer is full", Versions: capnslog, Kind: kube.MessagesDropped, take: droppedFor,
		Example: `W | rafthttp: dropped internal raft message to b2 since streamMsg's sending buffer is full (bad/overloaded network)`, Gives: "subject=b2 detail=sending",
	}, {
		Begins: "dropped ", Holds: "Raft message since ", Marker: "buffer is full", Versions: zap, Kind: kube.MessagesDropped, take: droppedFor,
		Example: `{"level":"warn","caller":"rafthttp/peer.go:255","msg":"dropped internal Raft message since sending buffer is full (overloaded network)",` +
			`"message-type":"MsgHeartbeat","local-member-id":"a1","from":"a1","remote-peer-id":"b2","remote-peer-active":true}`,
		Gives: "subject=b2 detail=sending",
	}, {
		Begins: "sending database snapshot", Marker: "database snapshot", Versions: zap, Kind: kube.SnapshotSending, take: snapshot,
		Example: `{"level":"info","caller":"rafthttp/snapshot_sender.go:84","msg":"sending database snapshot","snapshot-index":9,"remote-peer-id":"b2","bytes":3400000}`,
		Gives:   "subject=b2 bytes=3400000",
	}, {
		Begins: "start to send database snapshot", Marker: "database snapshot", Versions: capnslog, Kind: kube.SnapshotSending, take: snapshot,
		Example: `I | rafthttp: start to send database snapshot [index: 9, to b2, size 3.4 MB]...`, Gives: "subject=b2",
	}, {
		Begins: "database snapshot [", Holds: "sent out successfully", Marker: "database snapshot", Versions: capnslog, Kind: kube.SnapshotSent, take: snapshot,
		Example: `I | rafthttp: database snapshot [index: 9, to: b2] sent out successfully`, Gives: "subject=b2",
	}, {
		Begins: "database snapshot [", Holds: "failed to be sent out", Marker: "database snapshot", Versions: capnslog, Kind: kube.SnapshotFailed, take: snapshot,
		Example: `W | rafthttp: database snapshot [index: 9, to: b2] failed to be sent out (write tcp 192.0.2.11:4000->192.0.2.12:2380: i/o timeout)`,
		Gives:   "subject=b2 reason=i/o timeout",
	}, {
		Begins: "failed to s", Holds: " database snapshot", Marker: "database snapshot", Versions: zap, Kind: kube.SnapshotFailed, take: snapshot, // to send, or to save
		Example: `{"level":"warn","caller":"rafthttp/snapshot_sender.go:102","msg":"failed to send database snapshot","remote-peer-id":"b2","error":"write: broken pipe"}`,
		Gives:   "subject=b2 reason=connection lost",
	}, {
		Begins: "receiving database snapshot", Marker: "database snapshot", Versions: "all", Kind: kube.SnapshotReceiving, take: snapshot,
		Example: `{"level":"info","caller":"rafthttp/http.go:257","msg":"receiving database snapshot","local-member-id":"a1","remote-snapshot-sender-id":"b2"}`,
		Gives:   "subject=b2",
	}, {
		Begins: "received and saved database snapshot", Marker: "database snapshot", Versions: "all", Kind: kube.SnapshotReceived, take: snapshot,
		Example: `{"level":"info","caller":"rafthttp/http.go:287","msg":"received and saved database snapshot","local-member-id":"a1",` +
			`"remote-snapshot-sender-id":"b2","incoming-snapshot-size-bytes":3400000,"download-took":"1m14s"}`,
		Gives: "subject=b2 waited=1m14s bytes=3400000",
	}, {
		Begins: "successfully received and saved database snapshot", Marker: "database snapshot", Versions: capnslog, Kind: kube.SnapshotReceived, take: snapshot,
		Example: `I | rafthttp: successfully received and saved database snapshot [index: 9, from: b2, raft message size: 9.1 kB, db size: 3.4 MB, took: 1.5s]`,
		Gives:   "subject=b2 waited=1.5s",
	},

	{
		Holds: "permanently removed from the cluster", Marker: "permanently removed", Versions: "all", Kind: kube.FatalExit, take: ownWords,
		Example: `{"level":"warn","caller":"etcdserver/server.go:1127","msg":"server error","error":"the member has been permanently removed from the cluster"}`,
		Gives:   "reason=member removed detail=server error: the member has been permanently removed from the cluster caller=server.go:1127",
	}, {
		Versions: "all", Kind: kube.FatalExit, take: all(isFatal, ownWords),
		Example: `{"level":"fatal","caller":"etcdserver/raft.go:247","msg":"failed to save Raft hard state and entries","error":"write /var/lib/etcd/member/wal/0.wal: no space left on device"}`,
		Gives:   "reason=disk full detail=failed to save Raft hard state and entries: write …: no space left on device caller=raft.go:247",
	}, {
		Begins: "setting up serving from embedded etcd failed", Holds: "closed", Versions: "from 3.5", Kind: routine, // at every stop
		Example: `{"level":"error","caller":"embed/etcd.go:908","msg":"setting up serving from embedded etcd failed.","error":"mux: server closed"}`,
	}, {
		// etcd logs much that fails as a warning, and so these are read at any level.
		Holds: "etcdserver: request timed out", Marker: "request timed out", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"etcdserver/server.go:1165","msg":"failed to revoke lease","lease-id":"1f4a","error":"etcdserver: request timed out"}`,
		Gives:   "reason=request timed out detail=failed to revoke lease caller=server.go:1165",
	}, {
		Holds: "no space left on device", Marker: "no space left", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"snap/snapshotter.go:104","msg":"failed to write a snap file","error":"write /var/lib/etcd/member/snap/1.snap: no space left on device"}`,
		Gives:   "reason=disk full detail=failed to write a snap file caller=snapshotter.go:104",
	}, {
		Begins: "failed to resolve URL Host", Marker: "resolve URL Host", Versions: zap, Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"netutil/netutil.go:121","msg":"failed to resolve URL Host","host":"etcd-1:2380","error":"lookup etcd-1: no such host"}`,
		Gives:   "reason=no such host detail=failed to resolve URL Host caller=netutil.go:121",
	}, {
		Begins: "failed to process ", Holds: "aft message", Marker: "aft message", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"rafthttp/peer.go:180","msg":"failed to process Raft message","error":"raft proposal dropped"}`,
		Gives:   "detail=failed to process Raft message caller=peer.go:180",
	}, {
		Begins: "failed to get read index from ", Marker: "get read index", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"etcdserver/v3_server.go:814","msg":"failed to get read index from Raft","error":"context deadline exceeded"}`,
		Gives:   "reason=no answer detail=failed to get read index from Raft caller=v3_server.go:814",
	}, {
		Begins: "80% of ", Holds: "file descriptor", Marker: "80% of", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"warn","caller":"etcdserver/metrics.go:224","msg":"80% of file descriptors are used","used":900,"limit":1024}`,
		Gives:   "detail=… of file descriptors are used caller=metrics.go:224",
	}, {
		Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `{"level":"error","caller":"etcdserver/server.go:2050","msg":"failed to authenticate","token":"abc.12","error":"password: hunter"}`,
		Gives:   "detail=failed to authenticate caller=server.go:2050",
	},
})

func ofEtcd(rows []Row) []Row {
	for i := range rows {
		rows[i].Program = Etcd
	}
	return rows
}
