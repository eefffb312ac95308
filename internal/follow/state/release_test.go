package state

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// Saving what was loaded gives the same bytes only if no field was dropped.
func TestReleasedStateOpensWhole(t *testing.T) {
	released, err := os.ReadFile("testdata/7bd468d/state.json")
	if err != nil {
		t.Fatal(err)
	}
	from, _ := open(t, released)
	loaded, err := from.Load()
	if err != nil {
		t.Fatal(err)
	}
	to, dir := open(t, nil)
	if err := to.Save(loaded); err != nil {
		t.Fatal(err)
	}
	if saved, err := os.ReadFile(filepath.Join(dir, fileName)); err != nil || !bytes.Equal(saved, released) {
		t.Errorf("got %s, %v\nwant %s", saved, err, released)
	}
}
