//go:build !purego

package cpu

import (
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/cpu/avx2"
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

func vectorLoops() []loops {
	switch {
	case avx2.WideAvailable():
		return []loops{avx2Loops{}, avx2Loops{wide: true}}
	case avx2.Available():
		return []loops{avx2Loops{}}
	}
	return nil
}

// avx2Loops gives a tile's whole vectors to the assembly, and the rest to [portable].
type avx2Loops struct {
	rest portable
	wide bool // AVX-512 takes the two loops that arithmetic bounds
}

func (a avx2Loops) name() string {
	if a.wide {
		return "avx512"
	}
	return "avx2"
}

func (avx2Loops) lanes() int { return avx2.Lanes }

func (a avx2Loops) fakeQuantize(w *worker, x, y []float32, mask []byte) {
	w.quantize(func(q avx2.Quantizer) { avx2.FakeQuantize(&q, x, y, mask) }, func() { a.rest.fakeQuantize(w, x, y, mask) })
}

func (a avx2Loops) codes(w *worker, x []float32, codes []int32) {
	w.quantize(func(q avx2.Quantizer) { avx2.Codes(&q, x, codes) }, func() { a.rest.codes(w, x, codes) })
}

func (a avx2Loops) bytes(w *worker, x []float32, codes []byte) {
	w.quantize(func(q avx2.Quantizer) { avx2.Bytes(&q, x, codes) }, func() { a.rest.bytes(w, x, codes) })
}

func (a avx2Loops) dequantize(w *worker, y []float32, codes []byte, t device.Storage) {
	sign := 128 * formula.OneIf[int32](t == device.Int8)
	w.quantize(func(q avx2.Quantizer) { avx2.Dequantize(&q, y, codes, sign) }, func() { a.rest.dequantize(w, y, codes, t) })
}

func (a avx2Loops) differentiate(w *worker, x []float32, rule device.Rule) {
	w.quantize(func(q avx2.Quantizer) {
		if q.Above, q.Below = q.Min, q.Max; rule != device.Learnable2020 {
			q.Above, q.Below = q.Min-1, q.Max+1
		}
		avx2.Differentiate(&q, x, &w.derivatives)
		if rule == device.StraightThrough {
			clear(w.derivatives.Scale[:q.Len])
			clear(w.derivatives.ZeroPoint[:q.Len])
		}
	}, func() { a.rest.differentiate(w, x, rule) })
}

func (a avx2Loops) compare(w *worker, x []float32) {
	w.quantize(func(q avx2.Quantizer) { avx2.Compare(&q, x, &w.terms) }, func() { a.rest.compare(w, x) })
}

// minFloat32Sum is the fewest values for which summing in float32 saves time.
const minFloat32Sum = 256

// summarize gives up on a tile whose terms do not all fit in float32.
func (v avx2Loops) summarize(w *worker, x []float32, a *summaryArgs, codes *counter, total *device.Totals) int {
	rule, y := a.Rule, w.terms.Output[:]
	if len(x) < minFloat32Sum || rule == device.Learnable2020 {
		return 0
	}
	var q avx2.Quantizer
	w.layParameters(&q)
	counted := new(vector.Counter)
	if codes != nil {
		counted = codes.expecting(q.Len)
	}
	if w.kind == device.Affine && rule == device.NoGradient && !a.binsOutputs() {
		y = nil
	}
	var t device.Totals
	var underflow bool
	if v.wide && q.FitsWide() {
		underflow = avx2.WideSummarize(&q, x, y, counted, rule != device.NoGradient, &t)
	} else {
		underflow = avx2.Summarize(&q, x, y, counted, rule != device.NoGradient, &t)
	}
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

func (a avx2Loops) backward(w *worker, b *device.Backward, sums []device.GradientSums) int {
	if b.Sums == nil || b.Rule != device.Learnable && b.Rule != device.LSQ || b.StepTerms.Present() ||
		w.run < avx2.Lanes || w.sets > 1 && w.run%avx2.Lanes != 0 {
		return 0
	}
	var q avx2.Quantizer
	w.layParameters(&q)
	dx := tileOf(w, floats(b.DX))
	if dx == nil {
		dx = w.unwantedY[:]
	}
	if x, dy := tileOf(w, floats(b.X)), tileOf(w, floats(b.DY)); a.wide && q.FitsWide() {
		avx2.WideBackward(&q, x, dy, dx, sums)
	} else {
		avx2.Backward(&q, x, dy, dx, sums)
	}
	return q.Len
}

// quantize shares the tile between a loop over its whole vectors and one over the rest.
func (w *worker) quantize(vectors func(avx2.Quantizer), rest func()) {
	var q avx2.Quantizer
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
func (w *worker) layParameters(q *avx2.Quantizer) {
	q.Kind, q.Len, q.Sets, q.Run = int(w.kind), w.len()&^(avx2.Lanes-1), w.sets, w.run
	q.Scale, q.ZeroPoint, q.TensorScale = &w.scales[w.set], &w.zeroPoints[w.set], w.tensorScale
	q.Min, q.Max = float32(w.grid.Min), float32(w.grid.Max)
	if w.kind == device.NF4 {
		q.NormalFloat = normalFloatTree()
	} else if w.kind.IsKQuant() { // they share a loop
		q.Kind, q.Zero, q.Max = int(device.Q2K), -formula.Codecs[w.kind].Levels.Level(0), float32(formula.Codecs[w.kind].Codes.Max)
	}
	if w.sets == 1 {
		q.Run = q.Len
	} else if w.run > 1 && w.run%avx2.Lanes != 0 {
		avx2.Repeat(&w.laneScales, w.scales[w.set:][:w.sets], w.run)
		avx2.Repeat(&w.laneZeros, w.zeroPoints[w.set:][:w.sets], w.run)
		q.Scale, q.ZeroPoint, q.Sets, q.Run = &w.laneScales[0], &w.laneZeros[0], q.Len, 1
	}
}

// normalFloatTree asks the scalar formula where each of its codes ends.
var normalFloatTree = sync.OnceValue(func() *avx2.SearchTree {
	isAbove := func(x float32, code int) bool {
		_, _, nearest, _ := formula.NormalFloat.Nearest(x)
		return int(nearest) > code
	}
	tree := new(avx2.SearchTree)
	for code, level := range formula.NormalFloat {
		tree.Leaves[code%2][code/2] = level
	}
	for depth := range tree.Limits {
		for node := range 1 << depth {
			code := (2*node+1)<<(3-depth) - 1
			limit := math.Nextafter32((formula.NormalFloat[code]+formula.NormalFloat[code+1])/2, 1)
			for isAbove(limit, code) {
				limit = math.Nextafter32(limit, -1)
			}
			tree.Limits[depth][node] = limit
		}
	}
	return tree
})

func (a avx2Loops) extremes(w *worker, x []float32, ranges []vector.Range) {
	w.reduce(avx2.Lanes, func(s avx2.Shape) { avx2.Extremes(&s, x, ranges) }, func() { a.rest.extremes(w, x, ranges) })
}

func (a avx2Loops) sumGradients(w *worker, dy []float32, sums []device.GradientSums) {
	w.reduce(avx2.SumLanes, func(s avx2.Shape) { avx2.SumGradients(&s, dy, &w.derivatives, sums) },
		func() { a.rest.sumGradients(w, dy, sums) })
}

func (a avx2Loops) sumTerms(w *worker, derivatives *vector.Derivatives, totals []device.Totals) {
	w.reduce(avx2.SumLanes, func(s avx2.Shape) { avx2.SumTerms(&s, &w.terms, derivatives, totals) },
		func() { a.rest.sumTerms(w, derivatives, totals) })
}

// reduce goes along each of the tile's runs, or down each of its columns.
func (w *worker) reduce(lanes int, vectors func(avx2.Shape), rest func()) {
	across := w.run
	s := avx2.Shape{Count: w.sets, Pitch: w.run, Steps: w.run / lanes, Stride: lanes}
	if w.run == 1 {
		across = w.sets
		s = avx2.Shape{Count: w.sets / lanes, Pitch: lanes, Steps: w.len() / w.sets, Stride: w.sets, Columns: true}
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

func inVectors[T any](s []T) int { return len(s) &^ (avx2.Lanes - 1) }

// expecting readies the counter for a loop over n values.
func (t *counter) expecting(n int) *vector.Counter {
	if had := len(t.Pending); had < n {
		t.Pending = slices.Grow(t.Pending, vector.TileLen-had)[:n]
		t.leaveOut(had, n)
	}
	return &t.Counter
}

// leaveOut replaces some pending numbers with ones that do not count.
func (t *counter) leaveOut(from, to int) {
	for i := from; i < to; i++ {
		t.Pending[i] = t.Size*t.Copies + int32(i%avx2.Lanes)
	}
}

func (a avx2Loops) count(t *counter, numbers []int32) {
	n := inVectors(numbers)
	if n > 0 {
		avx2.Count(t.expecting(n), numbers[:n])
	}
	a.rest.count(t, numbers[n:])
}

func (a avx2Loops) countBins(t *counter, x []float32, h *device.Histogram) {
	n := inVectors(x)
	if n > 0 {
		avx2.CountBins(t.expecting(n), x[:n], h)
	}
	a.rest.countBins(t, x[n:], h)
}

func (a avx2Loops) countTopBits(t *counter, x []float32) {
	n := inVectors(x)
	if n > 0 {
		avx2.CountTopBits(t.expecting(n), x[:n])
	}
	a.rest.countTopBits(t, x[n:])
}

func (a avx2Loops) multiply(dst, left, right []float32) {
	avx2.Multiply(dst, left, right)
	n := inVectors(dst)
	a.rest.multiply(dst[n:], left[n:], right[n:])
}

func (a avx2Loops) multiplyBytes(dst, left []float32, right []byte) {
	avx2.MultiplyBytes(dst, left, right)
	n := inVectors(dst)
	a.rest.multiplyBytes(dst[n:], left[n:], right[n:])
}

func (a avx2Loops) add(dst []float32, offset float32) {
	avx2.Add(dst, offset)
	a.rest.add(dst[inVectors(dst):], offset)
}

func (avx2Loops) generate(dst []float32, r device.Recipe, first int) { avx2.Fill(dst, r, first) }
