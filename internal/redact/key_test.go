package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"testing"
)

func TestOnlyAGivenKeyCanBeUsedToGuess(t *testing.T) {
	guess := func(key string) string {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte("10.20.30.40"))
		return fmt.Sprintf("x%x", mac.Sum(nil)[:6])
	}
	if got := New("secret").Name("10.20.30.40"); got != guess("secret") {
		t.Errorf("a given key gives %s, but released hashes are %s", got, guess("secret"))
	}
	if New("").Name("10.20.30.40") == guess("") {
		t.Error("without a key, anyone can compute the hash")
	}
	if a, b := NewKey(), NewKey(); a == b || len(a) < 26 {
		t.Errorf("the keys %q and %q are not random enough", a, b)
	}
}
