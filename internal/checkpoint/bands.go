package checkpoint

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// bandLen is the number of values in a band: some rows that stay in a core's cache.
const bandLen = 1 << 16

// eachBand calls work on all threads, for the rows of a length from first to end-1.
func eachBand(first, end, length int, work func(first, end int) error) error {
	step := max(bandLen/length, 1)
	if end-first <= step {
		return work(first, end)
	}
	errs := make([]error, (end-first+step-1)/step)
	cpu.ParallelFor(len(errs), func(band int) {
		from := first + band*step
		errs[band] = work(from, min(from+step, end))
	})
	return cmp.Or(errs...)
}

// setsWithinRows reports whether each of c's scales depends on one row alone,
// and if so whether on a group of it.
func setsWithinRows(c Choice, shape []int) (within, grouped bool) {
	rows := rowsOf(shape)
	sets, err := compute.Granularity(c.Format.Granularity(c.Granularity)).Layout(shape)
	if err != nil || rows.Channels == 1 || c.Format.HasTensorScale() || c.Format.IsKQuant() && rows.Inner%c.Format.Block() != 0 {
		return false, false
	}
	if sets.Group == 0 {
		return c.Granularity == quant.PerChannel(0), false
	}
	within = sets.Channels == rows.Channels || rows.Inner%sets.Group == 0
	return within, within
}

// goesByBands reports whether x is better calibrated and measured a band at a
// time, which reads it from memory once.
func goesByBands(x *quant.Tensor, c Choice) bool {
	within, _ := setsWithinRows(c, x.Shape())
	return within && x.Device() == quant.CPU() && x.Len() > summedTwice
}

// totalsByBand fills rows[first:end] with the totals under c.
func totalsByBand(rows []device.Totals, x *quant.Tensor, c Choice, first, end int) error {
	length := x.Len() / len(rows)
	return eachBand(first, end, length, func(first, end int) error {
		band := borrow(x.Device(), compute.BufferOf(x).Slice(4*first*length, 4*(end-first)*length), end-first, length)
		p, err := c.Params(band)
		if err != nil {
			return err
		}
		totals, err := channelTotals(band, p, 0)
		copy(rows[first:end], totals)
		return err
	})
}
