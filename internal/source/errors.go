package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// errTruncated is the error of compressed data or an archive that ends early.
var errTruncated = errors.New("truncated: it ends before its format says it should")

// explain puts err in the user's terms. The caller prints the name.
func explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return errTruncated
	case errors.Is(err, xz.ErrMemlimit), errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return refusef("it needs more than %d MiB of memory to decompress; decompress it first", maxWindow>>20)
	}
	return err
}

// partlyRead is the error of a log that failed after its start had been read.
func partlyRead(err error) error { return fmt.Errorf("%w; what came before was read", explain(err)) }

// unexpected is err where the data may not end.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
