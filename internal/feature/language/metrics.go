package language

import (
	"math"

	"github.com/quantscope/quantscope/internal/lab"
)

func metrics() []lab.Metric {
	ofScores := func(name, label string, unit lab.Unit, help string, of func(*Scores) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 { return lab.IfPresent(c.Scores, of) })
	}
	ofMap := func(name, label string, unit lab.Unit, help string, of func(*Map) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 {
			if !c.Map.Complete() || c.Map.Worst < 0 {
				return math.NaN()
			}
			return of(c.Map)
		})
	}
	return []lab.Metric{
		ofScores("kl", "KL", lab.Plain, "The mean over the scored tokens of KL(float ‖ quantized), in nats. 0 is no change at all.",
			func(s *Scores) float64 { return s.KL().Mean }).Compared(-1).Padded(),
		ofScores("kl-error", "± error", lab.Plain, "The standard error of that mean.", func(s *Scores) float64 { return s.KL().Error }).Padded(),
		ofScores("perplexity", "perplexity", lab.Plain, "The quantized language model's perplexity: e to its mean loss on those tokens.",
			func(s *Scores) float64 { return s.Perplexity().Mean }).Compared(-1).Padded(),
		ofScores("float-perplexity", "in float", lab.Plain, "The float model's perplexity.", func(s *Scores) float64 { return s.FloatPerplexity().Mean }).Padded(),
		ofScores("top1-agreement", "top-1 same", lab.Accuracy, "The share of those tokens for which both models' first choice is the same.",
			func(s *Scores) float64 { return s.Agreement().Mean }).Compared(1),
		ofScores("scored-tokens", "tokens scored", lab.Whole, "The number of those tokens.", func(s *Scores) float64 { return float64(s.Tokens) }),
		ofScores("weight-bits", "bits a weight", lab.Plain, "The storage for each value of the quantized layers, with scales and zero points. With against, of the blocks' layers.",
			func(s *Scores) float64 { return s.BitsPerValue }).Counted("bit", "bits").Compared(-1),
		ofScores("language-bytes", "bytes", lab.Whole, "The size of the whole language model, in which the rest stays as it is stored.",
			func(s *Scores) float64 { return float64(s.Bytes) }).Compared(-1),
		ofScores("language-size", "size", lab.Fraction, "That size, as a share of the float model's as it is stored.",
			func(s *Scores) float64 { return float64(s.Bytes) / float64(s.FloatBytes) }).Compared(-1),
		lab.NewMetric(View, "shared-tokens", "written alike", lab.Whole, "The number of tokens that both models write alike before their texts part or end.",
			func(c *Charts) float64 {
				if shared, _, known := c.SharedTokens(); known {
					return float64(shared)
				}
				return math.NaN()
			}),
		lab.NewMetric(View, "token-kl", "its KL", lab.Plain, "The KL at the selected token.",
			func(c *Charts) float64 {
				return lab.IfPresent(c.Prediction, func(p *Prediction) float64 { return p.KL })
			}).Padded(),
		lab.NewMetric(View, "stream-sqnr-db", "stream SQNR", lab.Decibels, "The SQNR of the residual stream after the last block.",
			func(c *Charts) float64 {
				return lab.IfPresent(c.BuildUp, func(b *BuildUp) float64 { return b.SQNR[len(b.SQNR)-1] })
			}),
		ofMap("layer-kl", "layer's KL", lab.Plain, "The KL with the selected layer alone quantized.", func(m *Map) float64 { return m.Cells[m.Selected].KL.Mean }).Padded(),
		ofMap("layer-sqnr-db", "layer's SQNR", lab.Decibels, "The SQNR of that layer's weights.", func(m *Map) float64 { return m.Cells[m.Selected].SQNR }),
		ofMap("worst-layer-kl", "worst layer", lab.Plain, "The greatest KL of any layer alone.", func(m *Map) float64 { return m.Cells[m.Worst].KL.Mean }).Padded(),
		ofMap("worst-layer-sqnr-rank", "its SQNR rank", lab.Whole, "That layer's place among the quantized ones by its weights' SQNR, where 1 is the lowest.",
			func(m *Map) float64 { return float64(m.Rank(m.Worst, func(c Cell) float64 { return -c.SQNR })) }),
	}
}
