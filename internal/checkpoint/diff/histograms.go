package diff

import (
	"cmp"
	"context"
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// Stretches is the most parts that [Histograms] divide the rows into.
const Stretches = 512

// Histograms are a closer look at one pair.
type Histograms struct {
	// First and Second have the same bins. Those of Error, the second less the first, are centred on zero.
	First, Second, Error device.Histogram
	// Rows has the worst row of each stretch of rows, leaving out those that are exact or were all zeros.
	Rows []Row
}

// HistogramsOf reads a pair again. They have no counts if no value is finite.
func HistogramsOf(ctx context.Context, files Files, p Pair) (h Histograms, err error) {
	first, second, err := new(buffers).read(files, &p)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return h, err
	}
	lo, hi, reach := float32(math.Inf(1)), float32(math.Inf(-1)), float32(0)
	for i, x := range first {
		if y := second[i]; numfmt.Finite(float64(y - x)) {
			if x < lo || y < lo || x > hi || y > hi {
				lo, hi = min(lo, x, y), max(hi, x, y)
			}
			if y-x > reach || x-y > reach {
				reach = max(y-x, x-y)
			}
		}
	}
	if lo > hi {
		return h, nil
	}
	over := func(lo, hi float32) device.Histogram {
		if lo == hi {
			lo, hi = lo-max(1, lo, -lo)/2, hi+max(1, hi, -hi)/2
		}
		return device.NewHistogram(make([]uint64, device.MaxBins), lo, hi)
	}
	h.First, h.Second, h.Error = over(lo, hi), over(lo, hi), over(-reach, reach)
	count := func(h *device.Histogram, value float32) {
		if bin := h.Bin(value); bin >= 0 {
			h.Counts[bin]++
		}
	}
	for i, x := range first {
		count(&h.First, x)
		count(&h.Second, second[i])
		count(&h.Error, second[i]-x)
	}
	rows := rowSums(first, second, p.rowLen())
	stretch := (len(rows) + Stretches - 1) / Stretches
	for i, row := range rows {
		switch last := len(h.Rows) - 1; {
		case !numfmt.Finite(row.sqnr()):
		case last < 0 || h.Rows[last].Index/stretch != i/stretch:
			h.Rows = append(h.Rows, Row{i, row.sqnr()})
		case row.sqnr() < h.Rows[last].SQNR:
			h.Rows[last] = Row{i, row.sqnr()}
		}
	}
	return h, nil
}
