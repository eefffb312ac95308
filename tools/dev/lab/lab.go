// Package lab runs a real etcd and kube-apiserver on loopback, for tests and
// for recording their logs under a known fault. It uses the two programs that
// are on PATH. Both log in UTC, and know their files by relative paths only.
//
//	l, err := lab.Start(ctx, lab.Config{Dir: t.TempDir()})
//	...
//	defer l.Stop()
//	stop, err := l.StartLoad(ctx)
//	err = l.Etcd().Stall(ctx, time.Second) // now both logs hold traces
//	stats := stop()
package lab

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// startLimit is generous because test machines are small and busy.
const startLimit = 3 * time.Minute

// Config describes a control plane.
type Config struct {
	Dir           string   // an empty folder for data, keys and logs
	Members       int      // size of the etcd cluster; 0 means 1
	APIServerArgs []string // added to kube-apiserver's flags
	// AuditPolicy is the path of one. The apiserver then writes an audit log, and no Trace[...] blocks.
	AuditPolicy string
	// Linked puts a Link between the apiserver and etcd.
	Linked bool
	// TLS has the apiserver and etcd check each other's certificates.
	TLS bool
}

// A Lab is a running control plane.
type Lab struct {
	URL          string       // the apiserver's
	Client       *http.Client // trusts the apiserver and acts as its administrator
	Kubeconfig   string       // path of a file that gives kubectl the same
	APIServerLog string       // path of the apiserver's log
	AuditLog     string       // path of its audit log, if it has a policy
	EtcdLog      string       // path of the log of Etcd()

	// Members is the etcd cluster. The apiserver talks only to the first, as
	// under kubeadm. In a cluster of several, that one starts as a follower
	// and the last as the leader.
	Members []*Member
	Link    *Link // nil unless the Config asks for one

	dir       string
	authority *authority // nil without TLS
	apiserver *child.Process
}

// Start returns once the apiserver is ready. The caller must call Stop.
func Start(ctx context.Context, cfg Config) (*Lab, error) {
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	l := &Lab{dir: dir}
	if cfg.TLS {
		if l.authority, err = newAuthority(dir); err != nil {
			return nil, err
		}
	}
	if err = l.startEtcd(ctx, max(cfg.Members, 1)); err == nil {
		err = l.startAPIServer(ctx, cfg)
	}
	if err != nil {
		l.Stop()
		return nil, err
	}
	return l, nil
}

// Etcd returns the member that the apiserver talks to.
func (l *Lab) Etcd() *Member { return l.Members[0] }

// Stop ends every process of the lab. It kills them, since an orderly shutdown
// takes seconds, saves nothing worth keeping, and adds errors to the logs.
func (l *Lab) Stop() {
	if l.apiserver != nil {
		l.apiserver.Kill()
	}
	if l.Link != nil {
		l.Link.Cut()
	}
	if l.Client != nil {
		l.Client.CloseIdleConnections()
	}
	for _, m := range l.Members {
		m.Kill()
	}
}

func (l *Lab) run(program, logPath string, args []string) (*child.Process, error) {
	cmd := exec.Command(program, args...)
	if cmd.Err != nil {
		return nil, fmt.Errorf("the lab needs %s (.ci/run shows how to install it): %w", program, cmd.Err)
	}
	cmd.Dir = l.dir
	cmd.Env = append(os.Environ(), "TZ=UTC")
	return child.Start(cmd, logPath)
}

// Sleep waits for d, or less if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
