//go:build !amd64

package scan

func fastestFilter(markers []marker) filter { return newGramFilter(markers) }

func narrowFilter(markers []marker) filter { return newGramFilter(markers) }
