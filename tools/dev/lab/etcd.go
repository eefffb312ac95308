package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// A Member is one etcd process. Freeze, Thaw and Kill act on it alone.
type Member struct {
	*child.Process
	Name string
	URL  string // for clients
	Log  string // path of its log
	// Previous is the path of its log from before a restart, or "".
	Previous string

	// served is the URL that the apiserver calls. With TLS it is not the lab's own.
	served string
	start  func(log string) (*child.Process, error)
}

func (l *Lab) startEtcd(ctx context.Context, n int) error {
	addrs, err := child.FreeAddrs(3 * n)
	if err != nil {
		return err
	}
	name := func(i int) string { return fmt.Sprintf("etcd-%d", i+1) }
	cluster := make([]string, n)
	for i := range n {
		cluster[i] = name(i) + "=http://" + addrs[n+i]
	}
	for i := range n {
		m := &Member{Name: name(i), URL: "http://" + addrs[i], Log: filepath.Join(l.dir, name(i)+".log")}
		peer := "http://" + addrs[n+i]
		args := []string{
			"--name=" + m.Name,
			"--data-dir=" + m.Name,
			"--logger=zap", // not yet the default in 3.4
			"--listen-peer-urls=" + peer,
			"--initial-advertise-peer-urls=" + peer,
			"--initial-cluster=" + strings.Join(cluster, ","),
		}
		listen := m.URL
		if m.served = m.URL; l.authority != nil {
			m.served = "https://" + addrs[2*n+i]
			listen += "," + m.served
			args = append(args, "--client-cert-auth", "--trusted-ca-file="+authorityFile, "--cert-file="+serverCertFile, "--key-file="+keyFile)
		}
		args = append(args, "--listen-client-urls="+listen, "--advertise-client-urls="+m.served)
		m.start = func(log string) (*child.Process, error) { return l.run("etcd", log, args) }
		if m.Process, err = m.start(m.Log); err != nil {
			return err
		}
		l.Members = append(l.Members, m)
	}

	leader := n - 1
	for i, m := range l.Members {
		err := m.WaitReady(ctx, startLimit, func(ctx context.Context) error {
			leads, err := m.leads(ctx)
			if leads {
				leader = i
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	l.Members[leader], l.Members[n-1] = l.Members[n-1], l.Members[leader]
	l.EtcdLog = l.Etcd().Log
	return nil
}

// leads reports whether m is the leader. It fails while m knows of none.
func (m *Member) leads(ctx context.Context) (bool, error) {
	body, err := m.maintenance(ctx, "status")
	if err != nil {
		return false, err
	}
	var status struct {
		Header struct {
			MemberID string `json:"member_id"`
		}
		Leader string
	}
	if err := json.Unmarshal(body, &status); err != nil {
		return false, err
	}
	if status.Leader == "" {
		return false, errors.New("no leader yet")
	}
	return status.Leader == status.Header.MemberID, nil
}

// Restart starts a member that has ended, with a new log.
func (m *Member) Restart() error {
	m.Previous = m.Log + ".previous"
	if err := os.Rename(m.Log, m.Previous); err != nil {
		return err
	}
	process, err := m.start(m.Log)
	if err == nil {
		m.Process = process
	}
	return err
}

// Stall freezes the member for d.
func (m *Member) Stall(ctx context.Context, d time.Duration) error {
	if err := m.Freeze(); err != nil {
		return err
	}
	return errors.Join(Sleep(ctx, d), m.Thaw())
}

// Defragment rewrites the member's database and returns when that is done.
func (m *Member) Defragment(ctx context.Context) error {
	_, err := m.maintenance(ctx, "defragment")
	return err
}

// maintenance goes through etcd's JSON gateway, which spares us its client module.
func (m *Member) maintenance(ctx context.Context, call string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/v3/maintenance/"+call, strings.NewReader("{}"))
	if err != nil {
		return nil, err
	}
	req.Close = true
	return child.Fetch(http.DefaultClient, req)
}
