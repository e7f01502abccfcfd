package layer

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
)

func metrics() []lab.Metric {
	of := func(name, label string, unit lab.Unit, help string, value func(*Picture) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 { return lab.IfPresent(c.Picture, value) })
	}
	return []lab.Metric{
		of("layer-output-db", "output SQNR", lab.Decibels, "The SQNR of the layer's output, on samples that no method was fitted to.",
			func(p *Picture) float64 { return p.Now.OutputSQNR }).Compared(1),
		of("layer-weight-db", "weight SQNR", lab.Decibels, "The SQNR of its weights, with any scales and rotation undone.",
			func(p *Picture) float64 { return p.Now.WeightSQNR }).Compared(1),
		of("layer-gain-db", "output gain", lab.Decibels, "The output's SQNR, less that of plain rounding to the same grid with minmax.", (*Picture).Gain).Compared(1),
		of("input-outlier", "input peak", lab.Plain, "The greatest peak of an input channel, as a multiple of the median channel's, after any scales and rotation.",
			func(p *Picture) float64 { return slices.Max(p.Now.Input.Peak) }).Compared(-1),
		of("weight-outlier", "column peak", lab.Plain, "The same of the weight's columns.",
			func(p *Picture) float64 { return slices.Max(p.Now.Weight.Peak) }).Compared(-1),
		of("salient-share", "salient error", lab.Fraction, "The share of the output's error that the largest twentieth of the input channels cause.",
			func(p *Picture) float64 { _, share := p.Now.Salient(); return share }),
		of("columns-rounded", "rounded", lab.Whole, "The number of the weight's columns that have been rounded.", func(p *Picture) float64 { return float64(p.Done) }),
		lab.NewMetric(View, "best-alpha", "best α", lab.Plain, "The α with the least error: AWQ's, or with rtn SmoothQuant's.", func(c *Charts) float64 {
			if curve := c.AlphaCurve(); curve != nil {
				return curve.Alpha(curve.Best())
			}
			return math.NaN()
		}),
		lab.NewMetric(View, "best-gain-db", "best gain", lab.Decibels, "The greatest gain in the shoot-out that takes no more bits.", func(c *Charts) float64 {
			return lab.IfPresent(c.ShootOut.BestFree(), func(r *Remedy) float64 { return r.Gain })
		}),
	}
}
