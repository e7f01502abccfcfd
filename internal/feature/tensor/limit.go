package tensor

import "github.com/quantscope/quantscope/internal/checkpoint"

// ScaleFault is [checkpoint.ScaleFaultOf] a set's scale.
func (s *Snapshot) ScaleFault(set int) (fault checkpoint.ScaleFault, stored float32) {
	return checkpoint.ScaleFaultOf(s.Params.Format, s.Params.Scale[set])
}

// Limit is [checkpoint.Outcome.Limit] for this batch.
func (s *Snapshot) Limit() string {
	r, n := s.Result, float64(s.Result.Finite)
	return checkpoint.Outcome{
		Params: s.Params, Observed: !s.Held(), Peak: largest(s.Input.Range), Rounding: n * r.Rounding, Clipping: n * r.Clipping, Survivors: r.Survivors,
	}.Limit()
}
