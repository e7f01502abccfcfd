package diff

import (
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/lab"
)

func metrics() []lab.Metric {
	ofAll := func(name, label string, unit lab.Unit, help string, of func(*Charts) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 {
			if c.Matching == nil {
				return math.NaN()
			}
			return of(c)
		})
	}
	ofLine := func(name, label string, unit lab.Unit, help string, of func(*diff.Line) float64) lab.Metric {
		return ofAll(name, label, unit, help, func(c *Charts) float64 {
			if l := c.Selection(); l != nil && l.Measured {
				return of(l)
			}
			return math.NaN()
		})
	}
	median, sqnr := func(l *diff.Line) float64 { return l.Median }, func(l *diff.Line) float64 { return l.SQNR }
	return []lab.Metric{
		ofAll("diff-tensors", "compared", lab.Whole, "The number of the model's tensors that pass the filter and have been compared.",
			func(c *Charts) float64 { return float64(c.Total.Tensors) }),
		ofAll("diff-unmatched", "in only one", lab.Whole, "The number of tensors that only one of the two checkpoints has.",
			func(c *Charts) float64 { return float64(len(c.Matching.OnlyInFirst) + len(c.Matching.OnlyInSecond)) }),
		ofAll("diff-worst-median-db", "worst median", lab.Decibels, "The least median-row SQNR of a weight that has changed.",
			func(c *Charts) float64 { return lab.IfPresent(c.Total.Worst, median) }),
		ofAll("diff-worst-sqnr-db", "worst SQNR", lab.Decibels, "The least SQNR of one.",
			func(c *Charts) float64 { return lab.IfPresent(c.Total.Weakest, sqnr) }),
		ofAll("diff-worst-output-db", "worst output", lab.Decibels, "The least SQNR of a layer's output, among those that have samples.",
			func(c *Charts) float64 { return c.Total.Outputs.Least.Decibels() }),
		ofAll("diff-wiped-rows", "rows wiped out", lab.Whole, "The number of the weights' rows that became all zeros.",
			func(c *Charts) float64 { return float64(c.Total.Wiped) }),
		ofAll("diff-bits", "bits a value", lab.Plain, "What the second checkpoint stores for each value, with its scales.",
			func(c *Charts) float64 { return c.Total.BitsPerValue() }).Counted("bit", "bits"),
		ofAll("diff-size", "size", lab.Fraction, "Its size, as a share of the first's.",
			func(c *Charts) float64 { return float64(c.Total.SecondBytes) / float64(c.Total.FirstBytes) }),
		ofLine("diff-tensor-sqnr-db", "its SQNR", lab.Decibels, "The selected tensor's SQNR.", sqnr),
		ofLine("diff-tensor-median-db", "its median row", lab.Decibels, "The SQNR of its median row.", median),
		ofLine("diff-tensor-bits", "bits a value", lab.Plain, "What the second checkpoint stores for each of its values.",
			func(l *diff.Line) float64 { return l.Second.StoredBits() }).Counted("bit", "bits"),
	}
}
