package module

import (
	"strconv"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// GridSettings are those that say what a state dict leaves out.
var GridSettings = lab.Names{"bits", "symmetric", "signed", "reduce-range", "qmin", "qmax", "axis", "preset"}

// Given adds the named settings to what the user has said of a scheme.
func Given(said qat.Given, k *lab.Knobs, names lab.Names) qat.Given {
	preset := names.Any("preset") && k.Preset != "none"
	if preset || names.Any("bits", "signed", "reduce-range") {
		said.QMin, said.QMax = qat.Option[int]{}, qat.Option[int]{}
	}
	if preset || names.Any("bits", "reduce-range") {
		if said.Bits = (qat.Option[int]{Value: k.Bits, Set: true}); k.ReduceRange {
			said.Bits.Value--
		}
	}
	if preset || names.Any("signed") {
		said.Signed = qat.Option[bool](k.Signed)
	}
	if preset || names.Any("symmetric") {
		said.Symmetric = qat.Option[bool]{Value: k.Symmetric, Set: true}
	}
	if names.Any("qmin") {
		said.QMin = qat.Option[int](k.QMin)
	}
	if names.Any("qmax") {
		said.QMax = qat.Option[int](k.QMax)
	}
	if preset || names.Any("axis") {
		said.Axis = qat.Option[int](k.Axis)
	}
	return said
}

// Settings returns those that the module calls for on data of a shape, apart
// from any that the user has named. The grid has had the user's say already.
func (m *Module) Settings(k *lab.Knobs, shape []int, named lab.Names) (all []lab.Assignment, err error) {
	set := func(name, value string) { all = append(all, lab.Assignment{Name: name, Value: value}) }
	if m.Alone() {
		return nil, nil
	}
	s, bits := m.Scheme, max(m.Scheme.Grid.Bits(), 2)
	whole, signed := quant.Unsigned(bits), "auto"
	if s.Grid.Min < 0 {
		whole = quant.Signed(bits)
	}
	if s.Symmetric != (s.Grid.Min < 0) {
		signed = strconv.FormatBool(s.Grid.Min < 0)
	}
	set("bits", strconv.Itoa(bits))
	set("symmetric", strconv.FormatBool(s.Symmetric))
	set("signed", signed)
	set("reduce-range", "false")
	if s.Grid != whole {
		set("qmin", strconv.Itoa(s.Grid.Min))
		set("qmax", strconv.Itoa(s.Grid.Max))
	}
	if !named.Any("float-zero-point") {
		set("float-zero-point", strconv.FormatBool(s.FloatZeroPoint))
	}
	if !named.Any("observer", "preset") {
		set("observer", m.method(k.Observer).String())
	}
	if named.Any("axis", "group", "preset") {
		return all, nil
	}
	g, err := m.Granularity(shape, m.axis)
	axis := "none"
	if index, ok := g.Axis(); ok {
		axis = strconv.Itoa(index)
	}
	set("axis", axis)
	set("group", "none")
	return all, m.refusal(err)
}

// method is the observer, as far as the state tells: minmax and moving-average leave the same one.
func (m *Module) method(current quant.Method) quant.Method {
	switch {
	case m.Kind == qat.Fused:
		return quant.Fused
	case m.Histogram != nil:
		return quant.Histogram
	case current == quant.MinMax:
		return current
	}
	return quant.MovingAverage
}

// Keep has the module quantize with its stored parameters, whatever its switches say.
func (m *Module) Keep() { m.kept = true }

// AssumeKnobs puts the lab's grid in place of one that could only be assumed, if the zero points allow.
func (m *Module) AssumeKnobs(k *lab.Knobs) {
	s := qat.Scheme{Grid: k.Grid(), Symmetric: k.Symmetric, FloatZeroPoint: k.FloatZeroPoint, Basis: qat.Set}
	if !m.Alone() && m.Scheme.Basis == qat.Assumed && m.CheckZeroPoints(s) == nil {
		m.Scheme = s
	}
}
