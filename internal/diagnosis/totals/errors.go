package totals

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/text"
)

const (
	listedErrors = 20
	// A sound control plane prints an error now and then. It is full of them from fewErrors, at
	// errorsPerMinute over all of its logs' time; or from burstOfErrors within one minute.
	fewErrors       = 3
	errorsPerMinute = 2
	burstOfErrors   = 100
)

// An ErrorGroup is the error lines that one line of a program's source printed with one message.
type ErrorGroup struct {
	Service string `json:"service"`
	// Source is that line, such as "controller.go:146". Text is the message, or "" if it is redacted.
	Source string `json:"source"`
	Text   string `json:"text"`
	Count  int    `json:"count"`
	// Routine counts those of them that came while their process started or stopped.
	Routine int `json:"routine"`
	// Symptom is true if the program is no part of the control plane.
	Symptom bool      `json:"symptom"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	// File and Line are where the first is.
	File string `json:"file"`
	Line int    `json:"line"`
	// First is that line.
	First *model.Event `json:"-"`
}

type errorKey struct{ service, source, text string }

// unknownErrors counts the error lines that no kind of event stands for.
type unknownErrors struct {
	// A counter weighs its keys by time, so each line counts as one nanosecond.
	groups counter[errorKey, ErrorGroup]
	// Of all lines, significant are the control plane's and not routine. inMinute of those are of the latest minute, and burst is the most that one had.
	all, significant, inMinute, burst int
	minute                            int64
}

func (u *unknownErrors) add(e *model.Event, isRoutine bool) {
	message := text.IfKnown(e.Detail != e.Reason, e.Detail) // once redacted, it has only its reason
	g := &u.groups.add(errorKey{e.Process.Service, e.Caller, message}, time.Duration(e.Count), maxNames).more
	if g.Count == 0 {
		*g = ErrorGroup{
			Service: e.Process.Service, Source: e.Caller, Text: message, Symptom: !e.Process.InControlPlane(),
			Start: utc(e.Start), File: text.Safe(e.File), Line: e.Number, First: e,
		}
	}
	g.Count, g.End, u.all = g.Count+e.Count, utc(max(e.End, g.Start.UnixNano())), u.all+e.Count
	switch {
	case isRoutine:
		g.Routine += e.Count
	case !g.Symptom:
		if minute := e.End / model.Minute; minute != u.minute {
			u.minute, u.inMinute = minute, 0
		}
		u.significant, u.inMinute = u.significant+e.Count, u.inMinute+e.Count
		u.burst = max(u.burst, u.inMinute)
	}
}

// areMany reports whether logs that cover so much time are full of errors.
func (u *unknownErrors) areMany(covered time.Duration) bool {
	return u.burst >= burstOfErrors || u.significant >= fewErrors && float64(u.significant) >= errorsPerMinute*covered.Minutes()
}

// finish lists the control plane's before other programs', and of each the most frequent first.
func (u *unknownErrors) finish(r *Report) {
	groups := []ErrorGroup{}
	for _, g := range u.groups.sorted() {
		groups = append(groups, g.more)
	}
	slices.SortStableFunc(groups, func(a, b ErrorGroup) int {
		return cmp.Or(diagnosis.TrueFirst(!a.Symptom, !b.Symptom), cmp.Compare(b.Count-b.Routine, a.Count-a.Routine))
	})
	r.UnknownErrors, r.UnknownErrorLines = groups[:min(len(groups), listedErrors)], u.all
}
