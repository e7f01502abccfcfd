package checkpoint

import (
	"errors"
	"math"
	"sync"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

const (
	// stripUnit holds a whole number of any candidate's groups or blocks, but for a K-quant's.
	stripUnit = 128
	// sumsApart is more than the relative difference of two sums of the same squares.
	sumsApart = 1e-4
)

var errFallsShort = errors.New("it reaches neither SQNR")

// thresholds are SQNRs to reach, in dB.
type thresholds struct{ overall, medianRow float64 }

// pruner measures candidates on one tensor, and stops as soon as one is out of the
// running. The error in part of a row is at most that in the row, so the first
// columns, or some of the rows, can prove that an SQNR is out of reach.
type pruner struct {
	x      *quant.Tensor
	rows   []device.Totals // of x, under any choice
	strips []strip         // the narrowest first
	ends   *quant.Tensor   // the rows' least values above their greatest; nil until needed
}

// strip is the first columns of every row.
type strip struct {
	width  int
	values []float32 // nil until they are needed
}

// newPruner has no strips on a GPU, where a pass costs less than making one.
func newPruner(x *quant.Tensor, rows []device.Totals) *pruner {
	s, l := &pruner{x: x, rows: rows}, rowsOf(x.Shape())
	if x.Device() != quant.CPU() || l.Channels == 1 {
		return s
	}
	for _, share := range []int{16, 4} {
		width := max(l.Inner/share/stripUnit, 1) * stripUnit
		if 3*width <= l.Inner && (s.strips == nil || width > s.strips[0].width) {
			s.strips = append(s.strips, strip{width: width})
		}
	}
	return s
}

// measure returns c's quality, or it may return errFallsShort if c misses both thresholds.
func (s *pruner) measure(c Choice, b thresholds) (Quality, error) {
	params := sync.OnceValues(func() (quant.Params, error) { return s.params(c) })
	if err := s.tryStrips(c, params, b); err != nil {
		return Quality{}, err
	}
	if goesByBands(s.x, c) {
		return s.measureByBands(c, b)
	}
	p, err := params()
	if err != nil {
		return Quality{}, err
	}
	whole, rows, err := rowTotals(s.x, p)
	return qualityOf(s.x, c, whole, rows), err
}

// params saves a pass over the tensor where only the rows' extremes count.
func (s *pruner) params(c Choice) (quant.Params, error) {
	byExtremes := !c.Format.IsInt() || !c.Method.Searches()
	g := c.Format.Granularity(c.Granularity)
	if s.strips == nil || !byExtremes || g != quant.PerTensor() && g != quant.PerChannel(0) {
		return c.Params(s.x)
	}
	if s.ends == nil {
		n := len(s.rows)
		ends := device.HostBuffer(make([]float32, 2*n))
		if err := compute.KernelsOf(s.x.Device()).Extremes(ends.Slice(0, 4*n), ends.Slice(4*n, 4*n), compute.BufferOf(s.x), rowsOf(s.x.Shape())); err != nil {
			return quant.Params{}, err
		}
		s.ends = borrow(s.x.Device(), ends, 2, n)
	}
	if g != quant.PerTensor() {
		c.Granularity = quant.PerChannel(1)
	}
	p, err := c.Params(s.ends)
	p.Granularity = g
	return p, err
}

func (s *pruner) tryStrips(c Choice, params func() (quant.Params, error), b thresholds) error {
	_, grouped := setsWithinRows(c, s.x.Shape())
	if c.Format.Block() > 0 && !grouped {
		return nil // a strip's blocks or scales would not be the tensor's
	}
	for i := range s.strips {
		if s.strips[i].width%max(c.Format.Block(), 1) != 0 {
			continue
		}
		x := s.tensorOf(&s.strips[i])
		rows, err := stripTotals(x, c, grouped, params)
		if err != nil {
			return err
		}
		if s.fallsShort(rows, 1, b) {
			return errFallsShort
		}
		// If the widest strip errs as this one does, it may prove nothing either.
		if widest := s.strips[len(s.strips)-1]; !s.fallsShort(rows, float64(widest.width)/float64(s.strips[i].width), b) {
			break
		}
	}
	return nil
}

// stripTotals uses the whole tensor's params unless the strip's own groups give the same.
func stripTotals(x *quant.Tensor, c Choice, grouped bool, params func() (quant.Params, error)) ([]device.Totals, error) {
	if grouped {
		rows := make([]device.Totals, x.Shape()[0])
		return rows, totalsByBand(rows, x, c, 0, len(rows))
	}
	p, err := params()
	if err != nil {
		return nil, err
	}
	return channelTotals(x, p, 0)
}

func (s *pruner) measureByBands(c Choice, b thresholds) (Quality, error) {
	rows := make([]device.Totals, len(s.rows))
	// No fewer than half of the rows say anything about the median.
	for first, end := 0, len(rows)/2+1; first < len(rows); first, end = end, min(end+len(rows)/8+1, len(rows)) {
		if err := totalsByBand(rows, s.x, c, first, end); err != nil {
			return Quality{}, err
		}
		if s.fallsShort(rows, 1, b) {
			return Quality{}, errFallsShort
		}
	}
	return qualityOf(s.x, c, device.SumTotals(rows), rows), nil
}

func (s *pruner) tensorOf(part *strip) *quant.Tensor {
	if part.values == nil {
		all, inner := device.View[float32](compute.BufferOf(s.x)), s.x.Len()/len(s.rows)
		part.values = make([]float32, len(s.rows)*part.width)
		for row := range s.rows {
			copy(part.values[row*part.width:][:part.width], all[row*inner:])
		}
	}
	return borrow(s.x.Device(), device.HostBuffer(part.values), len(s.rows), part.width)
}

// fallsShort reports whether both thresholds are missed if each row's error is at least factor times that of its part.
func (s *pruner) fallsShort(parts []device.Totals, factor float64, b thresholds) bool {
	var signal, noise float64
	ranked, short, rowRatio := 0, 0, math.Pow(10, b.medianRow/10)
	for i, row := range s.rows {
		rowNoise := (1 - sumsApart) * factor * (parts[i].Rounding + parts[i].Clipping)
		signal, noise = signal+row.Signal, noise+rowNoise
		if row.Finite > row.Zeros {
			ranked++
			if row.Signal/rowNoise < rowRatio {
				short++
			}
		}
	}
	return signal/noise < math.Pow(10, b.overall/10) && short > ranked/2
}
