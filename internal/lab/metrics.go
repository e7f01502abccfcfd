package lab

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// Unit says how a metric is written.
type Unit int

// The units.
const (
	Plain Unit = iota
	Decibels
	Fraction // written as a percentage
	Whole
	Accuracy // a Fraction with a decimal, so that one digit more or less shows
	Points   // a difference between two accuracies
)

// IsShare reports whether a value of 1 is written as 100.
func (u Unit) IsShare() bool { return u == Fraction || u == Accuracy || u == Points }

// Metric is one row of the table of numbers that screens show, narration
// quotes and scenarios expect.
type Metric struct {
	Name, Label string
	Unit        Unit
	// View is the view that computes it; [ResultOnly] if every view does.
	View string
	// Better is 1 if more is better, -1 if less is, and 0 if neither.
	Better int
	Help   string

	// A metric has one of these. The first kind, and the Train view's, can be read from a pin too.
	ofResult func(*Result) float64
	of       func(*Snapshot) float64
}

// Of reads the metric from a snapshot of its view. It is NaN if there is no such number.
func (m Metric) Of(s *Snapshot) float64 {
	if m.ofResult != nil {
		return m.ofResult(&s.Result)
	}
	return m.of(s)
}

// Pinned reads the metric from the pinned result, if there is one and it has it.
func (m Metric) Pinned(s *Snapshot) (float64, bool) {
	switch pin := s.Pinned; {
	case pin != nil && pin.Run != nil && m.View == TrainView:
		return m.of(&Snapshot{Train: pin.Run}), true
	case pin != nil && pin.Run == nil && m.ofResult != nil:
		return m.ofResult(&pin.Result), true
	}
	return 0, false
}

// Format writes a value of the metric, with its unit.
func (m Metric) Format(value float64) string {
	switch {
	case math.IsNaN(value):
		return "none"
	case m.Unit == Decibels && math.IsInf(value, 1):
		return "exact"
	case m.Unit == Decibels:
		return decibels(value)
	case m.Unit == Fraction:
		return numfmt.Percent(value)
	case m.Unit == Accuracy:
		return points(value) + " %"
	case m.Unit == Points:
		return points(value) + " pt"
	case m.Unit == Whole && math.Abs(value) < 1<<53:
		return numfmt.Count(int64(value))
	}
	return brief(value)
}

// unitWords are the units that a screen leaves to the metric's label.
var unitWords = map[string]struct{ one, many string }{
	"model-bytes": {"byte", "bytes"}, "compression": {"times", "times"}, "half-life": {"batch", "batches"},
	"bits-per-value": {"bit", "bits"}, "model-bits": {"bit", "bits"}, "tensor-bits": {"bit", "bits"},
	"ptq-drop": {"point", "points"}, "qat-drop": {"point", "points"},
}

// Quote writes a value for a sentence that goes on with rest. It spells out
// the unit, unless rest does.
func (m Metric) Quote(value float64, rest string) string {
	number, word := strings.TrimSuffix(m.Format(value), " pt"), unitWords[m.Name]
	next, _ := utf8.DecodeRuneInString(rest)
	switch {
	case word.one == "", math.IsNaN(value), next == '×', unicode.IsLetter(next), strings.HasPrefix(strings.TrimLeft(rest, " \n-"), word.one):
		return number
	case number == "1":
		return number + " " + word.one
	}
	return number + " " + word.many
}

// Metrics returns the table of metrics.
func Metrics() []Metric {
	return slices.Concat(resultMetrics, parameterMetrics, viewMetrics, raceMetrics(), modelMetrics(), trainMetrics())
}

// LookUpMetric finds a metric by name, or suggests one.
func LookUpMetric(name string) (Metric, error) {
	return lookUp("metric", name, Metrics(), func(m Metric) string { return m.Name })
}

func fromResult(name, label string, unit Unit, better int, help string, of func(*Result) float64) Metric {
	return Metric{Name: name, Label: label, Unit: unit, Better: better, Help: help, ofResult: of}
}

func fromView(view, name, label string, unit Unit, help string, of func(*Snapshot) float64) Metric {
	return Metric{Name: name, Label: label, Unit: unit, View: view, Help: help, of: of}
}

