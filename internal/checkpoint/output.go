package checkpoint

import (
	"cmp"
	"context"
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// Output is what quantizing a weight does to its layer's output, X·Wᵀ, on samples that are held out.
type Output struct {
	// Missing, unless it is empty, says why there are no figures. Faulty tells that
	// something is wrong with the samples, and not just that there are none.
	Missing string
	Faulty  bool

	SQNR    float64
	Samples int
	From    string // where they come from
	// Solved tells that a method chose the levels, where rounding would have given Rounded.
	Solved  bool
	Rounded float64
	// Note is a clause on how the method was applied, or why it was not.
	Note string
}

// Known reports whether there are figures. o may be nil.
func (o *Output) Known() bool { return o != nil && o.Missing == "" }

// Decibels is the SQNR, or NaN if it is not known.
func (o *Output) Decibels() float64 {
	if !o.Known() {
		return math.NaN()
	}
	return o.SQNR
}

// Judge sets the Output of t, whose values are x. round writes them to y as c rounds them.
type Judge func(ctx context.Context, t *Tensor, c Choice, x *quant.Tensor, round func(y *quant.Tensor) error) error

func (s Survey) judge(ctx context.Context, t *Tensor, c Choice, x *quant.Tensor) error {
	return s.Judge(ctx, t, c, x, func(y *quant.Tensor) error {
		p, err := c.Params(x)
		if err == nil && s.Adjust != nil {
			p, err = s.Adjust(p)
		}
		if err != nil {
			return err
		}
		return fakeQuantize(y, x, p)
	})
}

// Replace makes t's figures those of y, which a method has made of x. What was clipped is then unknown.
func (t *Tensor) Replace(x, y *quant.Tensor, bitsPerValue float64) error {
	rows, err := compareOnHost(x, y, rowsOf(x.Shape()))
	t.Quality = qualityOf(x, Choice{}, device.SumTotals(rows), rows)
	t.BitsPerValue, t.Clipped, t.Limit = bitsPerValue, math.NaN(), ""
	return err
}

func compareOnHost(x, y *quant.Tensor, l device.Layout) ([]device.Totals, error) {
	before, errBefore := onHost(x)
	after, errAfter := onHost(y)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	channels := make([]device.Totals, l.Channels)
	for run := range l.Outer * l.Channels {
		compare(&channels[run%l.Channels], before[run*l.Inner:][:l.Inner], after[run*l.Inner:])
	}
	return channels, nil
}
