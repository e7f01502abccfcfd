package quant

import (
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
)

// Measurement says what a quantization does to a tensor's finite values.
type Measurement struct {
	MSE  float64 // the mean squared error; NaN with no finite value
	SQNR float64 // signal power over error power, in dB; +Inf if there is no error
	// Clipped is the share that rounds to beyond the grid. Flushed is the share
	// that is not zero but becomes zero.
	Clipped, Flushed float64
	NonFinite        int // the values left out
}

// Measure fake-quantizes x in one pass, and keeps only the statistics.
func (q *Quantizer) Measure(x *Tensor) (Measurement, error) {
	bound, err := compute.Bind(q, x)
	if err != nil {
		return Measurement{}, err
	}
	var totals device.Totals
	if x.Len() > 0 {
		totals, err = q.device().kernels().Summarize(device.Summary{Quantizer: bound, X: x.buffer()})
	}
	return Measurement(totals.Measure(x.Len())), err
}
