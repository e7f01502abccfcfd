// Package cpu runs the formulas over tensors in Go's own memory, on all threads.
package cpu

import (
	"fmt"
	"runtime"

	"github.com/quantscope/quantscope/internal/compute/cpu/matrix"
	"github.com/quantscope/quantscope/internal/compute/cpu/vector"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/hostmem"
)

// Device implements [device.Kernels].
//
// An [operator] cuts a tensor into parts, for the threads, and a part into
// tiles, which fit the cache. On each tile it calls one or more [loops].
type Device struct {
	loops loops
	matrix.Kernels
}

// New returns the device with the fastest loops that this processor has.
func New() Device { return Device{fastestLoops(), matrix.New(ParallelFor)} }

// availableLoops lists what this processor can run, the fastest last.
var availableLoops = append([]loops{portable{}}, vectorLoops()...)

func fastestLoops() loops { return availableLoops[len(availableLoops)-1] }

// loops are the steps that operators are made of. Each works on the worker's
// tile, and its slices start where the tile does. [portable] defines them.
type loops interface {
	name() string
	// lanes is the number of float32 in a vector.
	lanes() int

	fakeQuantize(w *worker, x, y []float32, mask []byte)
	codes(w *worker, x []float32, codes []int32)
	bytes(w *worker, x []float32, codes []byte)
	dequantize(w *worker, y []float32, codes []byte, t device.Storage)
	// differentiate fills w.derivatives, and compare fills w.terms.
	differentiate(w *worker, x []float32, rule device.Rule)
	compare(w *worker, x []float32)

	// The reductions add to one result for each of the tile's sets.
	extremes(w *worker, x []float32, ranges []vector.Range)
	sumGradients(w *worker, dy []float32, sums []device.GradientSums)
	sumTerms(w *worker, derivatives *vector.Derivatives, totals []device.Totals)

	// These two are short cuts through several of the steps above. They return how
	// many of the tile's values they have dealt with, which may be none.
	// summarize adds all sets to one total, and fills w.terms.Output if a needs it. codes may be nil.
	summarize(w *worker, x []float32, a *summaryArgs, codes *counter, total *device.Totals) int
	backward(w *worker, b *device.Backward, sums []device.GradientSums) int

	// The rest take no notice of sets.
	count(t *counter, numbers []int32)
	countBins(t *counter, x []float32, h *device.Histogram)
	countTopBits(t *counter, x []float32)
	multiply(dst, a, b []float32)
	multiplyBytes(dst, a []float32, b []byte)
	add(dst []float32, offset float32)
	generate(dst []float32, r device.Recipe, first int)
}

func (c Device) Info() device.Info {
	return device.Info{
		Backend: "cpu", Name: c.loops.name(),
		Detail: fmt.Sprintf("%d threads", runtime.GOMAXPROCS(0)), Memory: hostmem.Total(),
	}
}

func (Device) Alloc(size int) (device.Buffer, error) {
	// Go cannot recover from a failed allocation, so ask first.
	if err := hostmem.Check(int64(size)); err != nil {
		return device.Buffer{}, fmt.Errorf("%w: %w", device.ErrOutOfMemory, err)
	}
	return device.HostBuffer(make([]uint64, (size+7)/8)).Slice(0, size), nil
}

func (Device) Free(device.Buffer) {}
func (Device) Wait() error        { return nil }
func (Device) Close() error       { return nil }

func (c Device) Upload(dst device.Buffer, src []byte) error {
	return c.Copy(dst, device.HostBuffer(src))
}
func (c Device) Download(dst []byte, src device.Buffer) error {
	return c.Copy(device.HostBuffer(dst), src)
}

// flatArgs serve the operators that take no notice of sets.
type flatArgs struct {
	dst, src, mask device.Buffer
	recipe         device.Recipe
	offset         float32
}

// copying counts in words, so that it is shared out as a tensor of its size is.
var copying = operator[flatArgs, none]{long: true, visit: func(a *flatArgs, w *worker, _ []none) {
	copy(a.dst.Host[4*w.start:min(4*w.end, a.dst.Size)], a.src.Host[4*w.start:])
}}

func (c Device) Copy(dst, src device.Buffer) error {
	copying.over(c, device.Whole((dst.Size+3)/4), flatArgs{dst: dst, src: src})
	return nil
}

func (Device) Zero(b device.Buffer) error {
	clear(b.Host)
	return nil
}

var generating = operator[flatArgs, none]{long: true, visit: func(a *flatArgs, w *worker, _ []none) {
	w.generate(tileOf(w, floats(a.dst)), a.recipe, w.start)
}}

func (c Device) Generate(dst device.Buffer, r device.Recipe) error {
	generating.over(c, device.Whole(dst.Size/4), flatArgs{dst: dst, recipe: r})
	return nil
}

var shifting = operator[flatArgs, none]{long: true, visit: func(a *flatArgs, w *worker, _ []none) {
	w.add(tileOf(w, floats(a.dst)), a.offset)
}}

func (c Device) Shift(x device.Buffer, offset float32) error {
	shifting.over(c, device.Whole(x.Size/4), flatArgs{dst: x, offset: offset})
	return nil
}

func floats(b device.Buffer) []float32 { return device.View[float32](b) }
