package qat

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/quant"
)

// Basis says how a grid is known.
type Basis string

// The bases.
const (
	Stored   Basis = "stored"   // a whole saved model has it
	Inferred Basis = "inferred" // on it, the stored range gives the stored parameters
	Assumed  Basis = "assumed"
	Set      Basis = "set"
)

// Scheme is what a state dict leaves out.
type Scheme struct {
	Grid                      quant.Grid
	Symmetric, FloatZeroPoint bool
	Basis                     Basis
}

// String is "-8…7 symmetric".
func (s Scheme) String() string {
	if s.Symmetric {
		return s.Grid.String() + " symmetric"
	}
	return s.Grid.String() + " affine"
}

// Option is a value that may be left unset.
type Option[T comparable] struct {
	Value T
	Set   bool
}

func (o Option[T]) or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// Given is what the user has said of a scheme. The rest is inferred.
type Given struct {
	Bits, QMin, QMax, Axis Option[int]
	Signed, Symmetric      Option[bool]
}

// candidates returns the schemes of these widths that agree with g, the commonest first.
func (g Given) candidates(floatZeroPoint bool, widths ...int) (all []Scheme) {
	if g.Bits.Set {
		widths = []int{g.Bits.Value}
	}
	for _, bits := range widths {
		signed, unsigned := quant.Signed(bits), quant.Unsigned(bits)
		narrow := quant.Grid{Min: -signed.Max, Max: signed.Max}
		for _, s := range []Scheme{
			{Grid: signed, Symmetric: true}, {Grid: unsigned}, {Grid: signed}, {Grid: narrow, Symmetric: true}, {Grid: unsigned, Symmetric: true}, {Grid: narrow},
		} {
			s.Grid, s.FloatZeroPoint = quant.Grid{Min: g.QMin.or(s.Grid.Min), Max: g.QMax.or(s.Grid.Max)}, floatZeroPoint
			isSigned := s.Grid.Min < 0
			if (g.QMin.Set || g.Signed.or(isSigned) == isSigned) && g.Symmetric.or(s.Symmetric) == s.Symmetric && s.config(quant.MinMax).Validate() == nil {
				all = append(all, s)
			}
		}
	}
	return all
}

func (s Scheme) config(method quant.Method) quant.ObserverConfig {
	return quant.ObserverConfig{Method: method, Grid: s.Grid, Symmetric: s.Symmetric, FloatZeroPoint: s.FloatZeroPoint}
}

// choose returns the parameters that q's own observer derives from a range.
func (q *Quantizer) choose(s Scheme, lo, hi float32) (scale, zeroPoint float32) {
	if q.Kind == Fused || s.FloatZeroPoint {
		return formula.Chooser{Grid: formula.Grid(s.Grid), Symmetric: s.Symmetric, FloatZeroPoint: s.FloatZeroPoint, Fused: q.Kind == Fused}.Choose(lo, hi)
	}
	return formula.Cover(formula.Grid(s.Grid), lo, hi, s.Symmetric, cmp.Or(q.Eps, quant.Epsilon))
}

// fusedFloor is the least scale of PyTorch's fused operator on a CPU.
const fusedFloor = 6.1e-5

// atFloor reports whether a scale is the least that q's observer gives, whatever the range.
func (q *Quantizer) atFloor(scale float32) bool {
	return scale == q.Eps || q.Kind == Fused && scale == fusedFloor
}

// Fits reports whether q's observer, under s, derives the stored parameters from the stored range.
func (q *Quantizer) Fits(s Scheme) bool {
	stored, tolerance, telling, centred := span{q.Min, q.Max}, 1e-5, false, false
	for set, scale := range q.Scale {
		if stored.reach(set) == 0 || q.atFloor(scale) {
			continue
		}
		want, wantZero := q.choose(s, q.Min[set], q.Max[set])
		if q.Histogram != nil && want > 0.99*scale && want < 16*scale { // its search only narrows the range
			want, wantZero, tolerance = q.search(s, want, wantZero)
		}
		// The centre of 0…255 is 127 or 128, by how the module was made.
		if !(math.Abs(float64(scale/want-1)) < tolerance && formula.Abs(q.ZeroPoint[set]-wantZero) <= 1) {
			return false
		}
		telling, centred = true, centred || q.Min[set] < 0 && q.Max[set] > 0
	}
	return telling && (centred || !s.Symmetric || q.Kind != Fused) // which is affine on a range of one sign
}

