package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// TempVariable names the folder of temporary files.
const TempVariable = "TMP"

// Windows cannot unlink an open file, but deletes it with its last handle.
const fileFlagDeleteOnClose = 0x04000000

// CreateUnlinked returns a temporary file that is gone once it is closed, or the process ends.
func CreateUnlinked() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "log2span-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|fileFlagDeleteOnClose, 0o600)
}
