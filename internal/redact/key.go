package redact

import (
	"crypto/rand"
	"sync"
)

// NewKey returns a random key of at least 128 bits, as printable text. A
// program that must give the same hashes after a restart makes one and keeps it.
func NewKey() string { return rand.Text() }

// processKey stands in for a key that was not given. It is never written
// anywhere, and one serves the whole process, so that two readings in one run,
// such as a report and its baseline, can be compared.
var processKey = sync.OnceValue(NewKey)
