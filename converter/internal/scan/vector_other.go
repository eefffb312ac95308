//go:build !amd64 && !arm64

package scan

func fastestFilter(markers []marker) filter { return newGramFilter(markers) }
