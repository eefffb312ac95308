// Package child runs a server as a child process: it finds loopback ports for
// it, keeps its output in a file, waits until it answers and stops it by pid.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	pollEvery = 100 * time.Millisecond
	stopGrace = 5 * time.Second
	tailLines = 10
)

// A Process is a running child.
type Process struct {
	name string
	log  string
	cmd  *exec.Cmd
	done chan struct{}
}

// Start starts cmd with both of its output streams going to a new file, logPath.
func Start(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	p := &Process{name: filepath.Base(cmd.Path), log: logPath, cmd: cmd, done: make(chan struct{})}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	go func() {
		_ = cmd.Wait() // Err reports the outcome
		close(p.done)
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil while the process runs. After that it says how the process ended
// and what it printed last: a server is not meant to end by itself.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return fmt.Errorf("%s ended (%s)%s", p.name, p.cmd.ProcessState, p.tail())
	default:
		return nil
	}
}

// EndedCleanly waits for the process to end and reports whether it exited with 0.
func (p *Process) EndedCleanly() bool {
	<-p.done
	return p.cmd.ProcessState.Success()
}

// WaitReady calls probe until it returns nil, the process ends or limit passes.
func (p *Process) WaitReady(ctx context.Context, limit time.Duration, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.Err()
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			return fmt.Errorf("%s did not get ready: %w%s", p.name, err, p.tail())
		case <-time.After(pollEvery):
		}
	}
}

// Stop asks the process to end, kills it if it lingers, and waits until it is
// gone. It may be called again, and on a frozen process.
func (p *Process) Stop() {
	if terminate(p.cmd.Process) == nil {
		select {
		case <-p.done:
		case <-time.After(stopGrace):
		}
	}
	p.Kill()
}

// Kill ends the process as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only when it has ended already
	<-p.done
}

func (p *Process) tail() string {
	text, err := os.ReadFile(p.log)
	if err != nil || len(text) == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return "; its last lines:\n" + strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
