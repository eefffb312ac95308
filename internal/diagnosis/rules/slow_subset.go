package rules

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
)

// SlowSubset is one kind of request that was slow, where no line says why, while the apiserver answered the
// other kinds quickly. Of the kinds that the slow requests suggest, it takes the one that best tells them from the fast.
var SlowSubset = &Rule{ID: "slow-subset", Label: "one kind of request", Detect: detectSlowSubset, Words: subsetWords}

var subsetWords = Words{
	Phrase: "an unlogged delay", Of: "specific to",
	Title: "One kind of request was slow (%s), while the rest stayed fast",
	Next:  "To compare the kinds, run `log2span top --by verb,resource AUDIT_LOG`.",
}

const (
	// A kind has at least minSubset slow requests, and they are minContrast times as common in it as among the rest.
	minSubset   = 3
	minContrast = 10
	// minEvidence is the logarithm of how much likelier the slow requests must be if the kind matters than if it does not.
	// Each name in a kind takes nameCost off that, since some name or other will fit by chance.
	minEvidence = 8
	nameCost    = 2
	// The rest are at least minRest requests, which typically take less than maxRest.
	minRest = 20
	maxRest = 50 * time.Millisecond
	// One webhook often serves several resources. A kind has up to maxResources.
	maxResources = 3
	// maxClients are tried, those with the most slow requests.
	maxClients = 3
	// uninformative are the places that say nothing of why a wait was long. A conversion can happen in any decoding or encoding.
	uninformative = model.InRequest | model.InGap | model.InUnknown | model.InCompute | model.InOwnWork | model.InAdmission | model.InStorage
)

// A subset is a kind of request. A field that is empty admits all.
type subset struct {
	// access is "writes" or "lists".
	access, client string
	resources      []resource
}

type resource struct{ name, group string }

func (r resource) String() string { return model.Clean(kube.ResourceName(r.name, r.group)) }

func (k subset) has(c *tally.Class) bool {
	return (k.access == "" || k.access == "writes" && c.Writes() || k.access == "lists" && c.Verb == "list") &&
		(k.client == "" || k.client == c.Client) &&
		(k.resources == nil || slices.Contains(k.resources, resource{c.Resource, c.Group}))
}

// A sample is the requests of the times in which some were slow.
type sample struct {
	times model.Interval
	// resources and clients are those with the most slow requests.
	resources []resource
	clients   []string
	// bins has one for each of those or none of them, and each of writes, lists and other reads.
	bins [(maxResources + 1) * (maxClients + 1) * 3]bin
}

// A bin has requests that no kind tells apart.
type bin struct {
	example *tally.Class
	all     tally.Load
	slow    int64
}

// A split is a sample's requests inside a kind and outside it.
type split struct {
	subset
	inside, outside         tally.Load
	slowInside, slowOutside int64
}

func detectSlowSubset(c *model.Cluster) []Condition {
	slow := slowForNoReason(c)
	if len(slow) < minSubset {
		return nil
	}
	s := sampleOf(slow)
	var best split
	for _, kind := range s.candidates() {
		if next := s.split(kind); next.evidence() > best.evidence() {
			best = next
		}
	}
	if !best.standsOut() {
		return nil
	}
	return best.conditions(s.times, best.words(c))
}

// slowForNoReason returns the slow API requests that no layer, no wait for etcd and no stall of all requests accounts for.
func slowForNoReason(c *model.Cluster) (slow []*model.Request) {
	storeWaited := waitingOf(c.Processes(), model.InEtcd|model.InSync|model.InSQL|model.InCall)
	var held []model.Held
	for _, r := range c.Requests {
		if len(r.Process().Traffic) > 0 && r.Length() >= model.MinStandstill && 2*storeWaited.Overlap(r.Interval) < r.Length() && givesNoReason(r) {
			held = append(held, model.Held{Interval: r.Interval, Wait: &r.Waits[0]})
		}
	}
	// An audit event and a block of one request have one ID.
	skipped := map[tree.TraceID]bool{}
	for stall := range model.Stalls(held) {
		first := stall[0].Wait.Request
		if slices.ContainsFunc(stall, func(h model.Held) bool {
			return h.Wait.Request.Resource != first.Resource && h.Wait.Request.Class().Writes() != first.Class().Writes()
		}) {
			for _, h := range stall {
				skipped[h.Wait.Request.ID] = true
			}
		}
	}
	for _, h := range held {
		if r := h.Wait.Request; !skipped[r.ID] {
			skipped[r.ID], slow = true, append(slow, r)
		}
	}
	return slow
}

