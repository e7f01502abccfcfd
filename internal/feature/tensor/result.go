package tensor

import (
	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Result is what the quantization does to the whole batch.
type Result struct {
	quant.Measurement
	// Rounding and Clipping are the two parts of the MSE, and Power the mean of x².
	Rounding, Clipping, Power float64
	Finite                    int
	// Survivors is the number of values that are not zero before or after.
	Survivors         int
	CodesUsed, Levels int
	// BitsPerValue counts the codes, the scales and any zero points.
	BitsPerValue float64
}

// Summarize runs the one fused pass of a redraw.
func Summarize(q *quant.Quantizer, x *quant.Tensor, request device.Summary) (totals device.Totals, err error) {
	if request.Quantizer, err = compute.Bind(q, x); err != nil {
		return totals, err
	}
	request.X = compute.BufferOf(x)
	onlySet := request.Sets
	if len(onlySet) == 1 {
		request.Sets = nil // its totals are the tensor's
	}
	if totals, err = compute.KernelsOf(x.Device()).Summarize(request); len(onlySet) == 1 {
		onlySet[0] = totals
	}
	return totals, err
}

func (m *Measuring) measureResult() (err error) {
	m.Request.Codes = make([]uint64, m.Params.Grid.Levels())
	if m.Totals, err = Summarize(m.Quantizer, m.Batch.Tensor, m.Request); err != nil {
		return err
	}
	if !m.FakeQuant {
		passThrough(&m.Totals)
		for set := range m.Request.Sets {
			passThrough(&m.Request.Sets[set])
		}
		clear(m.Request.Codes)
	}
	m.Result = ResultOf(m.Totals, m.Input.Len)
	m.Result.Levels, m.Result.BitsPerValue = len(m.Request.Codes), BitsPerValue(m.Params, m.Symmetric, m.Input.Len)
	for _, count := range m.Request.Codes {
		if count > 0 {
			m.Result.CodesUsed++
		}
	}
	if !m.FakeQuant {
		m.Result.BitsPerValue = 32
	}
	return nil
}

// passThrough leaves the totals of an output that equals the input.
func passThrough(t *device.Totals) {
	*t = device.Totals{Signal: t.Signal, Finite: t.Finite, Zeros: t.Zeros}
}

// ResultOf reads the totals of n values.
func ResultOf(t device.Totals, n int) Result {
	finite := float64(t.Finite)
	return Result{
		Measurement: quant.Measurement(t.Measure(n)),
		Rounding:    t.Rounding / finite, Clipping: t.Clipping / finite, Power: t.Signal / finite,
		Finite: int(t.Finite), Survivors: int(t.Finite - t.Zeros - t.Flushed),
	}
}

// BitsPerValue returns the storage that n values take under p, for each.
func BitsPerValue(p quant.Params, symmetric bool, n int) float64 {
	c := checkpoint.Choice{Format: p.Format, ObserverConfig: quant.ObserverConfig{Grid: p.Grid, Symmetric: symmetric}}
	return c.BitsPerValueIn(len(p.Scale), n)
}

// ChoiceOf returns how the knobs would quantize any tensor.
func ChoiceOf(k lab.Knobs) checkpoint.Choice {
	c := checkpoint.Choice{Format: k.Format, ObserverConfig: k.ObserverConfig()}
	if k.Format == quant.Int {
		c.Format = k.IntFormat()
	}
	return c
}

// BaseChoice returns what the integer candidates of a shoot-out take from the knobs.
func BaseChoice(plain lab.Knobs) checkpoint.Choice {
	plain.Format, plain.Bits, plain.ReduceRange = quant.Int, 8, false
	plain.QMin, plain.QMax, plain.Axis, plain.Group = lab.Optional[int]{}, lab.Optional[int]{}, lab.Optional[int]{}, lab.Optional[int]{}
	return ChoiceOf(plain)
}
