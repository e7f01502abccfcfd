package layer_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// mockGPU computes on the CPU and counts its buffers. It rotates nothing while its gate is locked, and fails on demand.
type mockGPU struct {
	device.Kernels
	live   atomic.Int64
	gate   sync.Mutex
	broken atomic.Bool
}

func newMockGPU() (*mockGPU, *quant.Device) {
	mock := &mockGPU{Kernels: compute.KernelsOf(quant.CPU())}
	return mock, (*quant.Device)(compute.NewDevice(mock))
}

func (m *mockGPU) Info() device.Info {
	return device.Info{Backend: "cuda", Name: "mock", Memory: 1 << 30}
}

func (m *mockGPU) Alloc(size int) (device.Buffer, error) {
	m.live.Add(1)
	return m.Kernels.Alloc(size)
}

func (m *mockGPU) Free(device.Buffer) { m.live.Add(-1) }

func (m *mockGPU) Hadamard(x device.Matrix, size int) error {
	m.gate.Lock()
	defer m.gate.Unlock()
	if m.broken.Load() {
		return &device.Error{Err: errors.New("the launch failed")}
	}
	return m.Kernels.Hadamard(x, size)
}

func TestSlowWorkLeavesTheLastPictureOnScreen(t *testing.T) {
	mock, gpu := newMockGPU()
	b := makeLayerOf(512, 512, 64).open(t, gpu, "")
	before := b.settle().metric("layer-output-db")
	mock.gate.Lock()
	s := b.poll("rotate")
	if says(t, s, "faint figures"); !s.Working || !s.Stale || s.metric("layer-output-db") != before {
		t.Errorf("working %v, stale %v", s.Working, s.Stale)
	}
	if s = b.poll("undo"); s.Working || s.Stale {
		t.Errorf("undo waits for the job that it stopped: %s", s.Insight)
	}
	mock.gate.Unlock()
	if b.poll("redo"); b.settle().metric("layer-output-db") == before {
		t.Error("the rotation never came")
	}
}

func TestAChangeOfDeviceKeepsThePictureAndNoMemory(t *testing.T) {
	mock, gpu := newMockGPU()
	b := open(t, gpu, tiny+"llama3 algorithm=gptq smooth=0.5 columns=7")
	before := b.do().metric("layer-output-db")
	near(t, "the SQNR on the CPU", b.do("backend cpu").metric("layer-output-db"), before, 0)
	mock.broken.Store(true)
	if err := b.try("backend cuda"); err != nil {
		t.Fatal(err)
	} else if _, err := b.Snapshot(t.Context()); !errors.As(err, new(*device.Error)) {
		t.Errorf("a failure of the device gives %v", err)
	}
	if b.Close(); mock.live.Load() != 0 {
		t.Errorf("%d buffers are left", mock.live.Load())
	}
}
