package qat

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// Fault names something that is wrong with a quantizer.
type Fault string

// The faults, the gravest first.
const (
	Unreadable    Fault = "unreadable"
	NonFinite     Fault = "non-finite"
	Negative      Fault = "negative"
	Zero          Fault = "zero"
	OtherGrid     Fault = "other-grid"
	NeverObserved Fault = "never-observed"
	Exploded      Fault = "exploded"
	Collapsed     Fault = "collapsed"
	AtEps         Fault = "at-eps"
)

const (
	// A scale has exploded if it wastes three bits or sends everything to zero,
	// and collapsed if the data reaches so many times further than the grid.
	explodedRatio, collapsedRatio = 8, 32
	// explodedRange is past any activation that a grid can serve along with the rest.
	explodedRange = 1e4
)

// Flag is a fault, in plain words, with the first set that has it.
type Flag struct {
	Fault    Fault
	Set      int
	Sentence string
}

// InUse returns the parameters that PyTorch quantizes with under s, while the
// observer is off. A negative scale becomes a positive one with the same levels.
// The sets in undefined give NaN or an error there, and have a scale of 1 here.
func (q *Quantizer) InUse(s Scheme, sets int) (p quant.Params, undefined []int) {
	p = quant.Params{Grid: s.Grid, Scale: slices.Repeat([]float32{1}, sets), ZeroPoint: make([]float32, sets)}
	if s.FloatZeroPoint {
		p.Format = quant.IntFloatZeroPoint
	}
	if len(q.Scale) == sets {
		copy(p.Scale, q.Scale)
		copy(p.ZeroPoint, q.ZeroPoint)
	}
	if q.Kind == Learnable {
		formula.UseLearned(p.Scale, p.ZeroPoint, formula.Grid(s.Grid), s.Symmetric, q.LearnedEps)
	}
	derives := q.derives() && len(q.Min) == sets
	for set := range sets {
		scale, z := p.Scale[set], p.ZeroPoint[set]
		if derives && q.brokenRange(set) {
			scale = infinity
		} else if derives {
			scale, z = q.choose(s, q.Min[set], q.Max[set])
		}
		if scale < 0 {
			scale, z = -scale, float32(s.Grid.Min+s.Grid.Max)-z
		}
		if onGrid := z == formula.Clamp(formula.Rint(z), float32(s.Grid.Min), float32(s.Grid.Max)); !formula.Finite(scale) || !formula.Finite(z) || !onGrid && !s.FloatZeroPoint {
			scale, z, undefined = 1, 0, append(undefined, set)
		}
		p.Scale[set], p.ZeroPoint[set] = formula.Clamp(scale, quant.MinScale, quant.MaxScale), z
	}
	return p, undefined
}

// derives reports whether the parameters follow from the range, and not from
// what is stored. The fused operator chooses them again in every pass.
func (q *Quantizer) derives() bool {
	if q.Kind == Fused && q.Observed() {
		_, fits := q.fitting(Given{})
		return !fits
	}
	return q.Kind == Observer && q.Observed()
}

func (q *Quantizer) brokenRange(set int) bool {
	return !(q.Min[set] > q.Max[set]) && (!formula.Finite(q.Min[set]) || !formula.Finite(q.Max[set]))
}

