package tensorfile

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestFeedYieldsEachBatchAsItArrives(t *testing.T) {
	var stream bytes.Buffer
	feed := NewFeed(iotest.OneByteReader(&stream))
	for _, name := range []string{"plain.npy", "fortran-big-endian.npy", "scalar.npy"} {
		stream.Write(fixture(t, name))
		f := mustOpen(t, filepath.Join(recorded, name))
		want, _ := f.Read(nil, "")
		values, shape, err := feed.Next()
		if err != nil || !slices.Equal(values, want) || !slices.Equal(shape, f.Tensors()[0].Shape) {
			t.Errorf("%s: got %v %v, %v", name, shape, values, err)
		}
	}
	if _, _, err := feed.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("a clean end gives %v", err)
	}
}

func TestFeedReadsALargeBatchInSteps(t *testing.T) {
	values, _, err := NewFeed(strings.NewReader(npyFile("|u1", "3000000,", strings.Repeat("\x00\x01\x02", 1_000_000)))).Next()
	if err != nil || len(values) != 3_000_000 {
		t.Fatal(len(values), err)
	}
	for i, value := range values {
		if value != float32(i%3) {
			t.Fatalf("value %d is %v", i, value)
		}
	}
}

func TestFeedFaults(t *testing.T) {
	batch := npyFile("|u1", "2,", "ab")
	faults := map[string]string{
		"epoch 1\n":                       "print anything else to stderr",
		npyFile("<f4", "200000000,", ""):  "ended in the middle",
		npyFile("<f4", "2000000000,", ""): "the limit is 268435456",
	}
	for end := 1; end < len(batch); end++ {
		faults[batch[:end]] = "ended in the middle"
	}
	for tail, want := range faults {
		feed := NewFeed(strings.NewReader(batch + tail))
		if _, _, err := feed.Next(); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			var err error
			if used := allocatedBy(func() { _, _, err = feed.Next() }); used > 16<<20 || errors.Is(err, io.EOF) {
				t.Errorf("%q: allocated %d bytes, and gave %v", tail, used, err)
			}
			wantError(t, err, "batch 1", want)
		}
	}
}

func TestAnEmptyBatchIsPassedOver(t *testing.T) {
	empty := npyFile("<f4", "0, 8", "")
	feed := NewFeed(strings.NewReader(empty + npyFile("|u1", "1,", "\x07") + empty + empty + npyFile("|u1", "1,", "\x09") + empty))
	for _, want := range []float32{7, 9} {
		if values, _, err := feed.Next(); err != nil || !slices.Equal(values, []float32{want}) {
			t.Errorf("got %v, %v; want %v", values, err, want)
		}
	}
	if _, _, err := feed.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the end gives %v", err)
	}
}
