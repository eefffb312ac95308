package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// A Decoder opens one layer of compression.
type Decoder func(*bufio.Reader) (io.ReadCloser, error)

const gzipMagic = "\x1f\x8b"

// DecoderFor returns the decoder of the data that head begins, or nil if it is not compressed.
func DecoderFor(head []byte) Decoder {
	has := func(at int, magic string) bool { return len(head) > at && bytes.HasPrefix(head[at:], []byte(magic)) }
	switch {
	case has(0, gzipMagic):
		return openGzip
	case has(0, "\x28\xb5\x2f\xfd"), has(1, "\x2a\x4d\x18") && head[0]&0xf0 == 0x50: // pzstd starts with a skippable frame
		return openZstd
	case has(0, "\xfd7zXZ\x00"):
		return openXZ
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17\x72\x45\x38\x50\x90")):
		return openBzip2
	}
	return nil
}

// openGzip reads member after member and, like gzip itself, allows padding after the last.
// A packed log takes about as long as its decoding, and this decoder is a quarter faster than the standard library's.
func openGzip(r *bufio.Reader) (io.ReadCloser, error) {
	z, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	z.Multistream(false)
	between := false
	return io.NopCloser(readerFunc(func(p []byte) (int, error) {
		if between {
			if err := skipNULs(r); err != nil {
				return 0, err
			}
			if next, _ := r.Peek(1); next[0] != gzipMagic[0] {
				return 0, errors.New("what follows the gzip data is not gzip")
			}
			if err := z.Reset(r); err != nil {
				return 0, unexpected(err)
			}
			z.Multistream(false)
		}
		n, err := z.Read(p)
		if between = errors.Is(err, io.EOF); between {
			err = nil
		}
		return n, err
	})), nil
}

// openZstd decodes on one goroutine, which is faster on logs than on several.
func openZstd(r *bufio.Reader) (io.ReadCloser, error) {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

// openXZ uses a port of XZ Embedded because it can be given a memory limit.
func openXZ(r *bufio.Reader) (io.ReadCloser, error) {
	z, err := xz.NewReader(r, maxWindow)
	return io.NopCloser(z), err
}

func openBzip2(r *bufio.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }
