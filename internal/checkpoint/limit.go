package checkpoint

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// ScaleFault is what becomes of a scale that its type cannot hold.
type ScaleFault string

// The faults, as verbs.
const (
	Overflows  ScaleFault = "overflows"
	Underflows ScaleFault = "underflows"
)

// ScaleFaultOf tells whether a scale is lost in being stored as a format's float16,
// and what is stored. A subnormal one counts from where it moves the outermost
// level by half a step.
func ScaleFaultOf(format quant.Format, scale float32) (fault ScaleFault, stored float32) {
	if size := formula.Abs(scale); !hasHalfScale(format) || size >= 0x1p-14 && size <= formula.Float16.Largest {
		return "", scale
	}
	stored, _, _, saturated := formula.Float16.Nearest(scale)
	switch {
	case saturated:
		return Overflows, stored
	case outermostMiss(format, scale, stored) > float64(formula.Abs(scale))/2:
		return Underflows, stored
	}
	return "", stored
}

func hasHalfScale(format quant.Format) bool { return formula.CodecOf(device.Kind(format)).HalfScale }

// outermostMiss is how far a stored scale moves its set's largest value.
func outermostMiss(format quant.Format, scale, stored float32) float64 {
	codec := formula.CodecOf(device.Kind(format))
	return float64(formula.Abs((scale - stored) * codec.Levels.Level(int32(codec.Codes.Min))))
}

// Outcome is what some parameters did to a tensor.
type Outcome struct {
	Params quant.Params
	// Observed tells that an integer grid's parameters were not typed or learned.
	Observed bool
	// Peak is the value of the largest magnitude. Rounding and Clipping are sums of squared errors.
	Peak, Rounding, Clipping float64
	// Survivors is the number of values that are not zero before or after.
	Survivors int
}

// Limit is a sentence if the outcome is due to a range or a scale that its
// type cannot hold, and not to the grid. Otherwise it is empty.
func (o Outcome) Limit() string {
	switch format := o.Params.Format; {
	case !(o.Rounding+o.Clipping > 0):
		return ""
	case format.IsInt() && o.Observed && math.Abs(o.Peak) > formula.RangeLimit && o.Clipping > o.Rounding:
		return fmt.Sprintf("The data reaches %s, but an observer caps its range at ±%s; PyTorch's does not. If that is a mask, quantize before it.",
			numfmt.Brief(o.Peak), numfmt.Brief(formula.RangeLimit))
	case format.IsKQuant() && saturates(o.Params):
		return fmt.Sprintf("The data reaches %s, so a super-block's float16 overflows and is stored as 65504.", numfmt.Brief(o.Peak))
	case hasHalfScale(format):
		return o.halfScaleLimit()
	case !format.IsInt() && o.Survivors == 0: // a fitted scale keeps at least the largest value
		return fmt.Sprintf("Every value becomes 0: the data reaches only %s, so the scale underflows.", numfmt.Brief(math.Abs(o.Peak)))
	}
	return ""
}

// saturates reports whether a K-quant has a scale or a minimum as large as its bits allow.
func saturates(p quant.Params) bool {
	largest := formula.Float16.Largest * float32(formula.CodecOf(device.Kind(p.Format)).SubCodes.Max)
	return max(formula.Abs(formula.Peak(p.Scale)), formula.Peak(p.ZeroPoint)) >= largest
}

func (o Outcome) halfScaleLimit() string {
	// The block with the largest scale speaks for those with its fault.
	type blocks struct {
		count         int
		scale, stored float32
		squaredMiss   float64
	}
	var over, under blocks
	for _, scale := range o.Params.Scale {
		fault, stored := ScaleFaultOf(o.Params.Format, scale)
		if fault == "" {
			continue
		}
		b, miss := &under, outermostMiss(o.Params.Format, scale, stored)
		if fault == Overflows {
			b = &over
		}
		if b.count, b.squaredMiss = b.count+1, b.squaredMiss+miss*miss; formula.Abs(scale) > b.scale {
			b.scale, b.stored = formula.Abs(scale), formula.Abs(stored)
		}
	}
	say := func(fault ScaleFault, b blocks) string {
		return fmt.Sprintf("The float16 scale %s in %s of %s: %s is stored as %s", fault, numfmt.Count(b.count),
			numfmt.Plural(len(o.Params.Scale), "block", "blocks"), numfmt.Sig(float64(b.scale), 5), numfmt.Sig(float64(b.stored), 5))
	}
	switch {
	case over.count > 0:
		return say(Overflows, over) + ". ggml would store Inf."
	case under.squaredMiss > (o.Rounding+o.Clipping)/100: // beside larger blocks, it is harmless
		return say(Underflows, under) + "."
	case o.Survivors == 0:
		return "Every value becomes 0: the float16 scale underflows."
	}
	return ""
}

// limit is [Outcome.Limit] for a tensor that has just been measured under c. That takes the
// parameters again, so it looks only where values are huge or errors tiny enough to have one.
func (t *Tensor) limit(x *quant.Tensor, c Choice, observed bool) (_ string, err error) {
	const largestHalfScaleMiss = 1e-10 // as a mean square, with room to spare
	o := Outcome{
		Observed: observed, Peak: float64(t.Max), Rounding: t.totals.Rounding, Clipping: t.totals.Clipping,
		Survivors: int(t.totals.Finite - t.totals.Zeros - t.totals.Flushed),
	}
	if -t.Min > t.Max {
		o.Peak = float64(t.Min)
	}
	if !(t.MSE > 0) || math.Abs(o.Peak) <= float64(formula.Float16.Largest) && (c.Format.IsInt() || t.MSE > largestHalfScaleMiss) {
		return "", nil
	}
	if o.Params, err = c.Params(x); err != nil {
		return "", err
	}
	return o.Limit(), nil
}
