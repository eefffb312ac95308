package source

import (
	"os"
	"testing"
)

func TestPaths(t *testing.T) {
	inFolder(t, "d/a.log", "a\n", "d/e/b.log", "b\n", "d/e/c.txt", "c\n", "odd[1].log", "o\n")
	check(os.Link("d/a.log", "hard.log"))
	all := logs{"d/a.log": "a\n", "d/e/b.log": "b\n", "d/e/c.txt": "c\n"}
	for name, c := range map[string]struct {
		paths    []string
		want     logs
		failures []string
	}{
		"folder":         {paths: []string{"d"}, want: all},
		"twice":          {paths: []string{"d/e", "d", "d/a.log", "d/**"}, want: all},
		"hard link":      {paths: []string{"hard.log", "d/a.log"}, want: logs{"d/a.log": "a\n"}},
		"glob":           {paths: []string{"d/*.log"}, want: logs{"d/a.log": "a\n"}},
		"deep glob":      {paths: []string{"d/**/*.log"}, want: logs{"d/a.log": "a\n", "d/e/b.log": "b\n"}},
		"glob of folder": {paths: []string{"d/?"}, want: logs{"d/e/b.log": "b\n", "d/e/c.txt": "c\n"}},
		"brackets":       {paths: []string{"odd[1].log"}, want: logs{"odd[1].log": "o\n"}},
		"missing":        {[]string{"gone", "*.gz", "d"}, all, []string{"*.gz: no file matches", "gone: "}},
	} {
		t.Run(name, func(t *testing.T) { readAll(defaultLimits, nil, c.paths...).expect(t, c.want, c.failures...) })
	}
}

func TestRedirectedStdinIsSeekable(t *testing.T) {
	inFolder(t, "in", tarOf("a.log", "2\n", "a.log.1", "1\n"))
	stdin := must(os.Open("in"))
	defer stdin.Close()
	l := defaultLimits
	l.replay = 0
	readAll(l, stdin, "-").expect(t, logs{"stdin!a.log.1": "1\n2\n"})
}
