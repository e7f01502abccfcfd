// Package inspect follows one value through the formula, step by step.
package inspect

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// View names the view.
const View = "inspect"

// The verbs.
const (
	Assign = "assign"
	Find   = "find"
)

// Feature returns the Inspect view, and the verbs that pick and change one value.
func Feature() lab.Feature {
	return lab.Feature{
		Views: []lab.View{tensor.NewView(lab.View{Name: View, Title: "Inspect", Help: "One value, step by step through the formula, and the tensor as a table."}, nil, chart, insight)},
		Verbs: []lab.Verb{
			{Name: Assign, Kind: lab.Number, Arg: "VALUE", Choices: []string{"inf", "-inf", "nan"}, Required: true, Apply: tensor.OnBatch(assign),
				Help: "Stores VALUE at the selected index. The parameters stay as they are."},
			{Name: Find, Kind: lab.Choice, Arg: "WHAT", Choices: []string{"worst", "largest", "tie", "worst-channel"}, Required: true, Apply: tensor.OnBatch(find), KeepsUndo: true,
				Help: "Selects the value with the worst error, the largest one, a near-tie, or the worst channel."},
		},
		Metrics: []lab.Metric{
			tensor.NewMetric(View, "x", "x", lab.Plain, "The inspected value.", func(c *Charts) float64 { return float64(c.X) }),
			tensor.NewMetric(View, "code", "code", lab.Whole, "Its code.", func(c *Charts) float64 { return float64(c.Code) }),
			tensor.NewMetric(View, "y", "y", lab.Plain, "Its output.", func(c *Charts) float64 { return float64(c.Output) }),
			tensor.NewMetric(View, "error", "error", lab.Plain, "Its output less itself.", func(c *Charts) float64 { return c.Error }),
			tensor.NewMetric(View, "slope-input", "∂y/∂x", lab.Plain, "Its output's derivative for x.", func(c *Charts) float64 { return float64(c.Slopes[0].Input) }),
			tensor.NewMetric(View, "slope-scale", "∂y/∂s", lab.Plain, "Its output's derivative for the scale.", func(c *Charts) float64 { return float64(c.Slopes[0].Scale) }),
			tensor.NewMetric(View, "slope-zero-point", "∂y/∂z", lab.Plain, "Its output's derivative for the zero point.", func(c *Charts) float64 { return float64(c.Slopes[0].ZeroPoint) }),
			tensor.NewMetric(View, "code-dividing", "dividing", lab.Whole, "The code that x/s would give.", alternativeCode(0)),
			tensor.NewMetric(View, "code-adding-first", "adding first", lab.Whole, "The code that adding z before rounding would give.", alternativeCode(1)),
		},
	}
}

func alternativeCode(i int) func(*Charts) float64 {
	return func(c *Charts) float64 {
		if i >= len(c.Alternatives) {
			return math.NaN()
		}
		return float64(c.Alternatives[i].Code)
	}
}

func insight(s *tensor.Snapshot, in *Charts) string {
	x, y := numfmt.Float32(in.X), numfmt.Float32(in.Output)
	for _, a := range in.Alternatives {
		if a.Differs {
			return fmt.Sprintf("%s is a near-tie: it gets code %d, where %s would give %d.", x, in.Code, a.Name, a.Code)
		}
	}
	switch fault, stored := s.ScaleFault(s.Set); {
	case !numfmt.Finite(float64(in.X)):
		return fmt.Sprintf("%s is not finite: it gets code %d, and no gradient.", x, in.Code)
	case fault != "" && in.Error != 0:
		return fmt.Sprintf("%s becomes %s: its block's scale, %s, %s float16 and is stored as %s.", x, y, numfmt.Sig(float64(s.Scale()), 5), fault, numfmt.Sig(float64(stored), 5))
	case s.Limit() != "" && (in.Clipped || s.Result.Survivors == 0):
		return ""
	case in.Clipped:
		return fmt.Sprintf("%s lies beyond the grid: it is clipped to %s, and its gradient is blocked.", x, y)
	case in.Error == 0:
		return fmt.Sprintf("%s lies exactly on the grid, at code %d.", x, in.Code)
	case in.Output == 0:
		return fmt.Sprintf("%s is nearer to 0 than to any other level, so it is flushed to zero.", x)
	}
	return fmt.Sprintf("%s rounds to code %d, which stands for %s: an error of %s.", x, in.Code, y, numfmt.Brief(in.Error))
}