// flags judges q under a scheme, against the range of its data.
func (q *Quantizer) flags(s Scheme, data span) (all []Flag) {
	// add looks at so many sets, and has say describe the first that is faulty.
	add := func(fault Fault, sets int, faulty func(set int) bool, say func(set int, where string) string) {
		first, count := -1, 0
		for set := sets - 1; set >= 0; set-- {
			if faulty(set) {
				first, count = set, count+1
			}
		}
		if count > 0 && !slices.ContainsFunc(all, func(f Flag) bool { return f.Fault == fault }) {
			all = append(all, Flag{fault, first, say(first, where(first, count, sets))})
		}
	}
	stored, n := span{q.Min, q.Max}, len(q.Scale)
	ofScale := func(consequence string) func(int, string) string {
		return func(set int, where string) string {
			return fmt.Sprintf("Its scale is %s%s: %s.", brief(q.Scale[set]), where, q.unlessReplaced(consequence))
		}
	}
	negative, zero := "PyTorch takes it as it is, which turns the grid end for end", "PyTorch's output is then all zeros"
	if q.Kind == Learnable {
		negative = fmt.Sprintf("PyTorch raises it to eps, %s, and clips all that lies beyond so fine a grid", brief(q.LearnedEps))
		zero = negative
	}
	add(NonFinite, len(q.Min), q.brokenRange, func(set int, where string) string {
		return fmt.Sprintf("Its observed range is %s to %s%s, from which PyTorch's observer does not recover until it is reset.", brief(q.Min[set]), brief(q.Max[set]), where)
	})
	add(NonFinite, n, func(set int) bool { return !formula.Finite(q.Scale[set]) && !(q.Scale[set] < 0) }, ofScale("PyTorch's output is then NaN"))
	add(NonFinite, n, func(set int) bool { return !formula.Finite(q.ZeroPoint[set]) }, func(set int, where string) string {
		return fmt.Sprintf("Its zero point is %s%s, which no training step can mend.", brief(q.ZeroPoint[set]), where)
	})
	add(Negative, n, func(set int) bool { return q.Scale[set] < 0 }, ofScale(negative))
	add(Zero, n, func(set int) bool { return q.Scale[set] == 0 }, ofScale(zero))

	if other, fits := q.fitting(Given{}); fits && !q.Fits(s) && s.Basis != Stored {
		return append(all, Flag{OtherGrid, 0, fmt.Sprintf("Its range and scale belong to the grid %v, not to %v.", other, s)})
	} else if err := q.CheckZeroPoints(s); err != nil {
		return append(all, Flag{OtherGrid, 0, fmt.Sprintf("It must have another grid: %v.", err)})
	}
	if !q.Observed() && q.Kind != Fixed && q.unset() {
		return append(all, Flag{NeverObserved, 0, q.neverObserved()})
	}
	add(Exploded, len(q.Min), func(set int) bool { return stored.reach(set) >= explodedRange }, func(set int, where string) string {
		return fmt.Sprintf("Its observed range reaches %s%s, so ordinary values become zero.", brief(stored.reach(set)), where)
	})
	if q.derives() {
		return all
	}
	// ratio is the stored scale over the one that just covers the data, or NaN.
	ratio := func(set int) float32 {
		if data.reach(set) == 0 || !(q.Scale[set] > 0) || !formula.Finite(q.Scale[set]) {
			return infinity - infinity
		}
		covering, _ := formula.Cover(formula.Grid(s.Grid), data.lo[set], data.hi[set], s.Symmetric, quant.MinScale)
		return q.Scale[set] / covering
	}
	tooWide := func(set int) bool {
		return ratio(set) > explodedRatio || ratio(set) > 1 && q.Scale[set] > 2*data.reach(set)
	}
	against := func(note string) func(int, string) string {
		return func(set int, where string) string {
			consequence := "most of the grid goes unused"
			if ratio(set) < 1 {
				consequence = "the grid ends far short of them"
			} else if q.Scale[set] > 2*data.reach(set) {
				consequence = "they all become 0"
			}
			return fmt.Sprintf("Its scale is %s%s%s, for values that reach %s: %s.", brief(q.Scale[set]), note, where, brief(data.reach(set)), consequence)
		}
	}
	add(Exploded, n, func(set int) bool { return tooWide(set) && !q.atFloor(q.Scale[set]) }, against(""))
	add(Collapsed, n, func(set int) bool { return ratio(set) < 1.0/collapsedRatio }, against(""))
	add(AtEps, n, func(set int) bool { return tooWide(set) && q.atFloor(q.Scale[set]) && q.Scale[set] > quant.Epsilon }, against(" (the least allowed)"))
	return all
}

// unlessReplaced returns what follows from a stored scale, if PyTorch uses it.
func (q *Quantizer) unlessReplaced(consequence string) string {
	switch {
	case q.Kind == Fused:
		return "PyTorch's fused operator ignores it, and chooses another from the range"
	case q.Observe:
		return "its observer is on, so PyTorch's next forward pass replaces it"
	}
	return consequence
}

func (q *Quantizer) neverObserved() string {
	const never = "It has never observed a batch"
	switch {
	case q.Kind == Observer:
		return never + ", so converting the model gives it a scale of 1."
	case q.Observe:
		return never + ", and keeps a scale of 1 until it does."
	case q.Kind == Fused:
		return never + " and its observer is off, so PyTorch quantizes with a scale of 0.1."
	}
	return never + " and its observer is off, so its scale is still 1."
}

func where(first, count, sets int) string {
	switch {
	case sets == 1:
		return ""
	case count == 1:
		return fmt.Sprintf(" in channel %d", first)
	}
	return fmt.Sprintf(" in channel %d (%d of %d are so)", first, count, sets)
}

func brief(x float32) string { return numfmt.Brief(float64(x)) }
