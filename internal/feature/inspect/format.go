package inspect

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// float32Type only names the fields of a float32's bits.
var float32Type = &formula.Minifloat{Name: "float32", ExponentBits: 8, MantissaBits: 23}

// spaced writes a code's sign, exponent and mantissa apart.
func spaced(t *formula.Minifloat, code uint32) string {
	bits := fmt.Sprintf("%0*b", 1+t.ExponentBits+t.MantissaBits, code)
	return bits[:1] + " " + bits[1:1+t.ExponentBits] + " " + bits[1+t.ExponentBits:]
}

// inspectedFormats change the usual steps into each format's own.
var inspectedFormats = map[quant.Format]func(*working){
	quant.FP8E4M3: fp8Steps, quant.FP8E5M2: fp8Steps, quant.Q8_0: q8Steps, quant.Q4_0: q4Steps,
	quant.NF4: nf4Steps, quant.MXFP4: mxfp4Steps, quant.NVFP4: nvfp4Steps,
	quant.Q2_K: kQuantSteps, quant.Q3_K: kQuantSteps, quant.Q4_K: kQuantSteps, quant.Q5_K: kQuantSteps, quant.Q6_K: kQuantSteps,
}

// working is one value's steps through a format. They start as the usual ones:
// the peak a, a float32 scale, v = x·(1/s), L = element(v) and y = L·s.
type working struct {
	*Charts
	m                 measuring
	element           *formula.Minifloat // the type of a code, if that is a float
	absmax, s         float32
	step              float32 // the whole scale, which needs an inverse
	a, x, v, q, level string

	scale                   []worked.Line
	scaled, rounded, output worked.Line
}

// inspectFormat works out a block or float format: the set's scale from its
// peak, and then the value's level.
func (m measuring) inspectFormat(in *Charts) error {
	rewrite, known := inspectedFormats[m.Format]
	if !known {
		return fmt.Errorf("the Inspect view has no steps for the format %v", m.Format)
	}
	lo, hi, err := m.Batch.Extremes(m.Params.Granularity)
	if err == nil && m.Format.IsKQuant() {
		in.SuperBlock, err = m.superBlock()
	}
	if err != nil {
		return err
	}
	levels := formula.CodecOf(device.Kind(m.Format)).Levels
	for code := m.Params.Grid.Min; code <= m.Params.Grid.Max; code++ {
		if level := float64(levels.Level(int32(code))); !math.IsNaN(level) {
			in.Levels = append(in.Levels, level)
		}
	}
	slices.Sort(in.Levels)
	in.Levels, in.Level = slices.Compact(in.Levels), float64(levels.Level(in.Code))
	w := m.usualSteps(in, max(-lo[m.Set], hi[m.Set], 0))
	if t, ok := levels.(*formula.Minifloat); ok {
		w.element, in.CodeBits = t, spaced(t, uint32(in.Code))
		w.rounded = worked.Step("L", t.Name+"(v)", t.Name+"("+w.v+")", w.level)
	}
	rewrite(w)
	in.Formula = w.lines()
	return nil
}

func (m measuring) usualSteps(in *Charts, absmax float32) *working {
	text, s := numfmt.Float32, m.Scale()
	w := &working{
		Charts: in, m: m, absmax: absmax, s: s, step: s,
		a: text(absmax), x: text(in.X), v: text(in.Scaled), q: fmt.Sprint(in.Code), level: text(float32(in.Level)),
	}
	set := "block"
	if m.Format.Block() == 0 {
		set = "tensor"
		if _, ok := m.Granularity().Axis(); ok {
			set = "channel"
		} else if _, ok := m.Granularity().Group(); ok {
			set = "group"
		}
	}
	w.scale = []worked.Line{{Name: "a", Formula: "max |x| of the " + set, Result: w.a}}
	w.scaled = worked.Step("v", "x·(1/s)", w.x+"·"+exact(1/s), w.v)
	w.output = worked.Step("y", "L·s", w.level+"·"+exact(s), text(in.Output))
	w.ScaleType, w.ScaleBits = float32Type.Name, spaced(float32Type, math.Float32bits(s))
	return w
}

