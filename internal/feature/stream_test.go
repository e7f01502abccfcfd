package feature_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

func TestOnlyAStreamStepMovesTheAverage(t *testing.T) {
	path := saveTensor(t, []float32{-1, 1, -3, 5, -2, 11}, 3, 2)
	b := open(t, "slices=true averaging=0.5 data="+path)
	b.do("stream")
	b.do("bits 4", "view observe", "symmetric", "observe off", "observe on", "pin", "averaging 0.25")
	b.expect("min", -2, 0)
	b.expect("max", 3, 0)
	s := b.do("stream")
	b.expect("max", 5, 0)
	if got, want := s.Stream.Formula[1].String(), "hi = hi + c·(max − hi) = 3 + 0.25·(11 − 3) = 5"; got != want {
		t.Errorf("formula %q, want %q", got, want)
	}
	b.expect("half-life", math.Log(0.5)/math.Log(0.75), 1e-9)

	if s = b.do("observer minmax"); !strings.Contains(s.Notice, "starts again") {
		t.Errorf("notice %q", s.Notice)
	}
	b.expect("max", 11, 0)
	if s = b.do("observe off", "outlier 100"); s.Origin() != tensor.Frozen || s.Input.Range.Hi != 100 {
		t.Errorf("origin %v, data %v", s.Origin(), s.Input.Range)
	}
	b.expect("max", 11, 0)
}

func TestSkippingAheadEqualsStepping(t *testing.T) {
	for _, observer := range []string{"moving-average", "fused", "histogram", "percentile"} {
		settings := "size=64 data=drifting race=minmax view=observe observer=" + observer
		skipped, stepped := open(t, settings), open(t, settings)
		for range 5 {
			stepped.do("stream 60")
		}
		a, b := skipped.do("stream 300"), stepped.do()
		if numbers(a) != numbers(b) || a.Stream.Race[0] != b.Stream.Race[0] || a.Stream.History[0] != b.Stream.History[0] {
			t.Errorf("%s: skipping gives %s, and stepping %s", observer, numbers(a), numbers(b))
		}
	}
}

func TestSwitches(t *testing.T) {
	b := open(t, "observe=false")
	b.do("stream 2")
	b.expect("scale", 1, 0)

	b = open(t, "data=[0,255,510] fake-quant=false")
	b.expect("scale", 2, 0)
	b.expect("mse", 0, 0)

	b = open(t, "data=[0,255,510] fake-quant=false observer=fused")
	b.expect("scale", 1, 0)
	b.do("fake-quant on")
	b.expect("scale", 2, 0)
}

func TestShiftLastsAndAnOutlierDoesNot(t *testing.T) {
	b := open(t, "data=[-1,0,1] observer=minmax")
	b.do("shift 2", "outlier", "stream")
	b.expect("data-min", 1, 0)
	b.expect("data-max", 3, 0)
	b.expect("max", 300, 0)
	b.do("reset-observer")
	b.expect("max", 3, 0)
}

func TestAnOutlierSplitsTheRace(t *testing.T) {
	b := open(t, "size=65536 bits=4 race=minmax,percentile")
	b.do("stream 3", "outlier")
	if b.metric("race-db.minmax") <= b.metric("race-db.percentile") || b.metric("held-out-db.minmax") >= b.metric("held-out-db.percentile") {
		t.Errorf("the winners do not differ: %+v", b.do("view observe").Stream.Race)
	}
}

func TestLiveFeed(t *testing.T) {
	first := &lab.Batch{Values: []float32{-1, 1}, Shape: []int{2}}
	b := openWith(t, lab.Options{FirstBatch: first}, "data=- observer=minmax")
	b.do("bits 4")
	if _, err := b.Apply(t.Context(), lab.Action{Verb: tensor.Feed, Batch: &lab.Batch{Values: []float32{0, 2, 7}, Shape: []int{3}}}); err != nil {
		t.Fatal(err)
	}
	b.expect("min", -1, 0)
	b.expect("max", 7, 0)
	if b.try("undo") == nil || b.try("stream") == nil {
		t.Error("a live feed rewound, or made a batch of its own")
	}
}

func TestStateFileResumesAStream(t *testing.T) {
	values := []float32{-1, 1, -3, 5, -2, 11, 0, 4}
	for _, settings := range []string{"averaging=0.5", "axis=0", "observer=histogram", "observer=mse bits=4"} {
		whole := open(t, settings+" slices=true data="+saveTensor(t, values, 4, 2))
		whole.do("stream")
		var saved bytes.Buffer
		path := filepath.Join(t.TempDir(), "state.safetensors")
		if err := tensor.SaveState(whole.Lab, &saved); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, saved.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		rest := openWith(t, lab.Options{StateFile: path}, settings+" slices=true data="+saveTensor(t, values[4:], 2, 2))
		whole.do("stream 2")
		rest.do("stream")
		rest.expect("scale", whole.metric("scale"), 0)
		rest.expect("max", whole.metric("max"), 0)
	}
}

func TestTheAxisHoldsAnOutlierOnlyWhileItsBatchLasts(t *testing.T) {
	for _, outlier := range []string{"outlier", "outlier 12", "outlier -1e30"} {
		b := open(t, "observer=minmax") // which never forgets it
		if s := b.do(outlier); s.Window.Lo > s.Input.Range.Lo || s.Window.Hi < s.Input.Range.Hi {
			t.Errorf("%s: the axis %v misses some of %v", outlier, s.Window, s.Input.Range)
		}
		if s := b.do("stream"); s.Window.Hi-s.Window.Lo > 2.5*(s.Input.Range.Hi-s.Input.Range.Lo) {
			t.Errorf("a batch after %s, the axis is %v for %v", outlier, s.Window, s.Input.Range)
		}
	}
}
