package lab

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
	"github.com/quantscope/quantscope/quant"
)

// batchKey is all that a batch's values and place depend on.
type batchKey struct {
	device *quant.Device
	data   *dataset
	fed    *Batch
	position
}

// batch is the current tensor on its device, with the facts about it that no
// knob changes. Each is computed when first wanted.
type batch struct {
	key    batchKey
	tensor *quant.Tensor

	ranges     map[quant.Granularity][2][]float32
	histogram  Histogram
	logCounts  [][]device.LogCount
	countedFor logCountsKey
	fine       *distribution
	schemes    map[schemeKey]Scheme
	measured   *measured
}

// measured is a batch's latest result, with the state that it holds for.
type measured struct {
	state  state
	params quant.Params
	result Result
}

// distribution is the fine histogram of one set, and the last sweep of scales over it.
type distribution struct {
	loghist.Histogram
	sums  loghist.Sums
	total float64
	of    logCountsKey
	swept sweep
	curve ErrorCurve
}

type logCountsKey struct {
	layout device.Layout
	set    int
}

// batch returns the tensor that s stands at. It is valid until the next call.
func (l *Lab) batch(s *state) (*batch, error) {
	data, err := l.dataset(s)
	if err != nil {
		return nil, err
	}
	key := batchKey{device: s.device, data: data, fed: s.fed, position: s.position}
	if data.kind == WholeFile {
		key.batch = 0
	}
	if l.loaded != nil && l.loaded.key == key {
		return l.loaded, nil
	}
	shape := data.batchShape(s)
	if device.Product(shape) == 0 {
		return nil, &dataError{fmt.Errorf("batch %d is empty: its shape is %v", s.batch, shape)}
	}
	if b := l.loaded; b == nil || b.key.device != s.device || !slices.Equal(b.tensor.Shape(), shape) {
		l.unload()
		tensor, err := s.device.NewTensor(shape...)
		if err != nil {
			return nil, fmt.Errorf("a batch of %d values does not fit on %v: %w", device.Product(shape), s.device, err)
		}
		l.loaded = &batch{tensor: tensor}
	}
	*l.loaded = batch{key: key, tensor: l.loaded.tensor}
	if err := key.fill(l.loaded.tensor, false); err != nil {
		l.unload()
		return nil, err
	}
	return l.loaded, nil
}

func (l *Lab) unload() {
	if l.loaded != nil {
		l.loaded.tensor.Free()
		l.loaded = nil
	}
}

// fill writes the batch's values, or those of a clean batch like it that the
// observers have not been shown.
func (k batchKey) fill(x *quant.Tensor, heldOut bool) (err error) {
	kernels, data := compute.KernelsOf(x.Device()), k.data
	switch data.kind {
	case Seeded:
		err = kernels.Generate(compute.BufferOf(x), data.source.recipe(data.key.size, data.key.seed, k.batch, heldOut))
	case SlicedFile:
		slice := k.batch
		if heldOut {
			slice++
		}
		err = x.SetValues(data.Values[slice%data.Shape[0]*x.Len():][:x.Len()])
	case WholeFile, WholeCheckpoint:
		err = x.SetValues(data.Values)
	case LiveFeed:
		err = x.SetValues(k.fed.Values)
	}
	if err == nil && k.offset != 0 {
		err = kernels.Shift(compute.BufferOf(x), k.offset)
	}
	if err != nil || heldOut {
		return err
	}
	for index, value := range k.replaced(x.Len()) {
		if err := kernels.Upload(compute.BufferOf(x).Slice(4*index, 4), device.Bytes([]float32{value})); err != nil {
			return err
		}
	}
	return nil
}

// replaced returns the outlier and the assigned values, by index.
func (p position) replaced(n int) map[int]float32 {
	values := map[int]float32{}
	for e := p.edits; e != nil; e = e.earlier {
		if _, newer := values[e.index]; !newer {
			values[e.index] = e.value
		}
	}
	if _, assigned := values[n/3]; p.outlier != 0 && !assigned {
		values[n/3] = p.outlier
	}
	return values
}

func (b *batch) kernels() device.Kernels { return compute.KernelsOf(b.tensor.Device()) }

