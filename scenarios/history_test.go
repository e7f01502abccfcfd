package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
)

func playerOf(t *testing.T, steps string) *Player {
	t.Helper()
	s, err := Parse([]byte("version: 1\nsettings: {size: 256, group: 32, observer: moving-average}\nsteps:\n"+steps), "demo.yaml", ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlayer(t.Context(), s, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func describe(t *testing.T, p *Player) string {
	t.Helper()
	s, err := p.lab.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(p.Status(), tensor.Of(s).Input.Batch, tensor.Of(s).Params, tensor.Of(s).Result)
}

func TestGoingBackReplaysWhatTheHistoryDropped(t *testing.T) {
	steps := strings.Repeat("- stream: 2\n- outlier\n- undo\n- say: It is batch {batch}.\n", 60)
	whole, bounded := playerOf(t, steps), playerOf(t, steps)
	bounded.history.limit = 8 << 20
	for _, stop := range []int{59, 58, 31, 2, 45, 0} {
		if err := errors.Join(whole.Jump(t.Context(), stop), bounded.Jump(t.Context(), stop)); err != nil {
			t.Fatal(err)
		}
		if got, want := describe(t, bounded), describe(t, whole); got != want || bounded.Status().Narration != fmt.Sprintf("It is batch %d.", 2*stop+2) {
			t.Errorf("at stop %d: %s, want %s", stop, got, want)
		}
		total := 0
		for _, saved := range bounded.history.stops {
			total += saved.bytes
		}
		if total > bounded.history.limit || len(bounded.history.stops) >= len(whole.history.stops) {
			t.Errorf("at stop %d it keeps %d stops, in %d bytes", stop, len(bounded.history.stops), total)
		}
	}
}

func TestAHeadlessRunKeepsOnlyItsEnds(t *testing.T) {
	p := playerOf(t, strings.Repeat("- stream\n", 20))
	if _, err := p.PlayAll(t.Context(), func(*Outcome) error { return nil }); err != nil || len(p.history.stops) != 2 {
		t.Errorf("%v, with %d stops kept", err, len(p.history.stops))
	}
}

// halfway returns a context that is cancelled once half the work is reported.
func halfway(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	return job.WithProgress(ctx, func(done, total int) {
		if 2*done >= total {
			cancel()
		}
	})
}

func TestACancelledStepGoesOnOrIsTakenBack(t *testing.T) {
	const steps = "- say: One.\n- stream: 1000\n- say: Two."
	straight, p := playerOf(t, steps), playerOf(t, steps)
	if err := errors.Join(straight.Jump(t.Context(), 1), p.Jump(t.Context(), 0)); err != nil {
		t.Fatal(err)
	}
	start := describe(t, p)
	if err := p.Jump(halfway(t), 1); !errors.Is(err, context.Canceled) || describe(t, p) != start {
		t.Errorf("a cancelled jump: %v, at %s", err, describe(t, p))
	}
	for _, c := range []struct {
		then func(context.Context) error
		want string
	}{{p.Halt, start}, {p.Finish, describe(t, straight)}} {
		if err := errors.Join(p.Next(t.Context()), p.Finish(halfway(t))); !errors.Is(err, context.Canceled) {
			t.Fatalf("a cancelled step: %v", err)
		}
		if err := c.then(t.Context()); err != nil || describe(t, p) != c.want {
			t.Errorf("%v, at %s, want %s", err, describe(t, p), c.want)
		}
	}
}

func TestPlayAllReportsProgressWithinAStep(t *testing.T) {
	s, err := Parse([]byte("version: 1\nsettings: {size: 64, backend: cpu}\nsteps: [{stream: 4}, {say: Done.}]"), "s", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlayer(t.Context(), s, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	var shares []float64
	ctx := job.WithProgress(t.Context(), func(done, total int) { shares = append(shares, float64(done)/float64(total)) })
	if _, err := p.PlayAll(ctx, func(*Outcome) error { return nil }); err != nil {
		t.Fatal(err)
	}
	// Half of the first of two steps is a quarter.
	if !slices.Contains(shares, 0.25) || slices.Max(shares) != 1 {
		t.Errorf("the shares are %v", shares)
	}
}