var resultMetrics = []Metric{
	fromResult("sqnr-db", "SQNR", Decibels, 1, "Signal power over error power.", func(r *Result) float64 { return r.SQNR }),
	fromResult("mse", "MSE", Plain, -1, "The mean squared error.", func(r *Result) float64 { return r.MSE }),
	fromResult("clipped", "clipped", Fraction, -1, "The share of the values that round to beyond the grid.", func(r *Result) float64 { return r.Clipped }),
	fromResult("flushed", "flushed", Fraction, -1, "The share of the values that are not zero but become zero.", func(r *Result) float64 { return r.Flushed }),
	fromResult("codes-used", "codes used", Whole, 1, "The number of codes that occur.", func(r *Result) float64 { return float64(r.CodesUsed) }),
	fromResult("levels", "levels", Whole, 0, "The number of codes in the grid.", func(r *Result) float64 { return float64(r.Levels) }),
	fromResult("bits-per-value", "bits a value", Plain, -1, "The storage for each value, with scales and zero points.", func(r *Result) float64 { return r.BitsPerValue }),
	fromResult("rounding-mse", "rounding", Plain, -1, "The part of the MSE from values inside the grid.", func(r *Result) float64 { return r.Rounding }),
	fromResult("clipping-mse", "clipping", Plain, -1, "The part of the MSE from clipped values.", func(r *Result) float64 { return r.Clipping }),
	fromResult("clipping-share", "clipping share", Fraction, 0, "Clipping's share of the MSE.", func(r *Result) float64 { return r.Clipping / r.MSE }),
	fromResult("non-finite", "non-finite", Whole, 0, "The number of NaN and infinite values, which statistics leave out.", func(r *Result) float64 { return float64(r.NonFinite) }),
}

var parameterMetrics = []Metric{
	fromView(ResultOnly, "scale", "scale", Plain, "The selected set's scale.", func(s *Snapshot) float64 { return float64(s.Scale()) }),
	fromView(ResultOnly, "zero-point", "zero point", Plain, "The selected set's zero point.", func(s *Snapshot) float64 { return float64(s.ZeroPoint()) }),
	fromView(ResultOnly, "qmin", "qmin", Whole, "The least code.", func(s *Snapshot) float64 { return float64(s.Params.Grid.Min) }),
	fromView(ResultOnly, "qmax", "qmax", Whole, "The greatest code.", func(s *Snapshot) float64 { return float64(s.Params.Grid.Max) }),
	fromView(ResultOnly, "min", "range min", Plain, "The lower end of the observer's range.", func(s *Snapshot) float64 { return finiteOrNaN(s.Range.Lo) }),
	fromView(ResultOnly, "max", "range max", Plain, "The upper end of the observer's range.", func(s *Snapshot) float64 { return finiteOrNaN(s.Range.Hi) }),
	fromView(ResultOnly, "data-min", "data min", Plain, "The batch's least finite value.", func(s *Snapshot) float64 { return finiteOrNaN(s.Input.Range.Lo) }),
	fromView(ResultOnly, "data-max", "data max", Plain, "The batch's greatest finite value.", func(s *Snapshot) float64 { return finiteOrNaN(s.Input.Range.Hi) }),
	fromView(ResultOnly, "batch", "batch", Whole, "The current batch, counted from 0.", func(s *Snapshot) float64 { return float64(s.Input.Batch) }),
	fromView(ResultOnly, "sqnr-gain-db", "gain", Decibels, "The SQNR less the pinned one.", func(s *Snapshot) float64 {
		return ifPresent(s.state.pinned, func(p *Pin) float64 { return s.Result.SQNR - p.Result.SQNR })
	}),
}

