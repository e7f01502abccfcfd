package pyscript

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/quant"
)

// operand is what PyTorch's observers and operators are given.
type operand struct {
	name       string // x, or rows
	perChannel bool
	axis       int
}

func (s *script) writeInteger() {
	s.blank()
	s.linef("qmin, qmax = %d, %d", s.Params.Grid.Min, s.Params.Grid.Max)
	noOperator := s.whyNoOperator()
	on := s.operand(noOperator != "")
	if s.gradients && s.FakeQuant && noOperator == "" {
		s.lines("x.requires_grad_()")
	}
	if on.name == "rows" {
		s.writeRows("replicate") // which leaves a short group's range alone
	}
	if reason := s.whyNoObserver(); reason != "" {
		s.linef("# %s", reason)
		s.writeParams()
	} else {
		s.writeObserver(on)
	}
	switch {
	case !s.FakeQuant:
		s.writePassThrough()
	case noOperator != "":
		s.linef("# %s", noOperator)
		s.writeFormula()
	default:
		s.writeOperator(on)
	}
}

func (s *script) operand(byFormula bool) operand {
	switch {
	case byFormula, s.layout.Group > 0, s.perTensor() && s.FloatZeroPoint:
	case !s.perTensor() && len(s.Input.Shape) == 1: // the per-channel observers need two axes
	case s.perTensor() && s.learns() && s.ZeroPoint() < 0:
		s.lines("# Per tensor, PyTorch's backward pass takes a negative zero point for one more. Per channel it does not.")
	case s.perTensor():
		return operand{name: "x"}
	default:
		rank := len(s.Input.Shape)
		return operand{name: "x", perChannel: true, axis: (s.Axis.Value + rank) % rank}
	}
	return operand{name: "rows", perChannel: true}
}

// whyNoObserver is empty if PyTorch's observer, shown x alone, gives the parameters.
func (s *script) whyNoObserver() string {
	grid := s.Params.Grid
	switch {
	case s.Origin() == tensor.Typed || s.Origin() == tensor.Learned:
		return fmt.Sprintf("These parameters were %s.", s.Origin())
	case s.Observer == quant.Fused:
		return "These parameters follow PyTorch's fused observer on CUDA; on the CPU it has another rule."
	case s.Observer == quant.Histogram:
		return "PyTorch's HistogramObserver counts in float32, and comes within 1 % of this scale."
	case s.Observer != quant.MinMax && s.Observer != quant.MovingAverage:
		return fmt.Sprintf("PyTorch has no equal of the %v observer, which chose these parameters.", s.Observer)
	case s.Result.NonFinite > 0 || s.absMax() > 0x1p100:
		return "PyTorch's observers neither skip NaN and infinity nor limit the range, so the parameters are given."
	case s.Symmetric && grid.Min == 0 && grid.Max > 255 && grid.Max < 65535:
		return "PyTorch has no symmetric observer for an unsigned grid of this width, so the parameters are given."
	case !s.observedAlone():
		return "The observer has not seen just this batch as it stands, so its parameters are given."
	}
	return ""
}

func (s *script) absMax() float64 { return max(-s.Input.Range.Lo, s.Input.Range.Hi) }

// observedAlone reports whether a new observer would choose the same parameters.
func (s *script) observedAlone() bool {
	values, err := s.values()
	if err != nil {
		return false
	}
	x, err := quant.CPU().NewTensor(s.Input.Shape...)
	if err != nil {
		return false
	}
	defer x.Free()
	observer, err := quant.CPU().NewObserver(s.ObserverConfig())
	if err != nil {
		return false
	}
	defer observer.Free()
	if x.SetValues(values) != nil || observer.Observe(x) != nil {
		return false
	}
	fresh, err := observer.Params()
	return err == nil && slices.Equal(fresh.Scale, s.Params.Scale) && slices.Equal(fresh.ZeroPoint, s.Params.ZeroPoint)
}

func (s *script) writeParams() {
	sets := []int{s.Sets()}
	s.linef("scale = %s", s.tensor(s.Params.Scale, sets))
	if s.FloatZeroPoint {
		s.linef("zero_point = %s", s.tensor(s.Params.ZeroPoint, sets))
	} else {
		s.linef("zero_point = %s.int()", s.tensor(s.Params.ZeroPoint, sets))
	}
}

func (s *script) writeObserver(on operand) {
	class, scheme, axis := "MinMaxObserver", "per_tensor_", ""
	if on.perChannel {
		class, scheme, axis = "PerChannel"+class, "per_channel_", fmt.Sprintf("ch_axis=%d, ", on.axis)
	}
	if s.Observer == quant.MovingAverage {
		class = "MovingAverage" + class
	}
	switch {
	case s.Symmetric:
		scheme += "symmetric"
	case s.FloatZeroPoint:
		scheme += "affine_float_qparams"
	default:
		scheme += "affine"
	}
	s.use("from torch.ao.quantization import " + class)
	s.linef("observer = %s(\n    %sqscheme=torch.%s, %s\n)", class, axis, scheme, gridArguments(s.Params.Grid))
	s.linef("observer(%s)", on.name)
	s.lines("scale, zero_point = observer.calculate_qparams()")
	if on.perChannel && !s.FloatZeroPoint {
		s.lines("zero_point = zero_point.int()")
	}
}

