// Package compute holds the concrete types beneath package quant's Device,
// Tensor, Quantizer and Granularity.
//
// Each public type is defined as the one here, so Go converts between them. That
// lets this module run kernels on a public value, while the kernels stay out of
// the public API. The functions that end in Of take either type.
package compute

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Device is a processor together with its memory.
type Device deviceFields

type deviceFields = struct{ kernels device.Kernels }

// NewDevice wraps a backend.
func NewDevice(kernels device.Kernels) *Device { return &Device{kernels} }

// KernelsOf returns a device's backend.
func KernelsOf[D ~deviceFields](d *D) device.Kernels { return Device(*d).kernels }

// String returns the backend and the processor's name.
func (d *Device) String() string {
	info := d.kernels.Info()
	return info.Backend + " " + info.Name
}

// Memory is one allocation, shared by the views of it.
type Memory struct {
	Device *Device
	Buffer device.Buffer
	Freed  bool
}

// Allocate returns size bytes with undefined contents.
func (d *Device) Allocate(size int) (*Memory, error) {
	if size == 0 {
		return &Memory{Device: d}, nil
	}
	buffer, err := d.kernels.Alloc(size)
	if err != nil {
		return nil, err
	}
	return &Memory{Device: d, Buffer: buffer}, nil
}

// Free releases the memory, unless m is nil or has been freed.
func (m *Memory) Free() {
	if m == nil || m.Freed {
		return
	}
	if m.Buffer.Present() {
		m.Device.kernels.Free(m.Buffer)
	}
	m.Buffer, m.Freed = device.Buffer{}, true
}

// Column returns the i-th of the float32 arrays of n values that m is cut into.
func (m *Memory) Column(i, n int) device.Buffer { return m.Buffer.Slice(4*i*n, 4*n) }

// FreedError is the error of using something after its Free.
func FreedError(what string) error { return fmt.Errorf("%s has been freed", what) }
