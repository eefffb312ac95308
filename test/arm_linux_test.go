//go:build integration

package test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The search has assembly of its own for ARM, which an emulator runs.
func TestSearchOnARM(t *testing.T) {
	cmd := exec.Command("go", "test", "-v", "-exec", "qemu-aarch64", "../converter/internal/scan")
	cmd.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	said, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(said), "--- PASS: TestEveryMarkerAtEveryOffset") {
		t.Errorf("%v\n%s", err, said)
	}
}
