package loghist

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSumsAgreeWithTheBinByBinError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		size, offset := math.Pow(10, 40*random.Float64()-20), []float64{0, 0, 3, -3, 1000}[random.IntN(5)]
		values := make([]float32, 1+random.IntN(1+random.IntN(2000)))
		for i := range values {
			values[i] = float32(size * (offset + random.NormFloat64()) * []float64{1, 1, 1, 0, 50}[random.IntN(5)])
		}
		h := New(countsOf(values...), slices.Min(values), slices.Max(values))
		sums := h.Sums()
		for range 40 {
			l := Levels{Step: size * math.Pow(10, 9*random.Float64()-4), Gaps: float64(random.IntN(1 << random.IntN(17)))}
			if l.First = (0.2 - 1.4*random.Float64()) * l.Gaps; random.IntN(4) > 0 {
				l.First = math.Round(l.First)
			}
			wantRounding, wantClipping := h.SquaredError(l)
			rounding, clipping := sums.SquaredError(l)
			// Bin by bin, a narrow bin far from the end of a long grid loses digits.
			slack := 1e-9 * (1 + l.Gaps) * (wantRounding + wantClipping)
			expect(t, "rounding", rounding, wantRounding, slack)
			expect(t, "clipping", clipping, wantClipping, slack)
		}
	}
}

func TestPowerOfEvenData(t *testing.T) {
	// 80 values on -4 … 4 have the mean square 16/3.
	expect(t, "the power", Histogram{{-4, -1, 30}, {-1, 0.3, 13}, {0.3, 4, 37}}.Sums().Power(), 80*16.0/3, 1e-9)
}
