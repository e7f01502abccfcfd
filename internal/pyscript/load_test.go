package pyscript

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
)

// Whatever the readers learn to take, only a plain array is left to Python's libraries.
func TestEachFileHasALoaderThatCanReadIt(t *testing.T) {
	const numpy = "torch.tensor(np.load("
	for spec, want := range map[string]string{
		"plain.npy": numpy, "fortran-big-endian.npy": numpy, "stored.npz:fortran": numpy,
		"types.safetensors:bfloat16": "safe_open(", "sharded:b.weight": "safe_open(",
		"sharded/model-00001-of-00002.safetensors:a.bias": "safe_open(",
		"types.safetensors:float8_e8m0fnu":                "read(", "protocol5.pt:0": "read(", "whole-model.pt:0.weight": "read(",
	} {
		_, file, err := dataset.ReadTensor("../tensorfile/testdata/recorded/" + spec)
		if err != nil {
			t.Fatal(err)
		}
		s := &script{imports: map[string]bool{}}
		if got, _ := s.load(file, 1000); !strings.HasPrefix(got, want) {
			t.Errorf("%s is loaded by %s, want %s", spec, got, want)
		}
	}
}
