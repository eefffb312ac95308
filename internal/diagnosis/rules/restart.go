package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Restart is an apiserver or a member that exited with an error, started again with no shutdown, or kept restarting.
var Restart = &Rule{
	ID: "restart", Label: "restart", Culprit: true, Detect: detectRestarts, Refine: refineRestart,
	Words: Words{
		Phrase: "a restart", Of: "of",
		Title:  "%s was killed, and started again",
		Detail: "Its log shows no shutdown before the start, and cannot tell who ended it. A host that lost power looks the same.",
		Next: "See on that node whether it ran out of memory, with `journalctl -k --grep=oom` and how its container ended, with `crictl ps -a`. " +
			"If it was memory, raise the limit or stop the largest lists. Otherwise look for failed liveness probes in the kubelet's log.",
	},
}

const (
	// crashLoop is how many restarts within the model's memory are no rollout.
	crashLoop = 3
	// k3s starts a member twice within oneStart, the first time only to read its store.
	oneStart = 30 * model.Second
	// leadUp is the time before an end in which to look for its cause: a holder of a lease gives up after this long.
	leadUp = 10 * model.Second
	// relisting is how long the clients of an apiserver that is back take to list everything again.
	relisting = 15 * model.Second
)

func detectRestarts(c *model.Cluster) (found []Condition) {
	for _, e := range c.EventsOf(kube.FatalExit, kube.ProcessExited) {
		ofController := strings.Contains(e.Subject, "scheduler") || strings.Contains(e.Subject, "controller")
		ofUnit := e.Kind == kube.ProcessExited || kube.EmbedsControlPlane(e.Process.Service)
		if e.Touches(c.Window) && !e.Redundant && (e.Process.InControlPlane() || ofUnit) && !ofController {
			found = append(found, ended(e, instant(e), e.Start))
		}
	}
	restarts := slices.DeleteFunc(c.EventsOf(kube.APIServerStarted, kube.MemberStarted), func(e *model.Event) bool {
		return e.Previous == nil || !e.Process.InControlPlane() ||
			e.Process.IsEtcd() && e.Previous.Last == nil && e.Start-e.Previous.Start < oneStart && !wasMissed(e)
	})
	counts := map[*model.Process]int{}
	for _, e := range restarts {
		counts[e.Process]++
	}
	for _, e := range restarts {
		run := e.Previous
		restart := ended(e, model.Interval{Start: min(run.End, e.Start-1), End: e.Start}, run.End)
		switch {
		case !e.Touches(c.Window):
			continue
		case run.Last.IsExit(), counts[e.Process] >= crashLoop:
		case run.Last == nil && (!e.Process.IsEtcd() || wasMissed(e)): // a member inside another program logs no signal
			restart.Times, restart.Strength = model.Track{instant(e)}, FromSilence // its last line can be long before its end
		default:
			continue
		}
		found = append(found, restart, Condition{
			Subject: restart.Subject, Strength: Correlated, Times: model.Track{{Start: e.Start, End: e.Start + relisting}}, Evidence: restart.Evidence,
			Process: e.Process, Places: model.InRequest | model.InList | model.InCache | model.InGap, Whole: true,
			Holds: func(w *model.Wait) bool { return w.Start >= e.Start && w.Length() >= model.Slack },
		})
	}
	return found
}

// wasMissed reports whether the peers of a member that starts had lost contact with it.
func wasMissed(start *model.Event) bool { return start.Absence != nil && start.Absence.Gone != nil }

func ended(e *model.Event, v model.Interval, last int64) Condition {
	c := Condition{
		Subject: Subject{Process: e.Process}, Process: e.Process, Times: model.Track{v}, Evidence: []*model.Event{e}, Outage: true,
		LeadUp: model.Track{{Start: last - leadUp, End: last}},
	}
	if !e.Process.InControlPlane() { // a unit such as k3s, which holds all of it
		c.Subject, c.Process = Subject{Name: cmp.Or(e.Subject, e.Process.Service)}, nil
	}
	return c
}

// exitAdvice says what to change, by the reason of the last line.
var exitAdvice = map[string]string{
	kube.ReasonPortInUse: "Stop the program that has its port, often an earlier copy of itself. To find that, run `ss -ltnp`.",
	kube.ReasonNoMemory:  "Give it more memory, or stop the largest lists.",
	kube.ReasonDiskFull:  "Free space on the disk of its data folder, or make that disk larger.",
	kube.ReasonCorrupt:   "Its data is damaged. Copy the data folder to a safe place, and restore a backup or have the node join again empty.",
	kube.ReasonRemoved:   "It was removed from the cluster. Add it again with `etcdctl member add` and start it with an empty data folder.",
	kube.ReasonLeaseLost: "It exits when it cannot renew a lease in time, which a slow datastore or a starved host brings about. " +
		"Give the datastore a faster disk, and the host more CPU.",
	kube.ReasonNoAnswer: "It gave up waiting, most often for its datastore. Start that first, and add its log.",
	kube.ReasonRefused:  "It could not connect, most often to its datastore. Start that first, and add its log.",
}

func refineRestart(w *Words, s *Summary) {
	nameService(w, s)
	starts, exit := 0, (*model.Event)(nil)
	for _, line := range s.Cited {
		switch {
		case s.Subject.Process != nil && line.Process.Final() != s.Subject.Process:
		case line.Previous != nil:
			starts += line.Count
		case exit == nil || exit.Kind == kube.ProcessExited:
			exit = line.Event
		}
	}
	switch {
	case exit != nil && exit.Kind == kube.FatalExit:
		w.Title, w.Detail = "%s exited with an error", ""
		if exit.Untimed {
			w.Say("That line has no time: it came after the time given, which is that of the line before.")
		}
		if exit.Detail != "" {
			w.Say("Its last line says: %s.", strings.TrimRight(exit.Detail, ".?!"))
		}
		w.Next = cmp.Or(exitAdvice[exit.Reason], "Correct what its last line names, which is cited here. If a flag, a file or the version has just changed, undo that.")
	case exit != nil:
		w.Title, w.Detail = "%s exited", "systemd gives the status "+exit.Detail+"."
		w.Next = "Read the lines before the exit, with `journalctl -u " + argument(exit.Subject) + "`. After a KILL, see whether it ran out of memory, " +
			"with `journalctl -k --grep=oom` and if so give it more."
	case starts >= crashLoop:
		w.Detail = "No line says why. The kubelet restarts a container whose liveness probe fails, and the kernel kills one that is out of memory."
	}
	if starts >= crashLoop {
		w.Title = "%s kept restarting"
	}
	if starts > 1 {
		w.Say("It started again %d times, %s.", starts, s.When)
	}
}
