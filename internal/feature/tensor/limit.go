package tensor

import (
	"fmt"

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

// ScaleFault tells whether a set's scale is lost in being stored as a float16,
// and what is stored. A subnormal one counts from where it moves the outermost
// level by half a step.
func (s *Snapshot) ScaleFault(set int) (fault ScaleFault, stored float32) {
	codec, scale := formula.CodecOf(device.Kind(s.Params.Format)), s.Params.Scale[set]
	if size := formula.Abs(scale); !codec.HalfScale || size >= 0x1p-14 && size <= formula.Float16.Largest {
		return "", scale
	}
	stored, _, _, saturated := formula.Float16.Nearest(scale)
	switch {
	case saturated:
		return Overflows, stored
	case s.outermostMiss(set, stored) > float64(formula.Abs(scale))/2:
		return Underflows, stored
	}
	return "", stored
}

// outermostMiss is how far a stored scale moves the set's largest value.
func (s *Snapshot) outermostMiss(set int, stored float32) float64 {
	codec := formula.CodecOf(device.Kind(s.Params.Format))
	return float64(formula.Abs((s.Params.Scale[set] - stored) * codec.Levels.Level(int32(codec.Codes.Min))))
}

// Limit is a sentence if the result is due to a range or a scale that its
// type cannot hold, and not to the grid. Otherwise it is empty.
func (s *Snapshot) Limit() string {
	r, data := s.Result, s.Input.Range
	switch reach := max(-data.Lo, data.Hi); {
	case !(r.MSE > 0):
		return ""
	case s.Format == quant.Int && !s.Held() && reach > formula.RangeLimit && r.Clipping > r.Rounding:
		return fmt.Sprintf("The data reaches %s, but an observer caps its range at ±%s; PyTorch's does not. If that is a mask, quantize before it.",
			numfmt.Brief(largest(data)), numfmt.Brief(formula.RangeLimit))
	case formula.CodecOf(device.Kind(s.Params.Format)).HalfScale:
		return s.halfScaleLimit()
	case s.Format != quant.Int && r.Survivors == 0: // a fitted scale keeps at least the largest value
		return fmt.Sprintf("Every value becomes 0: the data reaches only %s, so the scale underflows.", numfmt.Brief(reach))
	}
	return ""
}

func (s *Snapshot) halfScaleLimit() string {
	// The block with the largest scale speaks for those with its fault.
	type blocks struct {
		count         int
		scale, stored float32
		squaredMiss   float64
	}
	var over, under blocks
	for set, scale := range s.Params.Scale {
		fault, stored := s.ScaleFault(set)
		if fault == "" {
			continue
		}
		b, miss := &under, s.outermostMiss(set, stored)
		if fault == Overflows {
			b = &over
		}
		if b.count, b.squaredMiss = b.count+1, b.squaredMiss+miss*miss; formula.Abs(scale) > b.scale {
			b.scale, b.stored = formula.Abs(scale), formula.Abs(stored)
		}
	}
	say := func(fault ScaleFault, b blocks) string {
		return fmt.Sprintf("The float16 scale %s in %s of %s: %s is stored as %s", fault, numfmt.Count(b.count),
			numfmt.Plural(s.Sets(), "block", "blocks"), numfmt.Sig(float64(b.scale), 5), numfmt.Sig(float64(b.stored), 5))
	}
	switch {
	case over.count > 0:
		return say(Overflows, over) + ". ggml would store Inf."
	case under.squaredMiss > s.Result.MSE*float64(s.Result.Finite)/100: // beside larger blocks, it is harmless
		return say(Underflows, under) + "."
	case s.Result.Survivors == 0:
		return "Every value becomes 0: the float16 scale underflows."
	}
	return ""
}
