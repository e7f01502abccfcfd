package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

func TestAnOutputNeverReplacesAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	const first, second = "m-00001-of-00002.safetensors", "m-00002-of-00002.safetensors"
	for path, name := range map[string]string{first: "a", second: "b"} {
		if err := tensorfile.Save(path, []tensorfile.Array{{Name: name, Shape: []int{1}, Data: []float32{1}}}); err != nil {
			t.Fatal(err)
		}
	}
	outputs := []string{"./" + first, second}
	for name, link := range map[string]func(string, string) error{"hard.npz": os.Link, "soft.npz": os.Symlink} {
		_ = link(first, name) // not every system makes both kinds
		if _, err := os.Lstat(name); err == nil {
			outputs = append(outputs, name)
		}
	}
	for _, out := range outputs {
		var stderr strings.Builder
		status := runWithoutGPU(nil, io.Discard, &stderr, "quantize", ".", "--tensor", "a", "--out", out)
		if status != exitWrongCall || !strings.Contains(stderr.String(), "would replace the input") {
			t.Errorf("%s: exit status %d, and %q", out, status, &stderr)
		}
	}
}
