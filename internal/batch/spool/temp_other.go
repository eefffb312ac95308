//go:build !windows

package spool

import "os"

const tempVariable = "TMPDIR"

func createUnlinked() (*os.File, error) {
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