// gridArguments omits a type's own range, because passing it moves the symmetric zero point.
func gridArguments(grid quant.Grid) string {
	dtype := "qint32"
	switch {
	case grid == quant.Unsigned(8):
		return "dtype=torch.quint8"
	case grid == quant.Unsigned(16):
		return "dtype=torch.uint16"
	case grid.Min == 0 && grid.Max <= 255:
		dtype = "quint8"
	case grid.Min >= -128 && grid.Max <= 127:
		dtype = "qint8"
	}
	return "dtype=torch." + dtype + ", quant_min=qmin, quant_max=qmax"
}

// whyNoOperator is empty if one of PyTorch's operators gives the output and the gradients.
func (s *script) whyNoOperator() string {
	extreme := s.Result.NonFinite > 0 || s.absMax()/float64(slices.Min(s.Params.Scale)) >= math.MaxInt32
	switch {
	case !s.FakeQuant:
		return ""
	case s.Gradient == quant.LSQ:
		return "PyTorch has no operator for LSQ, which divides by the scale and clamps before it rounds."
	case s.learns() && s.Gradient == quant.Learnable2020:
		return "PyTorch no longer has the rule learnable-2020, in which the grid's ends count as outside."
	case s.FloatZeroPoint:
		return "With a float zero point PyTorch's operator can differ in the last bit, and learns no parameters."
	case s.learns() && !allSame(s.factors()):
		return "PyTorch's learnable operators take one gradient factor, but these groups differ in size."
	case extreme && (!s.perTensor() || s.gradients):
		return "Some of PyTorch's operators mishandle huge and non-finite values, so the formula is spelled out."
	case s.learns() && s.hasNearTie():
		return "On the CPU, PyTorch's backward pass adds the zero point before it rounds, which would move a near-tie here."
	}
	return ""
}

// hasNearTie reports whether adding the zero point before rounding, with or
// without a fused multiply-add, changes any code.
func (s *script) hasNearTie() bool {
	values, err := s.values()
	for i, x := range values {
		set := s.layout.SetOf(i)
		inverse, z := 1/s.Params.Scale[set], s.Params.ZeroPoint[set]
		scaled := float32(x * inverse)
		code := math.RoundToEven(float64(scaled)) + float64(z)
		fused := float32(math.FMA(float64(x), float64(inverse), float64(z)))
		if math.RoundToEven(float64(scaled+z)) != code || math.RoundToEven(float64(fused)) != code {
			return true
		}
	}
	return err != nil
}

// factors returns each set's gradient factor.
func (s *script) factors() []float32 {
	factors := make([]float32, s.Sets())
	for set := range factors {
		factors[set] = float32(s.GradFactor.Or(s.Gradient.AutoFactor(s.Params.Grid, s.Params.ZeroPoint[set], s.layout.SetLen(set))))
	}
	return factors
}

func (s *script) writeOperator(on operand) {
	operator, granularity, axis, factor := "fake_quantize_", "per_tensor", "", ""
	if on.perChannel {
		granularity, axis = "per_channel", fmt.Sprintf(" %d,", on.axis)
	}
	if s.learns() {
		operator, factor = "_fake_quantize_learnable_", ", "+number(s.factors()[0])
		s.lines("scale, zero_point = scale.clone().requires_grad_(), zero_point.float().requires_grad_()")
	}
	s.linef("y = torch.%s%s_affine(%s, scale, zero_point,%s qmin, qmax%s)", operator, granularity, on.name, axis, factor)
	if on.name == "rows" {
		s.linef("y = %s", s.fromRows("y"))
	}
	if !s.gradients {
		return
	}
	s.writeUpstream()
	if !s.learns() {
		s.lines("(grad_input,) = torch.autograd.grad(y, x, dy)")
		return
	}
	s.lines("grad_input, grad_scale, grad_zero_point = torch.autograd.grad(y, (x, scale, zero_point), dy)")
}

func (s *script) writeFormula() {
	s.lines("s, z = scale[:, None], zero_point[:, None]")
	switch {
	case s.Gradient == quant.LSQ:
		s.lines(`v = (rows / s).nan_to_num(-torch.inf)
level = v.clamp(qmin - z, qmax - z).round()
mask = (qmin - z < v) & (v < qmax - z)`)
	case s.FloatZeroPoint:
		s.lines("r = (rows * (1 / s) + z).round()\n" + clampLines)
	default:
		s.lines("r = (rows * (1 / s)).round() + z\n" + clampLines)
	}
	s.linef("y = %s", s.fromRows("(level * s)"))
	if s.gradients {
		s.writeMaskedGradient()
	}
	if s.learns() {
		s.writeParameterGradients()
	}
}

const clampLines = `q = r.nan_to_num(qmin).clamp(qmin, qmax)
level, mask = q - z, q == r`

func (s *script) writeMaskedGradient() {
	s.writeUpstream()
	s.linef("grad_input = dy * %s", s.fromRows("mask"))
}

func (s *script) writeParameterGradients() {
	if factors := s.factors(); allSame(factors) {
		s.linef("factor = %s", number(factors[0]))
	} else {
		s.linef("factor = %s", s.tensor(factors, []int{len(factors)}))
	}
	s.linef("dy_rows = %s.double()", s.toRows("dy", "constant"))
	inside := "mask"
	switch s.Gradient {
	case quant.LSQ:
		s.lines("grad_scale = (dy_rows * torch.where(mask, level - v, level)).sum(1) * factor")
		return
	case quant.Learnable2020:
		inside = "inside"
		s.lines("inside = (qmin < q) & (q < qmax)")
	}
	s.linef("grad_scale = (dy_rows * torch.where(%s, (level * s - rows) * (1 / s), level)).sum(1) * factor", inside)
	s.linef("grad_zero_point = (dy_rows * torch.where(%s, 0, -s)).sum(1) * factor", inside)
}
