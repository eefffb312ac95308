//go:build !windows

package spool

import "os"

// TempVariable names the folder of temporary files.
const TempVariable = "TMPDIR"

// CreateUnlinked returns a temporary file that is gone once it is closed, or the process ends.
func CreateUnlinked() (*os.File, error) {
	f, err := os.CreateTemp("", "log2span-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
