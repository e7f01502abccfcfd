package tui

import (
	"context"
	"errors"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/view"
	"github.com/quantscope/quantscope/tui/worker"
)

func TestKnobMovesBeforeTheNumbers(t *testing.T) {
	r := newRig(t, Options{})
	r.burst("right", "right")
	first := overdue{r.pending[0]}
	r.Update(first)
	r.want("bits ◀ 6 ▶", "of 16", "catching up")
	r.work()
	r.want("bits ◀ 6 ▶", "of 64")
	r.send(first)
	equal(t, "stale", r.Stale, false)
}

func TestBurstLandsInOrder(t *testing.T) {
	r := newRig(t, Options{})
	r.keys(":bits 3", "enter", "right", "?", "alt+:", "stream 7", "enter", "n", "u", "shift+right", "2")
	equal(t, "bits", r.Snapshot.Bits, 8)
	equal(t, "batch", r.data().Input().Batch, 7)
	equal(t, "view", r.Snapshot.View, observe.View)
}

func TestEveryKnobCanBeReachedAndIsExplainedInFull(t *testing.T) {
	for _, view := range feature.All.Views {
		r := newRig(t, Options{}, lab.Assignment{Name: "view", Value: view.Name})
		seen := map[string]bool{}
		r.keys("K")
		for range len(screen.Settings) - 1 {
			r.keys(map[bool]string{false: "down", true: "shift+down"}[view.Name == "model"])
			seen[r.Knob] = true
			r.want("│ "+r.Knob, "▶", r.Selected().Help, r.Preview.Unused(r.Selected()))
		}
		equal(t, view.Name+" knobs", len(seen), len(screen.Settings)-1)
	}
}

func TestKeyTable(t *testing.T) {
	bound := map[string]screen.Mode{}
	for _, k := range keyTableOf(view.All) {
		for _, name := range k.Keys() {
			equal(t, "the key's name", keysOf(name)[0].String(), name)
			if k.When == nil {
				equal(t, "modes in which "+name+" is bound twice", bound[name]&k.Modes, 0)
				bound[name] |= k.Modes
			}
		}
	}
	r := newRig(t, Options{})
	r.send(tea.WindowSizeMsg{Width: 200, Height: 100})
	r.keys("?")
	for _, k := range Keys(view.All) {
		r.want(k.Help().Key + " " + strings.Fields(k.Help().Desc)[0])
	}
}

func TestErrorsAreWholeAndHarmless(t *testing.T) {
	r := newRig(t, Options{})
	r.fail(errors.New(strings.Repeat("a long story ", 30) + "\x1b[2J the end"))
	r.want("the end")
	equal(t, "an escape got through", strings.Contains(r.View().Content, "\x1b[2J"), false)
	r.keys(":save-stat x", "enter")
	r.want("did you mean save-state?")
}

func TestCompletionAndHistory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	one := tensorfile.Array{Name: "conv.weight", Shape: []int{2}, Data: []float32{1, 2}}
	other := one
	other.Name = "head.bias"
	if err := tensorfile.Save(path, []tensorfile.Array{one, other}); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, Options{})
	r.keys(":sym")
	r.want("symmetric Centres the grid")
	r.keys("tab", "tab", "enter")
	equal(t, "symmetric", r.Snapshot.Symmetric, true)
	r.keys(":data "+filepath.Dir(path)+"/mo", "tab", ":")
	r.want("conv.weight", "head.bias")
	r.keys("h", "tab", "enter")
	equal(t, "data", r.data().Data, path+":head.bias")
	r.keys(":", "up", "up", "ctrl+w", "off", "enter")
	equal(t, "symmetric", r.Snapshot.Symmetric, false)
}

