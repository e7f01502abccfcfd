package job

import (
	"slices"
	"testing"
)

func TestPartsAddUpToTheWhole(t *testing.T) {
	var shares []float64
	whole := WithProgress(t.Context(), func(done, total int) { shares = append(shares, float64(done)/float64(total)) })
	if err := Step(Part(Part(whole, 1, 2), 1, 4), 1, 2); err != nil {
		t.Fatal(err)
	}
	if want := []float64{1. / 2, 1./2 + 1./8, 1./2 + 1./8 + 1./16}; !slices.Equal(shares, want) {
		t.Errorf("got %v, want %v", shares, want)
	}
}
