package cli

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// The words are as bash, zsh and fish pass them.
func TestCompletion(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	arrays := []tensorfile.Array{{Name: "weight", Shape: []int{1}, Data: []float32{1}}, {Name: "bias", Shape: []int{1}, Data: []float32{2}}}
	if err := errors.Join(tensorfile.Save("my net.npz", arrays), os.WriteFile("scratch.yaml", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ words, want []string }{
		{[]string{"play", "sc"}, []string{"scale", "scratch.yaml"}},
		{[]string{"play", "tour", "sc"}, nil},
		{[]string{"report", "toy"}, []string{"toy-model", "toy-model-q4"}},
		{[]string{"toy-model:mlp"}, []string{"toy-model:mlp.down.weight", "toy-model:mlp.up.weight"}},
		{[]string{"~/my net.npz:w"}, []string{"~/my net.npz:weight"}},
		{[]string{`my\ net.npz:w`}, []string{"my net.npz:weight"}},
		{[]string{"my net.npz", "--tensor", ""}, []string{"weight", "bias"}},
		{[]string{`my\ net.npz`, "--tensor", "w"}, []string{"weight"}},
		{[]string{"--data", "toy-model", "--tensor", "h"}, []string{"head.weight"}},
	} {
		var got []string
		for line := range strings.Lines(string(succeed(t, nil, append([]string{"__complete"}, c.words...)...))) {
			if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); word[0] != ':' {
				got = append(got, word)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q completes to %q, want %q", c.words, got, c.want)
		}
	}
}
