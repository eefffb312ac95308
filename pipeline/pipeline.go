// Package pipeline reads the logs of Kubernetes control planes and yields their
// requests, joined across logs and explained. It is what the log2span command
// itself runs: with zero [Options], and through spanmap.Spans, it gives exactly
// the spans of "log2span convert".
//
// It opens folders and archives, puts rotated pieces together, merges the logs by
// time, and tells clusters apart. Its memory does not grow with the input; what
// it must sort beyond a few megabytes goes to a temporary file.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/text"
)

// Options are the command's reading flags. The zero value is the command's default.
type Options struct {
	// Readers are further logs or archives, by the name that messages give them. They are read as pipes
	// are: if one pauses for two seconds, the requests that are held are yielded without waiting for more.
	Readers map[string]io.Reader
	// Stdin is what the path "-" reads. Nil means os.Stdin.
	Stdin io.Reader
	// Messages gets a line for each thing that was damaged, passed over or assumed. Nil means os.Stderr.
	Messages io.Writer

	// Location is the zone of logs that name none. Nil means that of the logs beside them, or else UTC.
	Location *time.Location
	// Cluster names the cluster, and says that all the logs are its own.
	Cluster string
	Join    converter.JoinConfig
	// APIMinDuration is the length from which a request in an audit log or an httplog line
	// is yielded, unless other traces were joined to it. Zero means 500 ms, and a negative value all.
	APIMinDuration time.Duration
	Filter         Filter

	// Redact replaces names, users and addresses with hashes. With no RedactKey
	// they have a random key, and so differ from one process to the next.
	Redact    bool
	RedactKey string
}

// A Filter keeps or drops a request whole. What it drops is still used to explain the rest. Its zero value keeps all.
type Filter struct {
	// A request is kept if it overlaps [Since, Until] and lasts at least MinDuration.
	Since, Until time.Time
	MinDuration  time.Duration
	// A request must match one name under each key of Include, and none in Exclude. The keys are those of the
	// command's flags: service, member, client, resource-type, user, verb, namespace, name and status.
	Include, Exclude map[string][]string
}

// ErrUnreadable is wrapped by the error that follows the last request, if some input could not be read in full.
var ErrUnreadable = errors.New("could not be read in full")

// Requests yields each request of the logs at paths, in about the order of their ends. A path is a
// file, a folder, a glob or an archive. A request is its outermost trace, with the others in Joined.
//
// An error is yielded last, and at most once. Damage within a log is no error: it is
// named in [Options.Messages], and the rest of the log is read.
func Requests(ctx context.Context, paths []string, opts Options) iter.Seq2[*tree.Trace, error] {
	return func(yield func(*tree.Trace, error) bool) {
		cfg := batch.Config{
			Paths: paths, Readers: opts.Readers, Location: opts.Location,
			Stdin: cmp.Or[io.Reader](opts.Stdin, os.Stdin), Stderr: cmp.Or[io.Writer](opts.Messages, os.Stderr),
			Options: engine.Options{
				Join: opts.Join, Filter: engine.Filter(opts.Filter), Cluster: opts.Cluster, Redact: opts.Redact, RedactKey: opts.RedactKey,
				APIMinDuration: max(0, cmp.Or(opts.APIMinDuration, engine.DefaultAPIMinDuration)),
			},
		}
		if err := cfg.Filter.Check(); err != nil {
			yield(nil, err)
			return
		}
		stopped := false
		result, err := batch.Run(ctx, cfg, func(t *tree.Trace) error {
			if stopped = !yield(t, nil); stopped {
				return context.Canceled
			}
			return nil
		})
		if err == nil && result.Unreadable > 0 {
			err = fmt.Errorf("%s %w", text.Count(result.Unreadable, "input"), ErrUnreadable)
		}
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}
