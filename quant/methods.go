package quant

import (
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/linhist"
	"github.com/quantscope/quantscope/internal/compute/loghist"
)

// Method names the way in which an observer turns batches into a range.
type Method int

// The methods. The first four are PyTorch's.
const (
	// MovingAverage follows each batch's extremes with an exponential average.
	MovingAverage Method = iota
	// MinMax keeps the extremes of everything seen.
	MinMax
	// Fused is the moving average with the parameter choice of PyTorch's fused
	// CUDA operator, which [FakeQuantize] then runs as one call.
	Fused
	// Histogram is PyTorch's HistogramObserver. It is per tensor only.
	Histogram
	// Percentile cuts a fixed share of the values from the tails.
	Percentile
	// MSE takes the range with the least squared error on the grid.
	MSE
	// Entropy takes the range with the least Kullback-Leibler divergence. It is
	// per tensor only.
	Entropy
)

// methodFacts is all that sets a method apart.
type methodFacts struct {
	name          string
	averages      bool // its running extremes are a moving average
	perTensorOnly bool
	// A method with a search keeps counts of the values, and the search narrows
	// the running extremes. finds completes the lab's sentence "This range …".
	bins   binning
	search func(calibration) (lo, hi float32)
	finds  string
}

// binning is the way in which an observer counts the values.
type binning int

const (
	noBins binning = iota
	linearBins
	logBins
)

var methodTable = [...]methodFacts{
	MovingAverage: {name: "moving-average", averages: true},
	MinMax:        {name: "minmax"},
	Fused:         {name: "fused", averages: true},
	Histogram: {
		name: "histogram", perTensorOnly: true,
		bins: linearBins, search: calibration.greedy, finds: "ends PyTorch's greedy search",
	},
	Percentile: {
		name: "percentile",
		bins: logBins, search: calibration.cutTails, finds: "keeps the set percentile",
	},
	MSE: {
		name: "mse",
		bins: logBins, search: calibration.leastSquaredError, finds: "has the least squared error",
	},
	Entropy: {
		name: "entropy", perTensorOnly: true,
		bins: logBins, search: calibration.leastDivergence, finds: "has the least KL divergence",
	},
}

// Methods returns every method.
func Methods() []Method {
	methods := make([]Method, len(methodTable))
	for i := range methods {
		methods[i] = Method(i)
	}
	return methods
}

func (m Method) known() bool { return m >= 0 && int(m) < len(methodTable) }

func (m Method) facts() *methodFacts {
	if !m.known() {
		return &methodFacts{name: "unknown"}
	}
	return &methodTable[m]
}

// String returns the method's name on the command line.
func (m Method) String() string { return m.facts().name }

// Averages reports whether the method's running extremes are a moving average.
func (m Method) Averages() bool { return m.facts().averages }

// Searches reports whether the method counts the values, and searches the
// counts for a narrower range than their extremes.
func (m Method) Searches() bool { return m.facts().search != nil }

// Goal says for display what a search finds, in words that follow "This range".
func (m Method) Goal() string { return m.facts().finds }

// The searches shrink their range by this ratio, 2^(-1/16), at each try.
const shrink = 0.9576032806985737

// calibration chooses a range from all that one set has seen, between the
// extremes lo and hi. Of the two kinds of counts it has the method's own.
type calibration struct {
	formula.Chooser
	percentile float64
	lo, hi     float32
	histogram  linhist.Histogram
	counts     []device.LogCount
}

// cutTails cuts (100-p)/2 % from each tail, or 100-p % from the magnitudes.
func (c calibration) cutTails() (lo, hi float32) {
	p := c.percentile
	if c.Symmetric {
		reach := float32(c.magnitudes().Quantile(p / 100))
		return formula.PositiveZero(-reach), reach
	}
	ranks, tail := loghist.NewRanks(c.counts, c.lo, c.hi), (100-p)/200
	return float32(ranks.Quantile(tail)), float32(ranks.Quantile(1 - tail))
}

func (c calibration) magnitudes() loghist.Ranks {
	return loghist.NewRanks(loghist.Magnitudes(c.counts), max(c.lo, -c.hi, 0), max(-c.lo, c.hi))
}

// levels returns the outputs that an observer gives a range.
func (c calibration) levels(lo, hi float32) loghist.Levels {
	scale, zeroPoint := c.Choose(lo, hi)
	return loghist.Levels{
		Step: float64(scale), First: float64(c.Grid.Min) - float64(zeroPoint), Gaps: float64(c.Grid.Max - c.Grid.Min),
	}
}

