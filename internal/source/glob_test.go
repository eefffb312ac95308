package source

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// A lockedFolder denies all below "b", which permissions cannot do to root.
type lockedFolder struct{ files fstest.MapFS }

func (l lockedFolder) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, "b/") {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.files.Open(name)
}

func (l lockedFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == "b" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return l.files.ReadDir(name)
}

func TestGlobNamesWhatItCannotRead(t *testing.T) {
	files := fstest.MapFS{"a/etcd.log": {}, "b/etcd.log": {}, "c/other.txt": {}, "file": {}}
	for _, pattern := range []string{"**/*.log", "*/etcd.log", "{a,b}/*.log"} {
		matches, faults, err := globIn(&watchedFolder{FS: lockedFolder{files}, base: "logs"}, pattern, nil)
		if err != nil || len(matches) != 1 || len(faults) != 1 || !strings.HasPrefix(faults[0].Path, filepath.Join("logs", "b")) {
			t.Errorf("%s: matches %q, faults %v, error %v", pattern, matches, faults, err)
		}
	}
}
