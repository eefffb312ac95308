package spool

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
)

// fill gives everything in v a value that is not zero, down to depth lists.
func fill(t testing.TB, v reflect.Value, r *rand.Rand, depth int) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.IntN(4) > 0)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(r.Uint64() | 1))
	case reflect.Uint8:
		v.SetUint(1 + r.Uint64N(255))
	case reflect.String:
		v.SetString("\xff" + strconv.Itoa(r.Int()))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), r, depth)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), r, depth)
		}
	case reflect.Slice:
		depth--
		if depth < 0 {
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), r, depth)
		}
	default:
		t.Fatalf("a trace now holds a %v: teach the codec and this test about it", v.Type())
	}
}

func fullTrace(t testing.TB, r *rand.Rand, depth int) (trace *tree.Trace) {
	fill(t, reflect.ValueOf(&trace).Elem(), r, depth)
	return trace
}

func encode(traces ...*tree.Trace) []byte {
	var c codec
	for _, t := range traces {
		c.write(t)
	}
	return c.data
}

// A field that is added to the tree types fails this test until the codec carries it.
func TestCodecCarriesEveryField(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		full := fullTrace(t, r, 2)
		traces := []*tree.Trace{full, {Root: &tree.Span{}}, full, {Root: full.Root, Source: full.Source, Origin: full.Origin}}
		d := codec{reading: true, data: encode(traces...)}
		for i, want := range traces {
			if got, err := d.read(); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("trace %d came back as %+v, %v\nwant %+v", i, got, err, want)
			}
		}
	}
}

func FuzzCodec(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	f.Add(encode(fullTrace(f, r, 0)))
	f.Add(encode(fullTrace(f, r, 1)))
	f.Add(encode(&tree.Trace{Root: &tree.Span{}})[:20])
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := (&codec{reading: true, data: data}).read()
		if err != nil {
			return
		}
		if again, err := (&codec{reading: true, data: encode(first)}).read(); err != nil || !reflect.DeepEqual(first, again) {
			t.Errorf("%+v came back as %+v, %v", first, again, err)
		}
	})
}

func TestMerge(t *testing.T) {
	temp := t.TempDir()
	t.Setenv(TempVariable, temp)
	r := rand.New(rand.NewPCG(3, 4))
	s := New(100_000)
	var want []*tree.Trace
	var runs []Run
	for i := range 2*fanIn + 10 {
		traces := make([]*tree.Trace, []int{0, 1, 7, 150}[r.IntN(4)])
		for j := range traces {
			traces[j] = fullTrace(t, r, 0)
			traces[j].Root.End.At = r.Int64N(1000)
		}
		slices.SortFunc(traces, engine.Compare)
		run, err := s.Write(traces)
		if err != nil {
			t.Fatalf("run %d: %v", i, err)
		}
		runs, want = append(runs, run), append(want, traces...)
	}
	var got []*tree.Trace
	err := s.Merge(t.Context(), runs, func(t *tree.Trace) error {
		got = append(got, t)
		return nil
	})
	slices.SortFunc(want, engine.Compare)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("merged %d traces, %v; want %d in order", len(got), err, len(want))
	}
	if s.file == nil {
		t.Error("the test did not reach the file")
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestNoTemporaryFolder(t *testing.T) {
	t.Setenv(TempVariable, filepath.Join(t.TempDir(), "missing"))
	traces := []*tree.Trace{{Root: &tree.Span{}}}
	if _, err := New(1000).Write(traces); err != nil {
		t.Errorf("what fits in memory needed a file: %v", err)
	}
	if _, err := New(0).Write(traces); err == nil || !strings.Contains(err.Error(), "set "+TempVariable) {
		t.Errorf("error = %v, want advice to set %s", err, TempVariable)
	}
}
