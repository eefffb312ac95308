package follow

import (
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/follow/state"
)

// checkpoint returns the state as of now, and forgets what lies before it.
func (f *follower) checkpoint() *state.State {
	// A request's neighbours, its etcd calls among them, end up to a wait before it.
	const margin = 10 * time.Second
	reach := int64(f.Join.Wait + margin)
	now := f.engine.LogTime(f.watermark())
	oldest := now
	for _, s := range f.streams {
		_, oldest = s.ledger.open(oldest)
	}
	all := &state.State{Logs: slices.Clone(f.dormant), Memory: f.engine.Memory()}
	for _, s := range f.streams {
		all.Logs = append(all.Logs, s.checkpoint(all, window{oldest - max(reach, diagnosis.Context), now + reach}))
	}
	f.past.list(all)
	return all
}

// save writes the state. If that fails, as on a full disk, forwarding goes on:
// a stale state only makes a restart send spans twice, while stopping would lose logs to rotation.
func (f *follower) save() {
	copied := f.journalStream()
	f.saveErr = nil
	if copied != nil {
		f.saveErr = f.journal.Sync()
	}
	if f.saveErr == nil {
		f.saveErr = f.store.Save(f.checkpoint())
	}
	if f.saveErr == nil && copied != nil && copied.atEnd {
		f.journal.Prune(copied.offset - copied.resume)
	}
	f.savedAt, f.unsaved = time.Now(), false
	if f.saveErr != nil && (f.running || state.IsDiskFault(f.saveErr)) {
		f.status.StateErrors++
		f.notes.repeating(f.saveErr.Error() + "; spans are still sent, and a restart will send them again")
	}
}
