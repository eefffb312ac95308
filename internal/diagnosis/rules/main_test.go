package rules_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/log2span/log2span/tools/dev/built"
)

// TestMain fails a run of all tests unless each cause has a case that fails without its rule.
func TestMain(m *testing.M) {
	code := m.Run()
	ranAll := true
	flag.Visit(func(f *flag.Flag) {
		ranAll = ranAll && f.Name != "test.run" && f.Name != "test.skip" && f.Name != "test.list"
	})
	if untested := built.Untested(); ranAll && len(untested) > 0 {
		fmt.Println("no case fails without the rules", untested)
		code = 1
	}
	os.Exit(code)
}
