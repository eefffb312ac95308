// Package topn keeps the best few of any number of values.
package topn

import (
	"slices"
	"sort"
)

// A List holds the first values in some order. Of equal values it keeps those that came first.
type List[T any] struct {
	limit  int
	before func(a, b T) bool
	values []T
}

// New returns a List of at most limit values.
func New[T any](limit int, before func(a, b T) bool) *List[T] {
	return &List[T]{limit: limit, before: before}
}

// Add offers v.
func (l *List[T]) Add(v T) {
	if n := len(l.values); n == l.limit {
		if n == 0 || !l.before(v, l.values[n-1]) {
			return
		}
		l.values = l.values[:n-1]
	}
	at := sort.Search(len(l.values), func(i int) bool { return l.before(v, l.values[i]) })
	l.values = slices.Insert(l.values, at, v)
}

// Values returns what is kept, in order. It is valid until the next Add.
func (l *List[T]) Values() []T { return l.values }
