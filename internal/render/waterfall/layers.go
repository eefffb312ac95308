package waterfall

import (
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// Layers returns the layers of a request that are worth drawing, and then the rest of its time, with no name.
func Layers(t *tree.Trace) (layers []tree.Layer) {
	request := t.Root
	if request.Kind != tree.KindAPI {
		return nil
	}
	rest := request.Duration()
	for _, layer := range t.Request.Audit.Layers {
		if layer.Duration >= request.Duration()/200 {
			layers, rest = append(layers, layer), rest-layer.Duration
		}
	}
	if len(layers) > 0 && rest >= request.Duration()/200 {
		layers = append(layers, tree.Layer{Duration: rest})
	}
	return layers
}

// LayerName returns what a layer is called.
func LayerName(layer tree.Layer, request *tree.Span) string {
	switch {
	case layer.Name == kube.LayerEtcd:
		return "etcd reads"
	case layer.Name != "":
		return layer.Name
	case request.Role == kube.Get || request.Role == kube.List:
		return "other"
	}
	return "other, with any etcd write"
}

// drawLayers returns one stacked bar and its key. The glyphs tell the layers apart without colour.
func drawLayers(s text.Screen, t *tree.Trace, labelWidth, width int) string {
	layers := Layers(t)
	var total, sum time.Duration
	for _, layer := range layers {
		total += layer.Duration
	}
	glyphs, inks := []string{"█", "▓", "▒", "▚", "▄", "▀"}, []text.Style{text.Blue, text.Yellow, text.Cyan}
	var bar strings.Builder
	var key []string
	for i, layer := range layers {
		glyph, ink := glyphs[i%len(glyphs)], inks[i%len(inks)]
		if layer.Name == "" {
			glyph, ink = "░", text.Dim
		}
		cells := func(d time.Duration) int { return int(float64(d)/float64(total)*float64(width) + 0.5) }
		bar.WriteString(s.Paint(ink, strings.Repeat(glyph, cells(sum+layer.Duration)-cells(sum))))
		sum += layer.Duration
		key = append(key, glyph+" "+LayerName(layer, t.Root)+" "+text.Duration(layer.Duration))
	}
	if len(layers) == 0 {
		return ""
	}
	return text.Fit("layers (amounts, in no order)", labelWidth) + bar.String() + "\n" + s.Paragraph("  ", text.Dim, strings.Join(key, " · "))
}
