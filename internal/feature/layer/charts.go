package layer

import (
	"cmp"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// Charts are the Layer view's. A part is nil until it has been computed.
type Charts struct {
	// Name is the weight's, and Origin that of its model or file.
	Name, Origin string
	Shape        []int // [out, in]
	// Layer and Outline are nil unless the weight is a language model's.
	Layer   *transformer.Layer
	Outline *transformer.Model
	// Unavailable says why there is nothing to show.
	Unavailable string

	Method ptq.Method // that of the settings

	*Picture
	Smoothing Curve // the output's error against SmoothQuant's α, while that is the only search on show
	ShootOut  *ShootOut
	// Stale tells that the picture is of earlier settings. Doing names the work in hand, if there is any.
	Stale    bool
	Doing    string
	Progress float64

	of subjectKey
}

// Picture is the layer under the settings, beside plain rounding.
type Picture struct {
	Label      string
	Facts      Facts
	Plain, Now *Trial
	// Done is the number of columns that are rounded. While GPTQ is part way, Before is the trial of one fewer.
	Done   int
	Before *Trial
	recipe recipe
}

// Facts are of a layer's samples.
type Facts struct {
	Fitting, HeldOut int
	Dead             int // channels that are 0 in every fitting sample
	// Unscaled tells that the model has nowhere to fold scales for this input.
	Unscaled bool
}

// Applied is the method of the picture, which may be stale.
func (p *Picture) Applied() ptq.Method { return p.recipe.method }

// RoundsInput reports whether the input is quantized too.
func (p *Picture) RoundsInput() bool { return p.recipe.roundsInput() }

// Gain is the output's SQNR over that of plain rounding, in decibels. It is NaN while columns are still float.
func (p *Picture) Gain() float64 {
	if p.recipe.method.Unfinished > 0 {
		return math.NaN()
	}
	return gain(p.Now, p.Plain)
}

func gain(t, plain *Trial) float64 {
	if t.OutputSQNR == plain.OutputSQNR { // both may be exact
		return 0
	}
	return t.OutputSQNR - plain.OutputSQNR
}

// Noise is the power of an error over that of its signal.
func Noise(sqnr float64) float64 { return math.Pow(10, -sqnr/10) }

// Curve is the output's [Noise] at values of α that are evenly spaced from 0 to 1.
type Curve []float64

// Alpha returns that of a point.
func (c Curve) Alpha(i int) float64 { return float64(i) / float64(len(c)-1) }

// Best returns the place of the least.
func (c Curve) Best() int { return max(slices.Index(c, slices.Min(c)), 0) }

// ShootOut is each remedy, tried alone on top of plain rounding.
type ShootOut struct {
	Rows     []Remedy
	Complete bool
}

// Remedy is a row of the shoot-out. Its Trial is nil until it has been tried.
type Remedy struct {
	Name string
	// Bits are those that it adds to each weight, and Cost is what else it takes.
	Bits float64
	Cost string
	// Use puts it in force, and InForce tells that it is.
	Use     lab.Action
	InForce bool
	*Trial
	Gain   float64
	recipe recipe
	widens bool // it spends bits, on the weight or the input
}

// BestFree returns the remedy that gains the most with no more bits, or nil if some are still to try.
func (s *ShootOut) BestFree() (best *Remedy) {
	for i := 0; s != nil && s.Complete && i < len(s.Rows); i++ {
		if r := &s.Rows[i]; !r.widens && (best == nil || r.Gain > best.Gain) {
			best = r
		}
	}
	return best
}

// Salient returns the twentieth of the channels whose inputs are largest, and their share of the output's error.
func (t *Trial) Salient() (channels int, share float64) {
	channels = max(len(t.Blame)/20, 1)
	order, total := make([]int, len(t.Blame)), 0.0
	for j := range order {
		order[j], total = j, total+t.Blame[j]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Input.RMS[b], t.Input.RMS[a]) })
	for _, j := range order[:channels] {
		share += t.Blame[j] / total
	}
	return channels, share
}

// AlphaCurve returns AWQ's, which is on the fitting samples, or else SmoothQuant's, or nil.
func (c *Charts) AlphaCurve() Curve {
	if c.Picture != nil && c.Now.Errors != nil {
		return c.Now.Errors
	}
	return c.Smoothing
}
