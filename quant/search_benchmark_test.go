package quant_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/quantscope/quantscope/quant"
)

// BenchmarkSearch times a batch and the search that follows it.
func BenchmarkSearch(b *testing.B) {
	for _, method := range []quant.Method{quant.Histogram, quant.Percentile, quant.MSE, quant.Entropy} {
		for _, n := range []int{32, 1 << 10, 1 << 17} {
			for _, bits := range []int{4, 8} {
				b.Run(fmt.Sprintf("%v/n=%d/bits=%d", method, n, bits), func(b *testing.B) {
					random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, n)
					for i := range values {
						values[i] = float32(random.NormFloat64())
					}
					x := must(quant.CPU().TensorOf(values))
					o := must(quant.CPU().NewObserver(quant.ObserverConfig{Method: method, Grid: quant.Unsigned(bits)}))
					b.ReportAllocs()
					for b.Loop() {
						if err := o.Observe(x); err != nil {
							b.Fatal(err)
						}
						must(o.Params())
					}
				})
			}
		}
	}
}

// BenchmarkWidening times a batch that makes the histogram observer move its counts.
func BenchmarkWidening(b *testing.B) {
	narrow, wide := must(quant.CPU().TensorOf([]float32{-1, 0, 1})), must(quant.CPU().TensorOf([]float32{-1.1, 1.2}))
	o := must(quant.CPU().NewObserver(must(quant.Preset("histogram"))))
	b.ReportAllocs()
	for b.Loop() {
		o.Reset()
		if err := errors.Join(o.Observe(narrow), o.Observe(wide)); err != nil {
			b.Fatal(err)
		}
	}
}
