package feature_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestGradientsAreTheSelectedSets(t *testing.T) {
	x := []float32{0.3, -1.7, 0.9, 2.2, -0.4, 1.1, 0.6, -2.9, 1.4, -0.8}
	data := "data=" + saveTensor(t, x, 2, 5)
	for settings, sets := range map[string][][]int{
		"bits=3 axis=0":           {{0, 1, 2, 3, 4}, {5, 6, 7, 8, 9}},
		"bits=3 axis=1":           {{0, 5}, {1, 6}, {4, 9}},
		"bits=3 group=3":          {{0, 1, 2}, {3, 4}, {5, 6, 7}, {8, 9}},
		"format=nvfp4":            {{0, 1, 2, 3, 4}, {5, 6, 7, 8, 9}},
		"axis=0 fake-quant=false": {{5, 6, 7, 8, 9}},
	} {
		b := open(t, data+" view=gradients reduction=sum "+settings)
		for _, set := range sets {
			s := b.do(fmt.Sprint("index ", set[len(set)-1]))
			want := 0.0 // Σ 2(y-x) where the gradient passes
			for _, i := range set {
				if v := s.Params.Scalar(s.Set).Quantize(x[i]); v.Mask && s.FakeQuant {
					want += 2 * float64(v.Output-x[i])
				}
			}
			b.expect("grad-input", want, 1e-6)
		}
	}
}

func TestGradientsAxisFitsTheSelectedGroup(t *testing.T) {
	x := make([]float32, 96)
	for i := range x {
		x[i] = float32(i%32-16) / 16 * []float32{0.01, 1, 100}[i/32]
	}
	for _, settings := range []string{"bits=4 group=32", "format=q4_0"} {
		b := open(t, "data="+saveTensor(t, x, 96)+" view=gradients "+settings)
		s := b.do()
		for group, reach := range []float64{0.01, 1, 100} {
			if w := s.Window; s.Set != group || w.Lo > -0.85*reach || w.Hi < 0.85*reach || math.Max(-w.Lo, w.Hi) > 2*reach {
				t.Errorf("%s: group %d has the axis %v, want group %d and about ±%v", settings, s.Set, w, group, reach)
			}
			s = b.do("turn index +")
		}
	}
}

func TestLearningIsToldFromItsFirstStep(t *testing.T) {
	b := open(t, "data=gaussian bits=4 view=gradients scale=1")
	if got := b.do("learn 400").Insight; !strings.HasPrefix(got, "In 400 steps the scale went from 1 to ") {
		t.Errorf("after 400 steps: %q", got)
	}
	if got := b.do("stream 1", "learn 5").Insight; !strings.HasPrefix(got, "In 5 steps ") {
		t.Errorf("after 5 steps on the next batch: %q", got)
	}
}
