package source

import (
	"bytes"
	"iter"
)

const (
	sampleSize = 64 << 10
	// A file gives a sample for each sampleGap bytes, up to maxSamples.
	sampleGap  = 16 * sampleSize
	maxSamples = 64
)

// Samples yields whole lines from places spread over the input, from its start
// to its end, without disturbing Read. Pipes and compressed files give none.
// Each sample is valid until the next.
func (in *Input) Samples() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buf := make([]byte, sampleSize)
		for _, f := range in.files {
			if f.seekable != nil && !sample(f, buf, yield) {
				return
			}
		}
	}
}

// sample leaves errors for Read to report.
func sample(f file, buf []byte, yield func([]byte) bool) bool {
	data, closer, err := f.seekable()
	if err != nil {
		return true
	}
	defer closer.Close()
	gaps, last := min(maxSamples, 1+data.Size()/sampleGap), max(0, data.Size()-sampleSize)
	for i := range gaps + 1 {
		at := last * i / gaps
		n, _ := data.ReadAt(buf, at)
		text := buf[:n]
		if at > 0 {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		} else if decoderFor(text) != nil || isTar(text) || isZip(text) {
			break
		}
		if !yield(text[:bytes.LastIndexByte(text, '\n')+1]) {
			return false
		}
	}
	return true
}
