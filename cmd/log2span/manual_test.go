package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// leftOut is a line that stands for any number of lines of an example's output.
const leftOut = "..."

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineCode  = regexp.MustCompile("`([^`]+)`")
	comment     = regexp.MustCompile(`(?m)(^| )# .*`)
	// An invocation's arguments end with the line or at a pipe.
	invocation = regexp.MustCompile(`(?m)(?:^ *|\$ |\| |<\(|sudo |kubectl |bin/|-- /)log2span +([^\n|]+)`)
	shellWord  = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(<\([^)]*\)|[^\s)]+)`)
	pageLink   = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
)

// manualPages returns the absolute paths of the README, the changelog and the manual.
func manualPages(t *testing.T) []string {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	return append(pages, filepath.Join(checkout, "README.md"), filepath.Join(checkout, "CHANGELOG.md"))
}

// Every log2span command in the manual has its flags checked. One that reads the sample logs and uses no network
// is also run. A "console" block is one such command with its output, which -update renews.
func TestManualExamples(t *testing.T) {
	pages := manualPages(t)
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir()) // examples write files
	if err := os.Symlink(testdata, "testdata"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("COLUMNS", "100")
	for _, path := range pages {
		t.Run(filepath.Base(path), func(t *testing.T) {
			page := readFile(t, path)
			renewed := page
			for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
				language, code := block[1], block[2]
				if language == "console" {
					renewed = strings.Replace(renewed, code, checkTranscript(t, code), 1)
				} else {
					checkExamples(t, code)
				}
			}
			prose := fencedBlock.ReplaceAllString(page, "")
			for _, code := range inlineCode.FindAllStringSubmatch(prose, -1) {
				checkExamples(t, code[1])
			}
			for line := range strings.Lines(inlineCode.ReplaceAllString(prose, "")) {
				if strings.HasPrefix(line, "    ") && strings.Contains(line, "log2span ") {
					t.Errorf("an example outside a fenced block is not checked: %s", line)
				}
			}
			if *update && renewed != page {
				writeGolden(t, path, renewed)
			}
		})
	}
}

// examplesIn returns the arguments of each log2span command in a shell script.
func examplesIn(script string) [][]string {
	var examples [][]string
	script = strings.ReplaceAll(comment.ReplaceAllString(script, ""), "\\\n", " ")
	for _, command := range invocation.FindAllStringSubmatch(script, -1) {
		var args []string
		for _, word := range shellWord.FindAllStringSubmatch(command[1], -1) {
			args = append(args, word[1]+word[2]+word[3])
		}
		examples = append(examples, args)
	}
	return examples
}

// parseExample checks a command line without running it, and reports whether it needs only the sample logs.
func parseExample(args []string) (runnable bool, err error) {
	if args[0] == "completion" || args[0] == "--version" {
		return true, nil
	}
	var cmd *cobra.Command
	for _, newCommand := range commands {
		if c := newCommand(); c.Name() == args[0] {
			cmd = c
		}
	}
	if cmd == nil {
		return false, fmt.Errorf("there is no command %q", args[0])
	}
	if err := cmd.ParseFlags(args[1:]); err != nil {
		return false, err
	}
	paths, given := cmd.Flags().Args(), cmd.Flags().Changed
	onSamples := len(paths) > 0 && !slices.ContainsFunc(paths, func(p string) bool { return !strings.HasPrefix(p, "testdata/") })
	sendsNothing := slices.Contains([]string{"show", "report", "top"}, args[0]) || args[0] == "convert" && given("output")
	runnable = onSamples && sendsNothing && !given("from-cluster") && !given("from-node")
	return runnable, errors.Join(cmd.ValidateArgs(paths), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func checkExamples(t *testing.T, script string) {
	t.Helper()
	for _, args := range examplesIn(script) {
		if runnable, err := parseExample(args); err != nil {
			t.Errorf("log2span %q: %v", args, err)
		} else if runnable {
			execute(t, nil, args...).want(t, exitOK)
		}
	}
}

// checkTranscript runs the command on the first line, and returns the transcript with today's output.
// That is stdout, or stderr if there is nothing else.
func checkTranscript(t *testing.T, transcript string) string {
	t.Helper()
	command, shown, _ := strings.Cut(transcript, "\n")
	examples := examplesIn(command)
	if len(examples) != 1 {
		t.Fatalf("%s: a console block must begin with one log2span command", command)
	}
	if runnable, err := parseExample(examples[0]); err != nil || !runnable {
		t.Fatalf("%s: cannot be run on the sample logs alone (error: %v)", command, err)
	}
	got := execute(t, nil, examples[0]...).want(t, exitOK)
	printed := excerpt(cmp.Or(got.stdout, got.stderr), shown)
	if printed != shown && !*update {
		t.Errorf("%s\nThe manual shows:\n%s\nbut it prints this, which -update writes there:\n%s", command, shown, printed)
	}
	return command + "\n" + printed
}

// excerpt returns the parts of output that correspond to those of shown, which is shown itself if that is right.
// Each part keeps its number of lines, and is taken from where the output is most like it.
func excerpt(output, shown string) string {
	rest := slices.Collect(strings.Lines(output))
	parts := regexp.MustCompile("(?m)^"+regexp.QuoteMeta(leftOut)+"\n").Split(shown, -1)
	for i, part := range parts {
		want := slices.Collect(strings.Lines(part))
		length, start := min(len(want), len(rest)), 0
		switch {
		case len(parts) == 1:
			length = len(rest)
		case i == len(parts)-1:
			start = len(rest) - length
		case i > 0:
			for at := range len(rest) - length + 1 {
				if likeness(rest[at:at+length], want) > likeness(rest[start:start+length], want) {
					start = at
				}
			}
		}
		parts[i] = strings.Join(rest[start:start+length], "")
		rest = rest[start+length:]
	}
	return strings.Join(parts, leftOut+"\n")
}

// likeness counts the bytes with which the lines of got and want begin alike.
func likeness(got, want []string) (n int) {
	for i, line := range got {
		for j := 0; j < min(len(line), len(want[i])) && line[j] == want[i][j]; j++ {
			n++
		}
	}
	return n
}

func TestManualExcerpt(t *testing.T) {
	const output = "head\nnoise\ntook 2s\ntail\n"
	for shown, want := range map[string]string{
		"head\n...\ntook 2s\n...\n": "head\n...\ntook 2s\n...\n",
		"...\ntook 1s\n...\n":       "...\ntook 2s\n...\n",
		"noise\n...\n":              "head\n...\n",
		"...\nnoise\n":              "...\ntail\n",
		"head\n":                    output,
	} {
		if got := excerpt(output, shown); got != want {
			t.Errorf("for %q: got %q, want %q", shown, got, want)
		}
	}
}

func TestManualFindsWrongExamples(t *testing.T) {
	for _, script := range []string{
		"log2span repor x.log",
		"sudo log2span report --from-nod",
		"kubectl log2span report --from-cluster --request-timeout soon",
		"cat x.log | bin/log2span convert - \\\n  --outpt -",
	} {
		examples := examplesIn(script)
		if len(examples) != 1 {
			t.Fatalf("%q has the examples %q", script, examples)
		}
		if _, err := parseExample(examples[0]); err == nil {
			t.Errorf("%q passes", script)
		}
	}
}

func TestManualNamesEveryFlag(t *testing.T) {
	var manual string
	for _, path := range manualPages(t) {
		if filepath.Base(filepath.Dir(path)) == "docs" {
			manual += readFile(t, path)
		}
	}
	longFlag := regexp.MustCompile(`--[\w-]+`)
	named := longFlag.FindAllString(manual, -1)
	for _, newCommand := range commands {
		cmd := newCommand()
		for _, name := range longFlag.FindAllString(cmd.Flags().FlagUsages(), -1) {
			if !slices.Contains(named, name) {
				t.Errorf("the manual lacks %s %s", cmd.Name(), name)
			}
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	for _, path := range manualPages(t) {
		for _, link := range pageLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(readFile(t, path), ""), -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			} else if anchor != "" && !slices.Contains(anchors(readFile(t, target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", filepath.Base(path), filepath.Base(target), anchor)
			}
		}
	}
}

// anchors returns those that GitHub gives to a page's headings.
func anchors(page string) []string {
	var names []string
	for _, h := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}
