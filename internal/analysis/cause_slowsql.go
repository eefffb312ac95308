package analysis

import "cmp"

// Needs: a Slow SQL line of kine's.
//
// Ruled out by: nothing.
var slowSQL = rule{
	id: "slow-sql", label: "slow SQL", culprit: true, shared: true,
	places: []place{inSQL}, subject: func(_ *item, p *piece) string { return cmp.Or(p.culprit, p.part.process).token() },
}