// search runs the histogram observer, whose last digits vary with the machine.
func (q *Quantizer) search(s Scheme, scale, zeroPoint float32) (_, _ float32, tolerance float64) {
	const near = 1e-3
	state, err := q.ObserverState(s.config(quant.Histogram), nil)
	if err != nil {
		return scale, zeroPoint, near
	}
	o, _ := quant.CPU().NewObserver(s.config(quant.Histogram)) // the same one has just been made
	defer o.Free()
	if o.SetState(state) == nil {
		if p, err := o.Params(); err == nil {
			scale, zeroPoint = p.Scale[0], p.ZeroPoint[0]
		}
	}
	return scale, zeroPoint, near
}

var everyWidth = []int{8, 7, 4, 2, 3, 5, 6, 16, 9, 10, 11, 12, 13, 14, 15}

func (q *Quantizer) hasFloatZeroPoint() bool {
	return q.Kind == Plain && slices.ContainsFunc(q.ZeroPoint, func(z float32) bool { return formula.Finite(z) && z != formula.Rint(z) })
}

// fitting returns the first scheme that agrees with both the state and the user.
func (q *Quantizer) fitting(given Given) (Scheme, bool) {
	candidates := given.candidates(q.hasFloatZeroPoint(), everyWidth...)
	if !slices.ContainsFunc(q.Min, func(lo float32) bool { return lo < 0 }) { // after a ReLU, 0…127 and -127…127 fit alike
		slices.SortStableFunc(candidates, func(a, b Scheme) int {
			return cmp.Compare(formula.OneIf[int32](a.Symmetric), formula.OneIf[int32](b.Symmetric))
		})
	}
	for _, s := range candidates {
		if s.Basis = Inferred; q.Fits(s) {
			return s, true
		}
	}
	return Scheme{}, false
}

// scheme infers what it can, and assumes the rest from the range of the data or from q's siblings.
func (c *Checkpoint) scheme(q *Quantizer, given Given, data span) (Scheme, error) {
	if q.stored.Basis == Stored && given == (Given{Axis: given.Axis}) {
		return q.stored, nil
	}
	s, fits := q.fitting(given)
	if !fits {
		likely := q.likelyWidth(data)
		if likely == 0 && q.Kind != Fixed { // whose grid is its operator's
			likely = c.usualWidth(q.OfWeight())
		}
		candidates := given.candidates(q.hasFloatZeroPoint(), cmp.Or(likely, 8), 8, 16)
		if len(candidates) == 0 {
			return s, errors.New("no grid has all the settings that were given")
		}
		holding := slices.DeleteFunc(slices.Clone(candidates), func(s Scheme) bool { return q.CheckZeroPoints(s) != nil })
		if len(holding) == 0 {
			holding = candidates
		}
		width := holding[0].Grid.Bits()
		holding = slices.DeleteFunc(holding, func(s Scheme) bool { return s.Grid.Bits() != width })
		s = slices.MinFunc(holding, func(a, b Scheme) int { return cmp.Compare(q.strangeness(a, data), q.strangeness(b, data)) })
		s.Basis = Assumed
	}
	if given.Bits.Set || given.QMax.Set {
		s.Basis = Set
	}
	return s, nil
}

// CheckZeroPoints reports a finite zero point that is no code of the grid, which
// proves the scheme wrong. A learned one may be anywhere.
func (q *Quantizer) CheckZeroPoints(s Scheme) error {
	for _, z := range q.ZeroPoint {
		if q.Kind != Learnable && !s.FloatZeroPoint && formula.Finite(z) {
			if err := (quant.Params{Grid: s.Grid, Scale: []float32{1}, ZeroPoint: []float32{z}}).Validate(); err != nil {
				return err
			}
		}
	}
	return nil
}

