package quant

import (
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/kquant"
)

// Quantizer holds parameters on a device, and applies them to its tensors.
type Quantizer compute.Quantizer

func (q *Quantizer) base() *compute.Parameters { return (*compute.Quantizer)(q).Parameters() }
func (q *Quantizer) device() *Device           { return (*Device)(q.base().Memory.Device) }
func (q *Quantizer) format() Format            { return Format(q.base().Kind) }
func (q *Quantizer) grid() Grid                { return Grid{int(q.base().Min), int(q.base().Max)} }

// NewQuantizer copies p to the device.
func (d *Device) NewQuantizer(p Params) (*Quantizer, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return d.quantizerOf(p)
}

func (d *Device) quantizerOf(p Params) (*Quantizer, error) {
	q, err := d.blankQuantizer(len(p.Scale))
	if err == nil {
		err = q.upload(p, make([]float32, 2*len(p.Scale)+1))
	}
	return unlessFailed(q, err)
}

func (d *Device) blankQuantizer(sets int) (q *Quantizer, err error) {
	q = new(Quantizer)
	q.base().Sets = sets
	q.base().Memory, err = d.base().Allocate(4 * (2*sets + 1))
	return q, err
}

func (q *Quantizer) setFormula(p Params) {
	b := q.base()
	b.Kind, b.Min, b.Max, b.Granularity = device.Kind(p.Format), int32(p.Grid.Min), int32(p.Grid.Max), p.Granularity.base()
}

// Fit returns the quantizer that a block or float format makes for x. The
// granularity counts only for the 8-bit floats; the others have fixed blocks,
// of which the last may be short. A K-quant's scales are searched for on the host. Its
// super-blocks run on across rows, so they are GGUF's only if rows are a multiple of 256.
func (d *Device) Fit(x *Tensor, format Format, granularity Granularity) (*Quantizer, error) {
	if err := x.base().On("the input", d.base(), "the quantizer"); err != nil {
		return nil, err
	}
	if !format.known() || format.IsInt() {
		return nil, fmt.Errorf("the format %v takes its parameters from an observer, not from Fit", format)
	}
	if err := x.base().NotEmpty(); err != nil {
		return nil, err
	}
	p := Params{Format: format, Grid: format.Codes(), Granularity: format.Granularity(granularity)}
	layout, err := p.Granularity.base().Layout(x.base().Shape())
	if err != nil {
		return nil, err
	}
	q, err := d.blankQuantizer(layout.Sets())
	if q.setFormula(p); err == nil {
		err = d.kernels().Zero(q.base().Memory.Buffer)
	}
	if err == nil {
		err = kquant.Fit(d.kernels(), q.base().Over(layout), x.buffer(), nil)
	}
	return unlessFailed(q, err)
}

// Free releases the quantizer's memory.
func (q *Quantizer) Free() {
	if q != nil {
		q.base().Memory.Free()
		q.base().Factors.Free()
	}
}

// SetParams replaces the parameters with as many others.
func (q *Quantizer) SetParams(p Params) error {
	b := q.base()
	if b.Memory.Freed {
		return compute.FreedError("the quantizer")
	}
	if err := p.Validate(); err != nil {
		return err
	}
	if len(p.Scale) != b.Sets {
		return fmt.Errorf("the parameters have %d scales, but the quantizer has %d", len(p.Scale), b.Sets)
	}
	b.Staging = zeroed(b.Staging, 2*b.Sets+1)
	return q.upload(p, b.Staging)
}

func (q *Quantizer) upload(p Params, values []float32) error {
	q.setFormula(p)
	sets := copy(values, p.Scale)
	for set := range sets {
		values[sets+set] = p.zeroPoint(set)
	}
	values[2*sets] = p.TensorScale
	return upload(q.device(), q.base().Memory.Buffer, values)
}

// Params copies the parameters to the host.
func (q *Quantizer) Params() (Params, error) {
	if q.base().Memory.Freed {
		return Params{}, compute.FreedError("the quantizer")
	}
	n := q.base().Sets
	values, err := download[float32](q.device(), q.base().Memory.Buffer, 2*n+1)
	if err != nil {
		return Params{}, err
	}
	return Params{
		Format: q.format(), Grid: q.grid(), Granularity: Granularity(q.base().Granularity),
		Scale: values[:n:n], ZeroPoint: values[n : 2*n : 2*n], TensorScale: values[2*n],
	}, nil
}

// FakeQuantize writes y, the value that each code stands for, and the mask.
// y may be x, and mask may be nil.
func (q *Quantizer) FakeQuantize(y *Tensor, mask *Mask, x *Tensor) error {
	f, err := q.forward(y, mask, x)
	if err != nil || x.Len() == 0 {
		return err
	}
	return q.device().kernels().FakeQuantize(f)
}

// FakeQuantizeInPlace overwrites x with its fake quantization, and in the same
// pass copies the full-precision values to saved, for [Quantizer.Backward].
func (q *Quantizer) FakeQuantizeInPlace(saved, x *Tensor) error {
	f, err := q.forward(x, nil, x)
	if err != nil {
		return err
	}
	if err := saved.base().Matches("the saved copy", x.base(), "the input"); err != nil || x.Len() == 0 {
		return err
	}
	if saved.base().Overlaps(x.base()) {
		return errors.New("the saved copy must not be the input")
	}
	f.Saved = saved.buffer()
	return q.device().kernels().FakeQuantize(f)
}

func (q *Quantizer) forward(y *Tensor, mask *Mask, x *Tensor) (f device.Forward, err error) {
	if f.Quantizer, err = compute.Bind(q, x); err != nil {
		return f, err
	}
	if err := checkOutputs(y, mask, x); err != nil {
		return f, err
	}
	f.X, f.Y, f.Mask = x.buffer(), y.buffer(), compute.BufferOf(mask)
	return f, nil
}

// checkOutputs checks a forward pass's outputs against a usable x.
func checkOutputs(y *Tensor, mask *Mask, x *Tensor) error {
	if err := y.base().Matches("the output", x.base(), "the input"); err != nil || mask == nil {
		return err
	}
	return mask.base().Matches("the mask", x.base(), "the input")
}

// Codes returns each value's code, on the host.
func (q *Quantizer) Codes(x *Tensor) ([]int32, error) {
	bound, err := compute.Bind(q, x)
	if err != nil || x.Len() == 0 {
		return nil, err
	}
	d := q.device()
	codes, err := d.base().Allocate(4 * x.Len())
	if err != nil {
		return nil, err
	}
	defer codes.Free()
	if err := d.kernels().FakeQuantize(device.Forward{Quantizer: bound, X: x.buffer(), Codes: codes.Buffer}); err != nil {
		return nil, err
	}
	return download[int32](d, codes.Buffer, x.Len())
}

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
