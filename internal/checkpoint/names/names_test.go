package names_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

func open(t *testing.T, path string) *tensorfile.File {
	t.Helper()
	file, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func fileOf(t *testing.T, arrays ...tensorfile.Array) *names.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.npz")
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	return names.Of(open(t, path))
}

// counting holds 0, 1, 2 and so on.
func counting(name string, shape ...int) tensorfile.Array {
	values := make([]float32, tensorfile.Info{Shape: shape}.Len())
	for i := range values {
		values[i] = float32(i)
	}
	return tensorfile.Array{Name: name, Shape: shape, Data: values}
}

func TestAConvertedModelReadsAsItsOriginal(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.gguf")
	if len(paths) < 14 {
		t.Fatalf("only %d models", len(paths))
	}
	for _, path := range paths {
		converted, original := names.Of(open(t, path)), names.Of(open(t, strings.TrimSuffix(path, "gguf")+"safetensors"))
		unseen := 0
		for _, tensor := range original.Tensors {
			unseen += tensor.Len()
		}
		for _, tensor := range converted.Tensors {
			got, err := converted.Read(nil, "model."+tensor.Name)
			if err != nil {
				t.Fatal(err)
			}
			want, err := original.Read(nil, tensor.Name)
			// Adding 1 to a norm may round it.
			if err != nil || !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 3e-7 }) {
				t.Errorf("%s: %s is %v, want %v (%v)", path, tensor.InFile, got, want, err)
			}
			if other, _ := original.Find(tensor.Name); len(tensor.Shape) > 1 && !slices.Equal(tensor.Shape, other.Shape) {
				t.Errorf("%s: %s is %v, want %v", path, tensor.InFile, tensor.Shape, other.Shape)
			}
			unseen -= tensor.Len()
		}
		if unseen != 0 || converted.Foreign {
			t.Errorf("%s lacks %d values", path, unseen)
		}
	}
}

func TestOnlyGPT2sLayoutIsTransposed(t *testing.T) {
	for _, c := range []struct {
		attention []int
		want      []float32
	}{{[]int{2, 6}, []float32{0, 2, 1, 3}}, {[]int{6, 2}, []float32{0, 1, 2, 3}}} {
		m := fileOf(t, counting("transformer.h.0.attn.c_attn.weight", c.attention...), counting("transformer.h.0.attn.c_proj.weight", 2, 2))
		if got, err := m.Read(nil, "h.0.attn.c_proj.weight"); !slices.Equal(got, c.want) || !slices.Equal(m.Tensors[0].Shape, []int{6, 2}) {
			t.Errorf("beside a c_attn of %v, c_proj is %v (%v)", c.attention, got, err)
		}
	}
}

func TestAWrapperStaysWhereItTellsTwoTensorsApart(t *testing.T) {
	m := fileOf(t, counting("model.fc.weight", 2), counting("fc.weight", 3), counting("module._orig_mod.fc.bias", 4), counting("modelling.bias", 5))
	for name, want := range map[string]int{"model.fc.weight": 2, "fc.weight": 3, "fc.bias": 4, "model.fc.bias": 4, "modelling.bias": 5} {
		if got, err := m.Read(nil, name); len(got) != want {
			t.Errorf("%s has %d values (%v), want %d", name, len(got), err, want)
		}
	}
	if _, err := m.Read(nil, names.Head); err == nil {
		t.Error("a head was found where there is no embedding")
	}
}

func TestAMissingHeadIsTheEmbedding(t *testing.T) {
	for path, want := range map[string]string{"llama.gguf": "token_embd.weight", "llama.safetensors": "model.embed_tokens.weight", "qwen2.gguf": ""} {
		if head, ok := names.Of(open(t, "testdata/"+path)).Find(names.Head); !ok || head.Tied != want {
			t.Errorf("%s: the head is tied to %q, want %q", path, head.Tied, want)
		}
	}
}

func TestWhatIsNotKnownIsNotGuessed(t *testing.T) {
	data, err := os.ReadFile("testdata/llama.gguf")
	if err != nil {
		t.Fatal(err)
	}
	edited := func(from, to string) *names.Model {
		file, err := tensorfile.Decode(bytes.ReplaceAll(data, []byte(from), []byte(to)), "edited")
		if err != nil {
			t.Fatal(err)
		}
		return names.Of(file)
	}
	m := edited("llama", "other")
	if _, translated := m.Find("embed_tokens.weight"); translated || !m.Foreign {
		t.Error("an unknown architecture was translated")
	}
	if _, err := edited("head_count", "head_cover").Read(nil, "layers.0.self_attn.q_proj.weight"); err == nil || !strings.Contains(err.Error(), "number of heads") {
		t.Errorf("q without a number of heads: %v", err)
	}
}
