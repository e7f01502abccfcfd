package gguf_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

// The files in testdata, and the values that ggml decodes from them, come from scripts/record_gguf.py.

func open(t *testing.T, path string) *tensorfile.File {
	t.Helper()
	f, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantSameTensors(t *testing.T, got, want *tensorfile.File) {
	t.Helper()
	if len(got.Tensors()) != len(want.Tensors()) || len(got.Skipped())+len(got.Notes()) > 0 {
		t.Errorf("%s lists %v, skips %v and notes %v; want %v", got.Path(), got.Tensors(), got.Skipped(), got.Notes(), want.Tensors())
	}
	same := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) || a != a && b != b }
	for _, expected := range want.Tensors() {
		info, _ := got.Find(expected.Name)
		x, err := got.Read(nil, expected.Name)
		y, _ := want.Read(nil, expected.Name)
		if err != nil || !slices.Equal(info.Shape, expected.Shape) || !slices.EqualFunc(x, y, same) {
			t.Errorf("%s: %s differs: %v, %v", got.Path(), expected.Name, info, err)
		}
	}
}

func TestEveryTypeDecodesAsInGGML(t *testing.T) {
	f := open(t, "testdata/types.gguf")
	wantSameTensors(t, f, open(t, "testdata/types.npz"))
	for name, bits := range map[string]float64{"q4_k": 4.5, "iq1_s": 1.5625, "iq2_xxs": 2.0625, "tq1_0": 1.6875, "q2_0": 2.25} {
		if info, _ := f.Find(name); info.Stored != name || info.DType != name || info.StoredBits() != bits {
			t.Errorf("%s is %+v, want %v bits", name, info, bits)
		}
	}
}

