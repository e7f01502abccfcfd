package feature_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/inspect"
)

func TestInspectShowsTheBlockThatQuantizedTheValue(t *testing.T) {
	// Rows of 128, and a last super-block of 44 values.
	for _, settings := range []string{"format=q2_k size=4096 index=700", "format=q3_k size=300 index=299", "format=q4_k index=3000", "format=q6_k data=outliers index=255"} {
		s := open(t, "view=inspect "+settings).do()
		in := s.Charts.(*inspect.Charts)
		b := in.SuperBlock
		if scale, minimum := b.Sub(b.Selected()); scale != s.Scale() || minimum != s.Params.ZeroPoint[s.Set] || int32(b.Codes[b.At]) != in.Code || b.X[b.At] != in.X {
			t.Errorf("%s: the block has %v and %v for x = %v, and the quantizer %v and %v", settings, scale, minimum, b.X[b.At], s.Scale(), s.Params.ZeroPoint[s.Set])
		}
	}
}

func TestAKQuantNamesItsLimits(t *testing.T) {
	for peak, cause := range map[float32]string{1e12: "overflows", 1e-12: "underflows"} {
		file := saveTensor(t, slices.Repeat([]float32{peak, -peak / 3}, 128), 256)
		for _, format := range []string{"q4_k", "q6_k"} {
			if limit := open(t, "format="+format+" data="+file).do().Limit(); !strings.Contains(limit, cause) {
				t.Errorf("%s at %g: %q", format, peak, limit)
			}
		}
	}
}
