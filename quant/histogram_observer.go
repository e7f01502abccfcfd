package quant

import (
	"sync"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/linhist"
)

var batchCounts = sync.Pool{New: func() any { return new([linhist.Bins]uint64) }}

// observeHistogram adds x to the counts. The running range has already grown
// to hold x.
func (o *Observer) observeHistogram(x *Tensor) error {
	lo, hi, err := o.extremes()
	if err != nil || lo[0] > hi[0] {
		return err
	}
	batch := batchCounts.Get().(*[linhist.Bins]uint64)
	defer batchCounts.Put(batch)
	bins := device.NewHistogram(batch[:], lo[0], hi[0])
	if err := o.device.kernels().Histogram(bins, x.buffer()); err != nil {
		return err
	}
	if lo[0] == hi[0] {
		batch[0], batch[linhist.Bins/2] = 0, batch[0] // where torch.histc puts a constant
	}
	o.histogram = o.histogram.Widened(lo[0], hi[0])
	for bin, count := range batch {
		o.histogram.Counts[bin] += float32(count)
	}
	return nil
}

// greedy takes the levels of the storage type, as PyTorch does, and not the grid's.
func (c calibration) greedy() (lo, hi float32) {
	if Grid(c.Grid).Levels() > 256 {
		return c.histogram.Search(MaxLevels)
	}
	return c.histogram.Search(256)
}
