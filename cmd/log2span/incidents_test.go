package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const incidents = "../../testdata/incidents/"

// An answer is what a report must and must not say.
type answer struct {
	First, Flags, Never []string
	Mentions            [][]string
	Subject             string
	Requests            int
}

func (want answer) check(t *testing.T, path string) {
	t.Helper()
	args := append([]string{path}, want.Flags...)
	r := reportOf(t, args...)
	o := execute(t, nil, append([]string{"report"}, args...)...)
	text := strings.ToLower(strings.Join(strings.Fields(o.stdout), " "))
	defer func() {
		if t.Failed() {
			t.Log(o.stdout, o.stderr)
		}
	}()
	switch {
	case want.First == nil:
	case len(r.Findings) == 0:
		if len(want.First) > 0 {
			t.Errorf("no finding, want one of %q", want.First)
		}
	case !slices.Contains(want.First, r.Findings[0].Cause):
		t.Errorf("the first finding is %s, want one of %q", r.Findings[0].Cause, want.First)
	case want.Subject != "" && (len(r.Findings[0].Subjects) == 0 || r.Findings[0].Subjects[0].Name != want.Subject):
		t.Errorf("it blames %v, want %s", r.Findings[0].Subjects, want.Subject)
	}
	if want.Requests != 0 && r.Requests != want.Requests {
		t.Errorf("%d requests, want %d", r.Requests, want.Requests)
	}
	for _, words := range want.Mentions {
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) {
			t.Errorf("it mentions none of %q", words)
		}
	}
	for _, word := range want.Never {
		if strings.Contains(text+strings.ToLower(o.stderr), word) {
			t.Errorf("it says %q", word)
		}
	}
}

func TestIncidents(t *testing.T) {
	var answers map[string]answer
	if err := json.Unmarshal([]byte(readFile(t, incidents+"expected.json")), &answers); err != nil || len(answers) == 0 {
		t.Fatal(len(answers), err)
	}
	for name, want := range answers {
		t.Run(name, func(t *testing.T) { want.check(t, incidents+name) })
	}
}

func TestDisksThatStallTogetherAreOneFinding(t *testing.T) {
	r := reportOf(t, incidents+"disks-stall-together")
	if len(r.Findings) != 1 || len(r.Findings[0].Subjects) != 3 || !strings.Contains(r.Findings[0].Detail, "storage that they share") {
		t.Errorf("%+v", r.Findings)
	}
}

func TestALoneBlockCoversItsOwnTime(t *testing.T) {
	log := block(`"Create" url:/api/v1/pods`, 2500, `["Call validating webhook" webhook:w.example.com 2490ms (10:00:08.505)]`)
	want := answer{First: []string{"webhook"}, Subject: "w.example.com", Never: []string{"log covers this", "no kube-apiserver log"}}
	want.check(t, tempFile(t, "pasted.log", log))
}
