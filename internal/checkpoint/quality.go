package checkpoint

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

const (
	// slabSets bounds the totals that are held at once, one for each set.
	slabSets = 1 << 16
	// Up to this size the whole gets a pass of its own, so that its sums match a
	// lone tensor's to the last digit. Beyond it they are the sums of the channels'.
	summedTwice = 1 << 20
	// longRow is the fewest values that are worth a call of their own on the CPU.
	longRow = 256
)

// Quality is what one choice does to one tensor.
type Quality struct {
	quant.Measurement
	// Median is of the rows' SQNR, and Wiped counts the rows that become all
	// zeros. Neither counts a row that was all zeros; with no other, Median is NaN.
	Median       float64
	Rows, Wiped  int
	BitsPerValue float64
	totals       device.Totals
}

func qualityOf(x *quant.Tensor, c Choice, whole device.Totals, rows []device.Totals) Quality {
	quality := Quality{Measurement: quant.Measurement(whole.Measure(x.Len())), Rows: len(rows), BitsPerValue: c.BitsPerValue(x.Shape()), totals: whole}
	_, quality.Median, quality.Wiped = ChannelQuality(rows)
	return quality
}

// choiceTotals calibrates c on x, and returns the totals of the whole and of each row.
func choiceTotals(x *quant.Tensor, c Choice) (whole device.Totals, rows []device.Totals, err error) {
	if goesByBands(x, c) {
		rows = make([]device.Totals, rowsOf(x.Shape()).Channels)
		err = totalsByBand(rows, x, c, 0, len(rows))
		return device.SumTotals(rows), rows, err
	}
	p, err := c.Params(x)
	if err != nil {
		return whole, nil, err
	}
	return rowTotals(x, p)
}

func rowTotals(x *quant.Tensor, p quant.Params) (whole device.Totals, rows []device.Totals, err error) {
	if rowsOf(x.Shape()).Channels == 1 {
		whole, err = wholeTotals(x, p)
		return whole, []device.Totals{whole}, err
	}
	if whole, rows, err = Totals(x, p, 0); err == nil && rows == nil {
		rows, err = TotalsOnHost(x, p, 0)
	}
	return whole, rows, err
}

func rowsOf(shape []int) device.Layout {
	rows, _ := compute.Granularity(quant.PerGroup(1)).Layout(shape)
	rows.Group = 0
	return rows
}

// Totals quantizes x by p, and returns the totals of the whole and of each
// index of an axis. The latter are nil if p's sets cut across that axis.
func Totals(x *quant.Tensor, p quant.Params, axis int) (whole device.Totals, channels []device.Totals, err error) {
	if channels, err = channelTotals(x, p, axis); err != nil {
		return whole, nil, err
	}
	if channels == nil || x.Len() <= summedTwice {
		whole, err = wholeTotals(x, p)
		return whole, channels, err
	}
	return device.SumTotals(channels), channels, nil
}

// withBound lends use p's parameters on x's device, laid over x.
func withBound(x *quant.Tensor, p quant.Params, use func(device.Quantizer) error) error {
	q, err := x.Device().NewQuantizer(p)
	if err != nil {
		return err
	}
	defer q.Free()
	bound, err := compute.Bind(q, x)
	if err != nil {
		return err
	}
	return use(bound)
}

func wholeTotals(x *quant.Tensor, p quant.Params) (whole device.Totals, err error) {
	err = withBound(x, p, func(q device.Quantizer) error {
		whole, err = compute.KernelsOf(x.Device()).Summarize(device.Summary{Quantizer: q, X: compute.BufferOf(x)})
		return err
	})
	return whole, err
}

func channelTotals(x *quant.Tensor, p quant.Params, axis int) (totals []device.Totals, err error) {
	channels, err := compute.Granularity(quant.PerChannel(axis)).Layout(x.Shape())
	if err != nil {
		return nil, err
	}
	if len(p.Scale) == 1 && p.Format.Block() == 0 { // every channel gets a copy
		p.Granularity = quant.PerChannel(axis)
		p.Scale, p.ZeroPoint = slices.Repeat(p.Scale, channels.Channels), slices.Repeat(p.ZeroPoint, channels.Channels)
	}
	err = withBound(x, p, func(q device.Quantizer) error {
		sets := &q.Layout
		if sets.Group > 0 && sets.Channels == 1 && channels.Outer == 1 && channels.Inner%sets.Group == 0 {
			sets.Channels, sets.Inner = channels.Channels, channels.Inner // flat blocks that end with the rows
		}
		switch {
		case sets.Outer != channels.Outer || sets.Channels != channels.Channels:
		case x.Device() == quant.CPU() && sets.Group > 0 && sets.Inner >= longRow && sets.Channels > 1:
			totals, err = totalsByRow(x, q)
		default:
			totals, err = totalsBySlab(x, q)
		}
		return err
	})
	return totals, err
}

