package quant

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// Rule names a way to differentiate fake quantization, whose true derivative
// is zero almost everywhere.
type Rule int

// The gradient rules.
const (
	// StraightThrough passes the gradient where the mask is true, and learns
	// no parameters.
	StraightThrough = Rule(device.StraightThrough)
	// Learnable adds gradients for the scale and the zero point, as PyTorch's
	// learnable operators do today.
	Learnable = Rule(device.Learnable)
	// Learnable2020 is PyTorch's first version, in which a value on an end of
	// the grid counts as outside.
	Learnable2020 = Rule(device.Learnable2020)
	// LSQ learns the scale alone. It goes with the format [IntLSQ].
	LSQ = Rule(device.LSQ)
)

// Rules returns every rule.
func Rules() []Rule { return []Rule{StraightThrough, Learnable, Learnable2020, LSQ} }

// String returns the rule's name on the command line.
func (r Rule) String() string {
	return nameOf(int(r-StraightThrough), "ste", "learnable", "learnable-2020", "lsq")
}

// AutoFactor stands for LSQ's gradient factor, 1/sqrt(N*qmax) for the N values
// that share a scale.
const AutoFactor = -math.MaxFloat64

// Gradients receives a backward pass. Reusing one saves its allocations.
type Gradients struct {
	// Input, if not nil, receives dx. It may be the upstream gradient.
	Input *Tensor
	// Scale and ZeroPoint are set to one gradient a set; 0 where the rule has none.
	Scale, ZeroPoint []float64
	// StepTerms, if not nil, receives each value's term of LSQ's scale gradient,
	// plus Beta times its old contents. With Beta 0 those are ignored, even NaN.
	StepTerms *Tensor
	Beta      float32
}

// Backward differentiates the fake quantization of x, given the upstream
// gradient dy. The factor multiplies the parameters' gradients; it is a number
// or [AutoFactor].
func (q *Quantizer) Backward(g *Gradients, x, dy *Tensor, rule Rule, factor float64) error {
	b, err := q.backward(g, x, dy, rule)
	if err != nil {
		return err
	}
	if factor != AutoFactor && !(factor >= 0 && factor <= math.MaxFloat32) {
		return fmt.Errorf("the gradient factor %v is negative or not finite", factor)
	}
	d, p := q.device(), q.base()
	g.Scale, g.ZeroPoint = zeroed(g.Scale, p.Sets), zeroed(g.ZeroPoint, p.Sets)
	if x.Len() == 0 {
		return nil
	}
	if factor == AutoFactor {
		p.ZeroPoints = zeroed(p.ZeroPoints, p.Sets)
		if err := d.kernels().Download(device.Bytes(p.ZeroPoints), b.ZeroPoint); err != nil {
			return err
		}
	}
	if g.StepTerms != nil {
		if err := q.uploadFactors(b.Layout, rule, factor); err != nil {
			return err
		}
		b.Factors = p.Factors.Buffer
	}
	if rule != StraightThrough {
		p.Sums = zeroed(p.Sums, p.Sets)
		b.Sums = p.Sums
	}
	if err := d.kernels().Backward(b); err != nil {
		return err
	}
	for set, sums := range b.Sums {
		f := q.factorOf(b.Layout, set, rule, factor)
		g.Scale[set] = sums.Scale * f
		if rule != LSQ {
			g.ZeroPoint[set] = sums.ZeroPoint * f
		}
	}
	return nil
}

func (q *Quantizer) backward(g *Gradients, x, dy *Tensor, rule Rule) (b device.Backward, err error) {
	if b.Quantizer, err = compute.Bind(q, x); err != nil {
		return b, err
	}
	switch {
	case g == nil:
		return b, errors.New("the gradients are missing")
	case rule < StraightThrough || rule > LSQ:
		return b, fmt.Errorf("there is no gradient rule number %d", rule)
	case (rule == LSQ) != (q.format() == IntLSQ), !q.format().IsInt() && rule != StraightThrough:
		return b, fmt.Errorf("the gradient rule %v does not go with the format %v", rule, q.format())
	case g.StepTerms != nil && rule != LSQ:
		return b, fmt.Errorf("step terms belong to the rule lsq, not %v", rule)
	}
	if err := g.checkTensors(x, dy); err != nil {
		return b, err
	}
	b.Rule, b.X, b.DY, b.Beta = device.Rule(rule), x.buffer(), dy.buffer(), g.Beta
	b.DX, b.StepTerms = g.Input.buffer(), g.StepTerms.buffer()
	return b, nil
}

func (g *Gradients) checkTensors(x, dy *Tensor) error {
	err := dy.base().Matches("the upstream gradient", x.base(), "the input")
	if err == nil && g.Input != nil {
		err = cmp.Or(
			g.Input.base().Matches("the input gradient", x.base(), "the input"),
			g.Input.base().Matches("the input gradient", dy.base(), "the upstream gradient"))
	}
	if err != nil || g.StepTerms == nil {
		return err
	}
	terms := g.StepTerms.base()
	if err := terms.Matches("the tensor of step terms", x.base(), "the input"); err != nil {
		return err
	}
	if terms.Overlaps(x.base()) || terms.Overlaps(dy.base()) || terms.Overlaps(g.Input.base()) {
		return errors.New("the step terms need a tensor of their own")
	}
	return nil
}

func (q *Quantizer) factorOf(l device.Layout, set int, rule Rule, factor float64) float64 {
	if factor != AutoFactor {
		return factor
	}
	return rule.AutoFactor(q.grid(), q.base().ZeroPoints[set], l.SetLen(set))
}

func (q *Quantizer) uploadFactors(l device.Layout, rule Rule, factor float64) (err error) {
	p := q.base()
	if p.Factors == nil {
		if p.Factors, err = q.device().base().Allocate(4 * p.Sets); err != nil {
			return err
		}
	}
	p.Staging = zeroed(p.Staging, p.Sets)
	for set := range p.Staging {
		p.Staging[set] = float32(q.factorOf(l, set, rule, factor))
	}
	return upload(q.device(), p.Factors.Buffer, p.Staging)
}

// AutoFactor returns the gradient factor 1/sqrt(n*qmax) for a set of n values.
// [LSQ] counts qmax from the zero point.
func (r Rule) AutoFactor(grid Grid, zeroPoint float32, n int) float64 {
	if r != LSQ {
		zeroPoint = 0
	}
	return formula.LSQFactor(formula.Grid(grid), zeroPoint, n)
}

// InitialStep returns p with the format [IntLSQ] and the scales from which LSQ
// starts to learn on x: 2*mean|x| / sqrt(qmax). p's own scales are ignored.
func InitialStep(x *Tensor, p Params) (Params, error) {
	if err := x.base().Usable("the input"); err != nil {
		return Params{}, err
	}
	layout, err := p.Granularity.base().Layout(x.base().Shape())
	if err != nil {
		return Params{}, err
	}
	p.Format, p.Scale = IntLSQ, filled(layout.Sets(), 1)
	if err := cmp.Or(x.base().NotEmpty(), p.Validate()); err != nil {
		return Params{}, err
	}
	magnitudes := make([]device.Magnitude, layout.Sets())
	if err := x.Device().kernels().Magnitudes(magnitudes, x.buffer(), layout); err != nil {
		return Params{}, err
	}
	for set, m := range magnitudes {
		p.Scale[set] = formula.LSQInitialStep(formula.Grid(p.Grid), p.zeroPoint(set), m.Sum/float64(max(m.Count, 1)))
	}
	return p, nil
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
