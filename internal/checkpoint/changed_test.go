package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func TestAFileThatChangesEndsTheWork(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.safetensors")
	var arrays []tensorfile.Array
	for _, name := range []string{"a", "b", "c"} {
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: []int{1}, Data: []float32{1}})
	}
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	file, err := tensorfile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	err = eachTensor(t.Context(), quant.CPU(), file, List(file.Tensors(), nil), func(Tensor, *quant.Tensor, error) error { return os.Truncate(path, 20) })
	if !errors.Is(err, tensorfile.ErrChanged) {
		t.Errorf("got %v", err)
	}
}