func (w *working) deriveScale(rule, numbers string) {
	w.scale = append(w.scale, worked.Step("s", rule, numbers, numfmt.Float32(w.s)))
}

func (w *working) storeScale(t *formula.Minifloat, scale float32) {
	_, _, code, _ := t.Nearest(scale)
	w.ScaleType, w.ScaleBits = t.Name, spaced(t, uint32(code))
}

// lines joins the steps, with the exceptions that every format shares.
func (w *working) lines() []worked.Line {
	switch {
	case math.IsNaN(float64(w.X)):
		w.scaled = worked.Line{Name: "v", Formula: "0, as x is NaN", Result: w.v}
	case !numfmt.Finite(float64(1 / w.step)):
		w.scaled = worked.Line{Name: "v", Formula: "0, as the scale has no inverse", Result: w.v}
	}
	if w.Clipped && w.rounded.Name == "q" && float32(w.Code) != w.Rounded {
		w.rounded = worked.Step("q", "the grid's end, as v is past it", "", w.q)
	}
	return append(w.scale, w.scaled, w.rounded, w.output)
}

func fp8Steps(w *working) {
	w.deriveScale(fmt.Sprint("a/", w.element.Largest), fmt.Sprint(w.a, "/", w.element.Largest))
	w.scaled = worked.Step("v", "x/s", w.x+"/"+exact(w.s), w.v)
}

func q8Steps(w *working) {
	half := w.m.Scalar.Level(1) // the level 1 times the scale as the file holds it
	w.deriveScale("a/127", w.a+"/127")
	w.storeScale(formula.Float16, half)
	w.rounded = worked.Step("q", "round(v)", "round("+w.v+")", w.q)
	w.output.Formula, w.output.Numbers = "q·fp16(s)", w.q+"·"+exact(half)
}

func q4Steps(w *working) {
	half, peak := w.m.Scalar.Level(9), w.a // the code 9 has the level 1
	if !math.Signbit(float64(w.s)) {
		peak = numfmt.Float32(-w.absmax)
	}
	w.scale[0] = worked.Line{Name: "m", Formula: "the block's signed peak", Result: peak}
	w.deriveScale("m/−8", peak+"/−8")
	w.storeScale(formula.Float16, half)
	w.rounded = worked.Step("q", "min(15, trunc(v + 8.5))", "min(15, trunc("+w.v+" + 8.5))", w.q)
	w.output.Formula, w.output.Numbers = "(q − 8)·fp16(s)", "("+w.q+" − 8)·"+exact(half)
}

func nf4Steps(w *working) {
	w.scale[0].Name = "s"
	w.rounded = worked.Step("L", "nearest level", "nf4["+w.q+"]", w.level)
}

func mxfp4Steps(w *working) {
	exponent := math.Ilogb(float64(w.s))
	if exponent == -127 {
		w.deriveScale("the least scale", "2^-127")
	} else {
		w.deriveScale("2^(floor(log2 a) − 2)", fmt.Sprintf("2^(%d − 2)", exponent+2))
	}
	w.ScaleType, w.ScaleBits = "e8m0", fmt.Sprintf("%08b", exponent+127)
}

func nvfp4Steps(w *working) {
	t, input := w.m.Params.TensorScale, w.m.Input.Range
	whole := numfmt.Float32(float32(max(-input.Lo, input.Hi, 0)))
	w.scale = slices.Insert(w.scale, 0, worked.Step("t", "tensor's max |x|/(448·6)", whole+"/2688", numfmt.Float32(t)))
	if w.s == 0x1p-6 {
		w.deriveScale("the least scale", "2^-6")
	} else {
		w.deriveScale("e4m3(a/6/t)", "e4m3("+w.a+"/6/t)")
	}
	w.storeScale(formula.E4M3, w.s)
	w.step = t * w.s
	w.scaled = worked.Step("v", "x·(1/t/s)", w.x+"·"+exact(1/t/w.s), w.v)
	w.output.Formula, w.output.Numbers = "L·(t·s)", w.level+"·"+exact(w.step)
}