func TestSaving(t *testing.T) {
	t.Chdir(t.TempDir())
	const data = "1\n2\n3\n"
	if err := os.WriteFile("in.csv", []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	contents := func(path string) string { text, _ := os.ReadFile(path); return string(text) }
	r := newRig(t, Options{})
	for _, command := range []string{":save-state ./in.csv", ":save-python in.csv"} {
		r.keys(":data in.csv", "enter", command, "enter")
		r.want("holds the input data")
		equal(t, "the input", contents("in.csv"), data)
	}
	r.keys(":scale 0.5", "enter", ":save-state s.safetensors", "enter", ":scale 2", "enter", ":load-state s.safetensors", "enter")
	equal(t, "scale", tensor.Of(r.Snapshot).Scale(), 0.5)
	r.keys("y")
	r.want("import torch", ":save-python")

	r.burst(":save-python out.py", "enter", ":stream 100000", "enter")
	go r.worker.Run(func(tea.Msg) {})
	equal(t, "the error", r.finish(), nil)
	equal(t, "the script saved on the way out", strings.Contains(contents("out.py"), "import torch\n"), true)
}

func TestDragIsOneUndoStep(t *testing.T) {
	r := newRig(t, Options{})
	press := r.at("bits")
	moved := press
	moved.X += 3 * cellsPerStep
	r.send(tea.MouseClickMsg(press), tea.MouseMotionMsg(moved), tea.MouseReleaseMsg(moved))
	equal(t, "bits", r.Snapshot.Bits, 7)
	r.keys("u")
	equal(t, "bits", r.Snapshot.Bits, 4)
}

func TestPaste(t *testing.T) {
	r := newRig(t, Options{})
	r.send(tea.PasteMsg{Content: "tensor([[1., 2., 3.],\n        [4., 5., 6.]])\n"})
	r.want("pasted tensor", "2×3")
	r.send(tea.PasteMsg{Content: "q\nq\n"})
	r.want("that paste is not data")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("my data.json", []byte("[1, 2, 3, 4, 5]"), 0o600); err != nil {
		t.Fatal(err)
	}
	dropped := `my\ data.json `
	if runtime.GOOS == "windows" {
		dropped = `"my data.json"`
	}
	for _, typed := range []string{"", ":data "} {
		r := newRig(t, Options{})
		for _, key := range typed {
			r.send(tea.KeyPressMsg{Code: key, Text: string(key)})
		}
		if r.send(tea.PasteMsg{Content: dropped}); typed != "" {
			r.keys("enter")
		}
		equal(t, "the dropped file's length", r.data().Len(), 5)
	}
}

// frames plays so many, on a device that takes no time.
func (r rig) frames(count int) {
	for range count {
		r.playback.stepTime = 1
		r.send(tick{r.playback.id, r.playback.last.Add(frameTime)})
	}
}

func TestPlayback(t *testing.T) {
	r := newRig(t, Options{}, lab.Assignment{Name: "speed", Value: "300"})
	r.keys("space")
	r.frames(30)
	equal(t, "batches after a second", r.data().Input().Batch, 1+300)

	id := r.playback.id
	for i := range 10 {
		r.Update(tick{id, r.playback.last.Add(time.Duration(i+1) * frameTime)})
	}
	equal(t, "jobs for a busy lab", len(r.pending), 1)
	r.keys("u")
	equal(t, "batch after one undo", r.data().Input().Batch, 0)
	_, command := r.Update(tick{id, time.Now()})
	equal(t, "a stale tick does nothing", command == nil && len(r.pending) == 0, true)
}

func TestSlowDeviceTakesOneStepAFrame(t *testing.T) {
	p := playback{stepTime: time.Second}
	equal(t, "steps", p.earn(time.Minute, 1000), 1)
	equal(t, "steps owed", p.earn(0, 1000), 0)
}

func TestLearningStopsOnAnError(t *testing.T) {
	r := newRig(t, Options{})
	r.keys("3")
	r.keys("L")
	r.frames(9)
	equal(t, "steps", tensor.ChartsOf[gradients.Charts](r.Snapshot).Learning.Steps, 10)
	r.keys(":gradient ste", "enter")
	r.frames(1)
	equal(t, "activity", r.Activity, nil)
	equal(t, "failed", r.Message.Failed, true)
}

func TestAFeedIsNotSaidToWaitForSpace(t *testing.T) {
	first := &lab.Batch{Values: []float32{-1, 1}, Shape: []int{2}}
	l, err := feature.All.Open(t.Context(), lab.Options{FirstBatch: first}, lab.Assignment{Name: "data", Value: "-"})
	if err != nil {
		t.Fatal(err)
	}
	r := rigOn(t, l, Options{})
	r.keys("2")
	r.want("One batch from the feed so far.", "space pauses or resumes")
	equal(t, "an outlier is offered", strings.Contains(r.text(), "o outlier"), false)
}

func TestFeedLosesNoBatchInAPause(t *testing.T) {
	batch := func(x float32) *lab.Batch { return &lab.Batch{Values: []float32{0, x}, Shape: []int{2}} }
	l, err := feature.All.Open(t.Context(), lab.Options{FirstBatch: batch(1)}, lab.Assignment{Name: "data", Value: "-"})
	if err != nil {
		t.Fatal(err)
	}
	r := rigOn(t, l, Options{Feed: func() (*lab.Batch, error) { return nil, io.EOF }})
	r.Init()
	equal(t, "activity", r.Activity.Verb, tensor.Stream)
	r.keys("space")
	r.send(fed{batch: batch(7)})
	equal(t, "batch while paused", r.data().Input().Batch, 0)
	r.keys("n")
	equal(t, "the held batch's greatest value", r.data().Input().Range.Hi, 7)
	r.keys("space")
	r.send(fed{err: io.EOF})
	r.want("The feed has ended.")
	equal(t, "activity", r.Activity, nil)
}

func TestThemes(t *testing.T) {
	r := newRig(t, Options{})
	r.send(tea.BackgroundColorMsg{Color: color.White})
	equal(t, "light", r.colours.Light, true)
	r.keys("T")
	equal(t, "light", r.colours.Light, false)
}

func TestFaultInAJobEndsTheAppInOrder(t *testing.T) {
	r := newRig(t, Options{})
	r.enqueue(&worker.Task{Run: func(context.Context, *lab.Lab) (tea.Msg, error) { panic("a fault") }})
	r.worker.Run(func(msg tea.Msg) { r.Update(msg) })
	equal(t, "the error names the fault", strings.Contains(r.crash.Error(), "a fault"), true)
}

func TestViewsAnswerTheMouseUnlessCovered(t *testing.T) {
	r := newRig(t, Options{})
	r.keys("4")
	r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
	row := r.at("[0,3]")
	r.keys(":")
	r.send(tea.MouseClickMsg(row))
	equal(t, "index after a click that closes the prompt", r.data().Index, 0)
	r.send(tea.MouseClickMsg(row))
	equal(t, "index", r.data().Index, 3)
}

func TestALongCommandPlaysAndCanBePaused(t *testing.T) {
	r := newRig(t, Options{})
	r.keys(":stream 1500", "enter")
	for r.Activity != nil {
		r.frames(1)
	}
	if batch := r.data().Input().Batch; batch != 1500 {
		t.Errorf("it ended at batch %d", batch)
	}
	r.keys(":stream 100000", "enter", "space")
	if batch := r.data().Input().Batch; r.Activity != nil || batch > 3000 {
		t.Errorf("it went on to batch %d", batch)
	}
}

func TestAPinLeavesTheTrainViewsNumbersWhole(t *testing.T) {
	r := newRig(t, Options{}, lab.Assignment{Name: "view", Value: train.View})
	r.keys("p")
	for _, row := range r.Views.Named(train.View).Metrics[:screen.BriefMetrics] {
		metric := metricNamed(t, row.Name)
		r.want(" " + metric.Format(metric.Of(r.Snapshot)) + " =")
	}
}

func metricNamed(t *testing.T, name string) lab.Metric {
	t.Helper()
	metric, err := feature.All.Metric(name)
	if err != nil {
		t.Fatal(err)
	}
	return metric
}

func TestViewsNameKnownMetrics(t *testing.T) {
	for _, view := range view.All {
		for _, row := range view.Metrics {
			equal(t, "the metric's name", metricNamed(t, row.Name).Name, row.Name)
		}
	}
}

func TestASmallRateShowsFourDigits(t *testing.T) {
	r := newRig(t, Options{})
	r.keys("3", ":learning-rate 0.01/677", "enter")
	r.want("1.477e-5")
}
