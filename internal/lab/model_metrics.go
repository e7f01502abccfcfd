package lab

import "github.com/quantscope/quantscope/internal/checkpoint"

func modelMetrics() []Metric {
	ofTotal := func(name, label string, unit Unit, help string, of func(*checkpoint.Total) float64) Metric {
		return fromView(ModelView, name, label, unit, help, func(s *Snapshot) float64 {
			return ifPresent(s.Model, func(c *ModelCharts) float64 { return of(&c.Total) })
		})
	}
	ofTensor := func(name, label string, unit Unit, help string, of func(*checkpoint.Tensor) float64) Metric {
		return fromView(ModelView, name, label, unit, help, func(s *Snapshot) float64 {
			if s.Model == nil || s.Model.Selected < 0 || !s.Model.Selection().Measured {
				return notANumber
			}
			return of(s.Model.Selection())
		})
	}
	median, sqnr := func(t *checkpoint.Tensor) float64 { return t.Median }, func(t *checkpoint.Tensor) float64 { return t.SQNR }
	return []Metric{
		ofTotal("tensors", "tensors", Whole, "The number of tensors that pass the filter and have been measured.",
			func(t *checkpoint.Total) float64 { return float64(t.Tensors) }),
		ofTotal("worst-median-db", "worst median", Decibels, "The least of those tensors' median-row SQNR.",
			func(t *checkpoint.Total) float64 { return ifPresent(t.Worst, median) }),
		ofTotal("worst-sqnr-db", "worst SQNR", Decibels, "The least of their SQNR.",
			func(t *checkpoint.Total) float64 { return ifPresent(t.Weakest, sqnr) }),
		ofTotal("wiped-rows", "rows wiped out", Whole, "The number of their rows that become all zeros.",
			func(t *checkpoint.Total) float64 { return float64(t.Wiped) }),
		ofTotal("model-bits", "bits a value", Plain, "Their storage for each value, with scales and zero points.",
			func(t *checkpoint.Total) float64 { return t.BitsPerValue() }),
		ofTotal("model-size", "size", Fraction, "Their size after, as a share of their size before.",
			func(t *checkpoint.Total) float64 { return float64(t.QuantizedBytes) / float64(t.Bytes) }),
		ofTensor("tensor-sqnr-db", "its SQNR", Decibels, "The selected tensor's SQNR.", sqnr),
		ofTensor("tensor-median-db", "its median row", Decibels, "The SQNR of its median row.", median),
		ofTensor("tensor-flushed", "flushed", Fraction, "The share of its values that are not zero but become zero.",
			func(t *checkpoint.Tensor) float64 { return t.Flushed }),
		ofTensor("tensor-wiped-rows", "wiped out", Whole, "The number of its rows that become all zeros.",
			func(t *checkpoint.Tensor) float64 { return float64(t.Wiped) }),
		ofTensor("tensor-bits", "bits a value", Plain, "Its storage for each value.", func(t *checkpoint.Tensor) float64 { return t.BitsPerValue }),
		ofTensor("outlier-ratio", "outlier ratio", Plain, "Its largest magnitude over its root mean square.", (*checkpoint.Tensor).OutlierRatio),
		fromView(ModelView, "best-trade-db", "best trade", Decibels, "The best score in its shoot-out, among the choices that are no larger.",
			func(s *Snapshot) float64 {
				return ifPresent(s.bestNoLarger(), func(t *checkpoint.Trial) float64 { return t.Score(s.JudgesRows()) })
			}),
	}
}

// bestNoLarger returns the selected tensor's best trial that takes no more bits a value, or nil.
func (s *Snapshot) bestNoLarger() (best *checkpoint.Trial) {
	if s.Model == nil || s.Model.Selected < 0 {
		return nil
	}
	medianRow := s.JudgesRows()
	for i, trial := range s.Model.Shootout.Trials {
		if trial.BitsPerValue <= s.Model.Selection().BitsPerValue && (best == nil || trial.Score(medianRow) > best.Score(medianRow)) {
			best = &s.Model.Shootout.Trials[i]
		}
	}
	return best
}
