package transformer

import (
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// Arena allocates matrices on a device, and frees them together. After a
// failure it allocates no more, so that a caller checks Err once.
type Arena struct {
	Err     error
	memory  device.Memory
	buffers []device.Buffer
}

// NewArena returns an empty arena.
func NewArena(d *quant.Device) Arena { return Arena{memory: compute.KernelsOf(d)} }

// Matrix returns one with undefined contents.
func (a *Arena) Matrix(rows, cols int) device.Matrix {
	var b device.Buffer
	if a.Err == nil {
		b, a.Err = a.memory.Alloc(4 * rows * cols)
	}
	if a.Err != nil {
		return device.Matrix{}
	}
	a.buffers = append(a.buffers, b)
	return device.NewMatrix(b, rows, cols)
}

// Upload returns a matrix that holds values.
func (a *Arena) Upload(values []float32, cols int) device.Matrix {
	m := a.Matrix(len(values)/cols, cols)
	if a.Err == nil {
		a.Err = a.memory.Upload(m.Data, device.Bytes(values))
	}
	return m
}

// Free releases every matrix.
func (a *Arena) Free() {
	for _, b := range a.buffers {
		a.memory.Free(b)
	}
	a.buffers = nil
}
