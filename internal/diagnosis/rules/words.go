package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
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

// A Summary is what the logs say of one cause, over all their time.
type Summary struct {
	Cluster *model.Cluster
	// Subject is the one with the most time. Subjects is how the title names them all.
	Subject  Subject
	Subjects string
	// Requests were held up. Own of them were made by the subject, and Released were released in stalls.
	Requests, Own, Released int
	// Read is the largest read, Collection the one that has most of the time, and Step the step in a store that has most.
	Read             model.Size
	Collection, Step string
	// Lines counts the events that are evidence, and Longest is the longest of them.
	// Details are the first few things that they name: addresses, errors.
	Lines   int
	Longest time.Duration
	Details []string
	// Period is from the first time to the last, in words.
	Period string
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

	diskOrNetwork = "For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + "."
)
