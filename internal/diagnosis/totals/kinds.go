package totals

import (
	"maps"
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// A Weight says how much an entry of the timeline matters.
type Weight int

// The weights. From Trouble on, a control plane with such an entry is not healthy, unless the entry is a client's.
const (
	Routine Weight = iota
	Notable
	Trouble
	Serious
	Fatal
)

// traits say how the lines of a kind become entries.
type traits uint16

const (
	single   traits = 1 << iota // each line is an entry, since their order matters
	loops                       // but from the third in a row they are one
	periodic                    // its lines can be minutes apart, and still be one entry
	named                       // it is about what its line names, and not about the process that logged it
	ofPeer                      // it is about the member that its line names
	settling                    // it is routine while its process starts or stops
	expected                    // the same, but its lines are kept, since they can be the first of an outage
	verbose                     // one failure prints several of its lines
	symptom                     // it is of the control plane's clients, and no fault of the control plane
	shared                      // every member logs the same one
)

// A kindRow is all that a report knows of one kind of entry.
type kindRow struct {
	// sentence is a template: see [fill].
	sentence string
	weight   Weight
	traits   traits
	// from is how many lines it takes to be trouble, since a sound cluster has a few.
	from int
	// impliedBy are the kinds that report the same thing in more detail.
	impliedBy []string
}

func (r kindRow) is(t traits) bool { return r.traits&t != 0 }

// In a sound cluster, a few requests fail, and many are turned away or give up.
const (
	few  = 3
	many = 30
)

var kinds = map[string]kindRow{
	kube.MemberStarted:    {sentence: "etcd on $S starts$G", weight: Notable, traits: single | loops},
	kube.MemberStopped:    {sentence: "etcd on $S is told to stop", weight: Notable, traits: single | loops},
	kube.APIServerStarted: {sentence: "$P [starts|start]$G", weight: Notable, traits: single | loops},
	kube.APIServerStopped: {sentence: "$P [shuts|shut] down", weight: Notable, traits: single | loops},
	kube.FatalExit:        {sentence: "$P [exits|exit]{: $D}", weight: Fatal, traits: single | loops},
	kube.ProcessExited:    {sentence: "systemd sees $S fail{, with status $D}", weight: Fatal, traits: single | loops | named},

	kube.LeaderKnown:       {sentence: "$S leads", weight: Notable, traits: single},
	kube.LeaderChanged:     {sentence: "$S becomes leader$H", weight: Serious, traits: single},
	kube.QuorumLost:        {sentence: "$S steps down as leader: it hears from too few members", weight: Serious},
	kube.NoLeader:          {sentence: "$P [reports|report] that etcd has no leader", weight: Serious, traits: settling | verbose},
	kube.PublishFailed:     {sentence: "etcd on $S cannot finish starting: it can commit nothing", weight: Serious, traits: expected | periodic, from: 1},
	kube.MemberUnreachable: {sentence: "$S goes away: no contact from $B", weight: Serious, traits: single},
	kube.MemberReachable:   {sentence: "$S is back, after $A", weight: Serious, traits: single},
	kube.PeerProbeFailed: {
		sentence: "other members cannot reach $S{: $R}", weight: Trouble, traits: ofPeer | settling, from: few,
		impliedBy: []string{kube.MemberUnreachable},
	},
	kube.ClusterMismatch: {sentence: "etcd on $S meets a member of another cluster", weight: Serious, traits: periodic},
	kube.MessagesDropped: {sentence: "etcd on $S drops raft messages{ between it and $N}: its{ $D} buffer is full", weight: Trouble},
	kube.SnapshotSending: {
		sentence: "$S begins to send a snapshot{ of $Z}{ to $N}, which is too far behind", weight: Trouble,
		impliedBy: []string{kube.SnapshotSent, kube.SnapshotReceiving, kube.SnapshotReceived},
	},
	kube.SnapshotSent: {
		sentence: "$S has sent a snapshot{ of $Z}{ to $N}{, in $L}", weight: Trouble, impliedBy: []string{kube.SnapshotReceived},
	},
	kube.SnapshotReceiving: {sentence: "$S is too far behind, and begins to download a snapshot{ from $N}", weight: Trouble},
	kube.SnapshotReceived:  {sentence: "$S has downloaded a snapshot{ of $Z}{ from $N}{, in $L}", weight: Trouble},
	kube.SnapshotFailed:    {sentence: "a snapshot between $S and $N fails{: $R}", weight: Serious, traits: periodic},

	kube.SlowFdatasync:   {sentence: "slow fdatasync on $S{, $L}", weight: Serious},
	kube.LateHeartbeat:   {sentence: "the leader $S sends heartbeats late{, $L}", weight: Trouble, from: few},
	kube.Defragmentation: {sentence: "$S [is|are] defragmented{, $L}", weight: Trouble, traits: settling},
	kube.ClockDrift:      {sentence: "the clock of $S is over 1 s ahead of $N's, or a reply was delayed", weight: Trouble, traits: periodic},
	kube.Alarm:           {sentence: "etcd has the alarm $S, and refuses writes", weight: Fatal, traits: named | verbose},
	kube.AlarmDisarmed:   {sentence: "the alarm $S is disarmed", weight: Serious, traits: named},
	kube.ApplyFailed:     {sentence: "etcd on $S refuses writes{: $R}", weight: Fatal, traits: shared, impliedBy: []string{kube.Alarm}},
	kube.TooManyRequests: {sentence: "etcd on $S refuses writes as too many, since it is behind in applying them", weight: Serious},
	kube.StoreNotOpened:  {sentence: "etcd on $S cannot finish starting: another process holds its database, or that takes over 10s to open", weight: Serious},
	kube.Corruption:      {sentence: "etcd on $S finds corrupt data{: $D}", weight: Fatal, traits: periodic},

	kube.CompactionFailed: {sentence: "the datastore's compaction fails{: $R}", weight: Trouble, traits: periodic},
	kube.DatastoreFailed:  {sentence: "calls to the datastore fail{: $R}", weight: Serious},
	kube.DatastoreStopped: {sentence: "the datastore{ ($D)} is stopped", weight: Serious, traits: single | loops},

	kube.CertificateRefused: {sentence: "TLS fails between $P and $Y{: $R}", weight: Serious, traits: periodic, from: few},
	kube.EtcdUnreachable:    {sentence: "$P cannot connect to etcd at $N{: $R}", weight: Serious, traits: expected, from: 1},
	kube.EtcdCallFailed:     {sentence: "calls to etcd fail in $P: $D", weight: Trouble, from: few},
	kube.WebhookFailed:      {sentence: "calls to the [webhook|webhooks] $S fail, $D", weight: Trouble, traits: named, from: few},
	kube.AuthWebhookFailed:  {sentence: "calls to the $S webhook fail{: $R}", weight: Serious, traits: named, from: few},
	kube.ConversionFailed:   {sentence: "the conversion webhook of $S fails{: $R}", weight: Serious, traits: named | settling | periodic},
	kube.APIServiceFailed:   {sentence: "the [APIService $S fails|APIServices $S fail]{: $R}", weight: Trouble, traits: named | settling | periodic, from: few},
	kube.KMSFailed:          {sentence: "the encryption provider fails in $P{: $R}", weight: Serious, traits: periodic},
	kube.WatchCacheFailed:   {sentence: "$P cannot fill the watch cache{ of $N}{: $R}", weight: Trouble, traits: settling, from: many},
	kube.WatcherClosed:      {sentence: "$P [closes|close] watches{ of $N} whose clients do not keep up", weight: Trouble, from: few},

	kube.RequestFailed:   {sentence: "requests fail at once in $P: $D", weight: Trouble, traits: settling, from: few},
	kube.RequestTimedOut: {sentence: "requests{ for $N} time out in $P", weight: Trouble, traits: settling, from: few},
	kube.HandlerAborted: {
		sentence: "$P [aborts|abort] requests{ for $N} that timed out or were given up", weight: Trouble, traits: settling | verbose, from: many,
		impliedBy: []string{kube.RequestTimedOut},
	},
	kube.ResponseFailed:       {sentence: "$P cannot write a response{ to $N}{: $R}", weight: Trouble, traits: settling, from: many},
	kube.RequestRejected:      {sentence: "$P [rejects|reject] requests with 429{, of $D}", weight: Trouble, traits: settling, from: many},
	kube.AuthenticationFailed: {sentence: "$P cannot authenticate requests{: $R}", weight: Trouble, traits: settling | periodic, from: many},
	kube.ProbeFailed:          {sentence: "health checks fail in $P", weight: Trouble, traits: settling, from: many},
	kube.Unhealthy: {
		sentence: "$P [fails its|fail their] own health check{: $D}", weight: Trouble, traits: settling, from: few,
		impliedBy: []string{kube.ProbeFailed, kube.NoLeader, kube.Alarm},
	},

	kube.LeaseLost: {sentence: "$S [loses its lease|lose their leases]{: $R}", weight: Serious, traits: single | loops | symptom},
	kube.LeaseRenewalFailed: {
		sentence: "$S cannot renew [its lease|their leases]{: $R}", weight: Trouble, traits: symptom | settling, from: few,
		impliedBy: []string{kube.LeaseLost},
	},
	kube.ClientThrottled: {
		sentence: "$P [waits in its|wait in their] own client-side rate limiter{, for $N}{, $L}", weight: Notable, traits: symptom | periodic,
	},
}

// evidenceSentences are for the kinds that can be evidence, but make no entry.
var evidenceSentences = map[string]string{
	kube.ElectionStarted: "$S calls for votes", kube.LeaderLost: "$S has lost its leader", kube.LeaderTransfer: "the leader hands over",
	kube.BecameLeader: "$S becomes leader", kube.LeaderElected: "$S hears of a leader", kube.ErrorLine: "$P logs an error{: $D}",
}

// Kinds are the kinds of entry that a timeline has.
var Kinds = slices.Sorted(maps.Keys(kinds))

// CountedKinds are the kinds of event that metrics count.
var CountedKinds = append(slices.Clone(Kinds), kube.ErrorLine)

// IsTrouble reports whether entries of a kind can show that something is wrong.
func IsTrouble(kind string) bool { return kinds[kind].weight >= Trouble }

// isHarmless reports whether a failure is the caller's own doing.
func isHarmless(reason string) bool {
	return reason == kube.ReasonCanceled || reason == kube.ReasonBadToken || reason == kube.ReasonNoCertificate
}

// timelineKind returns the kind of entry that an event makes, or "" if it tells nothing new.
func timelineKind(c *model.Cluster, e *model.Event) string {
	switch {
	case e.Term != nil && e.Term.Event == e:
		return termKind(e.Term)
	case e.Redundant, kube.IsElection(e.Kind), kinds[e.Kind].sentence == "", e.Reason == kube.ReasonBadRequest:
		return ""
	case e.Kind == kube.ResponseFailed && e.Reason == kube.ReasonHandlerTimeout:
		return kube.HandlerAborted
	case e.Kind == kube.MemberUnreachable || e.Kind == kube.MemberReachable:
		if a := e.Absence; a == nil || a.Gone != e && a.Back != e || !c.Confirmed(a) {
			return ""
		}
	}
	return e.Kind
}

func termKind(t *model.Term) string {
	if t.Changed {
		return kube.LeaderChanged
	}
	return kube.LeaderKnown
}
