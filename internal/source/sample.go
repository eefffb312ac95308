package source

import (
	"bytes"
	"iter"
)

const (
	sampleSize = 32 << 10
	samples    = 24 // about, unless they would cover over half of the input
)

// Samples yields whole lines from places spread over the input, from its start
// to its end, without disturbing Read. Pipes and compressed files give none.
// Each sample is valid until the next.
func (in *Input) Samples() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buf := make([]byte, sampleSize)
		for _, f := range in.files {
			if f.seekable != nil && !sample(f, max(2*sampleSize, in.Size/samples), buf, yield) {
				return
			}
		}
	}
}

// sample leaves errors for Read to report.
func sample(f file, gap int64, buf []byte, yield func([]byte) bool) bool {
	data, closer, err := f.seekable()
	if err != nil {
		return true
	}
	defer closer.Close()
	gaps, last := 1+data.Size()/gap, max(0, data.Size()-sampleSize)
	for i := range gaps + 1 {
		at := last * i / gaps
		n, _ := data.ReadAt(buf, at)
		text := buf[:n]
		if at > 0 {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		} else if DecoderFor(text) != nil || isTar(text) || isZip(text) {
			break
		}
		if !yield(text[:bytes.LastIndexByte(text, '\n')+1]) {
			return false
		}
	}
	return true
}
