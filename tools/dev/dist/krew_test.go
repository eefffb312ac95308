package main

import (
	"strings"
	"testing"
)

func TestKrewGetsASemanticVersion(t *testing.T) {
	for version, want := range map[string]string{"v1.2.3": "v1.2.3", "v1.2.3-4-g7bd468d": "v1.2.3-4-g7bd468d", "0123456-dirty": "v0.0.0-g0123456-dirty"} {
		if got := newKrewManifest(version).String(); !strings.Contains(got, "  version: "+want+"\n") {
			t.Errorf("%s gives\n%s", version, got)
		}
	}
}
