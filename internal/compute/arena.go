package compute

import "github.com/quantscope/quantscope/internal/compute/device"

// Arena allocates matrices on a device, and frees them together. After a
// failure it allocates no more, so that a caller checks Err once.
type Arena struct {
	Err     error
	memory  device.Memory
	buffers []device.Buffer
}

// NewArena returns an empty arena.
func NewArena[D ~deviceFields](d *D) Arena { return Arena{memory: KernelsOf(d)} }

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

// Upload returns a matrix that holds a copy of some four-byte values.
func (a *Arena) Upload(values []byte, cols int) device.Matrix {
	m := a.Matrix(len(values)/4/cols, cols)
	if a.Err == nil {
		a.Err = a.memory.Upload(m.Data, values)
	}
	return m
}

// Free releases every matrix, and forgets a failure.
func (a *Arena) Free() {
	for _, b := range a.buffers {
		a.memory.Free(b)
	}
	a.buffers, a.Err = nil, nil
}

// Scratch is device memory that grows to the largest need so far.
type Scratch struct{ arena Arena }

// NewScratch returns one that holds nothing yet.
func NewScratch[D ~deviceFields](d *D) Scratch { return Scratch{NewArena(d)} }

// Matrix returns one with undefined contents, in the memory of those before it.
func (s *Scratch) Matrix(rows, cols int) (device.Matrix, error) {
	if held := s.arena.buffers; len(held) > 0 && held[0].Size >= 4*rows*cols {
		return device.NewMatrix(held[0], rows, cols), nil
	}
	s.Free()
	m := s.arena.Matrix(rows, cols)
	return m, s.arena.Err
}

// Free releases the memory. The scratch can be used again.
func (s *Scratch) Free() { s.arena.Free() }
