package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/log2span/log2span/internal/redact"
)

// The key has a file of its own, so that it outlasts a damaged state, and so
// that state.json can go into a bug report.
const keyFileName = "redact-key"

// RedactKey returns the folder's redaction key. If there is none, it makes one,
// which the next Save that succeeds writes for its owner alone.
func (s *Store) RedactKey() (string, error) {
	data, err := os.ReadFile(filepath.Join(s.dir, keyFileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("reading the redaction key: %w", err)
	}
	if key := strings.TrimSpace(string(data)); key != "" {
		return key, nil
	}
	if s.newKey == "" {
		s.newKey = redact.NewKey()
	}
	return s.newKey, nil
}

func (s *Store) saveKey() error {
	if s.newKey == "" {
		return nil
	}
	if err := s.replace(keyFileName, []byte(s.newKey+"\n")); err != nil {
		return fmt.Errorf("writing the redaction key: %w", err)
	}
	s.newKey = ""
	return nil
}
