package feature_test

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
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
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
	l, err := feature.All.Open(t.Context(), options, assignments("size=4096 "+settings)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return bench{l, t}
}

func (b bench) try(command string) error {
	a, err := feature.All.ParseCommand(command)
	if err == nil {
		_, err = b.Apply(b.t.Context(), a)
	}
	return err
}

func (b bench) do(commands ...string) *seen {
	b.t.Helper()
	for _, command := range commands {
		if err := b.try(command); err != nil {
			b.t.Fatalf("%s: %v", command, err)
		}
	}
	s, err := b.viewOf(b.State().View)
	if err != nil {
		b.t.Fatal(err)
	}
	return s
}

// seen is a snapshot with the tensor's numbers and every kind of charts at hand.
type seen struct {
	*tensor.Snapshot
	whole                                  *lab.Snapshot
	View, Insight, Fallback, DeviceBackend string
	Working                                bool
	Pinned                                 *lab.Pin

	Quantize  *tensor.QuantizeCharts
	Stream    *observe.Charts
	Gradients *gradients.Charts
	Inspect   *inspect.Charts
	Channels  *channels.Charts
	Model     *model.Charts
	Train     *train.Charts
}

func (b bench) viewOf(view string) (*seen, error) { return b.see(b.SnapshotOf(b.t.Context(), view)) }

func (b bench) see(s *lab.Snapshot, err error) (*seen, error) {
	if err != nil {
		return nil, err
	}
	all := &seen{
		Snapshot: tensor.Of(s), whole: s, View: s.View, Insight: s.Insight, Fallback: s.Fallback, DeviceBackend: s.Device.Backend(), Working: s.Working, Pinned: s.Pinned,
		Quantize: tensor.ChartsOf[tensor.QuantizeCharts](s), Stream: tensor.ChartsOf[observe.Charts](s), Gradients: tensor.ChartsOf[gradients.Charts](s),
		Inspect: tensor.ChartsOf[inspect.Charts](s), Channels: tensor.ChartsOf[channels.Charts](s),
	}
	all.Model, _ = s.Charts.(*model.Charts)
	all.Train, _ = s.Charts.(*train.Charts)
	if all.Snapshot == nil {
		if s, err = b.SnapshotOf(b.t.Context(), lab.ResultOnly); err == nil {
			all.Snapshot = tensor.Of(s)
		}
	}
	return all, err
}

func (b bench) metric(name string) float64 {
	b.t.Helper()
	m, err := feature.All.Metric(name)
	if err != nil {
		b.t.Fatal(err)
	}
	s, err := b.SnapshotOf(b.t.Context(), m.View)
	if err != nil {
		b.t.Fatal(err)
	}
	return m.Of(s)
}

func (b bench) expect(name string, want, tolerance float64) {
	b.t.Helper()
	if got := b.metric(name); !(math.Abs(got-want) <= tolerance) {
		b.t.Errorf("%s = %v, want %v ± %v", name, got, want, tolerance)
	}
}

// numbers is what must come back exactly after undo, or on another device.
func numbers(s *seen) string {
	return fmt.Sprint(s.Origin(), s.Input.Batch, s.Input.Range, s.Range, s.Params, s.Result.Clipped, s.Result.Flushed, s.Result.CodesUsed)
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
