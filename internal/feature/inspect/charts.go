package inspect

import (
	"fmt"
	"math"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/worked"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// tableRows is more than a tall terminal shows on both sides of the selection.
const tableRows = 256

// Charts is what the Inspect view shows.
type Charts struct {
	// Row is the selected value or, if Typed, the one in the setting value.
	Row
	Typed   bool
	Formula []worked.Line
	// FloatBits is x's sign, exponent and mantissa, apart; CodeBits is the code
	// as it is stored, and ScaleBits a format's stored scale, of the type ScaleType.
	FloatBits, CodeBits, ScaleBits, ScaleType string
	// Levels are a format's, in increasing order and in units of its scale.
	// Level is the one that the value takes.
	Levels []float64
	Level  float64
	// SuperBlock is nil unless the format is a K-quant.
	SuperBlock *SuperBlock
	// Slopes has the rule in force first.
	Slopes []RuleSlopes
	// NearTie tells that x is about half way between two levels. Alternatives
	// are then the codes that other orders of the arithmetic give.
	NearTie      bool
	Alternatives []Alternative
	// Table is consecutive rows around the selected index.
	Table []Row
}

// Row is one value of the tensor.
type Row struct {
	Index    int
	Position []int // Index, along each axis
	Set      int
	X        float32
	quant.Value
	Error    float64
	Replaced bool // it was assigned, or is the injected outlier
}

// RuleSlopes is one rule's derivatives of one output.
type RuleSlopes struct {
	Rule quant.Rule
	quant.Slopes
}

// Alternative is the code that another formula gives.
type Alternative struct {
	Name, Formula string
	Code          int32
	Differs       bool
}

type measuring struct{ *tensor.Measuring }

func chart(shared *tensor.Measuring) (_ *Charts, err error) {
	m := measuring{shared}
	first := min(max(m.Index-tableRows/2, 0), max(m.Input.Len-tableRows, 0))
	values, err := m.Batch.Values(first, min(tableRows, m.Input.Len))
	if err != nil {
		return nil, err
	}
	in := &Charts{Typed: m.Probe.Set}
	for i, x := range values {
		in.Table = append(in.Table, m.row(first+i, x))
	}
	if in.Row = in.Table[m.Index-first]; in.Typed {
		in.Row = m.row(m.Index, float32(m.Probe.Value))
	}
	bits := fmt.Sprintf("%032b", math.Float32bits(in.X))
	in.FloatBits = bits[:1] + " " + bits[1:9] + " " + bits[9:]
	width := m.Params.Grid.Bits()
	in.CodeBits = fmt.Sprintf("%0*b", width, uint32(in.Code)&(1<<width-1))
	in.Slopes = []RuleSlopes{m.slopes(m.Rule(), in.X)}
	for _, rule := range m.Rules() {
		if rule != m.Rule() {
			in.Slopes = append(in.Slopes, m.slopes(rule, in.X))
		}
	}
	if m.Format == quant.Int {
		in.Formula = m.workedFormula(in.Row)
	} else if err := m.inspectFormat(in); err != nil {
		return nil, err
	}
	last := len(in.Formula) - 1 // every format ends with its level, and then the output
	in.Formula[last-1].Role, in.Formula[last].Role = worked.LevelRole, worked.OutputRole
	if !m.FakeQuant {
		in.Formula = []worked.Line{worked.Remark("fake-quant is off, so y = x.")}
	} else if m.Params.Format == quant.Int {
		in.NearTie, in.Alternatives = isNearTie(in.Scaled) && !in.Clipped, alternatives(m.Params, m.Set, in.X)
	}
	return in, nil
}

func (m measuring) row(index int, x float32) Row {
	layout := m.Layout(m.Params.Granularity)
	r := Row{Index: index, Position: make([]int, len(m.Input.Shape)), Set: layout.SetOf(index), X: x}
	for axis, rest := len(r.Position)-1, index; axis >= 0; axis-- {
		r.Position[axis], rest = rest%m.Input.Shape[axis], rest/m.Input.Shape[axis]
	}
	scalar := m.Params.Scalar(r.Set)
	if r.Value = scalar.Quantize(x); !m.FakeQuant {
		r.Output, r.Mask, r.Clipped = x, true, false
	}
	r.Error = float64(r.Output) - float64(x)
	_, r.Replaced = m.Input.Replaced[index]
	return r
}

func (m measuring) slopes(rule quant.Rule, x float32) RuleSlopes {
	if !m.FakeQuant {
		return RuleSlopes{rule, quant.Slopes{Input: 1}}
	}
	scalar := m.ScalarFor(rule)
	return RuleSlopes{rule, scalar.Slopes(rule, x)}
}

// exact is a float32 with all its digits, as it follows an operator.
func exact(x float32) string {
	text := numfmt.Float32(x)
	if strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

func (m measuring) workedFormula(r Row) []worked.Line {
	text, grid := numfmt.Float32, m.Params.Grid
	s, z, code := m.Scale(), m.ZeroPoint(), fmt.Sprint(r.Code)
	scaled := worked.Step("v", "x·(1/s)", text(r.X)+"·"+exact(1/s), text(r.Scaled))
	clamped := worked.Step("q", "clamp(r, qmin, qmax)", fmt.Sprintf("clamp(%s, %d, %d)", text(r.Rounded), grid.Min, grid.Max), code)
	output := worked.Step("y", "(q − z)·s", fmt.Sprintf("(%s − %s)·%s", code, exact(z), exact(s)), text(r.Output))
	switch m.Params.Format {
	case quant.IntFloatZeroPoint:
		return []worked.Line{scaled, worked.Step("r", "round(v + z)", fmt.Sprintf("round(%s + %s)", text(r.Scaled), exact(z)), text(r.Rounded)), clamped, output}
	case quant.IntLSQ:
		bounds := text(float32(grid.Min)-z) + ", " + text(float32(grid.Max)-z)
		return []worked.Line{
			worked.Step("v", "x/s", text(r.X)+"/"+exact(s), text(r.Scaled)),
			worked.Step("q", "round(clamp(v)) + z", fmt.Sprintf("round(clamp(%s, %s)) + %s", text(r.Scaled), bounds, exact(z)), code),
			output,
		}
	}
	return []worked.Line{scaled, worked.Step("r", "round(v) + z", fmt.Sprintf("round(%s) + %s", text(r.Scaled), exact(z)), text(r.Rounded)), clamped, output}
}

func isNearTie(scaled float32) bool {
	_, fraction := math.Modf(math.Abs(float64(scaled)))
	return math.Abs(fraction-0.5) < 1e-3
}

// alternatives borrows the two other integer formulas: one divides, and one
// adds the zero point before it rounds.
func alternatives(p quant.Params, set int, x float32) []Alternative {
	code := func(format quant.Format) int32 {
		p.Format = format
		scalar := p.Scalar(set)
		return scalar.Quantize(x).Code
	}
	ours, divided, added := code(quant.Int), code(quant.IntLSQ), code(quant.IntFloatZeroPoint)
	return []Alternative{
		{"dividing", "round(x/s) + z", divided, divided != ours},
		{"adding first", "round(x·(1/s) + z)", added, added != ours},
	}
}
