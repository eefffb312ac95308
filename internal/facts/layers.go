package facts

import (
	"strconv"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Layer is an amount of a request's time, which has no position.
type Layer struct {
	Name     string
	Duration time.Duration
}

// Latency returns the layer of that name, and whether the request has it.
func Latency(s *tree.Span, layer string) (time.Duration, bool) {
	for _, f := range s.Fields {
		if len(f.Key) > len(kube.LatencyField) && f.Key[len(kube.LatencyField):] == layer && f.Key[:len(kube.LatencyField)] == kube.LatencyField {
			ns, err := strconv.ParseInt(f.Value, 10, 64)
			return time.Duration(ns), err == nil
		}
	}
	return 0, false
}

// Layers returns those of [kube.Layers] that an API request shows, by an annotation or else by its httplog line.
func Layers(s *tree.Span) (layers []Layer) {
	if s.Kind != tree.KindAPI {
		return nil
	}
	for _, layer := range kube.Layers {
		d, ok := Latency(s, layer.Name)
		if text := s.Field(layer.Filter); !ok && text != "" {
			d, _ = time.ParseDuration(text) // 0 is left out
		}
		if d > 0 {
			layers = append(layers, Layer{layer.Name, d})
		}
	}
	return layers
}
