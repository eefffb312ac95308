//go:build unix

package child

import (
	"os"
	"syscall"
)

// Freeze suspends the process with SIGSTOP.
func (p *Process) Freeze() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process run again.
func (p *Process) Thaw() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

func terminate(p *os.Process) error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Signal(syscall.SIGCONT) // a frozen process would not see the SIGTERM
}
