package cpu

import (
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

var masking = operator[flatArgs, none]{long: true, visit: func(a *flatArgs, w *worker, _ []none) {
	w.multiplyBytes(tileOf(w, floats(a.dst)), tileOf(w, floats(a.src)), tileOf(w, a.mask.Host))
}}

func (c Device) MaskGradient(dx, dy, mask device.Buffer) error {
	masking.over(c, device.Whole(mask.Size), flatArgs{dst: dx, src: dy, mask: mask})
	return nil
}

var (
	passingBack = operator[device.Backward, device.GradientSums]{visit: backwardTile}
	summingBack = operator[device.Backward, device.GradientSums]{
		visit: backwardTile,
		merge: func(into, from *device.GradientSums) {
			into.Scale += from.Scale
			into.ZeroPoint += from.ZeroPoint
		},
		finish: func(b *device.Backward, first int, sums []device.GradientSums) { copy(b.Sums[first:], sums) },
	}
)

func (c Device) Backward(b device.Backward) error {
	if b.Sums == nil {
		passingBack.run(c, &b.Quantizer, b)
	} else {
		summingBack.run(c, &b.Quantizer, b)
	}
	return nil
}

func backwardTile(b *device.Backward, w *worker, sums []device.GradientSums) {
	if w.skipped = w.backward(w, b, sums); w.skipped == w.len() {
		return
	}
	dy, steps := tileOf(w, floats(b.DY)), w.remainingLoops()
	steps.differentiate(w, tileOf(w, floats(b.X)), b.Rule)
	if b.Sums != nil {
		steps.sumGradients(w, dy, sums)
	}
	if terms := tileOf(w, floats(b.StepTerms)); terms != nil {
		for set, span := range w.spans {
			factor := floats(b.Factors)[w.setOfColumn(w.set+set)]
			for i := span.from; i < span.to; i += span.step {
				terms[i] = formula.StepTerm(w.derivatives.Scale[i], dy[i], factor, b.Beta, terms[i])
			}
		}
	}
	if b.DX.Present() { // last, since dx may be dy
		steps.multiply(tileOf(w, floats(b.DX))[w.skipped:], dy[w.skipped:], w.derivatives.Input[w.skipped:])
	}
}
