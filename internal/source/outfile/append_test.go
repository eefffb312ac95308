package outfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAppendMendsTheLastLine(t *testing.T) {
	for before, want := range map[string]string{
		"":                     "{ours}\n",
		"{ours}\n":             "{ours}\n{ours}\n",
		"{ours}\n{ours, half":  "{ours}\n{ours}\n",
		"{ou":                  "{ours}\n",
		"{ours}\n\x00\x00\x00": "{ours}\n{ours}\n",
		"someone's note":       "someone's note\n{ours}\n",
	} {
		path := filepath.Join(t.TempDir(), "out")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		a, _, err := Append(path, "{ours")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := a.Write([]byte("{ours}\n")); err != nil || a.Close() != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("after %q the file holds %q, want %q", before, got, want)
		}
	}
}
