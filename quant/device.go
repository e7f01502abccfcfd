package quant

import (
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/hostmem"
)

// ErrOutOfMemory is wrapped by the error of an allocation that does not fit.
// The device stays usable.
var ErrOutOfMemory = device.ErrOutOfMemory

// Device is a processor together with the memory that its tensors live in.
type Device compute.Device

func (d *Device) base() *compute.Device   { return (*compute.Device)(d) }
func (d *Device) kernels() device.Kernels { return compute.KernelsOf(d) }

var cpuDevice = (*Device)(compute.NewDevice(cpu.New()))

// CPU returns the host's processors. Its results do not depend on their number.
func CPU() *Device { return cpuDevice }

// Backend returns "cpu" or "cuda".
func (d *Device) Backend() string { return d.kernels().Info().Backend }

// String names the device: "cpu avx2", "cuda NVIDIA H100 80GB HBM3".
func (d *Device) String() string { return d.base().String() }

// Wait returns when all work given to the device is done. Only timing needs
// it: a call that returns values waits by itself.
func (d *Device) Wait() error { return d.kernels().Wait() }

// Close releases a GPU and everything on it. On the CPU it does nothing.
func (d *Device) Close() error { return d.kernels().Close() }

func upload[T device.Element](d *Device, dst device.Buffer, values []T) error {
	if len(values) == 0 {
		return nil
	}
	return d.kernels().Upload(dst, device.Bytes(values))
}

// roomOnHost reports that size more bytes would not fit, which Go could not recover from.
func roomOnHost(size int) error {
	if err := hostmem.Check(int64(size)); err != nil {
		return fmt.Errorf("%w: %w", ErrOutOfMemory, err)
	}
	return nil
}

func download[T device.Element](d *Device, src device.Buffer, n int) ([]T, error) {
	if err := roomOnHost(src.Size); err != nil {
		return nil, err
	}
	values := make([]T, n)
	if n == 0 {
		return values, nil
	}
	if err := d.kernels().Download(device.Bytes(values), src); err != nil {
		return nil, err
	}
	return values, nil
}

// unlessFailed returns something that was being made, or frees it.
func unlessFailed[T interface{ Free() }](made T, err error) (none T, _ error) {
	if err != nil {
		made.Free()
		return none, err
	}
	return made, nil
}

func filled(n int, value float32) []float32 { return slices.Repeat([]float32{value}, n) }

func asInt32[T uint8 | int8 | float32](values []T) []int32 {
	out := make([]int32, len(values))
	for i, v := range values {
		out[i] = int32(v)
	}
	return out
}
