// Package topn keeps the best few of any number of values.
package topn

import (
	"slices"
	"sort"
)

// Insert puts v in its place among sorted values, and returns at most limit of them.
// Of equal values it keeps those that came first.
func Insert[T any](values []T, v T, limit int, before func(a, b T) bool) []T {
	if n := len(values); n >= limit {
		if n == 0 || !before(v, values[n-1]) {
			return values
		}
		values = values[:n-1]
	}
	return slices.Insert(values, sort.Search(len(values), func(i int) bool { return before(v, values[i]) }), v)
}