// likelyWidth is 2, 3, 4 or 8 bits, by how many steps the data spans. A learned
// grid spans about four fifths of it. With no sound scale to go by it is 0.
func (q *Quantizer) likelyWidth(data span) int {
	var steps []float64
	for set, scale := range q.Scale {
		if data.reach(set) > 0 && scale > 0 && !q.atFloor(scale) && q.Kind != Fused && !q.unset() {
			steps = append(steps, float64((max(data.hi[set], 0)-min(data.lo[set], 0))/scale))
		}
	}
	if steps == nil || median(steps) < 1.5 || median(steps) > collapsedRatio*255 {
		return 0
	}
	miss := func(bits int) float64 {
		return math.Abs(math.Log(0.8 * median(steps) / (math.Exp2(float64(bits)) - 1)))
	}
	return slices.MinFunc([]int{8, 4, 3, 2}, func(a, b int) int { return cmp.Compare(miss(a), miss(b)) })
}

// usualWidth is that of most quantizers of weights, or of activations, or else 8 bits.
func (c *Checkpoint) usualWidth(ofWeight bool) int {
	const mostVoters = 15 // each may cost the reading of a weight
	if c.widths[ofWeight] > 0 {
		return c.widths[ofWeight]
	}
	var widths []int
	for i := 0; i < len(c.names) && len(widths) < mostVoters; i++ {
		f := Finding{Quantizer: c.read(c.names[i])}
		if f.Weight = c.knownWeight(f.Name); f.OfWeight() != ofWeight {
			continue
		}
		if s, fits := f.fitting(Given{}); fits {
			widths = append(widths, s.Grid.Bits())
		} else if f.Scale != nil && !f.unset() && c.readData(&f, Option[int]{}) == nil && f.likelyWidth(f.data) > 0 {
			widths = append(widths, f.likelyWidth(f.data))
		}
	}
	c.widths[ofWeight] = 8
	votes := map[int]int{}
	for _, width := range widths {
		if votes[width]++; 2*votes[width] > len(widths) {
			c.widths[ofWeight] = width
		}
	}
	return c.widths[ofWeight]
}

// strangeness is how far the stored zero points are from those that s would give, as a share of the grid.
func (q *Quantizer) strangeness(s Scheme, data span) float64 {
	var misses []float64
	for set, z := range q.ZeroPoint {
		if data.reach(set) > 0 && formula.Finite(z) && !q.unset() && (data.lo[set] < 0 || !s.Symmetric) {
			_, want := formula.Cover(formula.Grid(s.Grid), data.lo[set], data.hi[set], s.Symmetric, quant.MinScale)
			misses = append(misses, math.Abs(float64(formula.Rint(z)-want))/float64(s.Grid.Levels()))
		}
	}
	centred := !slices.ContainsFunc(q.ZeroPoint, func(z float32) bool { return formula.Abs(z-float32(s.Grid.Center())) > 0.5 })
	switch {
	case s.Symmetric && !centred:
		return 2
	case misses != nil:
		return median(misses)
	case s.Symmetric == q.OfWeight(): // as in PyTorch's defaults
		return 0.5
	}
	return 1
}

// OfWeight reports whether q is known to quantize a weight, whether or not the file holds that.
func (q *Quantizer) OfWeight() bool {
	_, last := split(q.Name)
	return last == weightName || q.Weight.Name != ""
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Granularity returns how q's scales lie over a shape: along the axis that is
// given or stored, or else the first that is as long as they are many.
func (q *Quantizer) Granularity(shape []int, axis Option[int]) (quant.Granularity, error) {
	if !q.PerChannel {
		return quant.PerTensor(), nil
	}
	likely := max(slices.Index(shape, q.Sets()), 0)
	if a := q.axis.Value; q.axis.Set && a >= 0 && a < len(shape) && shape[a] == q.Sets() && !slices.Equal(shape, q.RampShape()) {
		likely = a
	}
	g := quant.PerChannel(axis.or(likely))
	sets, err := g.Sets(shape)
	if err == nil && q.Sets() > 1 && sets != q.Sets() {
		err = fmt.Errorf("it has %d scales, but the shape %v needs %d %v", q.Sets(), shape, sets, g)
	}
	return g, err
}
