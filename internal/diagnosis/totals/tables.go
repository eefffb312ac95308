package totals

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/tally"
)

const (
	// maxRows bounds the operations, and the steps, that have a row of their own.
	maxRows = 512
	// listedCosts is the length of each list of costs.
	listedCosts = 20
)

type tables struct {
	operations, steps, symptoms                   latencies
	resources, prefixes, clients, users, webhooks costs
}

func (t *tables) add(it *item) {
	r := it.Request
	op := t.operations.row(r.Service, r.Name)
	op.add(r.Length())
	op.Time += it.slowTime
	for _, s := range r.Steps {
		t.steps.row(s.Service, s.Name).add(s.Length)
	}
	for i, s := range it.Shares {
		t.steps.row(s.Wait.Process.Service, s.Wait.Step).Time += it.parts[i]
		if name := webhookOf(s); name != "" {
			again := slices.ContainsFunc(it.Shares[:i], func(earlier diagnosis.Share) bool { return webhookOf(earlier) == name })
			t.webhooks.add(name, it.parts[i], !again)
		}
	}
	t.resources.add(r.Resource, it.slowTime, true)
	t.prefixes.add(r.KeyPrefix, it.slowTime, true)
	t.clients.add(r.Client, it.slowTime, true)
	t.users.add(r.User, it.slowTime, true)
}

func webhookOf(s diagnosis.Share) string {
	if s.Condition.Rule != rules.Webhook {
		return ""
	}
	return s.Subject().Name
}

func (t *tables) finish(r *Report) {
	r.Operations, r.Steps, r.Symptoms = t.operations.sorted(r), t.steps.sorted(r), t.symptoms.sorted(r)
	slices.SortStableFunc(r.Symptoms, func(x, y Latency) int { return cmp.Compare(y.Max, x.Max) })
	r.AllCosts = map[string]AllCosts{"client": t.clients.all(r), "resource": t.resources.all(r), "webhook": t.webhooks.all(r)}
	r.Resources, r.KeyPrefixes, r.Users = t.resources.top(r), t.prefixes.top(r), t.users.top(r)
	r.Clients, r.Webhooks = t.clients.top(r), t.webhooks.top(r)
}

type costs struct{ counter[string, struct{}] }

func (c *costs) add(name string, d time.Duration, isNewRequest bool) {
	if name == "" {
		return
	}
	if c.byKey[name] == nil {
		name = strings.Clone(name) // or it would hold on to its line
	}
	if found := c.counter.add(name, d, maxNames); isNewRequest {
		found.requests++
	}
}

func (c *costs) all(r *Report) AllCosts {
	all := AllCosts{Costs: []Cost{}, Exact: c.lost == 0}
	for _, found := range c.byKey {
		all.Costs = append(all.Costs, found.cost(r, found.key))
	}
	slices.SortFunc(all.Costs, func(a, b Cost) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name)) })
	return all
}

func (c *costs) top(r *Report) []Cost {
	all := c.all(r).Costs
	return all[:min(len(all), listedCosts)]
}

type latencies map[[2]string]*latency

type latency struct {
	Latency
	all tally.Latency
}

func (l latencies) row(service, name string) *latency {
	key := [2]string{service, name}
	if l[key] == nil && len(l) >= maxRows {
		key = [2]string{"", "(others)"}
	}
	if l[key] == nil {
		key = [2]string{strings.Clone(key[0]), strings.Clone(key[1])}
		l[key] = &latency{Latency: Latency{Service: key[0], Name: key[1]}}
	}
	return l[key]
}

func (l *latency) add(ns int64) { l.all.Add(time.Duration(max(0, ns))) }

func (l latencies) sorted(r *Report) []Latency {
	rows := []Latency{}
	for _, row := range l {
		if row.Count, row.Max = int(row.all.Timed), row.all.Max; row.Count > 0 {
			row.P50, row.P99, row.Portion = row.all.Quantile(0.5), row.all.Quantile(0.99), r.portion(row.Time)
			rows = append(rows, row.Latency)
		}
	}
	slices.SortFunc(rows, func(a, b Latency) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name))
	})
	return rows
}
