package feature_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/channels"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/inspect"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

var awkwardCommands = []string{
	"data [1]", "data [0,0,0]", "data [NaN,NaN]", "data [[1,NaN],[Infinity,-2]]", "data [3e38,-3e38,1]", "data [1e-42,2e-42]",
	"data [[1e20,2e20],[-3e20,1]]", "data uneven-channels", "size 77", "size 256", "scale 1.2e-38", "scale 1e33", "zoom 1e12", "center 3",
	"stream 2", "outlier", "outlier inf", "shift", "shift 1e38", "reset-observer", "learn 2", "initial-step", "assign nan", "assign 5",
	"find worst", "find tie", "find worst-channel", "pin", "unpin", "compare", "undo", "redo", "reset", "format int", "learning-rate 1e30",
}

func TestRandomActions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	settings := feature.All.Settings
	for range 8 {
		mock, options := newMockGPU()
		b := openWith(t, options, "size=256 bits=4")
		var log []string
		for range 300 {
			command := awkwardCommands[random.IntN(len(awkwardCommands))]
			if random.IntN(3) > 0 {
				command = "turn " + settings[random.IntN(len(settings))].Name + " " + []string{"+", "-", "++", "--"}[random.IntN(4)]
			}
			if strings.HasPrefix(command, "turn view") || strings.HasPrefix(command, "turn model") { // not to Train or beyond, which are slow and have their own tests
				command = "view " + feature.All.Views[random.IntN(6)].Name
			}
			log = append(log, command)
			before := b.do()
			err := b.try(command)
			after := b.do()
			var usage *lab.UsageError
			if err != nil && (!errors.As(err, &usage) || numbers(after) != numbers(before)) || strings.Contains(after.Notice, "GPU failed") {
				t.Fatalf("%q: %v %s", log, err, after.Notice)
			}
			if len(log)%20 == 0 {
				checkReplay(t, b, after)
			}
			if after.Insight == "" {
				t.Fatalf("%q: no insight", log)
			}
			for _, view := range []string{tensor.QuantizeView, observe.View, gradients.View, inspect.View, channels.View}[random.IntN(5):][:1] {
				if s, err := b.viewOf(view); err != nil || strings.Contains(s.Notice, "GPU failed") {
					t.Fatalf("%q, view %s: %v", log, view, err)
				}
			}
		}
		if b.Close(); mock.live != 0 {
			t.Fatalf("%q: %d buffers leaked", log, mock.live)
		}
	}
}

func checkReplay(t *testing.T, b bench, want *seen) {
	t.Helper()
	trail := b.Trail()
	replay, err := feature.All.Open(t.Context(), lab.Options{}, trail.Settings...)
	if err != nil {
		t.Fatal(err)
	}
	defer replay.Close()
	for _, a := range trail.Actions {
		if _, err := replay.Apply(t.Context(), a); err != nil {
			t.Fatalf("replaying %v: %v: %v", trail.Actions, a, err)
		}
	}
	if got := (bench{replay, t}).do(); numbers(got) != numbers(want) || fmt.Sprint(got.Display) != fmt.Sprint(want.Display) {
		t.Fatalf("replaying %v gives\n%s %v\nwant\n%s %v", trail.Actions, numbers(got), got.Display, numbers(want), want.Display)
	}
}

func TestTheTrailIsTidy(t *testing.T) {
	b := open(t, "bits=4")
	b.do("turn bits +", "turn bits +", "stream", "stream 4", "outlier", "undo", "backend cpu", "turn symmetric +")
	if got, want := fmt.Sprint(b.Trail().Actions), "[bits 6 stream 5 symmetric true]"; got != want {
		t.Errorf("trail %s, want %s", got, want)
	}
}