// givesNoReason reports whether most of a request is in waits that give no reason. Encoding one object is not slow by itself.
func givesNoReason(r *model.Request) bool {
	var sum int64
	for _, w := range r.Waits {
		if w.Place.In(uninformative) || w.Place == model.InResponse && !r.IsList() {
			sum += w.Length()
		}
	}
	return 2*sum >= r.Length() && r.Role.OfAPIServer()
}

func sampleOf(slow []*model.Request) *sample {
	classes, byResource, byClient := make([]*tally.Class, len(slow)), map[resource]int{}, map[string]int{}
	for i, r := range slow {
		classes[i] = r.Class()
		byResource[resource{classes[i].Resource, classes[i].Group}]++
		byClient[r.Client]++
	}
	s := &sample{
		resources: mostFrequent(byResource, maxResources, resource.String),
		clients:   mostFrequent(byClient, maxClients, func(client string) string { return client }),
	}
	seen := map[*model.TrafficStep]bool{}
	for i, r := range slow {
		s.binOf(classes[i]).slow++
		s.times = s.times.Hull(r.Interval)
		for _, step := range r.Process().TrafficIn(r.Interval) {
			if !seen[step] {
				seen[step] = true
				s.addStep(step)
			}
		}
	}
	return s
}

// mostFrequent returns up to n keys, and not the empty one.
func mostFrequent[K comparable](counts map[K]int, n int, name func(K) string) []K {
	var none K
	delete(counts, none)
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		if counts[a] != counts[b] {
			return cmp.Compare(counts[b], counts[a])
		}
		return cmp.Compare(name(a), name(b))
	})
	return keys[:min(n, len(keys))]
}

func (s *sample) addStep(step *model.TrafficStep) {
	for i := range step.Classes {
		b := s.binOf(step.Classes[i].Class)
		b.all = b.all.Plus(step.Classes[i].Load)
	}
}

func (s *sample) binOf(c *tally.Class) *bin {
	access := 0
	if c.Writes() {
		access = 1
	} else if c.Verb == "list" {
		access = 2
	}
	byResource, byClient := 1+slices.Index(s.resources, resource{c.Resource, c.Group}), 1+slices.Index(s.clients, c.Client)
	b := &s.bins[(byResource*(maxClients+1)+byClient)*3+access]
	b.example = c
	return b
}

// candidates returns the kinds to try. Of two that fit equally well, the earlier is the simpler.
func (s *sample) candidates() []subset {
	kinds := []subset{{access: "writes"}}
	for n := range s.resources {
		for _, access := range []string{"", "writes", "lists"} {
			kinds = append(kinds, subset{access: access, resources: s.resources[:n+1]})
		}
	}
	for _, client := range s.clients {
		kinds = append(kinds, subset{client: client})
	}
	return kinds
}

func (s *sample) split(kind subset) split {
	parts := split{subset: kind}
	for _, b := range &s.bins {
		if b.example != nil && kind.has(b.example) {
			parts.inside, parts.slowInside = parts.inside.Plus(b.all), parts.slowInside+b.slow
		} else {
			parts.outside, parts.slowOutside = parts.outside.Plus(b.all), parts.slowOutside+b.slow
		}
	}
	return parts
}

// evidence is the log-likelihood ratio of one rate of slow requests inside the kind and a lower one outside it, against one rate for all.
func (p split) evidence() float64 {
	if p.slowInside*p.outside.Requests <= p.slowOutside*p.inside.Requests {
		return 0
	}
	ratio := logLikelihood(p.slowInside, p.inside.Requests) + logLikelihood(p.slowOutside, p.outside.Requests) -
		logLikelihood(p.slowInside+p.slowOutside, p.inside.Requests+p.outside.Requests)
	return ratio - nameCost*float64(len(p.resources)+min(len(p.client), 1))
}

