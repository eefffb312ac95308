package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestDefragmentation(t *testing.T) {
	defrag := func() *tree.Trace { return built.Record("a", built.Defragged, 0, 3000) }
	built.Check(t, cases{
		"an idle one":              {traces{defrag()}, ""},
		"a wait on its member":     {traces{defrag(), built.Read("a", built.Index, 1000, 3000)}, "defragmentation a 2s"},
		"a wait on another":        {traces{defrag(), built.Read("b", built.Index, 1000, 3000)}, "backend-wait b 2s"},
		"a call that it released":  {traces{defrag(), built.Get(1000, 3000)}, "defragmentation a 2s"},
		"a call that ended sooner": {traces{defrag(), built.Get(1000, 2000)}, "etcd-wait kube-apiserver 1s"},
	})
}
