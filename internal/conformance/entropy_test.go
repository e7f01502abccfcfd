package conformance

import (
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// usualEntropyReach is the search that TensorRT made usual: 2048 even bins of
// the magnitudes, of which the first takes the count of the second, and of
// which at least 128 are kept.
func usualEntropyReach(values []float32, levels int) float32 {
	top := max(slices.Max(values), -slices.Min(values))
	counts := make([]float64, 2048)
	for _, v := range values {
		counts[min(int(max(v, -v)/top*2048), 2047)]++
	}
	counts[0] = counts[1]
	var total float64
	for _, count := range counts {
		total += count
	}
	least, best := math.Inf(1), 0
	for n := 128; n <= 2048; n += 8 {
		sums, used, kept := make([]float64, levels), make([]float64, levels), 0.0
		for i, count := range counts[:n] {
			sums[i*levels/n], used[i*levels/n], kept = sums[i*levels/n]+count, used[i*levels/n]+min(count, 1), kept+count
		}
		var divergence float64
		for i, count := range counts[:n] {
			p, q := count/total, min(count, 1)*sums[i*levels/n]/max(used[i*levels/n], 1)/kept
			if i == n-1 {
				p += 1 - kept/total
			}
			if p > 0 {
				divergence += p * math.Log(p/q)
			}
		}
		if divergence < least {
			least, best = divergence, n
		}
	}
	return top * float32(best) / 2048
}

func TestEntropyKeepsUpWithTheUsualSearchOnPeakedData(t *testing.T) {
	gelu := func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }
	for name, shape := range map[string]func(gaussian float64) float64{
		"gaussian":        func(x float64) float64 { return x },
		"mostly-off GELU": func(x float64) float64 { return gelu(2*x - 3) },
		"nearly-off GELU": func(x float64) float64 { return gelu(4*x - 9) },
		"SiLU":            func(x float64) float64 { return (4*x - 6) / (1 + math.Exp(6-4*x)) },
		"leaky ReLU":      func(x float64) float64 { return max(x-1, (x-1)/100) },
		"squared ReLU":    func(x float64) float64 { return max(x, 0) * x },
		"ELU":             func(x float64) float64 { return max(10*x-10, math.Expm1(min(10*x-10, 0))) },
		"log-normal":      func(x float64) float64 { return math.Exp(2 * x) },
		"nearly pruned":   func(x float64) float64 { return x * min(1, math.Pow(x/1.6, 20)) },
	} {
		values := sample(device.Gaussian, 9, 50000, 1)
		for i, v := range values {
			values[i] = float32(shape(float64(v)))
		}
		for _, grid := range []quant.Grid{quant.Signed(4), quant.Signed(8)} {
			reach := usualEntropyReach(values, grid.Levels()/2)
			eachDevice(t, func(b bench) {
				x, ends := b.tensor(values), b.tensor([]float32{-reach, reach})
				usual := b.measure(b.params(b.observer(quant.ObserverConfig{Grid: grid, Symmetric: true}, ends)), x).SQNR
				for _, symmetric := range []bool{true, false} {
					config := quant.ObserverConfig{Method: quant.Entropy, Grid: grid, Symmetric: symmetric}
					if got := b.measure(b.params(b.observer(config, x)), x).SQNR; got < usual-1.5 {
						b.errorf("%s on %v, symmetric %v: %.1f dB, where the usual search has %.1f", name, grid, symmetric, got, usual)
					}
				}
			})
		}
	}
}