// values copies n values to the host.
func (b *batch) values(from, n int) ([]float32, error) {
	values := make([]float32, n)
	return values, b.kernels().Download(device.Bytes(values), compute.BufferOf(b.tensor).Slice(4*from, 4*n))
}

// extremes returns each set's least and greatest finite value.
func (b *batch) extremes(g quant.Granularity) (lo, hi []float32, err error) {
	if known, ok := b.ranges[g]; ok {
		return known[0], known[1], nil
	}
	layout, err := compute.Granularity(g).Layout(b.tensor.Shape())
	if err != nil {
		return nil, nil, asUsage(err)
	}
	sets := layout.Sets()
	both, err := b.tensor.Device().NewTensor(2, sets)
	if err != nil {
		return nil, nil, err
	}
	defer both.Free()
	out := compute.BufferOf(both)
	if err := b.kernels().Extremes(out.Slice(0, 4*sets), out.Slice(4*sets, 4*sets), compute.BufferOf(b.tensor), layout); err != nil {
		return nil, nil, err
	}
	values, err := both.Values()
	if err != nil {
		return nil, nil, err
	}
	if b.ranges == nil || len(b.ranges) > 3 {
		b.ranges = map[quant.Granularity][2][]float32{}
	}
	b.ranges[g] = [2][]float32{values[:sets], values[sets:]}
	return values[:sets], values[sets:], nil
}

// dataRange is empty if no value is finite.
func (b *batch) dataRange() (Range, error) {
	lo, hi, err := b.extremes(quant.PerTensor())
	if err != nil {
		return Range{}, err
	}
	return Range{float64(lo[0]), float64(hi[0])}, nil
}

// histogramBins is fine enough for any terminal to re-bin.
const histogramBins = 2048

// Histogram is equal bins across a range, and the finite values on either side.
type Histogram struct {
	Range
	Counts       []uint64
	Below, Above uint64
}

func (b *batch) inputHistogram(window Range) (Histogram, error) {
	if b.histogram.Range == window && b.histogram.Counts != nil {
		return b.histogram, nil
	}
	data, err := b.dataRange()
	count := func(bins int, lo, hi float32) []uint64 {
		counts := make([]uint64, bins)
		if err == nil && float64(lo) <= data.Hi && float64(hi) >= data.Lo {
			err = b.kernels().Histogram(device.NewHistogram(counts, lo, hi), compute.BufferOf(b.tensor))
		}
		return counts
	}
	lo, hi, infinity := float32(window.Lo), float32(window.Hi), float32(math.Inf(1))
	h := Histogram{Range: window, Counts: count(histogramBins, lo, hi)}
	h.Below = count(1, float32(data.Lo), math.Nextafter32(lo, -infinity))[0]
	h.Above = count(1, math.Nextafter32(hi, infinity), float32(data.Hi))[0]
	if err == nil {
		b.histogram = h
	}
	return h, err
}

// distribution returns the fine histogram of one set.
func (b *batch) distribution(g quant.Granularity, set int) (*distribution, error) {
	lo, hi, err := b.extremes(g)
	if err != nil {
		return nil, err
	}
	layout, _ := compute.Granularity(g).Layout(b.tensor.Shape())
	of := logCountsKey{layout, set}
	if b.fine != nil && b.fine.of == of {
		return b.fine, nil
	}
	key, x, index := logCountsKey{layout: layout}, compute.BufferOf(b.tensor), set
	if layout.Outer == 1 { // the set is contiguous, and can be counted alone
		key.set, index = set, 0
		x = x.Slice(4*layout.IndexOf(set, 0), 4*layout.SetLen(set))
		layout = device.Whole(layout.SetLen(set))
	}
	if b.logCounts == nil || b.countedFor != key {
		counts := make([][]device.LogCount, layout.Sets())
		if err := b.kernels().LogHistograms(counts, x, layout); err != nil {
			return nil, err
		}
		b.logCounts, b.countedFor = counts, key
	}
	h := loghist.New(b.logCounts[index], lo[set], hi[set])
	b.fine = &distribution{Histogram: h, sums: h.Sums(), total: h.Total(), of: of}
	return b.fine, nil
}
