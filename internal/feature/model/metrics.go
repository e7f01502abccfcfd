package model

import (
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/lab"
)

func metrics() []lab.Metric {
	ofTotal := func(name, label string, unit lab.Unit, help string, of func(*checkpoint.Total) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 { return of(&c.Total) })
	}
	ofTensor := func(name, label string, unit lab.Unit, help string, of func(*checkpoint.Tensor) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 {
			if c.Selected < 0 || !c.Selection().Measured {
				return math.NaN()
			}
			return of(c.Selection())
		})
	}
	median, sqnr := func(t *checkpoint.Tensor) float64 { return t.Median }, func(t *checkpoint.Tensor) float64 { return t.SQNR }
	return []lab.Metric{
		ofTotal("tensors", "tensors", lab.Whole, "The number of tensors that pass the filter, have the roles asked for, and have been measured.",
			func(t *checkpoint.Total) float64 { return float64(t.Tensors) }),
		ofTotal("worst-median-db", "worst median", lab.Decibels, "The least of those tensors' median-row SQNR.",
			func(t *checkpoint.Total) float64 { return lab.IfPresent(t.Worst, median) }),
		ofTotal("worst-sqnr-db", "worst SQNR", lab.Decibels, "The least of their SQNR.",
			func(t *checkpoint.Total) float64 { return lab.IfPresent(t.Weakest, sqnr) }),
		ofTotal("worst-output-db", "worst output", lab.Decibels, "The least SQNR of a layer's output, among those that have samples.",
			func(t *checkpoint.Total) float64 { return t.Outputs.Least.Decibels() }),
		ofTotal("wiped-rows", "rows wiped out", lab.Whole, "The number of their rows that become all zeros.",
			func(t *checkpoint.Total) float64 { return float64(t.Wiped) }),
		ofTotal("model-bits", "bits a value", lab.Plain, "Their storage for each value, with scales and zero points.",
			func(t *checkpoint.Total) float64 { return t.BitsPerValue() }).Counted("bit", "bits"),
		ofTotal("model-size", "size", lab.Fraction, "Their size after, as a share of their size before.",
			func(t *checkpoint.Total) float64 { return float64(t.QuantizedBytes) / float64(t.Bytes) }),
		ofTensor("tensor-sqnr-db", "its SQNR", lab.Decibels, "The selected tensor's SQNR.", sqnr),
		ofTensor("tensor-median-db", "its median row", lab.Decibels, "The SQNR of its median row.", median),
		ofTensor("tensor-output-db", "its output", lab.Decibels, "The SQNR of its layer's output, on held-out samples.",
			func(t *checkpoint.Tensor) float64 { return t.Output.Decibels() }),
		ofTensor("tensor-flushed", "flushed", lab.Fraction, "The share of its values that are not zero but become zero.",
			func(t *checkpoint.Tensor) float64 { return t.Flushed }),
		ofTensor("tensor-wiped-rows", "wiped out", lab.Whole, "The number of its rows that become all zeros.",
			func(t *checkpoint.Tensor) float64 { return float64(t.Wiped) }),
		ofTensor("tensor-bits", "bits a value", lab.Plain, "Its storage for each value.", func(t *checkpoint.Tensor) float64 { return t.BitsPerValue }).Counted("bit", "bits"),
		ofTensor("outlier-ratio", "outlier ratio", lab.Plain, "Its largest magnitude over its root mean square.", (*checkpoint.Tensor).OutlierRatio),
		lab.NewMetric(View, "best-trade-db", "best trade", lab.Decibels, "The best score in its shoot-out, among the choices that are no larger.",
			func(c *Charts) float64 {
				return lab.IfPresent(c.bestNoLarger(), func(t *checkpoint.Trial) float64 { return t.Score(c.JudgesRows()) })
			}),
	}
}

// bestNoLarger returns the selected tensor's best trial that takes no more bits a value, or nil.
func (c *Charts) bestNoLarger() (best *checkpoint.Trial) {
	if c.Selected < 0 {
		return nil
	}
	medianRow := c.JudgesRows()
	for i, trial := range c.Shootout.Trials {
		if !trial.Impossible && trial.BitsPerValue <= c.Selection().BitsPerValue && (best == nil || trial.Score(medianRow) > best.Score(medianRow)) {
			best = &c.Shootout.Trials[i]
		}
	}
	return best
}
