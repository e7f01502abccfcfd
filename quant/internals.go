package quant

import "github.com/quantscope/quantscope/internal/device"

// internals serves package internal/wiring, which explains each method.
type internals struct{}

func init() { device.QuantInternals = internals{} }

func (internals) NewDevice(kernels device.Kernels) *Device { return &Device{kernels: kernels} }
func (internals) Kernels(d *Device) device.Kernels         { return d.kernels }
func (internals) Buffer(t *Tensor) device.Buffer           { return t.buffer }

func (internals) TensorOver(d *Device, b device.Buffer, shape []int) *Tensor {
	return &Tensor{array{memory: &memory{device: d, buffer: b}, buffer: b, shape: append([]int{}, shape...), view: true}}
}

func (internals) Layout(g Granularity, shape []int) (device.Layout, error) { return g.layout(shape) }
func (internals) Bind(q *Quantizer, x *Tensor) (device.Quantizer, error)   { return q.bind(x) }
func (internals) Measurement(t device.Totals, n int) Measurement           { return measurementOf(t, n) }

func (internals) Averages(m Method) bool       { return m.facts().averages }
func (internals) SearchFinds(m Method) string  { return m.facts().finds }
func (internals) Codes(f Format) Grid          { return f.facts().codes }
func (internals) HasTensorScale(f Format) bool { return f.facts().hasTensorScale }
