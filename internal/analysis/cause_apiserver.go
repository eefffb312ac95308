package analysis

// Needs: another of the apiserver's known steps.
//
// Ruled out by: a webhook call or a pause meanwhile.
var ownWork = rule{
	id: "apiserver", label: "apiserver's own work",
	places: []place{inCompute, inOther, inAdmission}, subject: func(_ *item, p *piece) string { return p.step },
}
