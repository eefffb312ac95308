package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	version  = 1
	fileName = "state.json"
)

// An envelope is the whole file. The checksum covers State without white space.
type envelope struct {
	Version int             `json:"version"`
	CRC32   uint32          `json:"crc32"`
	State   json.RawMessage `json:"state"`
}

// A Store is a state folder that this process has locked.
type Store struct {
	dir   string
	lock  *flock.Flock
	saved []byte
	// newKey is a redaction key that Save has yet to write.
	newKey string
}

// Open creates dir if need be, and locks it until Close or the end of the
// process. If the disk is too full for that, Save tries again.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := s.acquire(); err != nil && !IsDiskFault(err) {
		return nil, err
	}
	return s, nil
}

func (s *Store) acquire() error {
	if s.lock.Locked() {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("creating the state folder: %w", err)
	}
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("locking the state folder: %w", err)
	case !locked:
		return fmt.Errorf("%s is locked: another log2span follow is using it", s.dir)
	}
	return nil
}

// IsDiskFault reports whether err is that of a full or failing disk. Unlike a
// wrong path or owner, that is likely in the very outage that is to be traced.
func IsDiskFault(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EIO)
}

// Close releases the lock.
func (s *Store) Close() error { return s.lock.Close() }

// A DamagedError reports a state file that has been set aside.
type DamagedError struct {
	Path, MovedTo string
	Cause         error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged (%v), and was set aside as %s", e.Path, e.Cause, e.MovedTo)
}

// Load returns the stored state, or nil if there is none. After a
// [DamagedError] the Store is empty and usable.
func (s *Store) Load() (*State, error) {
	path := filepath.Join(s.dir, fileName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the state: %w", err)
	}
	// A later format may give the other keys other types.
	var header struct{ Version int }
	if json.Unmarshal(data, &header) == nil && header.Version > version {
		return nil, fmt.Errorf("%s has format version %d, and this log2span reads up to %d: "+
			"use a later release, or remove the file to read the logs again", path, header.Version, version)
	}
	state, cause := decode(data)
	if cause == nil {
		return state, nil
	}
	damaged := &DamagedError{Path: path, MovedTo: path + ".damaged", Cause: cause}
	if err := os.Rename(path, damaged.MovedTo); err != nil && !IsDiskFault(err) {
		return nil, fmt.Errorf("setting the damaged state aside: %w", err)
	}
	return nil, damaged
}

func decode(data []byte) (*State, error) {
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if e.Version < 1 || json.Compact(&body, e.State) != nil {
		return nil, errors.New("it has no version or no content")
	}
	if crc32.ChecksumIEEE(body.Bytes()) != e.CRC32 {
		return nil, errors.New("its checksum is wrong")
	}
	state := new(State)
	return state, json.Unmarshal(body.Bytes(), state)
}

// Save replaces the stored state, so that a crash or a power cut leaves either
// the old one or the new. It touches nothing if the two are the same.
func (s *Store) Save(state *State) error {
	if err := s.saveKey(); err != nil {
		return err
	}
	body, err := json.Marshal(state)
	if err != nil || bytes.Equal(body, s.saved) {
		return err
	}
	data, err := json.Marshal(envelope{version, crc32.ChecksumIEEE(body), body})
	if err == nil {
		err = s.replace(fileName, append(data, '\n'))
	}
	if err != nil {
		s.saved = nil
		return fmt.Errorf("writing the state: %w", err)
	}
	s.saved = body
	return nil
}

func (s *Store) replace(name string, data []byte) error {
	if err := s.acquire(); err != nil {
		return err
	}
	// The lock makes a fixed name safe, so crashes do not pile up temporary files.
	path := filepath.Join(s.dir, name)
	f, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil || runtime.GOOS == "windows" { // which cannot sync a folder
		return err
	}
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