// logLikelihood is that of so many slow requests among all, at the rate that fits them best.
func logLikelihood(slow, all int64) float64 {
	if slow == 0 || slow >= all {
		return 0
	}
	rate := float64(slow) / float64(all)
	return float64(slow)*math.Log(rate) + float64(all-slow)*math.Log(1-rate)
}

func (p split) standsOut() bool {
	return p.evidence() >= minEvidence && min(p.slowInside, p.inside.Requests) >= minSubset &&
		p.slowInside*p.outside.Requests >= minContrast*p.slowOutside*p.inside.Requests &&
		p.outside.Requests >= minRest && p.outside.Typical() < maxRest
}

// conditions returns one for each resource, so that each is a subject.
func (p split) conditions(times model.Interval, words *Words) (found []Condition) {
	add := func(subject string, kind subset, places model.Place) {
		found = append(found, Condition{
			Subject: Subject{Name: subject}, Strength: Correlated, Times: model.Track{times}, Places: places, Whole: true, Words: words,
			Holds: func(w *model.Wait) bool { return len(w.Process.Traffic) > 0 && kind.has(w.Request.Class()) },
		})
	}
	if p.resources == nil {
		add(cmp.Or(p.client, p.access), p.subset, uninformative)
	}
	for _, r := range p.resources {
		places := uninformative
		if p.access != "lists" {
			places |= model.InResponse
		}
		add(r.String(), subset{access: p.access, resources: []resource{r}}, places)
	}
	return found
}

func (p split) words(c *model.Cluster) *Words {
	var names []string
	for _, r := range p.resources {
		names = append(names, r.String())
	}
	w, kind := subsetWords, p.access+" of "+text.List(names)
	switch {
	case p.client != "":
		kind = "requests by " + p.client
		w.Detail = "A full priority level can do that, or a webhook that authenticates or authorizes it, or its own network."
		w.Next = "Give that client a FlowSchema with a priority level of its own, and let the apiserver cache the answers of such a webhook for longer. " + queueMetrics
	case names == nil:
		kind = "writes"
		w.Detail = "A datastore that is slow to commit can do that, as on a slow disk, or an admission webhook for all resources."
		w.Next = writesAdvice(c)
	case p.access == "writes":
		w.Detail = "An admission webhook or policy that matches them can do that."
		w.Next = "Give that webhook more replicas, or narrow its rules. " + listWebhooks
	case p.access == "lists":
		w.Detail = "A large collection can do that, or a client that reads slowly."
		w.Next = "Have the clients use an informer, pages (limit) or selectors. To see who lists them, run `log2span top --verb list --by client,resource AUDIT_LOG`."
	case kube.IsStoredGroup(p.resources[0].group):
		kind = "requests for " + text.List(names)
		w.Detail = "Very large objects can do that, or an encryption provider or a datastore that serves only this resource."
		w.Next = "Make those objects smaller or, if they are encrypted with KMS, repair the plugin. apiserver_response_sizes and " +
			"apiserver_storage_transformation_duration_seconds tell which it is."
	default:
		kind = "requests for " + text.List(names)
		w.Detail = "The conversion webhook of a custom resource can do that, or the server behind an aggregated API."
		w.Next = "Give the pods behind it more CPU or replicas, or have its clients ask for the stored version, which needs no conversion. " +
			"To see whether it has a webhook, run `kubectl get crd " + argument(names[0]) + " -o jsonpath='{.spec.conversion}'`."
	}
	w.Detail += " No line says whether it did."
	w.Say("In one stretch, %d of %d %s were slow, while the other %d requests typically took %s.",
		p.slowInside, max(p.slowInside, p.inside.Requests), kind, p.outside.Requests, text.Duration(p.outside.Typical()))
	return &w
}

const listWebhooks = "To see the webhooks, run `kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations`."

func writesAdvice(c *model.Cluster) string {
	const orWebhook = " If its disk is fast, narrow the rules of a webhook that matches everything. " + listWebhooks
	switch {
	case c.Datastore() != "":
		return datastoreAdvice(c) + orWebhook
	case setupOf(c) == managed:
		return "Narrow the rules of any webhook that matches everything. " + listWebhooks + " " + askProvider
	}
	return "Give the datastore, be it etcd or kine's database, an SSD that nothing else writes to." + orWebhook
}
