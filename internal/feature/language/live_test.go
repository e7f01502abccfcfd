package language_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// mockGPU computes on the CPU and counts. It scores nothing while its gate is locked, and fails on demand.
type mockGPU struct {
	device.Kernels
	live, scored atomic.Int64
	gate         sync.Mutex
	broken       atomic.Bool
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

func (m *mockGPU) Score(scores []device.TokenScore, want, got device.Matrix, targets device.Buffer) error {
	m.gate.Lock()
	defer m.gate.Unlock()
	if m.scored.Add(1); m.broken.Load() {
		return &device.Error{Err: errors.New("the launch failed")}
	}
	return m.Kernels.Score(scores, want, got, targets)
}

func (b bench) settle() seen {
	b.t.Helper()
	for {
		if s := b.poll(); !s.Working {
			return s
		}
		time.Sleep(time.Millisecond)
	}
}

func TestNothingIsLoadedUntilTheViewOpens(t *testing.T) {
	mock, gpu := newMockGPU()
	b := open(t, gpu, brief+"view=quantize")
	b.poll("bits 3", "layers mlp", "prompt Once")
	before := mock.live.Load()
	if b.poll("view language"); before > 10 || mock.live.Load() < 40 {
		t.Errorf("%d buffers before the view opens, and %d after", before, mock.live.Load())
	}
}

func TestSlowWorkLeavesTheLastResultOnScreenAsStale(t *testing.T) {
	mock, gpu := newMockGPU()
	b := open(t, gpu, brief+"sensitivity=on layers=down")
	first := b.settle()
	b.do("sensitivity off", "bits 3") // so that only the map is left to do
	mock.gate.Lock()
	s := b.poll("sensitivity on")
	if cell := s.Map.Cells[first.Map.Worst]; !s.Working || !cell.Stale || cell.KL != first.Map.Cells[first.Map.Worst].KL || s.Scores.Stale || strings.Contains(s.Insight, "Alone") {
		t.Errorf("the cell is %v, and the sentence is %s", cell.KL, s.Insight)
	}
	mock.gate.Unlock()
	b.poll("bits 2")
	near(t, "the worst layer's KL", b.settle().metric("worst-layer-kl"), open(t, quant.CPU(), brief+"sensitivity=on layers=down bits=2").do().metric("worst-layer-kl"), 0)

	scored := mock.scored.Load()
	if again := b.poll("undo", "undo"); again.Working || again.Scores.Totals != first.Scores.Totals || mock.scored.Load() != scored {
		t.Error("undo measures again")
	}
}

func TestALongTextIsScoredInTheBackground(t *testing.T) {
	b := open(t, quant.CPU(), brief+"windows=40")
	first := b.settle()
	s := b.poll("bits 3")
	if fresh := !s.Scores.Stale; !s.Working || !fresh && (s.Scores.Totals != first.Scores.Totals || !strings.Contains(s.Insight, "still those of 4-bit")) {
		t.Errorf("working is %v: %s", s.Working, s.Insight)
	}
	if s = b.settle(); s.Scores.Stale || s.Scores.Partial || s.Scores.Tokens != 600 || s.metric("kl") <= first.metric("kl") {
		t.Errorf("it ends on %s", s.Insight)
	}
}

func TestTheNumbersSurviveAChangeOfDevice(t *testing.T) {
	for name, gpuOf := range map[string]func(testing.TB) *quant.Device{
		"mock": func(testing.TB) *quant.Device { _, gpu := newMockGPU(); return gpu }, "cuda": devicetest.CUDA,
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, gpuOf(t), brief+"sensitivity=on layers=down")
			want := b.do("pin")
			for _, command := range []string{"backend cpu", "bits 3", "undo", "undo", "redo"} {
				if b.poll(command); command == "bits 3" {
					continue
				}
				s := b.do()
				for _, metric := range []string{"kl", "perplexity", "worst-layer-kl", "stream-sqnr-db", "token-kl"} {
					near(t, metric+" after "+command, s.metric(metric), want.metric(metric), 1e-3)
				}
				if s.Pinned == nil {
					t.Errorf("%s loses the pin", command)
				}
			}
		})
	}
}

func TestAFailingGPUHandsOverToTheCPU(t *testing.T) {
	mock, gpu := newMockGPU()
	b := open(t, gpu, brief+"backend=auto")
	mock.broken.Store(true)
	if s := b.do(); s.Device != quant.CPU() || s.Scores == nil || !strings.Contains(s.Notice, "GPU failed") {
		t.Errorf("%s %s", s.Notice, s.Insight)
	}
}

func TestRandomUseLeaksNothingAndEndsOnTheTrueNumbers(t *testing.T) {
	commands := []string{
		"undo", "undo", "redo", "pin", "unpin", "open-weights", "open-inputs", "view language", "view language", "view language", "model auto",
		"model " + fixtures + "gpt2.gguf", "model " + fixtures + "llama3", "data " + fixtures + "qwen3.gguf", "against " + fixtures + "llama3-q8_0.gguf", "against none",
		"token 20", "layer lm_head", "format q4_0", "format int", "context 4", "context 32", "temperature 0", "turn backend +",
	}
	for _, name := range []string{"bits", "axis", "group", "symmetric", "layers", "activation-bits", "activation-scale", "kv-bits", "seed", "prompt", "sensitivity", "fake-quant"} {
		commands = append(commands, "turn "+name+" +", "turn "+name+" --")
	}
	for seed := range uint64(4) {
		mock, gpu := newMockGPU()
		b, random, done := open(t, gpu, brief+"sensitivity=on model="+fixtures+"llama3"), rand.New(rand.NewPCG(seed, 7)), []string{}
		for range 80 {
			command := commands[random.IntN(len(commands))]
			var usage *lab.UsageError
			done = append(done, command)
			if err := b.try(command); err != nil && !errors.As(err, &usage) {
				t.Fatalf("%q: %v", done, err)
			}
			if s := b.poll(); s.Insight == "" || strings.Contains(s.Insight, "internal error") {
				t.Fatalf("%q: %s", done, s.Insight)
			}
		}
		got, trail := b.do("view language"), b.Trail()
		replay, err := feature.All.Open(t.Context(), lab.Options{}, trail.Settings...)
		check(t, err)
		for _, a := range trail.Actions {
			_, err := replay.Apply(t.Context(), a)
			check(t, err)
		}
		if want := (bench{replay, t}).do(); got.Insight != want.Insight || got.Scores != nil && got.Scores.Totals != want.Scores.Totals {
			t.Errorf("%q: %s, but afresh: %s", done, got.Insight, want.Insight)
		}
		replay.Close()
		if b.Close(); mock.live.Load() != 0 {
			t.Errorf("%q: %d buffers leaked", done, mock.live.Load())
		}
	}
}
