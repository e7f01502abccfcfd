package onnx_test

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// The files in testdata, and what onnx and ONNX Runtime make of them, come from scripts/record_onnx.py.

func open(t *testing.T, path string) *tensorfile.File {
	t.Helper()
	f, err := tensorfile.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return data
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error that says %q", err, want)
	}
}

func TestModelsReadAsONNXRuntimeDecodesThem(t *testing.T) {
	expected, files := open(t, "testdata/expected.npz"), map[string][]string{}
	for _, info := range expected.Tensors() {
		file, name, _ := strings.Cut(info.Name, "/")
		files[file] = append(files[file], name)
	}
	for file, names := range files {
		// Their matrix products round a little more: code*scale - zero*scale, and an input's scale.
		near := func(a, b float32) bool {
			return a == b || slices.Contains([]string{"hqq", "graphs", "act-order"}, file) && math.Abs(float64(a-b)) <= 1e-6*max(1, math.Abs(float64(b)))
		}
		f := open(t, "testdata/"+file+".onnx")
		var listed []string
		for _, info := range f.Tensors() {
			isActivations := info.Len() == 1 && (strings.HasSuffix(info.Name, "_scale") || strings.HasSuffix(info.Name, "_zero_point"))
			if !isActivations && !strings.HasSuffix(info.Name, "_reshape_shape") {
				listed = append(listed, info.Name)
			}
		}
		if slices.Sort(listed); !slices.Equal(listed, slices.Sorted(slices.Values(names))) {
			t.Errorf("%s lists %v and skips %v, want %v", file, listed, f.Skipped(), names)
		}
		for _, name := range names {
			info, _ := f.Find(name)
			wanted, _ := expected.Find(file + "/" + name)
			got, err := f.Read(nil, name)
			want, _ := expected.Read(nil, wanted.Name)
			if err != nil || !slices.Equal(info.Shape, wanted.Shape) || !slices.EqualFunc(got, want, near) {
				t.Errorf("%s is %v %v, %v\nwant %v %v", wanted.Name, info.Shape, got, err, wanted.Shape, want)
			}
		}
	}
}

func TestStoredFormatsAndCompanions(t *testing.T) {
	for _, c := range []struct {
		file, name, stored string
		bytes              int64 // codes, scales and zero points
		companion          string
	}{
		{"float", "gemm.weight", "", 36 * 4, "gemm.weight"},
		{"qdq", "gemm.weight", "qdq int8", 36 + 4 + 1, "gemm.weight_quantized"},
		{"qlinear", "conv.weight", "qlinear int8/channel", 36 + 3*4 + 3, "conv.weight_scale"},
		{"qlinear", "conv.bias", "qlinear int32/channel", 3 * 4, "conv.bias_quantized"},
		{"nbits4", "w", "nbits uint4/g16", 5 * (3*8 + 3*4 + 2), "w_Q4"},
		{"bnb-nf4", "w", "bnb nf4/g16", 100 + 13*4, "w_absmax"},
		{"graphs", "pair_int4", "qdq int4/g4", 24*4 + 8*4 + 4, "pair_int4.float"},
		{"graphs", "nested", "qdq uint8/g4", 32 + 8 + 4, "nested.codes"},
	} {
		f := open(t, "testdata/"+c.file+".onnx")
		if info, _ := f.Find(c.name); info.Stored != c.stored || info.Bytes != c.bytes {
			t.Errorf("%s: got %+v, want %q in %d bytes", c.file, info, c.stored, c.bytes)
		}
		if _, err := f.Read(nil, c.companion); err != nil {
			t.Error(err)
		}
	}
}

func TestWhatCannotBeDecodedIsSetApart(t *testing.T) {
	f := open(t, "testdata/undecodable.onnx")
	if listed := f.Tensors(); len(listed) != 1 || listed[0].Name != "norm" {
		t.Errorf("it lists %v, want only norm", listed)
	}
	if _, err := f.Read(nil, "experts"); err != nil {
		t.Errorf("the codes do not open by their name: %v", err)
	}
	types := open(t, "testdata/types.onnx")
	skipped := append(f.Skipped(), types.Skipped()...)
	for name, want := range map[string]string{"experts": "QMoE", "orphan": "not a constant", "misfit": "3 scales do not fit", "text": "text", "complex": "complex"} {
		if !slices.ContainsFunc(skipped, func(s tensorfile.Skipped) bool { return s.Name == name && strings.Contains(s.Reason, want) }) {
			t.Errorf("%s is not skipped for %q: %v", name, want, skipped)
		}
	}
	if types.Format() != "onnx" || types.Metadata()["task"] != "test" {
		t.Errorf("got %s with %v", types.Format(), types.Metadata())
	}
}

