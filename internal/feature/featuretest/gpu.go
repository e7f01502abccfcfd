package featuretest

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// MockGPU computes on the CPU and counts its buffers. Its scores and rotations
// wait while Gate is locked, and fail once it is Broken.
type MockGPU struct {
	device.Kernels
	Buffers, Launches atomic.Int64
	Gate              sync.Mutex
	Broken            atomic.Bool
}

// NewMockGPU returns the mock, and a device that runs on it.
func NewMockGPU() (*MockGPU, *quant.Device) {
	mock := &MockGPU{Kernels: compute.KernelsOf(quant.CPU())}
	return mock, (*quant.Device)(compute.NewDevice(mock))
}

func (m *MockGPU) Info() device.Info {
	return device.Info{Backend: "cuda", Name: "mock", Memory: 1 << 30}
}

func (m *MockGPU) Alloc(size int) (device.Buffer, error) {
	m.Buffers.Add(1)
	return m.Kernels.Alloc(size)
}

func (m *MockGPU) Free(device.Buffer) { m.Buffers.Add(-1) }

func (m *MockGPU) Score(scores []device.TokenScore, want, got device.Matrix, targets device.Buffer) error {
	return m.launch(func() error { return m.Kernels.Score(scores, want, got, targets) })
}

func (m *MockGPU) Hadamard(x device.Matrix, size int) error {
	return m.launch(func() error { return m.Kernels.Hadamard(x, size) })
}

func (m *MockGPU) launch(kernel func() error) error {
	m.Gate.Lock()
	defer m.Gate.Unlock()
	if m.Launches.Add(1); m.Broken.Load() {
		return &device.Error{Err: errors.New("the launch failed")}
	}
	return kernel()
}
