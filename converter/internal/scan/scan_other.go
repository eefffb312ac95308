//go:build !amd64

package scan

// lanes is how many positions the processor can test at once, or 0.
var lanes = 0

// candidate rules out no offset, which leaves all to the portable search.
func (*Set) candidate(string) (at, searched int) { return -1, 0 }
