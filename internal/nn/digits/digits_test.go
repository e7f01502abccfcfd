package digits

import "testing"

// The figures are numpy's, for scikit-learn's load_digits.
func TestTheSplit(t *testing.T) {
	split := Load()
	for name, want := range map[string]struct {
		set    Set
		ink    float32
		counts [Classes]int
	}{
		"training": {split.Training, 449120, [Classes]int{136, 154, 151, 135, 143, 143, 151, 153, 138, 133}},
		"held out": {split.HeldOut, 112598, [Classes]int{42, 28, 26, 48, 38, 39, 30, 26, 36, 47}},
	} {
		var ink float32
		var counts [Classes]int
		for i, label := range want.set.Labels {
			counts[label]++
			for _, pixel := range want.set.Image(i) {
				ink += fullInk * pixel
			}
		}
		if ink != want.ink || counts != want.counts {
			t.Errorf("%s: ink %v and classes %v, want %v and %v", name, ink, counts, want.ink, want.counts)
		}
	}
}

func TestNoHeldOutDigitIsAlsoATrainingDigit(t *testing.T) {
	split, seen := Load(), map[[Pixels]float32]bool{}
	for i := range split.Training.Len() {
		seen[[Pixels]float32(split.Training.Image(i))] = true
	}
	for i := range split.HeldOut.Len() {
		if seen[[Pixels]float32(split.HeldOut.Image(i))] {
			t.Errorf("held-out digit %d is among the training digits", i)
		}
	}
}
