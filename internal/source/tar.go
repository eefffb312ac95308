package source

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
)

// A member is one file of an archive that is read from start to end.
type member struct {
	path string
	data io.Reader
}

// tarMembers yields the regular files of a tar, and of any that follow it.
func tarMembers(r *bufio.Reader, yield func(member) bool) error {
	for {
		// tar.Reader takes a cut between two members for the end.
		starved := false
		archive := tar.NewReader(readerFunc(func(p []byte) (int, error) {
			n, err := r.Read(p)
			starved = starved || n == 0 && err != nil
			return n, err
		}))
		for {
			h, err := archive.Next()
			if errors.Is(err, io.EOF) && !starved {
				break
			}
			if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // nothing is written to that path
				return unexpected(err)
			}
			if (h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeGNUSparse) && !yield(member{h.Name, archive}) {
				return nil
			}
		}
		// Reading to the end also has the decompressor check its checksum.
		if err := skipNULs(r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if head, _ := r.Peek(tarBlock); !isTar(head) {
			return errors.New("what follows the end of the tar is not a tar")
		}
	}
}