func TestAWeightIncludesTheScaleBesideIt(t *testing.T) {
	f := open(t, "testdata/model.gguf")
	wantSameTensors(t, f, open(t, "testdata/model.npz"))
	if info, _ := f.Find("blk.0.ffn_up_exps.weight"); info.Stored != "nvfp4" || info.Bytes != 6*36+3*4 {
		t.Errorf("the experts are %+v", info)
	}
	if scales, err := f.Read(nil, "blk.0.ffn_up_exps.scale"); len(scales) != 3 {
		t.Errorf("the scales, by their own name, are %v, %v", scales, err)
	}
	dir := t.TempDir() // Through its folder, it is still scaled only once.
	if err := os.WriteFile(filepath.Join(dir, "m.gguf"), fixture(t, "model.gguf"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantSameTensors(t, open(t, dir), f)
}

func TestMetadata(t *testing.T) {
	m := open(t, "testdata/model.gguf").GGUF()
	result := func(value any, err error) any {
		if err != nil {
			return err.Error()
		}
		return value
	}
	for _, c := range [][2]any{
		{result(m.String("general.architecture")), "llama"},
		{result(m.Int("llama.attention.head_count")), 9},
		{result(m.Ints("llama.attention.head_count")), []int{9}},
		{result(m.Ints("llama.attention.head_count_kv")), []int{3, 1}},
		{result(m.Float("llama.rope.freq_base")), 1e5},
		{result(m.Bool("tokenizer.ggml.add_bos_token")), true},
		{result(m.Strings("tokenizer.ggml.tokens")), []string{"a", "Ġb", ""}},
		{result(m.Ints("tokenizer.ggml.token_type")), []int{1, 3, -1}},
		{result(m.Floats("tokenizer.ggml.scores")), []float64{0.5, -1.5, 2}},
		{result(m.Int("llama.attention.head_count_kv")), `GGUF metadata llama.attention.head_count_kv is "[2 items]", not an integer`},
		{result(m.Ints("tokenizer.ggml.tokens")), `GGUF metadata tokenizer.ggml.tokens holds "a", which is not an integer`},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %#v, want %#v", c[0], c[1])
		}
	}
	if _, err := open(t, "testdata/model.npz").GGUF().Strings("tokenizer.ggml.tokens"); !errors.Is(err, gguf.ErrNoKey) {
		t.Errorf("a file of another format gives %v", err)
	}
}

func TestAnyPartOpensTheSet(t *testing.T) {
	whole := open(t, "testdata/whole.gguf")
	for _, dir := range []string{"testdata/split", "testdata/empty-first"} {
		parts, _ := filepath.Glob(dir + "/*.gguf")
		for _, path := range append(parts, dir) {
			f := open(t, path)
			wantSameTensors(t, f, whole)
			if tokens, err := f.GGUF().Strings("tokenizer.ggml.tokens"); len(tokens) != 2 || len(f.Paths()) != len(parts) {
				t.Errorf("%s has the tokens %q, %v, and reads %v", path, tokens, err, f.Paths())
			}
		}
	}
}

func TestAPartOfOneTensorNeedsNoName(t *testing.T) {
	if info, err := open(t, "testdata/split/m-00002-of-00002.gguf").Find(""); info.Name != "b.scale" {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestALonePartSaysSo(t *testing.T) {
	for _, c := range []struct {
		part, savedAs, want string
		opens               bool
	}{
		{"split/m-00001-of-00002.gguf", "m-00001-of-00002.gguf", "m-00002-of-00002.gguf is missing", true},
		{"split/m-00002-of-00002.gguf", "renamed.gguf", "part 2 of 2", true},
		{"split/m-00001-of-00002.gguf", "m-00001-of-00001.gguf", "part 1 of 2", true},
		{"empty-first/m-00001-of-00003.gguf", "m-00001-of-00003.gguf", "m-00002-of-00003.gguf is missing", false},
	} {
		path := filepath.Join(t.TempDir(), c.savedAs)
		if err := os.WriteFile(path, fixture(t, c.part), 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := tensorfile.Open(path)
		said := []string{fmt.Sprint(err)}
		if err == nil {
			said, _ = f.Notes(), f.Close()
		}
		if (err == nil) != c.opens || len(said) != 1 || !strings.Contains(said[0], c.want) {
			t.Errorf("%s as %s says %q, want %q", c.part, c.savedAs, said, c.want)
		}
	}
}

// One fork of llama.cpp has 128 values in a block of type 42, where llama.cpp has 64.
func TestATypeNumberThatAForkUsesIsSetApart(t *testing.T) {
	file := []byte("GGUF")
	for _, field := range []any{
		uint32(3), uint64(2), uint64(0),
		uint64(1), byte('w'), uint32(1), uint64(4096), uint32(42), uint64(0),
		uint64(1), byte('b'), uint32(1), uint64(8), uint32(0), uint64(4096 / 128 * 34),
		make([]byte, 6+4096/128*34+32),
	} {
		file, _ = binary.Append(file, binary.LittleEndian, field)
	}
	f, err := tensorfile.Decode(file, "fork.gguf")
	if err != nil {
		t.Fatal(err)
	}
	if skipped := f.Skipped(); len(f.Tensors()) != 1 || len(skipped) != 1 || !strings.Contains(skipped[0].Reason, "forks") {
		t.Errorf("it lists %v and skips %v", f.Tensors(), skipped)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"types.gguf", "model.gguf", "split/m-00001-of-00002.gguf"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		header, err := gguf.Parse(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
		if err != nil {
			return
		}
		for key := range header.Metadata {
			texts, _ := header.Metadata.Strings(key)
			numbers, _ := header.Metadata.Floats(key)
			if len(texts)+len(numbers) > len(data) {
				t.Errorf("%q has more items than the file has bytes", key)
			}
		}
		file, err := tensorfile.Decode(data, "fuzz")
		if err != nil || file.Format() != "gguf" {
			return
		}
		for _, info := range file.Tensors() {
			if _, err := file.Read(nil, info.Name); err != nil {
				t.Errorf("a tensor that was listed cannot be read: %v", err)
			}
		}
	})
}
