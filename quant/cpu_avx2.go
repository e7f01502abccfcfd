//go:build amd64 && !purego

package quant

import (
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/simd"
)

func fastestLoops() loops {
	if simd.Available() {
		return avx2{}
	}
	return portable{}
}

// avx2 gives a tile's whole vectors to the assembly, and the rest to [portable].
type avx2 struct{ rest portable }

func (avx2) name() string { return "avx2" }

func (a avx2) fakeQuantize(w *worker, x, y []float32, mask []byte) {
	w.quantize(func(q simd.Quantizer) { simd.FakeQuantize(&q, x, y, mask) }, func() { a.rest.fakeQuantize(w, x, y, mask) })
}

func (a avx2) codes(w *worker, x []float32, codes []int32) {
	w.quantize(func(q simd.Quantizer) { simd.Codes(&q, x, codes) }, func() { a.rest.codes(w, x, codes) })
}

func (a avx2) bytes(w *worker, x []float32, codes []byte) {
	w.quantize(func(q simd.Quantizer) { simd.Bytes(&q, x, codes) }, func() { a.rest.bytes(w, x, codes) })
}

func (a avx2) dequantize(w *worker, y []float32, codes []byte, t device.Storage) {
	sign := 128 * oneIf[int32](t == device.Int8)
	w.quantize(func(q simd.Quantizer) { simd.Dequantize(&q, y, codes, sign) }, func() { a.rest.dequantize(w, y, codes, t) })
}

func (a avx2) differentiate(w *worker, x []float32, rule Rule) {
	w.quantize(func(q simd.Quantizer) {
		if q.Above, q.Below = q.Min, q.Max; rule != Learnable2020 {
			q.Above, q.Below = q.Min-1, q.Max+1
		}
		simd.Differentiate(&q, x, &w.slopes)
		if rule == StraightThrough {
			clear(w.slopes.Scale[:q.Len])
			clear(w.slopes.ZeroPoint[:q.Len])
		}
	}, func() { a.rest.differentiate(w, x, rule) })
}

func (a avx2) compare(w *worker, x []float32) {
	w.quantize(func(q simd.Quantizer) { simd.Compare(&q, x, &w.terms) }, func() { a.rest.compare(w, x) })
}

// minFloat32Sum is the fewest values for which summing in float32 saves time.
const minFloat32Sum = 256

// summarize gives up on a tile whose terms do not all fit in float32.
func (avx2) summarize(w *worker, x []float32, a *summaryArgs, codes *tally, total *device.Totals) int {
	rule, y := a.Rule, w.terms.Output[:]
	if len(x) < minFloat32Sum || rule == device.Learnable2020 {
		return 0
	}
	var q simd.Quantizer
	w.layParameters(&q)
	counted := new(simd.Tally)
	if codes != nil {
		counted = codes.expecting(q.Len)
	}
	if w.format == Int && rule == device.NoGradient && !a.binsOutputs() {
		y = nil
	}
	var t device.Totals
	underflow := simd.Summarize(&q, x, y, counted, rule != device.NoGradient, &t)
	if rule == device.StraightThrough {
		t.GradScale, t.GradZeroPoint = 0, 0
	}
	if all := t.Signal + t.Rounding + t.Clipping + t.GradInput + t.GradScale + t.GradZeroPoint; underflow || all-all != 0 {
		if codes != nil {
			codes.leaveOut(0, q.Len)
		}
		return 0
	}
	total.Add(&t)
	return q.Len
}

func (avx2) backward(w *worker, b *device.Backward, sums []device.GradientSums) int {
	if b.Sums == nil || b.Rule != device.Learnable && b.Rule != device.LSQ || b.StepTerms.Present() ||
		w.run < simd.Lanes || w.sets > 1 && w.run%simd.Lanes != 0 {
		return 0
	}
	var q simd.Quantizer
	w.layParameters(&q)
	dx := tileOf(w, floats(b.DX))
	if dx == nil {
		dx = w.unwantedY[:]
	}
	simd.Backward(&q, tileOf(w, floats(b.X)), tileOf(w, floats(b.DY)), dx, sums)
	return q.Len
}

// quantize shares the tile between a loop over its whole vectors and one over the rest.
func (w *worker) quantize(vectors func(simd.Quantizer), rest func()) {
	var q simd.Quantizer
	if w.layParameters(&q); q.Len > 0 {
		vectors(q)
	}
	if q.Len < w.len() {
		w.skipped = q.Len
		rest()
		w.skipped = 0
	}
}

