// Package checkpoint measures what quantization does to every tensor of a
// checkpoint, and what the other choices would do to one.
//
// A row is one index of a tensor's first axis: an output channel. A vector is
// one row, and a row of stacked experts is one expert's. The package draws and prints nothing.
package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/quant"
)

// Choice is a way to quantize any tensor.
type Choice struct {
	Format quant.Format
	// The granularity is for the integer formats and the 8-bit floats. The rest
	// of the configuration is for the integer formats alone.
	quant.ObserverConfig
}

// WithoutSearch returns the choice with minmax in place of an observer that searches.
func (c Choice) WithoutSearch() Choice {
	if c.Method.Searches() {
		c.Method = quant.MinMax
	}
	return c
}

// Params returns the parameters that x alone gives the choice.
func (c Choice) Params(x *quant.Tensor) (quant.Params, error) {
	if !c.Format.IsInt() {
		q, err := x.Device().Fit(x, c.Format, c.Granularity)
		if err != nil {
			return quant.Params{}, err
		}
		defer q.Free()
		return q.Params()
	}
	o, err := x.Device().NewObserver(c.ObserverConfig)
	if err != nil {
		return quant.Params{}, err
	}
	defer o.Free()
	if err := o.Observe(x); err != nil {
		return quant.Params{}, err
	}
	p, err := o.Params()
	p.Format = c.Format
	return p, err
}

// Per returns the choice with another granularity. An observer that works per
// tensor only gives way to minmax.
func (c Choice) Per(g quant.Granularity) Choice {
	if c.Granularity = g; c.Validate() != nil {
		c.Method = quant.MinMax
	}
	return c
}

// SeesRows reports whether c takes stacked experts as one matrix of all their rows.
// An axis other than 0 counts in the shape as it is stored.
func (c Choice) SeesRows() bool {
	axis, perChannel := c.Format.Granularity(c.Granularity).Axis()
	return !perChannel || axis == 0
}

// Fits reports whether a file can hold a tensor of a shape in a format. GGUF wants
// whole blocks along the last axis, and so does whatever else stores its formats.
// NF4 is not among them, and its blocks run on across rows.
func Fits(format quant.Format, shape []int) bool {
	return format.Block() == 0 || format == quant.NF4 || len(shape) > 0 && shape[len(shape)-1]%format.Block() == 0
}

// Unfit says why a format does not fit a shape, or is empty.
func Unfit(format quant.Format, shape []int) string {
	if Fits(format, shape) {
		return ""
	}
	return fmt.Sprintf("GGUF cannot hold it as %v: its last dimension is no multiple of %d", format, format.Block())
}

// Refuse is an error for a K-quant that does not fit a shape. The other formats
// are measured all the same, with a short last block, which changes them little.
func Refuse(format quant.Format, shape []int) error {
	if !format.IsKQuant() || Fits(format, shape) {
		return nil
	}
	return errors.New(Unfit(format, shape))
}

// codeBits is the width of one stored code.
func (c Choice) codeBits() int {
	if c.Format.IsInt() {
		return c.Grid.Bits()
	}
	return c.Format.Codes().Bits()
}

// BitsPerValue returns the storage for each value of a shape, with the scales.
func (c Choice) BitsPerValue(shape []int) float64 {
	layout, _ := compute.Granularity(c.Format.Granularity(c.Granularity)).Layout(shape)
	return c.BitsPerValueIn(layout.Sets(), layout.Len())
}

// BitsPerValueIn is for n values in so many sets. An integer zero point is as
// wide as a code, and a symmetric one is not stored.
func (c Choice) BitsPerValueIn(sets, n int) float64 {
	perSet, once := c.Format.ScaleBits(), 0
	switch {
	case c.Format == quant.IntFloatZeroPoint:
		perSet += 32
	case c.Format.IsInt() && !c.Symmetric:
		perSet += c.codeBits()
	case c.Format.HasTensorScale():
		once = 32
	case c.Format.IsKQuant():
		sets = (n + c.Format.Block() - 1) / c.Format.Block()
	}
	return float64(c.codeBits()) + float64(perSet*sets+once)/float64(n)
}

// Candidate is one choice in a shoot-out: a format, a width and a granularity.
type Candidate struct {
	Format quant.Format
	Bits   int // of an integer grid
	// Channel gives each row a scale, and Group each run of that many values.
	Channel bool
	Group   int
}

// Candidates returns every candidate: int2 to int8 and the two 8-bit floats at five
// granularities, and the block formats.
func Candidates() []Candidate {
	var candidates []Candidate
	add := func(format quant.Format, bits int) {
		candidates = append(candidates, Candidate{format, bits, false, 0}, Candidate{format, bits, true, 0})
		for _, group := range []int{128, 64, 32} {
			candidates = append(candidates, Candidate{format, bits, false, group})
		}
	}
	for _, format := range quant.Formats() {
		switch {
		case format == quant.Int:
			for bits := 2; bits <= 8; bits++ {
				add(format, bits)
			}
		case format.Block() == 0:
			add(format, 0)
		default:
			candidates = append(candidates, Candidate{Format: format})
		}
	}
	return candidates
}

// String names the candidate: int4, int4/channel, int4/g32, fp8-e4m3/channel, nf4.
func (r Candidate) String() string {
	name := r.Format.String()
	if r.Format == quant.Int {
		name += fmt.Sprint(r.Bits)
	}
	switch {
	case r.Channel:
		return name + "/channel"
	case r.Group > 0:
		return fmt.Sprintf("%s/g%d", name, r.Group)
	}
	return name
}

func (r Candidate) granularity() quant.Granularity {
	switch {
	case r.Channel:
		return quant.PerChannel(0)
	case r.Group > 0:
		return quant.PerGroup(r.Group)
	}
	return quant.PerTensor()
}

// Choice returns the candidate with the base configuration: the observer, the symmetry, the
// signedness and the formula of an integer choice.
func (r Candidate) Choice(base Choice) Choice {
	c := base.Per(r.granularity())
	switch {
	case r.Format != quant.Int:
		c.Format = r.Format
	case base.Grid.Min < 0:
		c.Grid = quant.Signed(r.Bits)
	default:
		c.Grid = quant.Unsigned(r.Bits)
	}
	return c
}

// CandidatesFor returns the candidates that differ for a shape, the cheapest first.
// The K-quants, whose search is slow, are among them only if they are asked for and the rows are whole super-blocks.
func CandidatesFor(shape []int, base Choice, kQuants bool) []Candidate {
	rows := rowsOf(shape)
	candidates := slices.DeleteFunc(Candidates(), func(r Candidate) bool {
		return r.Channel && rows.Channels == 1 || r.Group >= rows.Inner ||
			r.Format.IsKQuant() && (!kQuants || !Fits(r.Format, shape))
	})
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Compare(a.Choice(base).BitsPerValue(shape), b.Choice(base).BitsPerValue(shape))
	})
	return candidates
}
