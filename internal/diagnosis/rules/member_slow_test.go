package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestMemberSlow(t *testing.T) {
	waits := func(member string) *tree.Trace { return built.Write(member, built.Raft, 0, 900) }
	late := func() *tree.Trace { return built.Record("a", built.Heartbeat, 0, 900) }
	built.Check(t, cases{
		"the only member":                {append(built.Members("a"), waits("a")), "member-slow a 900ms"},
		"a leader with late heartbeats":  {three(late(), waits("a"), waits("b"), built.Get(0, 900)), "member-slow a 900ms"},
		"a slow store on one member":     {three(built.Write("b", built.Compare, 0, 900)), "member-slow b 900ms"},
		"a follower that waits alone":    {three(waits("b")), "member-slow~ b 900ms"},
		"but not with a log missing":     {append(built.Members("a", "b", "c")[:4], waits("b")), "raft-wait b 900ms"},
		"nor if another follower waits":  {three(waits("b"), waits("c")), "raft-wait b c 900ms"},
		"nor for a sole apiserver":       {three(waits("b"), built.Get(0, 900)), "raft-wait b 900ms"},
		"nor beside a large read":        {three(waits("b"), built.Read("b", built.Bolt, 0, 900, "response_count", "9000")), "raft-wait b 450ms, large-read pods in shop 450ms"},
		"too little waiting to compare":  {three(built.Write("b", built.Raft, 0, 300)), "raft-wait b 300ms"},
		"a follower holds up no other's": {three(built.Write("b", built.Compare, 0, 3000), built.Write("c", built.Raft, 0, 200)), "member-slow b 2.9s, raft-wait c 100ms"},
	})
}
