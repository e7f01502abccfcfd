package lab_test

import (
	"fmt"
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
