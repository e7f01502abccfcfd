package dataset

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/loghist"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// batchKey is all that a batch's values and place depend on.
type batchKey struct {
	device *quant.Device
	data   *Dataset
	fed    *lab.Batch
	Position
}

// Batch is the current tensor on its device, with the facts about it that no
// knob changes. Each is computed when first wanted.
type Batch struct {
	// ID differs from that of every other batch that the loader has made.
	ID     uint64
	Data   *Dataset
	Tensor *quant.Tensor

	key        batchKey
	ranges     map[quant.Granularity][2][]float32
	histogram  Histogram
	logCounts  [][]device.LogCount
	countedFor logCountsKey
	fine       *Distribution
}

// Distribution is the fine histogram of one set.
type Distribution struct {
	loghist.Histogram
	Sums  loghist.Sums
	Total float64
	of    logCountsKey
}

type logCountsKey struct {
	layout device.Layout
	set    int
}

// Fill writes the batch's values, or those of a clean batch like it that the
// observers have not been shown.
func (b *Batch) Fill(x *quant.Tensor, heldOut bool) (err error) {
	kernels, data, k := compute.KernelsOf(x.Device()), b.Data, b.key
	switch data.Kind {
	case Seeded:
		err = kernels.Generate(compute.BufferOf(x), data.source.recipe(data.key.size, data.key.seed, k.Batch, heldOut))
	case SlicedFile:
		slice := k.Batch
		if heldOut {
			slice++
		}
		err = x.SetValues(data.whole.Values[slice%data.whole.Shape[0]*x.Len():][:x.Len()])
	case WholeFile:
		err = x.SetValues(data.whole.Values)
	case LiveFeed:
		err = x.SetValues(k.fed.Values)
	}
	if err == nil && k.Offset != 0 {
		err = kernels.Shift(compute.BufferOf(x), k.Offset)
	}
	if err != nil || heldOut {
		return err
	}
	for index, value := range k.Replaced(x.Len()) {
		if err := kernels.Upload(compute.BufferOf(x).Slice(4*index, 4), device.Bytes([]float32{value})); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) kernels() device.Kernels { return compute.KernelsOf(b.Tensor.Device()) }

// Values copies n values to the host.
func (b *Batch) Values(from, n int) ([]float32, error) {
	values := make([]float32, n)
	return values, b.kernels().Download(device.Bytes(values), compute.BufferOf(b.Tensor).Slice(4*from, 4*n))
}

// Extremes returns each set's least and greatest finite value.
func (b *Batch) Extremes(g quant.Granularity) (lo, hi []float32, err error) {
	if known, ok := b.ranges[g]; ok {
		return known[0], known[1], nil
	}
	layout, err := compute.Granularity(g).Layout(b.Tensor.Shape())
	if err != nil {
		return nil, nil, lab.AsUsage(err)
	}
	sets := layout.Sets()
	both, err := b.Tensor.Device().NewTensor(2, sets)
	if err != nil {
		return nil, nil, err
	}
	defer both.Free()
	out := compute.BufferOf(both)
	if err := b.kernels().Extremes(out.Slice(0, 4*sets), out.Slice(4*sets, 4*sets), compute.BufferOf(b.Tensor), layout); err != nil {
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

// Range is empty if no value is finite.
func (b *Batch) Range() (lab.Range, error) {
	lo, hi, err := b.Extremes(quant.PerTensor())
	if err != nil {
		return lab.Range{}, err
	}
	return lab.Range{Lo: float64(lo[0]), Hi: float64(hi[0])}, nil
}

// HistogramBins is fine enough for any terminal to re-bin.
const HistogramBins = 2048

// Histogram is equal bins across a range, and the finite values on either side.
type Histogram struct {
	lab.Range
	Counts       []uint64
	Below, Above uint64
}

// Histogram counts the values across a window.
func (b *Batch) Histogram(window lab.Range) (Histogram, error) {
	if b.histogram.Range == window && b.histogram.Counts != nil {
		return b.histogram, nil
	}
	data, err := b.Range()
	count := func(bins int, lo, hi float32) []uint64 {
		counts := make([]uint64, bins)
		if err == nil && float64(lo) <= data.Hi && float64(hi) >= data.Lo {
			err = b.kernels().Histogram(device.NewHistogram(counts, lo, hi), compute.BufferOf(b.Tensor))
		}
		return counts
	}
	lo, hi, infinity := float32(window.Lo), float32(window.Hi), float32(math.Inf(1))
	h := Histogram{Range: window, Counts: count(HistogramBins, lo, hi)}
	h.Below = count(1, float32(data.Lo), math.Nextafter32(lo, -infinity))[0]
	h.Above = count(1, math.Nextafter32(hi, infinity), float32(data.Hi))[0]
	if err == nil {
		b.histogram = h
	}
	return h, err
}

// Distribution returns the fine histogram of one set.
func (b *Batch) Distribution(g quant.Granularity, set int) (*Distribution, error) {
	lo, hi, err := b.Extremes(g)
	if err != nil {
		return nil, err
	}
	layout, _ := compute.Granularity(g).Layout(b.Tensor.Shape())
	of := logCountsKey{layout, set}
	if b.fine != nil && b.fine.of == of {
		return b.fine, nil
	}
	key, x, index := logCountsKey{layout: layout}, compute.BufferOf(b.Tensor), set
	if layout.Outer == 1 { // the set is contiguous, and can be counted alone
		key.set, index = set, 0
		x = x.Slice(4*layout.IndexOf(set, 0), 4*layout.SetLen(set))
		layout = device.Whole(layout.SetLen(set))
	}
	if b.logCounts == nil || b.countedFor != key {
		counts := make([][]device.LogCount, layout.Sets())
		if err := b.kernels().LogHistograms(counts, device.Buffer{}, device.Buffer{}, x, layout); err != nil {
			return nil, err
		}
		b.logCounts, b.countedFor = counts, key
	}
	h := loghist.New(b.logCounts[index], lo[set], hi[set])
	b.fine = &Distribution{Histogram: h, Sums: h.Sums(), Total: h.Total(), of: of}
	return b.fine, nil
}
