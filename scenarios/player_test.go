package scenarios_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/scenarios/scenariotest"
)

const lesson = `version: 1
settings: {size: 1024, bits: 4, averaging: 0.5}
steps:
  - say: There are {levels} levels.
  - highlight: input
  - stream: 10
  - sweep: {setting: scale, to: 2, seconds: 1}
  - pause: 3
  - say: The scale is {scale}.
  - challenge:
      task: Reach 17 dB.
      goal: {sqnr-db: {min: 17}}
      allow: [scale]
      hints: [Smaller., "Smaller than {scale}."]
      solution: [set: {scale: 0.35}]
  - expect: {scale: 0.35, batch: 10}
  - say: Done.
`

var (
	must       = scenariotest.Must
	command    = scenariotest.Command
	numbers    = scenariotest.Numbers
	newPlayer  = scenariotest.NewPlayer
	transcript = scenariotest.Transcript
)

func TestNextAnimatesInVirtualTime(t *testing.T) {
	p := newPlayer(t, parse(t, lesson))
	must(t, p.Jump(t.Context(), 0))
	if s := p.Status(); s.Narration != "There are 16 levels." || s.Highlight != "input" || s.Stops != 4 {
		t.Fatalf("%+v", s)
	}
	must(t, p.Next(t.Context()))
	var elapsed time.Duration
	for p.Status().Moving {
		hold, _, err := p.Tick(t.Context())
		must(t, err)
		elapsed += hold
	}
	if s := p.Status(); s.Narration != "The scale is 2." || s.Highlight != "" || elapsed.Round(time.Millisecond) != 6*time.Second {
		t.Errorf("after %v: %+v", elapsed, s)
	}
}

func TestTheScriptResumesExactly(t *testing.T) {
	straight, interrupted := newPlayer(t, parse(t, lesson)), newPlayer(t, parse(t, lesson))
	must(t, straight.Jump(t.Context(), 1), interrupted.Jump(t.Context(), 0))
	must(t, command(interrupted, "outlier 99"), command(interrupted, "bits 2"), command(interrupted, "view observe"))
	must(t, interrupted.Next(t.Context()), interrupted.Finish(t.Context()))
	want := numbers(t, straight.Lab())
	if got := numbers(t, interrupted.Lab()); got != want {
		t.Errorf("after a detour: %s, want %s", got, want)
	}
	must(t, interrupted.Jump(t.Context(), 3), interrupted.Jump(t.Context(), 0), interrupted.Next(t.Context()), interrupted.Finish(t.Context()))
	if got := numbers(t, interrupted.Lab()); got != want {
		t.Errorf("after going back: %s, want %s", got, want)
	}
}

func TestChallenge(t *testing.T) {
	p := newPlayer(t, parse(t, lesson))
	must(t, p.Jump(t.Context(), 2), p.Hint(t.Context()), p.Hint(t.Context()), p.Hint(t.Context()))
	if a := p.Status().Attempt; a.Solved() || fmt.Sprint(a.Hints) != "[Smaller. Smaller than 2.]" {
		t.Fatalf("%+v", a)
	}
	if command(p, "bits 8") == nil || command(p, "turn bits +") == nil || command(p, "undo") == nil {
		t.Error("the challenge allowed another knob, or undoing the script")
	}
	must(t, command(p, "zoom 2"), command(p, "scale 1"), command(p, "undo"), command(p, "scale 0.4"))
	must(t, p.Submit(t.Context()), p.Finish(t.Context()))
	if !p.Status().Attempt.Solved() {
		t.Errorf("%+v", p.Status().Attempt)
	}
	must(t, p.Next(t.Context()), p.Finish(t.Context()))
	if s := p.Status(); !s.Finished() || s.Failed != nil || s.Attempt != nil {
		t.Errorf("%+v", s)
	}

	must(t, p.Jump(t.Context(), 2), p.Solve(t.Context()), p.Finish(t.Context()))
	if a := p.Status().Attempt; a.Solved() || !measure.AllPassed(a.Goal) || a.Solution != "scale 0.35" {
		t.Errorf("with the solution shown: %+v", a)
	}
}

func TestAFailedExpectationShowsBothValues(t *testing.T) {
	text, failures := transcript(t, newPlayer(t, parse(t, "version: 1\nsteps: [expect: {levels: {max: 255}}, pin, expect: {clipped: {max: 1%}}]")))
	if failures != 1 || !strings.Contains(text, "levels is 256; wanted at most 255") || !strings.Contains(text, "wanted at most 1 %") {
		t.Errorf("%d failures in\n%s", failures, text)
	}
}

func TestAStepThatFailsLeavesThePlayerAtItsStop(t *testing.T) {
	p := newPlayer(t, parse(t, "version: 1\nsteps:\n- say: a\n- stream: 2\n- compare\n- say: b"))
	must(t, p.Jump(t.Context(), 0), p.Next(t.Context()))
	before := numbers(t, p.Lab())
	if err := p.Finish(t.Context()); err == nil || !strings.Contains(err.Error(), "demo.yaml:5:") || numbers(t, p.Lab()) != before || p.Status().Stop != 0 {
		t.Errorf("%v at %+v", err, p.Status())
	}
}
