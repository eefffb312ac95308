package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

// layerPlaces says what each layer of an API request's latency is spent on.
var layerPlaces = map[string]place{
	kube.LayerQueue: inQueue, kube.LayerMutating: inWebhook, kube.LayerValidating: inWebhook, kube.LayerEtcd: inCall,
	kube.LayerDecode: inCompute, kube.LayerTransform: inCompute, kube.LayerSerialize: inResponse,
}

// paintLayers gives the time of an API request that no span covers to its layers.
// A layer is an amount with no position, so it takes the first free time or, for
// the response, the last. That position serves the analysis only, and is never shown.
func (c *cutter) paintLayers(cv *canvas, t *tree.Trace) {
	hasRead := slices.ContainsFunc(t.Joined, func(part *tree.Trace) bool {
		role := part.Main().Role
		return role == kube.EtcdRange || role == kube.CallRange || role == kube.SlowRead
	})
	for _, layer := range facts.Layers(t.Root) {
		where := cmp.Or(layerPlaces[layer.Name], inOther)
		beforeHandler := where == inQueue || where == inOther
		if c.hasBlock && !beforeHandler || hasRead && where == inCall || int64(layer.Duration) < millisecond {
			continue
		}
		if where == inCall && c.list {
			where = inList
		}
		p := piece{part: c.parts[0], step: layer.Name, role: kube.StepGet, place: where, cause: firstGuess[where], printed: int64(layer.Duration)}
		if where == inWebhook {
			p.webhook = keep(cmp.Or(facts.WebhookOf(t.Root, layer.Name), "a "+strings.ReplaceAll(layer.Name, "-", " ")))
		}
		cv.paintAmount(p, int64(layer.Duration), where == inResponse)
		c.steps = append(c.steps, step{c.Service, layer.Name, int64(layer.Duration)})
	}
}

// paintAmount gives p that much of the free time: the first, or the last.
func (c *canvas) paintAmount(p piece, amount int64, last bool) {
	for amount > 0 && len(c.free) > 0 {
		if last {
			p.interval = c.free[len(c.free)-1]
			p.start = max(p.start, p.end-amount)
		} else {
			p.interval = c.free[0]
			p.end = min(p.end, p.start+amount)
		}
		if p.length() <= 0 {
			return
		}
		amount -= p.length()
		c.paint(p)
	}
}
