package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)([.-](md|txt|mit|apache))?$`)

// thirdPartyNotices gathers the licences of the modules linked into the program.
// Most of them require that a binary is passed on with their text.
func thirdPartyNotices(env []string) ([]byte, error) {
	list, err := goTool(env, "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(list)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		before := out.Len()
		for _, e := range entries {
			if e.IsDir() || !noticeFile.MatchString(e.Name()) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, e.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&out, "==== %s: %s ====\n\n%s\n\n", module, e.Name(), bytes.TrimSpace(text))
		}
		if out.Len() == before {
			return nil, fmt.Errorf("found no licence file in %s", module)
		}
	}
	return out.Bytes(), nil
}