// leastSquaredError scans the scale downward until clipping alone costs more
// than the best so far, and then looks closely around the best.
func (c calibration) leastSquaredError() (lo, hi float32) {
	h := loghist.New(c.counts, c.lo, c.hi)
	best, bestStep := math.Inf(1), 0.0
	try := func(a, b float32) (clipping float64) {
		levels := c.levels(a, b)
		rounding, clipping := h.SquaredError(levels)
		if rounding+clipping < best {
			best, bestStep, lo, hi = rounding+clipping, levels.Step, a, b
		}
		return clipping
	}
	tryStep := func(step float64) (clipping float64) {
		clipping = math.Inf(1)
		for _, r := range c.placements(h, step) {
			clipping = min(clipping, try(r.lo, r.hi))
		}
		return clipping
	}
	try(c.lo, c.hi)
	// A scale above min-max's can win: a signed grid is short on its upper side.
	for step := bestStep * 1.5; step > Epsilon && best > 0; step *= shrink {
		if tryStep(step) > best {
			break
		}
	}
	around := bestStep
	for i := -8; i <= 8; i++ {
		tryStep(around * (1 + float64(i)/200))
	}
	return lo, hi
}

type extremes struct{ lo, hi float32 }

// placements returns the ranges with this step that clip least: those that
// the two tails pull on about equally.
func (c calibration) placements(h loghist.Histogram, step float64) []extremes {
	l := loghist.Levels{Step: step, Gaps: float64(c.Grid.Max - c.Grid.Min)}
	startingAt := func(first float64) extremes {
		l.First = first
		if c.FloatZeroPoint {
			l.First -= float64(c.Grid.Min) // its rule gives lo the code 0, not qmin
		}
		return extremes{limitRange(l.Bottom()), limitRange(l.Top())}
	}
	if c.Symmetric {
		return []extremes{startingAt(float64(-l.Gaps / 2))}
	}
	low, high, precision := -l.Gaps, 0.0, 1.0
	if c.FloatZeroPoint {
		low, precision = float64(c.lo)/step, 1.0/64
		high = max(low, float64(c.hi)/step-l.Gaps)
	}
	for range 32 {
		l.First = float64(math.Floor((low+high)/2/precision) * precision)
		if l.First <= low {
			break
		}
		if h.Pull(l) >= 0 {
			low = l.First
		} else {
			high = l.First
		}
	}
	ranges := []extremes{startingAt(high), startingAt(low)}
	if c.FloatZeroPoint { // data with a peak at 0 gains more from a level there
		ranges = append(ranges, startingAt(math.Ceil(low)), startingAt(math.Floor(low)))
	}
	return ranges
}

func limitRange(x float64) float32 {
	return formula.PositiveZero(float32(formula.Clamp(x, -formula.RangeLimit, formula.RangeLimit)))
}

// leastDivergence pulls in both ends together and then, unless symmetric,
// each alone. The divergence does not see how far a value is clipped, and would
// give up any tail to resolve a sharp peak, so the search ends where it clips
// half of one level's even share.
func (c calibration) leastDivergence() (lo, hi float32) {
	mostClipped := 0.5 / float64(min(Grid(c.Grid).Levels(), 256))
	// Near zero is within a step of an 8-bit grid that clips that much. An outlier does not move it.
	nearZero := c.magnitudes().Quantile(1-0.5/256) / 128
	h := loghist.New(c.counts, c.lo, c.hi).Reference(nearZero)
	lo, hi = c.lo, c.hi
	best, _ := h.Divergence(c.levels(lo, hi))
	scan := func(reach float32, cut func(reach float32) (float32, float32)) {
		for ; reach > Epsilon; reach *= shrink {
			a, b := cut(reach)
			if a > b {
				return
			}
			divergence, clipped := h.Divergence(c.levels(a, b))
			if clipped > mostClipped {
				return
			}
			// The margin keeps the choice apart from the last bit of a logarithm.
			if divergence < best-1e-9 {
				best, lo, hi = divergence, a, b
			}
		}
	}
	scan(max(-c.lo, c.hi), func(reach float32) (float32, float32) { return max(c.lo, -reach), min(c.hi, reach) })
	if !c.Symmetric {
		scan(hi, func(reach float32) (float32, float32) { return lo, reach })
		scan(-lo, func(reach float32) (float32, float32) { return -reach, hi })
	}
	return lo, hi
}