// slabOf asks for the totals of n channels from first on.
func slabOf(x *quant.Tensor, q device.Quantizer, first, n int) device.Summary {
	perChannel := q.Layout.SetsPerChannel()
	q.Layout.Channels = n
	q.Scale, q.ZeroPoint = q.Scale.Slice(4*first*perChannel, 4*n*perChannel), q.ZeroPoint.Slice(4*first*perChannel, 4*n*perChannel)
	return device.Summary{Quantizer: q, X: compute.BufferOf(x).Slice(4*first*q.Layout.Inner, 4*q.Layout.Len())}
}

// totalsByRow spares the CPU the totals of each group.
func totalsByRow(x *quant.Tensor, q device.Quantizer) ([]device.Totals, error) {
	rows, kernels := make([]device.Totals, q.Layout.Channels), compute.KernelsOf(x.Device())
	return rows, eachBand(0, len(rows), q.Layout.Inner, func(first, end int) (err error) {
		for row := first; row < end && err == nil; row++ {
			rows[row], err = kernels.Summarize(slabOf(x, q, row, 1))
		}
		return err
	})
}

// totalsBySlab adds up each channel's sets, for so many channels at a time.
func totalsBySlab(x *quant.Tensor, q device.Quantizer) ([]device.Totals, error) {
	l, perChannel := q.Layout, q.Layout.SetsPerChannel()
	step := l.Channels
	if l.Outer == 1 {
		step = min(max(slabSets/perChannel, 1), l.Channels)
	}
	channels, sets := make([]device.Totals, l.Channels), make([]device.Totals, step*perChannel)
	for first := 0; first < l.Channels; first += step {
		n := min(step, l.Channels-first)
		request := slabOf(x, q, first, n)
		if n > 1 {
			request.Sets = sets[:n*perChannel]
		}
		whole, err := compute.KernelsOf(x.Device()).Summarize(request)
		if err != nil {
			return nil, err
		}
		if n == 1 {
			channels[first] = whole
		}
		for set := range request.Sets {
			channels[first+set/perChannel].Add(&sets[set])
		}
	}
	return channels, nil
}

// TotalsOnHost is for sets that cut across the axis. It compares the output
// with the input, so all the error counts as rounding.
func TotalsOnHost(x *quant.Tensor, p quant.Params, axis int) ([]device.Totals, error) {
	l, err := compute.Granularity(quant.PerChannel(axis)).Layout(x.Shape())
	if err != nil {
		return nil, err
	}
	return totalsOnHost(x, p, l)
}

func totalsOnHost(x *quant.Tensor, p quant.Params, l device.Layout) ([]device.Totals, error) {
	y, err := x.Device().NewTensor(x.Shape()...)
	if err != nil {
		return nil, err
	}
	defer y.Free()
	if err := fakeQuantize(y, x, p); err != nil {
		return nil, err
	}
	return compareOnHost(x, y, l)
}

func fakeQuantize(y, x *quant.Tensor, p quant.Params) error {
	return withBound(x, p, func(q device.Quantizer) error {
		return compute.KernelsOf(x.Device()).FakeQuantize(device.Forward{Quantizer: q, X: compute.BufferOf(x), Y: compute.BufferOf(y)})
	})
}

func onHost(x *quant.Tensor) ([]float32, error) {
	if values := device.View[float32](compute.BufferOf(x)); values != nil {
		return values, nil
	}
	return x.Values()
}

func compare(t *device.Totals, before, after []float32) {
	for i, value := range before {
		x, y := float64(value), float64(after[i])
		if !numfmt.Finite(x) {
			continue
		}
		t.Finite, t.Signal, t.Rounding = t.Finite+1, t.Signal+float64(x*x), t.Rounding+float64((y-x)*(y-x))
		if x == 0 {
			t.Zeros++
		} else if y == 0 {
			t.Flushed++
		}
	}
}

// ChannelQuality returns each channel's SQNR, their median, and the number of
// channels that became all zeros. Channels that were all zeros do not count.
func ChannelQuality(channels []device.Totals) (sqnr []float64, median float64, wiped int) {
	var ranked []float64
	for _, t := range channels {
		if t.Finite == t.Zeros {
			sqnr = append(sqnr, math.NaN())
			continue
		}
		decibels := t.Measure(0).SQNR
		sqnr, ranked = append(sqnr, decibels), append(ranked, decibels)
		if t.Zeros+t.Flushed == t.Finite {
			wiped++
		}
	}
	if len(ranked) == 0 {
		return sqnr, math.NaN(), 0
	}
	slices.Sort(ranked)
	return sqnr, (ranked[(len(ranked)-1)/2] + ranked[len(ranked)/2]) / 2, wiped
}
