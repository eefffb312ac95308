package rules_test

import (
	"testing"

	"github.com/log2span/log2span/tools/dev/built"
)

func TestLeaderChange(t *testing.T) {
	built.Check(t, cases{
		"an election that delayed nothing": {three(built.Wins("b", 0, 3), built.Write("b", built.Raft, 300, 600)), "raft-wait b 300ms"},
		"a read that spans one":            {three(built.Wins("b", 750, 3), built.Read("b", built.Agree, 0, 3000)), "leader-change a 3s"},
		"a write lost with the leader":     {three(built.Wins("b", 750, 3), built.Failed(built.Update(0, 7000))), "leader-change a 7s"},
		"a term that did not rise":         {three(built.Learns("b", "a", 200, 2), built.Read("b", built.Agree, 0, 300)), "raft-wait b 300ms"},
		"a wait in the store":              {three(built.Wins("b", 200, 3), built.Read("b", built.Index, 0, 300)), "backend-wait b 300ms"},
	})
}
