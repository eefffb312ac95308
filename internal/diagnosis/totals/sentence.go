package totals

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// Describe tells in one sentence of entries that are [Alike].
func Describe(entries []Entry) string {
	first := &entries[0]
	row := kinds[first.Kind]
	sentence := fill(cmp.Or(row.sentence, evidenceSentences[first.Kind], first.Kind), entries)
	var count, most int
	var span model.Interval
	for i := range entries {
		count, most, span = count+entries[i].Count, max(most, entries[i].Count), span.Hull(entries[i].interval())
	}
	if row.is(shared) {
		count = most
	}
	noun := "times"
	if row.is(verbose) {
		noun = "lines"
	}
	switch {
	case first.Term > 0:
		sentence += fmt.Sprintf(" (term %d)", first.Term)
	case most > 1:
		sentence += fmt.Sprintf(" (%d %s%s)", count, noun, text.IfKnown(span.Length() >= model.Millisecond, " in "+text.Duration(span.Duration())))
	}
	return sentence
}

var (
	byNumber = regexp.MustCompile(`\[(.*?)\|(.*?)\]`)
	pieces   = regexp.MustCompile(`\{.*?\}|[^{]+`)
)

// fill words a template for some entries. [a|b] is a for one subject and b for several. [value] has the values.
func fill(template string, entries []Entry) string {
	form := "$1"
	if len(gather(entries, subjectOf)) > 1 {
		form = "$2"
	}
	return expand(byNumber.ReplaceAllString(template, form), func(letter string) string { return value(letter, entries) })
}

// expand replaces each $X by its value. A part in braces is left out if a value in it is not known.
func expand(template string, valueOf func(letter string) string) string {
	return pieces.ReplaceAllStringFunc(template, func(piece string) string {
		known := true
		words := os.Expand(strings.Trim(piece, "{}"), func(letter string) string {
			v := valueOf(letter)
			known = known && v != ""
			return v
		})
		return text.IfKnown(known || piece[0] != '{', words)
	})
}

func value(letter string, entries []Entry) string {
	entry, first := &entries[0], entries[0].First
	switch letter {
	case "S": // the subjects
		return text.List(slices.Sorted(slices.Values(gather(entries, subjectOf))))
	case "P": // the same, with what they run
		return programs(entries)
	case "N": // what the lines name
		return text.List(gather(entries, namesOf))
	case "Y": // the same, as the other side of a connection
		return parties[first.Party] + expand("{ at $N}", func(letter string) string { return value(letter, entries) })
	case "D":
		return text.List(gather(entries, func(e *Entry) []string { return e.details }))
	case "R":
		return text.List(gather(entries, func(e *Entry) []string { return e.reasons }))
	case "L":
		return longestOf(entries)
	case "Z":
		return text.IfKnown(first.Bytes, text.Bytes(first.Bytes))
	case "G":
		return text.IfKnown(entry.again || entry.Count >= minLoop, " again") + text.IfKnown(entry.Count >= minLoop, " and again")
	case "H":
		return howItChanged(first.Term)
	case "B": // who missed a member
		return text.List(Names(first.Absence.MissedBy))
	case "A": // how long it was away
		return text.Duration(first.Absence.Duration())
	}
	return ""
}

var parties = map[string]string{
	kube.PartyClient: "a client", kube.PartyPeer: "a member", kube.PartyEtcd: "etcd", kube.PartyAPIServer: "the apiserver",
	kube.PartyServer: "a server", "": "its peer",
}

// gather returns what the entries give, each once.
func gather(entries []Entry, of func(*Entry) []string) (all []string) {
	for i := range entries {
		for _, s := range of(&entries[i]) {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}

func subjectOf(e *Entry) []string {
	if e.About.Name == kube.UnknownService {
		return []string{"a program"}
	}
	return []string{e.About.String()}
}

func namesOf(e *Entry) (names []string) {
	for _, name := range e.names {
		names = append(names, name.String())
	}
	return names
}

// programs returns the subjects as in "apiserver cp-1 and kube-scheduler", or "apiservers cp-1 and cp-2".
func programs(entries []Entry) string {
	labels := gather(entries, func(e *Entry) []string {
		switch p := e.About.Process; {
		case p == nil || p.Name() == p.Service:
			return subjectOf(e)
		case p.Service == kube.APIServer:
			return []string{"apiserver " + p.Name()}
		default:
			return []string{p.Service + " on " + p.Name()}
		}
	})
	if len(labels) > 1 && !slices.ContainsFunc(labels, func(label string) bool { return !strings.HasPrefix(label, "apiserver ") }) {
		return "apiservers " + value("S", entries)
	}
	slices.Sort(labels)
	return text.List(labels)
}

func longestOf(entries []Entry) string {
	worst := slices.MaxFunc(entries, func(a, b Entry) int { return cmp.Compare(a.longest, b.longest) })
	if worst.longest < 100*time.Millisecond {
		return ""
	}
	return text.IfKnown(worst.Count > 1 || len(entries) > 1, "up to ") + text.Duration(worst.longest)
}

func howItChanged(t *model.Term) string {
	switch before := t.Previous.Name(); {
	case t.Planned:
		return ", by a planned transfer" + text.IfKnown(before, " from "+before)
	case t.Stuck:
		return ", while " + before + " was stuck in a sync"
	case t.Lost:
		return ", after " + cmp.Or(before, "the last one") + " was lost"
	default:
		return text.IfKnown(before, ", in place of "+before)
	}
}
