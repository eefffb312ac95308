package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// Words say what a cause is, to the person in the outage.
type Words struct {
	// Phrase names it in a request's sentence, and Of joins that to a subject: "a slow WAL sync", "on".
	// With no Of, the sentence names no subject.
	Phrase, Of string
	// Title heads its finding. A %s stands for the subjects; with none, the phrase is the title.
	Title string
	// Detail says what it means and how sure it is, and Next what to do.
	Detail, Next string
}

// Say adds a sentence to the detail, before the general ones.
func (w *Words) Say(format string, args ...any) {
	w.Detail = strings.TrimSpace(fmt.Sprintf(format, args...) + " " + w.Detail)
}

// Advise adds a sentence to the advice, at its end.
func (w *Words) Advise(format string, args ...any) { w.Next += " " + fmt.Sprintf(format, args...) }

// A Summary is what the logs say of one cause, over all their time.
type Summary struct {
	Cluster *model.Cluster
	// Subject is the one with the most time. Subjects is how the title names them all.
	Subject  Subject
	Subjects string
	// Requests were held up. Own of them were made by the subject, and Released were released in stalls.
	Requests, Own, Released int
	// Failed of them failed, and FastFailures more did so at once.
	Failed, FastFailures int
	// Read is the largest read, Collection the one that has most of the time, and Step the step in a store or the layer of auth that has most.
	Read             model.Size
	Collection, Step string
	// Lines counts the events that are evidence, and Longest is the longest of them.
	Lines   int
	Longest time.Duration
	// Cited has those events, one for all that say the same, in the order of their first.
	Cited []Cited
	// When is from the first time to the last, in words: "at ...", or "from ... to ...".
	When string
}

// A Cited is the first of some lines that say the same, with the number of them all.
type Cited struct {
	*model.Event
	Count int
}

// Count returns the number of the cited lines of a kind.
func (s *Summary) Count(kind string) (n int) {
	for _, line := range s.Cited {
		if line.Kind == kind {
			n += line.Count
		}
	}
	return n
}

// distinct returns what the lines of some kinds say in one field, the most frequent first.
func (s *Summary) distinct(field func(Cited) string, kinds []string) (values []string) {
	for _, line := range slices.SortedStableFunc(slices.Values(s.Cited), func(a, b Cited) int { return b.Count - a.Count }) {
		if v := field(line); v != "" && slices.Contains(kinds, line.Kind) && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// Named lists the subjects of the lines of some kinds.
func (s *Summary) Named(kinds ...string) string {
	return text.List(s.distinct(func(line Cited) string { return line.Subject }, kinds))
}

// Reasons returns their reasons, the most frequent first.
func (s *Summary) Reasons(kinds ...string) Reasons {
	return s.distinct(func(line Cited) string { return line.Reason }, kinds)
}

// Reasons are those that some lines give.
type Reasons []string

// Main returns the first, or "".
func (r Reasons) Main() string { return cmp.Or(r...) }

// String returns them as the end of a sentence, after a colon. With none it is "".
func (r Reasons) String() string {
	if len(r) == 0 {
		return ""
	}
	return ": " + strings.Join(r[:min(len(r), 3)], ", ")
}

// nameCollection is Refine for a cause whose subject is a reader.
func nameCollection(w *Words, s *Summary) {
	if s.Collection != "" && s.Collection != s.Subject.Name {
		s.Subjects = s.Collection + " by " + s.Subjects
	}
	if s.Read.Large() {
		w.Say("The largest had %s.", s.Read)
	}
}

// nameMember is Refine for a cause whose title names no member.
func nameMember(w *Words, s *Summary) {
	if s.Cluster.Logs(kube.Etcd) > 1 && s.Subjects != "" {
		w.Say("The member most affected is %s.", s.Subject)
	}
}

// nameService is Refine for a cause whose subject can be any program.
func nameService(_ *Words, s *Summary) {
	if p := s.Subject.Process; p != nil && s.Subjects != p.Service {
		s.Subjects = p.Service + " on " + s.Subjects
	}
}

// Metrics that several rules name.
const (
	walMetric     = "etcd_disk_wal_fsync_duration_seconds"
	commitMetric  = "etcd_disk_backend_commit_duration_seconds"
	networkMetric = "etcd_network_peer_round_trip_time_seconds"
	// kube-prometheus-stack drops container_cpu_cfs_throttled_seconds_total, and keeps this one.
	throttlingMetric = "container_cpu_cfs_throttled_periods_total"
	// The old name is deprecated in 1.34, which adds the new one, and hidden from 1.37.
	objectsMetric = "apiserver_resource_objects (apiserver_storage_objects before 1.34)"

	diskOrNetwork = fasterDisk + " If " + walMetric + " has a p99 under 10 ms, the disk is fine: shorten the round trip between the members (" +
		networkMetric + ") instead."
)
