// Package wiring lets this module's packages reach the kernels, the memory and
// the tables behind package quant's types, without adding to its public API.
package wiring

import (
	"github.com/quantscope/quantscope/internal/device"
	"github.com/quantscope/quantscope/quant"
)

var internals = device.QuantInternals.(interface {
	NewDevice(device.Kernels) *quant.Device
	Kernels(*quant.Device) device.Kernels
	Buffer(*quant.Tensor) device.Buffer
	TensorOver(*quant.Device, device.Buffer, []int) *quant.Tensor
	Layout(quant.Granularity, []int) (device.Layout, error)
	Bind(*quant.Quantizer, *quant.Tensor) (device.Quantizer, error)
	Measurement(device.Totals, int) quant.Measurement
	Averages(quant.Method) bool
	SearchFinds(quant.Method) string
	Codes(quant.Format) quant.Grid
	HasTensorScale(quant.Format) bool
})

// NewDevice wraps a backend.
func NewDevice(kernels device.Kernels) *quant.Device { return internals.NewDevice(kernels) }

// Kernels returns a device's backend.
func Kernels(d *quant.Device) device.Kernels { return internals.Kernels(d) }

// Buffer returns a tensor's memory.
func Buffer(t *quant.Tensor) device.Buffer { return internals.Buffer(t) }

// TensorOver returns a view of b, which must hold the shape's values and stays the caller's.
func TensorOver(d *quant.Device, b device.Buffer, shape []int) *quant.Tensor {
	return internals.TensorOver(d, b, shape)
}

// Layout lays a granularity's sets over a shape.
func Layout(g quant.Granularity, shape []int) (device.Layout, error) {
	return internals.Layout(g, shape)
}

// Bind lays a quantizer's parameters over x.
func Bind(q *quant.Quantizer, x *quant.Tensor) (device.Quantizer, error) { return internals.Bind(q, x) }

// Measurement reads the totals of n values.
func Measurement(t device.Totals, n int) quant.Measurement { return internals.Measurement(t, n) }

// Averages reports whether a method's running extremes are a moving average.
func Averages(m quant.Method) bool { return internals.Averages(m) }

// SearchFinds completes "This range …" for a method that searches, and is empty for the others.
func SearchFinds(m quant.Method) string { return internals.SearchFinds(m) }

// Codes returns the codes of a format that is not an integer one.
func Codes(f quant.Format) quant.Grid { return internals.Codes(f) }

// HasTensorScale reports whether a format stores one more float32 for the whole tensor.
func HasTensorScale(f quant.Format) bool { return internals.HasTensorScale(f) }
