//go:build !unix

package child

import (
	"errors"
	"os"
)

// Freeze needs Unix signals.
func (p *Process) Freeze() error { return errors.ErrUnsupported }

// Thaw needs Unix signals.
func (p *Process) Thaw() error { return errors.ErrUnsupported }

func terminate(*os.Process) error { return errors.ErrUnsupported }
