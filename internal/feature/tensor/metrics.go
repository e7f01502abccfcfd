package tensor

import (
	"math"

	"github.com/quantscope/quantscope/internal/feature/tensor/errorcurve"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// NewMetric returns a metric that is read from the charts of a view of the tensor.
func NewMetric[C any](view, name, label string, unit lab.Unit, help string, of func(*C) float64) lab.Metric {
	return lab.NewMetric(view, name, label, unit, help, func(s *Snapshot) float64 {
		charts, _ := s.Charts.(*C)
		return lab.IfPresent(charts, of)
	})
}

func ofResult(name, label string, unit lab.Unit, better int, help string, of func(*Result) float64) lab.Metric {
	return ofBatch(name, label, unit, help, func(s *Snapshot) float64 { return of(&s.Result) }).Compared(better)
}

func ofBatch(name, label string, unit lab.Unit, help string, of func(*Snapshot) float64) lab.Metric {
	return lab.NewMetric(lab.ResultOnly, name, label, unit, help, of)
}

func metrics() []lab.Metric {
	return []lab.Metric{
		ofResult("sqnr-db", "SQNR", lab.Decibels, 1, "Signal power over error power.", func(r *Result) float64 { return r.SQNR }),
		ofResult("mse", "MSE", lab.Plain, -1, "The mean squared error.", func(r *Result) float64 { return r.MSE }),
		ofResult("clipped", "clipped", lab.Fraction, -1, "The share of the values that round to beyond the grid.", func(r *Result) float64 { return r.Clipped }),
		ofResult("flushed", "flushed", lab.Fraction, -1, "The share of the values that are not zero but become zero.", func(r *Result) float64 { return r.Flushed }),
		ofResult("codes-used", "codes used", lab.Whole, 1, "The number of codes that occur.", func(r *Result) float64 { return float64(r.CodesUsed) }),
		ofResult("levels", "levels", lab.Whole, 0, "The number of codes in the grid.", func(r *Result) float64 { return float64(r.Levels) }),
		ofResult("bits-per-value", "bits a value", lab.Plain, -1, "The storage for each value, with scales and zero points.", func(r *Result) float64 { return r.BitsPerValue }).Counted("bit", "bits"),
		ofResult("rounding-mse", "rounding", lab.Plain, -1, "The part of the MSE from values inside the grid.", func(r *Result) float64 { return r.Rounding }),
		ofResult("clipping-mse", "clipping", lab.Plain, -1, "The part of the MSE from clipped values.", func(r *Result) float64 { return r.Clipping }),
		ofResult("clipping-share", "clipping share", lab.Fraction, 0, "Clipping's share of the MSE.", func(r *Result) float64 { return r.Clipping / r.MSE }),
		ofResult("non-finite", "non-finite", lab.Whole, 0, "The number of NaN and infinite values, which statistics leave out.", func(r *Result) float64 { return float64(r.NonFinite) }),
		ofBatch("scale", "scale", lab.Plain, "The selected set's scale.", func(s *Snapshot) float64 { return float64(s.Scale()) }),
		ofBatch("zero-point", "zero point", lab.Plain, "The selected set's zero point.", func(s *Snapshot) float64 { return float64(s.ZeroPoint()) }),
		ofBatch("qmin", "qmin", lab.Whole, "The least code.", func(s *Snapshot) float64 { return float64(s.Params.Grid.Min) }),
		ofBatch("qmax", "qmax", lab.Whole, "The greatest code.", func(s *Snapshot) float64 { return float64(s.Params.Grid.Max) }),
		ofBatch("min", "range min", lab.Plain, "The lower end of the observer's range.", func(s *Snapshot) float64 { return finiteOrNaN(s.Range.Lo) }),
		ofBatch("max", "range max", lab.Plain, "The upper end of the observer's range.", func(s *Snapshot) float64 { return finiteOrNaN(s.Range.Hi) }),
		ofBatch("data-min", "data min", lab.Plain, "The batch's least finite value.", func(s *Snapshot) float64 { return finiteOrNaN(s.Input.Range.Lo) }),
		ofBatch("data-max", "data max", lab.Plain, "The batch's greatest finite value.", func(s *Snapshot) float64 { return finiteOrNaN(s.Input.Range.Hi) }),
		ofBatch("batch", "batch", lab.Whole, "The current batch, counted from 0.", func(s *Snapshot) float64 { return float64(s.Input.Batch) }),
		ofBatch("sqnr-gain-db", "gain", lab.Decibels, "The SQNR less the pinned one.", func(s *Snapshot) float64 {
			return lab.IfPresent(s.pinned, func(p *lab.Pin) float64 { return s.Result.SQNR - p.Charts.(*Snapshot).Result.SQNR })
		}),
		NewMetric(QuantizeView, "grid-min", "grid min", lab.Plain, "The least output.", func(c *QuantizeCharts) float64 { return c.Grid.Ends.Lo }),
		NewMetric(QuantizeView, "grid-max", "grid max", lab.Plain, "The greatest output.", func(c *QuantizeCharts) float64 { return c.Grid.Ends.Hi }),
		NewMetric(QuantizeView, "best-scale", "best scale", lab.Plain, "The scale with the least error at this zero point.", func(c *QuantizeCharts) float64 {
			return lab.IfPresent(c.Error, func(c *errorcurve.Curve) float64 { return c.Best.Scale })
		}),
	}
}

func finiteOrNaN(x float64) float64 {
	if !numfmt.Finite(x) {
		return math.NaN()
	}
	return x
}