var viewMetrics = []Metric{
	fromView(QuantizeView, "grid-min", "grid min", Plain, "The least output.", func(s *Snapshot) float64 { return s.Quantize.Grid.Ends.Lo }),
	fromView(QuantizeView, "grid-max", "grid max", Plain, "The greatest output.", func(s *Snapshot) float64 { return s.Quantize.Grid.Ends.Hi }),
	fromView(QuantizeView, "best-scale", "best scale", Plain, "The scale with the least error at this zero point.", func(s *Snapshot) float64 {
		return ifPresent(s.Quantize.Error, func(c *ErrorCurve) float64 { return c.Best.Scale })
	}),
	fromView(ObserveView, "half-life", "half-life", Plain, "The batches that the moving average needs to go half way.", func(s *Snapshot) float64 { return s.Stream.HalfLife }),
	fromView(GradientsView, "loss", "loss", Plain, "The squared error, as a mean or a sum.", func(s *Snapshot) float64 { return s.Gradients.Loss }),
	fromView(GradientsView, "grad-input", "Σ ∂L/∂x", Plain, "The sum of the loss's gradients for x.", func(s *Snapshot) float64 { return s.Gradients.Sums.Input }),
	fromView(GradientsView, "grad-scale", "∂L/∂s", Plain, "The loss's gradient for the scale.", func(s *Snapshot) float64 { return s.Gradients.Sums.Scale }),
	fromView(GradientsView, "grad-zero-point", "∂L/∂z", Plain, "The loss's gradient for the zero point.", func(s *Snapshot) float64 { return s.Gradients.Sums.ZeroPoint }),
	fromView(GradientsView, "factor", "factor", Plain, "The gradient factor in force.", func(s *Snapshot) float64 { return s.Gradients.Factor }),
	fromView(GradientsView, "steps", "steps", Whole, "The optimizer steps taken.", func(s *Snapshot) float64 { return float64(s.Gradients.Learning.Steps) }),
	fromView(GradientsView, "latent-zero-point", "unrounded z", Plain, "The learned zero point before rounding.", func(s *Snapshot) float64 { return s.Gradients.Learning.ZeroPoint }),
	fromView(GradientsView, "flips", "flips", Whole, "How often the single latent weight changes level in 100 steps.", func(s *Snapshot) float64 {
		return ifPresent(s.Gradients.Weight, func(o *Oscillation) float64 { return float64(o.Flips) })
	}),
	fromView(GradientsView, "upper-share", "on upper level", Fraction, "The share of those steps that it spends on the upper level.", func(s *Snapshot) float64 {
		return ifPresent(s.Gradients.Weight, func(o *Oscillation) float64 { return o.Upper })
	}),
	fromView(InspectView, "x", "x", Plain, "The inspected value.", func(s *Snapshot) float64 { return float64(s.Inspect.X) }),
	fromView(InspectView, "code", "code", Whole, "Its code.", func(s *Snapshot) float64 { return float64(s.Inspect.Code) }),
	fromView(InspectView, "y", "y", Plain, "Its output.", func(s *Snapshot) float64 { return float64(s.Inspect.Output) }),
	fromView(InspectView, "error", "error", Plain, "Its output less itself.", func(s *Snapshot) float64 { return s.Inspect.Error }),
	fromView(InspectView, "slope-input", "∂y/∂x", Plain, "Its output's derivative for x.", func(s *Snapshot) float64 { return float64(s.Inspect.Slopes[0].Input) }),
	fromView(InspectView, "slope-scale", "∂y/∂s", Plain, "Its output's derivative for the scale.", func(s *Snapshot) float64 { return float64(s.Inspect.Slopes[0].Scale) }),
	fromView(InspectView, "slope-zero-point", "∂y/∂z", Plain, "Its output's derivative for the zero point.", func(s *Snapshot) float64 { return float64(s.Inspect.Slopes[0].ZeroPoint) }),
	fromView(InspectView, "code-dividing", "dividing", Whole, "The code that x/s would give.", alternativeCode(0)),
	fromView(InspectView, "code-adding-first", "adding first", Whole, "The code that adding z before rounding would give.", alternativeCode(1)),
	fromView(ChannelsView, "median-channel-db", "median channel", Decibels, "The median of the channels' SQNR.",
		ofScheme(func(_ *ChannelCharts, s *Scheme) float64 { return s.Median })),
	fromView(ChannelsView, "worst-channel-db", "worst channel", Decibels, "The least of the channels' SQNR.",
		ofScheme(func(c *ChannelCharts, s *Scheme) float64 { return s.SQNR[c.Worst] })),
	fromView(ChannelsView, "wiped-channels", "wiped out", Whole, "The number of channels that become all zeros.",
		ofScheme(func(_ *ChannelCharts, s *Scheme) float64 { return float64(s.Wiped) })),
}

func raceMetrics() []Metric {
	var metrics []Metric
	for _, method := range quant.Methods() {
		of := func(pick func(Racer) float64) func(*Snapshot) float64 {
			return func(s *Snapshot) float64 {
				if i := slices.IndexFunc(s.Stream.Race, func(r Racer) bool { return r.Method == method }); i >= 0 {
					return pick(s.Stream.Race[i])
				}
				return notANumber
			}
		}
		metrics = append(metrics,
			fromView(ObserveView, "race-db."+method.String(), method.String(), Decibels,
				fmt.Sprintf("In a race, the SQNR of %v on the current batch.", method), of(func(r Racer) float64 { return r.SQNR })),
			fromView(ObserveView, "held-out-db."+method.String(), method.String(), Decibels,
				"The same on a clean, held-out batch.", of(func(r Racer) float64 { return r.HeldOut })))
	}
	return metrics
}

func ifPresent[T any](part *T, of func(*T) float64) float64 {
	if part == nil {
		return notANumber
	}
	return of(part)
}

func finiteOrNaN(x float64) float64 {
	if !numfmt.Finite(x) {
		return notANumber
	}
	return x
}

func alternativeCode(i int) func(*Snapshot) float64 {
	return func(s *Snapshot) float64 {
		if i >= len(s.Inspect.Alternatives) {
			return notANumber
		}
		return float64(s.Inspect.Alternatives[i].Code)
	}
}

func ofScheme(of func(*ChannelCharts, *Scheme) float64) func(*Snapshot) float64 {
	return func(s *Snapshot) float64 {
		c := s.Channels
		if c.Unavailable != "" || c.Schemes[c.Current].SQNR == nil {
			return notANumber
		}
		return of(c, &c.Schemes[c.Current])
	}
}