// message joins fields: a number, then an int, or the content as a string.
func message(fields ...any) string {
	var data []byte
	for pair := range slices.Chunk(fields, 2) {
		number := protowire.Number(pair[0].(int))
		if text, ok := pair[1].(string); ok {
			data = protowire.AppendString(protowire.AppendTag(data, number, protowire.BytesType), text)
		} else {
			data = protowire.AppendVarint(protowire.AppendTag(data, number, protowire.VarintType), uint64(pair[1].(int)))
		}
	}
	return string(data)
}

func model(graph string) []byte { return []byte(message(1, 10, 7, graph)) }

func externalModel(location string) []byte {
	tensor := func(name string) string {
		return message(5, message(1, 2, 2, 2, 8, name, 13, message(1, "location", 2, location), 14, 1))
	}
	return model(tensor("w") + tensor("head"))
}

func TestExternalDataStaysInTheModelsFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("model/sub", 0o700))
	for name, content := range map[string]string{"outside": "ab", "model/sub/data": "ab", "model/short": "a"} {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	outside, _ := filepath.Abs("outside")
	refused := map[string]string{"../outside": "outside the model's folder", outside: "outside the model's folder", "absent": "missing", "short": "truncated", "sub": "not an ordinary file"}
	_ = os.Symlink(outside, "model/link") // Windows may refuse, and Wine only claims to
	_, err := os.Lstat("model/link")
	hasLinks := err == nil
	if hasLinks {
		refused["link"] = "outside the model's folder"
	}
	for location, want := range refused {
		must(t, os.WriteFile("model/m.onnx", externalModel(location), 0o600))
		_, err := tensorfile.Open("model/m.onnx")
		wantError(t, err, want)
	}
	must(t, os.WriteFile("model/m.onnx", externalModel("sub/data"), 0o600))
	paths := []string{"model/m.onnx", "model"}
	if hasLinks { // as in Hugging Face's cache
		must(t, os.Mkdir("snapshot", 0o700))
		must(t, os.Symlink("../model/m.onnx", "snapshot/m.onnx"))
		must(t, os.Symlink("../model/sub", "snapshot/sub"))
		paths = append(paths, "snapshot/m.onnx")
	}
	for _, path := range paths {
		f := open(t, path)
		head, _ := f.Find("head")
		if values, err := f.Read(nil, "w"); !slices.Equal(values, []float32{'a', 'b'}) || len(f.Paths()) != 2 || head.Tied != "w" {
			t.Errorf("%s gives %v, %v from %v, and %+v", path, values, err, f.Paths(), head)
		}
	}
	_, err = tensorfile.Decode(externalModel("outside"), "memory")
	wantError(t, err, "opened by its path")
}

func TestBadModelsAreRefused(t *testing.T) {
	nested := ""
	for range 100 {
		nested = message(1, message(5, message(6, nested)))
	}
	for want, data := range map[string][]byte{
		"nested":           model(nested),
		"impossibly large": model(message(5, message(1, 1<<40, 1, 1<<40, 2, 1))),
		"damaged":          []byte(message(1, 10, 7, "\x2a\x7f", 2, "x")),
		"no ONNX graph":    []byte(message(1, 10, 2, "pytorch")),
		"limit of 100":     model(strings.Repeat(message(1, ""), 1<<20)),
	} {
		_, err := tensorfile.Decode(data, "bad")
		wantError(t, err, want)
	}
	whole := fixture(t, "qdq.onnx")
	for end := 4; end < len(whole)-400; end += 1 + end/50 { // Its end lists operator sets, which nothing needs.
		_, err := tensorfile.Decode(whole[:end], "cut")
		wantError(t, err, "truncated")
	}
	f, err := tensorfile.Decode(model(message(5, message(1, 1<<30, 2, 1, 8, "w", 4, "four"))), "lying")
	must(t, err)
	_, err = f.Read(nil, "w")
	wantError(t, err, "does not have the size")
}

func TestOpeningLeavesTheValuesInTheFile(t *testing.T) {
	data := model(message(5, message(1, 1<<20, 2, 1, 8, "w", 9, strings.Repeat("four", 1<<20))))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := tensorfile.Decode(data, "big")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > 1<<18 {
		t.Errorf("opening allocated %d bytes: %v", used, err)
	}
}

func FuzzONNX(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.onnx")
	for _, path := range paths {
		f.Add(fixture(f, filepath.Base(path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := tensorfile.Decode(data, "fuzz")
		if err != nil || file.Format() != "onnx" {
			return
		}
		for _, info := range file.Tensors() {
			if info.Name == "" || info.Shape == nil || info.Len() < 0 || info.Len() > 4*len(data) {
				t.Fatalf("listed %+v", info)
			}
			if values, err := file.Read(nil, info.Name); err == nil && len(values) != info.Len() {
				t.Errorf("read %d values for %+v", len(values), info)
			}
		}
	})
}
