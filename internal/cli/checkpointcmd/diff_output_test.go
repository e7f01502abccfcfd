package checkpointcmd

import (
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

func TestAReasonIsGivenOnce(t *testing.T) {
	skipped := []tensorfile.Skipped{{Name: "z", Reason: "misshapen"}}
	for _, name := range "abcdefghijklmno" {
		skipped = append(skipped, tensorfile.Skipped{Name: string(name), Reason: "unrelated"})
	}
	want := []string{"z: misshapen", "a, b, c, d, e, f, g, h, i, j, k, l and 3 more: unrelated"}
	if got := byReason(skipped); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
