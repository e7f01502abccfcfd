package conformance

import (
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/quant"
)

func TestMoreThan2To31Values(t *testing.T) {
	dev := devicetest.CUDA(t)
	if testing.Short() || compute.KernelsOf(dev).Info().Memory < 16<<30 {
		t.Skip("needs 16 GiB on the GPU, and no -short")
	}
	bench{t: t, dev: dev}.reachesTheLastRow(1<<19+1, 4096)
}

// reachesTheLastRow runs each operator on a tensor that is zeros but for its end.
func (b bench) reachesTheLastRow(rows, columns int) {
	x := b.zeros(rows, columns)
	lastRow := must(x.Slice(rows-1, rows))
	ending := func(values ...float32) []float32 { return append(make([]float32, columns-len(values)), values...) }
	b.ok(lastRow.SetValues(ending(-1, 0.3, 6.5)))

	p := b.params(b.observer(quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Unsigned(4)}, x))
	b.sameParams(p, perTensor(p.Grid, 0.5, 2))
	b.within("the sum of squared errors", b.measure(p, x).MSE*float64(x.Len()), 0.04, 1e-6)

	var g quant.Gradients
	b.ok(b.quantizer(p).Backward(&g, x, x, quant.Learnable, 1))
	b.within("ds", g.Scale[0], 0.3*0.4, 1e-6)

	s := b.stored(x, quant.Encoding{Scale: p.Scale, ZeroPoint: p.ZeroPoint})
	b.same("the stored row", b.dequantized(must(s.Slice(rows-1, rows))), ending(-1, 0.5, 6.5))

	m := b.module(quant.ObserverConfig{Method: quant.Fused, Grid: p.Grid, Granularity: quant.PerChannel(0)})
	b.ok(m.Forward(x, nil, x))
	b.same("the last scales", b.params(m).Scale[rows-2:], []float32{0.1, 0.5})
	b.same("the last row", b.values(lastRow), ending(-1, 0.5, 6.5))
}

func TestOperatorsReachTheLastRow(t *testing.T) {
	eachDevice(t, func(b bench) { b.reachesTheLastRow(33, 4096) })
}
