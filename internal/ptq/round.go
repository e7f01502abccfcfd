// Package ptq holds the methods of post-training quantization, for one linear layer at a time.
package ptq

import (
	"cmp"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/kquant"
	"github.com/quantscope/quantscope/quant"
)

// Rounder quantizes matrices on a device. It reuses its memory, since on a
// GPU an allocation takes longer than rounding. It serves one goroutine.
type Rounder struct {
	device  *quant.Device
	kernels device.Kernels

	parameters, factors, staging compute.Scratch
	// importance, during [Rounder.Solve], weighs each column in a K-quant's search.
	importance []float32
}

// NewRounder returns a rounder for matrices on d.
func NewRounder(d *quant.Device) *Rounder {
	return &Rounder{d, compute.KernelsOf(d), compute.NewScratch(d), compute.NewScratch(d), compute.NewScratch(d), nil}
}

// Free releases the rounder's memory.
func (r *Rounder) Free() {
	r.parameters.Free()
	r.factors.Free()
	r.staging.Free()
}

// Tensor returns a view of a matrix that is no window of a wider one.
func Tensor(d *quant.Device, x device.Matrix) *quant.Tensor {
	return (*quant.Tensor)((*compute.Device)(d).Borrow(x.Data, x.Rows, x.Cols))
}

// Round writes x's fake quantization to y, which may be x.
func (r *Rounder) Round(y, x device.Matrix, c checkpoint.Choice) error {
	q, err := r.Fit(x, c)
	if err != nil {
		return err
	}
	return r.kernels.FakeQuantize(device.Forward{Quantizer: q, X: x.Data, Y: y.Data})
}

// Fit returns the parameters that [checkpoint.Choice.Params] does, but leaves
// them on the device. They last until the rounder's next call.
func (r *Rounder) Fit(x device.Matrix, c checkpoint.Choice) (device.Quantizer, error) {
	layout, err := compute.Granularity(c.Format.Granularity(c.Granularity)).Layout([]int{x.Rows, x.Cols})
	if err = cmp.Or(err, checkpoint.Refuse(c.Format, []int{x.Rows, x.Cols})); err != nil {
		return device.Quantizer{}, err
	}
	sets := layout.Sets()
	memory, err := r.parameters.Matrix(5, sets)
	if err != nil {
		return device.Quantizer{}, err
	}
	row := func(i int) device.Buffer { return memory.Data.Slice(4*i*sets, 4*sets) }
	grid, lo, hi := c.Grid, row(3), row(4)
	if !c.Format.IsInt() {
		grid = c.Format.Codes()
	}
	q := device.Quantizer{
		Kind: device.Kind(c.Format), Layout: layout, Min: int32(grid.Min), Max: int32(grid.Max),
		Scale: row(0), ZeroPoint: row(1), TensorScale: row(2).Slice(0, 4),
	}
	if err := r.kernels.Zero(memory.Data); err != nil || !c.Format.IsInt() {
		return q, cmp.Or(err, kquant.Fit(r.kernels, q, x.Data, r.importance))
	}
	if c.Method.Searches() {
		err = r.search(lo, hi, x, c.ObserverConfig)
	} else {
		err = r.kernels.Extremes(lo, hi, x.Data, layout)
	}
	if err != nil {
		return q, err
	}
	return q, r.kernels.Choose(q, lo, hi, device.Choice{Fused: c.Method == quant.Fused, Symmetric: c.Symmetric})
}

func (r *Rounder) search(lo, hi device.Buffer, x device.Matrix, config quant.ObserverConfig) error {
	o, err := r.device.NewObserver(config)
	if err != nil {
		return err
	}
	defer o.Free()
	if err := o.Observe(Tensor(r.device, x)); err != nil {
		return err
	}
	los, his, err := o.Range()
	if err != nil {
		return err
	}
	return cmp.Or(r.kernels.Upload(lo, device.Bytes(los)), r.kernels.Upload(hi, device.Bytes(his)))
}

// Levels are the levels that a fit gives each value of a matrix, on the host.
type Levels struct {
	Kind               device.Kind
	Layout             device.Layout
	Grid               formula.Grid
	Scales, ZeroPoints []float32 // one a set
	TensorScale        float32
}

// Levels fits a choice to x.
func (r *Rounder) Levels(x device.Matrix, c checkpoint.Choice) (*Levels, error) {
	q, err := r.Fit(x, c)
	if err != nil {
		return nil, err
	}
	sets, tensorScale := q.Layout.Sets(), make([]float32, 1)
	l := &Levels{q.Kind, q.Layout, formula.Grid{Min: int(q.Min), Max: int(q.Max)}, make([]float32, sets), make([]float32, sets), 0}
	err = cmp.Or(
		r.kernels.Download(device.Bytes(l.Scales), q.Scale), r.kernels.Download(device.Bytes(l.ZeroPoints), q.ZeroPoint),
		r.kernels.Download(device.Bytes(tensorScale), q.TensorScale),
	)
	l.TensorScale = tensorScale[0]
	return l, err
}

// Nearest rounds x as if it stood at a flat index of the matrix.
func (l *Levels) Nearest(index int, x float32) float32 {
	var s formula.Scalar
	var v formula.Value
	set := l.Layout.SetOf(index)
	s.Set(l.Kind, l.Grid, l.Scales[set], l.ZeroPoints[set], l.TensorScale).Quantize(&v, x)
	return v.Output
}
