package lab_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// bench drives a lab by typed commands, and fails the test on any error.
type bench struct {
	*lab.Lab
	t testing.TB
}

// assignments reads "bits=4 symmetric=true".
func assignments(text string) []lab.Assignment {
	var all []lab.Assignment
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		all = append(all, lab.Assignment{Name: name, Value: value})
	}
	return all
}

func open(t testing.TB, settings string) bench { return openWith(t, lab.Options{}, settings) }

func openWith(t testing.TB, options lab.Options, settings string) bench {
	t.Helper()
	l, err := lab.New(t.Context(), options, assignments("size=4096 "+settings)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return bench{l, t}
}

func (b bench) try(command string) error {
	a, err := lab.ParseCommand(command)
	if err == nil {
		_, err = b.Apply(b.t.Context(), a)
	}
	return err
}

func (b bench) do(commands ...string) *lab.Snapshot {
	b.t.Helper()
	for _, command := range commands {
		if err := b.try(command); err != nil {
			b.t.Fatalf("%s: %v", command, err)
		}
	}
	s, err := b.Snapshot(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	return s
}

func (b bench) metric(name string) float64 {
	b.t.Helper()
	m, err := lab.LookUpMetric(name)
	if err != nil {
		b.t.Fatal(err)
	}
	value, err := b.Measure(m)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b bench) expect(name string, want, tolerance float64) {
	b.t.Helper()
	if got := b.metric(name); !(math.Abs(got-want) <= tolerance) {
		b.t.Errorf("%s = %v, want %v ± %v", name, got, want, tolerance)
	}
}

// numbers is what must come back exactly after undo, or on another device.
func numbers(s *lab.Snapshot) string {
	return fmt.Sprint(s.Origin, s.Input.Batch, s.Input.Range, s.Range, s.Params, s.Result.Clipped, s.Result.Flushed, s.Result.CodesUsed)
}

func saveTensor(t testing.TB, values []float32, shape ...int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.npy")
	if err := tensorfile.Save(path, []tensorfile.Array{{Name: "x", Shape: shape, Data: values}}); err != nil {
		t.Fatal(err)
	}
	return path
}

// mockGPU computes on the CPU, counts its allocations, and fails on demand.
type mockGPU struct {
	device.Kernels
	live, limit int
	broken      bool
	summaries   atomic.Int64
}

func newMockGPU() (*mockGPU, lab.Options) {
	mock := &mockGPU{Kernels: compute.KernelsOf(quant.CPU()), limit: math.MaxInt}
	gpu := (*quant.Device)(compute.NewDevice(mock))
	return mock, lab.Options{OpenGPU: func() (*quant.Device, error) { return gpu, nil }}
}

func (m *mockGPU) Info() device.Info { return device.Info{Backend: "cuda", Name: "mock"} }

func (m *mockGPU) Alloc(size int) (device.Buffer, error) {
	if size > m.limit {
		return device.Buffer{}, &device.Error{Err: device.ErrOutOfMemory}
	}
	m.live++
	return m.Kernels.Alloc(size)
}

func (m *mockGPU) Free(device.Buffer) { m.live-- }

func (m *mockGPU) Summarize(s device.Summary) (device.Totals, error) {
	if m.summaries.Add(1); m.broken {
		return device.Totals{}, &device.Error{Err: errors.New("the launch failed")}
	}
	return m.Kernels.Summarize(s)
}
