//go:build (amd64 || arm64) && !purego

package cpu

import (
	"math"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/cpu/assembly"
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

func vectorLoops() (all []loops) {
	for _, set := range assembly.Available() {
		all = append(all, assemblyLoops{set: set})
	}
	return all
}

// assemblyLoops gives a tile's whole vectors to the assembly, and the rest to [portable].
type assemblyLoops struct {
	set  assembly.InstructionSet
	rest portable
}

func (a assemblyLoops) name() string { return string(a.set) }
func (assemblyLoops) lanes() int     { return assembly.Lanes }

func (a assemblyLoops) fakeQuantize(w *worker, x, y []float32, mask []byte) {
	w.quantize(func(q assembly.Quantizer) { assembly.FakeQuantize(&q, x, y, mask) }, func() { a.rest.fakeQuantize(w, x, y, mask) })
}

func (a assemblyLoops) codes(w *worker, x []float32, codes []int32) {
	w.quantize(func(q assembly.Quantizer) { assembly.Codes(&q, x, codes) }, func() { a.rest.codes(w, x, codes) })
}

func (a assemblyLoops) bytes(w *worker, x []float32, codes []byte) {
	w.quantize(func(q assembly.Quantizer) { assembly.Bytes(&q, x, codes) }, func() { a.rest.bytes(w, x, codes) })
}

func (a assemblyLoops) dequantize(w *worker, y []float32, codes []byte, t device.Storage) {
	sign := 128 * formula.OneIf[int32](t == device.Int8)
	w.quantize(func(q assembly.Quantizer) { assembly.Dequantize(&q, y, codes, sign) }, func() { a.rest.dequantize(w, y, codes, t) })
}

func (a assemblyLoops) differentiate(w *worker, x []float32, rule device.Rule) {
	w.quantize(func(q assembly.Quantizer) {
		if q.Above, q.Below = q.Min, q.Max; rule != device.Learnable2020 {
			q.Above, q.Below = q.Min-1, q.Max+1
		}
		assembly.Differentiate(&q, x, &w.derivatives)
		if rule == device.StraightThrough {
			clear(w.derivatives.Scale[:q.Len])
			clear(w.derivatives.ZeroPoint[:q.Len])
		}
	}, func() { a.rest.differentiate(w, x, rule) })
}

func (a assemblyLoops) compare(w *worker, x []float32) {
	w.quantize(func(q assembly.Quantizer) { assembly.Compare(&q, x, &w.terms) }, func() { a.rest.compare(w, x) })
}

// minFloat32Sum is the fewest values for which summing in float32 saves time.
const minFloat32Sum = 256

// summarize gives up on a tile whose terms do not all fit in float32.
func (v assemblyLoops) summarize(w *worker, x []float32, a *summaryArgs, codes *counter, total *device.Totals) int {
	rule, y := a.Rule, w.terms.Output[:]
	if len(x) < minFloat32Sum || rule == device.Learnable2020 {
		return 0
	}
	var q assembly.Quantizer
	w.layParameters(&q)
	counted := new(vector.Counter)
	if codes != nil {
		counted = codes.expecting(q.Len)
	}
	if w.kind == device.Affine && rule == device.NoGradient && !a.binsOutputs() {
		y = nil
	}
	var t device.Totals
	underflow := v.set.Summarize(&q, x, y, counted, rule != device.NoGradient, &t)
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

func (a assemblyLoops) backward(w *worker, b *device.Backward, sums []device.GradientSums) int {
	if b.Sums == nil || b.Rule != device.Learnable && b.Rule != device.LSQ || b.StepTerms.Present() ||
		w.run < assembly.Lanes || w.sets > 1 && w.run%assembly.Lanes != 0 {
		return 0
	}
	var q assembly.Quantizer
	w.layParameters(&q)
	dx := tileOf(w, floats(b.DX))
	if dx == nil {
		dx = w.unwantedY[:]
	}
	a.set.Backward(&q, tileOf(w, floats(b.X)), tileOf(w, floats(b.DY)), dx, sums)
	return q.Len
}

// quantize shares the tile between a loop over its whole vectors and one over the rest.
func (w *worker) quantize(vectors func(assembly.Quantizer), rest func()) {
	var q assembly.Quantizer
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
func (w *worker) layParameters(q *assembly.Quantizer) {
	q.Kind, q.Len, q.Sets, q.Run = int(w.kind), w.len()&^(assembly.Lanes-1), w.sets, w.run
	q.Scale, q.ZeroPoint, q.TensorScale = &w.scales[w.set], &w.zeroPoints[w.set], w.tensorScale
	q.Min, q.Max = float32(w.grid.Min), float32(w.grid.Max)
	if w.kind == device.NF4 {
		q.NormalFloat = normalFloatTree()
	} else if w.kind.IsKQuant() { // they share a loop
		q.Kind, q.Zero, q.Max = int(device.Q2K), -formula.Codecs[w.kind].Levels.Level(0), float32(formula.Codecs[w.kind].Codes.Max)
	}
	if w.sets == 1 {
		q.Run = q.Len
	} else if w.run > 1 && w.run%assembly.Lanes != 0 {
		assembly.Repeat(&w.laneScales, w.scales[w.set:][:w.sets], w.run)
		assembly.Repeat(&w.laneZeros, w.zeroPoints[w.set:][:w.sets], w.run)
		q.Scale, q.ZeroPoint, q.Sets, q.Run = &w.laneScales[0], &w.laneZeros[0], q.Len, 1
	}
}

// normalFloatTree asks the scalar formula where each of its codes ends.
var normalFloatTree = sync.OnceValue(func() *assembly.SearchTree {
	isAbove := func(x float32, code int) bool {
		_, _, nearest, _ := formula.NormalFloat.Nearest(x)
		return int(nearest) > code
	}
	tree := new(assembly.SearchTree)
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

func (a assemblyLoops) extremes(w *worker, x []float32, ranges []vector.Range) {
	w.reduce(assembly.Lanes, func(s assembly.Shape) { assembly.Extremes(&s, x, ranges) }, func() { a.rest.extremes(w, x, ranges) })
}

func (a assemblyLoops) sumGradients(w *worker, dy []float32, sums []device.GradientSums) {
	w.reduce(assembly.SumLanes, func(s assembly.Shape) { assembly.SumGradients(&s, dy, &w.derivatives, sums) },
		func() { a.rest.sumGradients(w, dy, sums) })
}

func (a assemblyLoops) sumTerms(w *worker, derivatives *vector.Derivatives, totals []device.Totals) {
	w.reduce(assembly.SumLanes, func(s assembly.Shape) { assembly.SumTerms(&s, &w.terms, derivatives, totals) },
		func() { a.rest.sumTerms(w, derivatives, totals) })
}

// reduce goes along each of the tile's runs, or down each of its columns.
func (w *worker) reduce(lanes int, vectors func(assembly.Shape), rest func()) {
	across := w.run
	s := assembly.Shape{Count: w.sets, Pitch: w.run, Steps: w.run / lanes, Stride: lanes}
	if w.run == 1 {
		across = w.sets
		s = assembly.Shape{Count: w.sets / lanes, Pitch: lanes, Steps: w.len() / w.sets, Stride: w.sets, Columns: true}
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

func inVectors[T any](s []T) int { return len(s) &^ (assembly.Lanes - 1) }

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
		t.Pending[i] = t.Size*t.Copies + int32(i%assembly.Lanes)
	}
}

func (a assemblyLoops) count(t *counter, numbers []int32) {
	n := inVectors(numbers)
	if n > 0 {
		assembly.Count(t.expecting(n), numbers[:n])
	}
	a.rest.count(t, numbers[n:])
}

func (a assemblyLoops) countBins(t *counter, x []float32, h *device.Histogram) {
	n := inVectors(x)
	if n > 0 {
		assembly.CountBins(t.expecting(n), x[:n], h)
	}
	a.rest.countBins(t, x[n:], h)
}

func (a assemblyLoops) countTopBits(t *counter, x []float32) {
	n := inVectors(x)
	if n > 0 {
		assembly.CountTopBits(t.expecting(n), x[:n])
	}
	a.rest.countTopBits(t, x[n:])
}

func (a assemblyLoops) multiply(dst, left, right []float32) {
	assembly.Multiply(dst, left, right)
	n := inVectors(dst)
	a.rest.multiply(dst[n:], left[n:], right[n:])
}

func (a assemblyLoops) multiplyBytes(dst, left []float32, right []byte) {
	assembly.MultiplyBytes(dst, left, right)
	n := inVectors(dst)
	a.rest.multiplyBytes(dst[n:], left[n:], right[n:])
}

func (a assemblyLoops) add(dst []float32, offset float32) {
	assembly.Add(dst, offset)
	a.rest.add(dst[inVectors(dst):], offset)
}

func (assemblyLoops) generate(dst []float32, r device.Recipe, first int) {
	assembly.Fill(dst, r, first)
}
