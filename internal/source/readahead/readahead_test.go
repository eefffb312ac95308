package readahead

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestDataThenError(t *testing.T) {
	data := bytes.Repeat([]byte("0123456"), chunkSize)
	broken := errors.New("broken")
	for _, eager := range []bool{false, true} {
		r := New(t.Context(), io.MultiReader(iotest.HalfReader(bytes.NewReader(data)), iotest.ErrReader(broken)), eager)
		if got, err := io.ReadAll(r); !bytes.Equal(got, data) || !errors.Is(err, broken) {
			t.Errorf("eager %v: read %d bytes, %v; want %d, %v", eager, len(got), err, len(data), broken)
		}
		_ = r.Close()
	}
}

func TestWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		src, w := io.Pipe()
		r := New(t.Context(), src, true)
		defer r.Close()
		defer w.Close()
		time.AfterFunc(3*time.Second, func() { _, _ = w.Write([]byte("x")) })
		if r.Wait(2*time.Second) || !r.Wait(2*time.Second) {
			t.Error("want a timeout and then data")
		}
		if n, err := r.Read(make([]byte, 10)); n != 1 || err != nil {
			t.Errorf("Read = %d, %v", n, err)
		}
	})
}