// layParameters lays the tile's parameters over its whole vectors.
func (w *worker) layParameters(q *simd.Quantizer) {
	q.Kind, q.Len, q.Sets, q.Run = int(w.format), w.len()&^(simd.Lanes-1), w.sets, w.run
	q.Scale, q.ZeroPoint, q.TensorScale = &w.scales[w.set], &w.zeroPoints[w.set], w.tensorScale
	q.Min, q.Max = float32(w.grid.Min), float32(w.grid.Max)
	if w.format == NF4 {
		q.NormalFloat = normalFloatTree()
	}
	if w.sets == 1 {
		q.Run = q.Len
	} else if w.run > 1 && w.run%simd.Lanes != 0 {
		simd.Repeat(&w.laneScales, w.scales[w.set:][:w.sets], w.run)
		simd.Repeat(&w.laneZeros, w.zeroPoints[w.set:][:w.sets], w.run)
		q.Scale, q.ZeroPoint, q.Sets, q.Run = &w.laneScales[0], &w.laneZeros[0], q.Len, 1
	}
}

// normalFloatTree asks the scalar formula where each of its codes ends.
var normalFloatTree = sync.OnceValue(func() *simd.SearchTree {
	tree := new(simd.SearchTree)
	for code, level := range normalFloat {
		tree.Leaves[code%2][code/2] = level
	}
	for depth := range tree.Limits {
		for node := range 1 << depth {
			code := (2*node+1)<<(3-depth) - 1
			limit := math.Nextafter32((normalFloat[code]+normalFloat[code+1])/2, 1)
			for nearestNormalFloat(limit) > int32(code) {
				limit = math.Nextafter32(limit, -1)
			}
			tree.Limits[depth][node] = limit
		}
	}
	return tree
})

func (a avx2) extremes(w *worker, x []float32, ranges []simd.Range) {
	w.reduce(simd.Lanes, func(s simd.Shape) { simd.Extremes(&s, x, ranges) }, func() { a.rest.extremes(w, x, ranges) })
}

func (a avx2) sumGradients(w *worker, dy []float32, sums []device.GradientSums) {
	w.reduce(simd.SumLanes, func(s simd.Shape) { simd.SumGradients(&s, dy, &w.slopes, sums) },
		func() { a.rest.sumGradients(w, dy, sums) })
}

func (a avx2) sumTerms(w *worker, slopes *simd.Slopes, totals []device.Totals) {
	w.reduce(simd.SumLanes, func(s simd.Shape) { simd.SumTerms(&s, &w.terms, slopes, totals) },
		func() { a.rest.sumTerms(w, slopes, totals) })
}

// reduce goes along each of the tile's runs, or down each of its columns.
func (w *worker) reduce(lanes int, vectors func(simd.Shape), rest func()) {
	across := w.run
	s := simd.Shape{Count: w.sets, Pitch: w.run, Steps: w.run / lanes, Stride: lanes}
	if w.run == 1 {
		across = w.sets
		s = simd.Shape{Count: w.sets / lanes, Pitch: lanes, Steps: w.len() / w.sets, Stride: w.sets, Columns: true}
	}
	if across >= lanes {
		vectors(s)
	}
	if covered := across &^ (lanes - 1); covered < across {
		w.covered = covered
		rest()
		w.covered = 0
	}
}

func inVectors[T any](s []T) int { return len(s) &^ (simd.Lanes - 1) }

// expecting readies the tally for a loop over n values.
func (t *tally) expecting(n int) *simd.Tally {
	if had := len(t.Pending); had < n {
		t.Pending = slices.Grow(t.Pending, simd.TileLen-had)[:n]
		t.leaveOut(had, n)
	}
	return &t.Tally
}

// leaveOut replaces some pending numbers with ones that do not count.
func (t *tally) leaveOut(from, to int) {
	for i := from; i < to; i++ {
		t.Pending[i] = t.Size*t.Copies + int32(i%simd.Lanes)
	}
}

func (a avx2) count(t *tally, numbers []int32) {
	n := inVectors(numbers)
	if n > 0 {
		simd.Count(t.expecting(n), numbers[:n])
	}
	a.rest.count(t, numbers[n:])
}

func (a avx2) countBins(t *tally, x []float32, h *device.Histogram) {
	n := inVectors(x)
	if n > 0 {
		simd.CountBins(t.expecting(n), x[:n], (*simd.Histogram)(h))
	}
	a.rest.countBins(t, x[n:], h)
}

func (a avx2) countTopBits(t *tally, x []float32) {
	n := inVectors(x)
	if n > 0 {
		simd.CountTopBits(t.expecting(n), x[:n])
	}
	a.rest.countTopBits(t, x[n:])
}

func (a avx2) multiply(dst, left, right []float32) {
	simd.Multiply(dst, left, right)
	n := inVectors(dst)
	a.rest.multiply(dst[n:], left[n:], right[n:])
}

func (a avx2) multiplyBytes(dst, left []float32, right []byte) {
	simd.MultiplyBytes(dst, left, right)
	n := inVectors(dst)
	a.rest.multiplyBytes(dst[n:], left[n:], right[n:])
}

func (a avx2) add(dst []float32, offset float32) {
	simd.Add(dst, offset)
	a.rest.add(dst[inVectors(dst):], offset)
}

func (avx2) generate(dst []float32, r device.Recipe, first int) { simd.Fill(dst, r, first) }
