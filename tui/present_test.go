package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/view"
	"github.com/quantscope/quantscope/tui/worker"
)

const talk = `version: 1
title: A talk
settings: {size: 1024, bits: 4}
steps:
  - say: There are {levels} levels.
  - highlight: transfer
  - set: {percentile: 99}
  - sweep: {setting: scale, to: 2, seconds: 1}
  - say: The scale is {scale}.
  - spotlight: error
  - expect: {levels: 17}
  - challenge:
      task: Get to batch 3 with a small scale.
      goal: {batch: {min: 3}, scale: {max: 1}}
      allow: [scale, stream]
      hints: [Stream., Shrink.]
      solution: [set: {scale: 0.5}, stream: 3]
  - say: It is batch {batch}, at {scale}.
`

func player(t testing.TB, nameOrText string) *scenarios.Player {
	t.Helper()
	s, err := scenarios.Embedded(nameOrText)
	if strings.Contains(nameOrText, "\n") {
		s, err = scenarios.Parse([]byte(nameOrText), "talk.yaml", ".", nil)
	}
	equal(t, "the scenario's error", err, nil)
	p, err := scenarios.NewPlayer(t.Context(), s, lab.Options{})
	equal(t, "the player's error", err, nil)
	t.Cleanup(p.Close)
	return p
}

func newStage(t testing.TB, nameOrText string, show Show) rig {
	t.Helper()
	show.Player = player(t, nameOrText)
	m, err := newPresenter(show, Options{Views: view.All})
	equal(t, "the presenter's error", err, nil)
	r := rig{m, t}
	r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	r.arrive()
	return r
}

// arrive gives every cue up to the next stop.
func (r rig) arrive() {
	for r.Stage.Moving {
		r.send(cue{r.pacing.id})
	}
}

func (r rig) lacks(text string) {
	r.t.Helper()
	if strings.Contains(r.text(), text) {
		r.t.Fatalf("%q is on the screen:\n%s", text, r.text())
	}
}

func TestPresenterLeavesTheScriptAndResumes(t *testing.T) {
	r := newStage(t, talk, Show{})
	r.want("A talk", "1/4", "There are 16 levels.", "Transfer")
	r.keys("tab")
	r.lacks("Transfer y(x)")
	r.keys("right", "N")
	r.want("off script", "space resume", "batch 100")

	r.keys("space")
	equal(t, "moving", r.Stage.Moving, true)
	r.want("Error against scale", "percentile ◀ 99 ▶", "batch 0")
	r.arrive()
	r.want("The scale is 2.", "bits 4", "Expectation failed: levels is 16; wanted 17")
	r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
	r.lacks("Input counts")
	r.keys("tab")
	r.want("Input counts", "The scale is 2.")
	r.keys("pgup")
	r.want("There are 16 levels.")
}

func TestChallenge(t *testing.T) {
	solved := 0
	r := newStage(t, talk, Show{Lesson: &Lesson{Keep: func(s scenarios.Status) error {
		if s.Scores[2].Passed {
			solved++
		}
		return nil
	}}})
	r.keys(strings.Repeat(" ", 9))
	r.want("✗ Not yet", "✗ batch 0, goal ≥ 3", "✗ scale 2, goal ≤ 1", "Not solved yet", "│ scale ◀ 2 ▶", "m play")
	r.keys(":bits 8", "enter")
	r.want("allows only scale, stream", "bits 4")
	r.keys("h", "h")
	r.want("Hint 2/2: Shrink.")

	r.keys("H")
	r.arrive()
	r.want("Solution: scale 0.5; stream 3.", "✓ batch 3")
	r.work()
	equal(t, "credit for watching the solution", solved, 0)

	r.keys("r", "enter", "0.25")
	r.want("scale = 0.25", "· scale 2, goal ≤ 1")
	r.keys("enter", "m")
	for r.Stage.Attempt.Goal[0].Actual < 3 {
		r.send(tick{r.playback.id, r.playback.last.Add(time.Second / 10)})
	}
	r.lacks("Solved")
	r.keys("space")
	r.work()
	r.want("✓ Solved", "✓ batch")
	equal(t, "credit", solved, 1)
	r.keys("space")
	r.want("It is batch 3, at 0.5.", "space next lesson")
	r.keys("space")
	equal(t, "went on", r.pacing.wentOn, true)
}

func TestAutoplayWaitsForThePresenterAndTheLearner(t *testing.T) {
	r := newStage(t, talk, Show{Autoplay: true})
	due := cue{r.pacing.id}
	r.keys("right")
	r.send(due)
	equal(t, "stop after a knob was turned", r.Stage.Stop, 0)
	r.keys("r")
	for r.pacing.armed {
		r.send(cue{r.pacing.id})
	}
	r.want("Challenge", "3/4")
	r.keys("k")
	r.want("It is batch 3")
}

func TestGoingBackKeepsALateGPU(t *testing.T) {
	s, err := scenarios.Parse([]byte(talk), "talk.yaml", ".", nil)
	equal(t, "the scenario's error", err, nil)
	p, err := scenarios.NewPlayer(t.Context(), s, lab.Options{DeferGPU: true, OpenGPU: func() (*quant.Device, error) { return nil, errors.New("asked") }})
	equal(t, "the player's error", err, nil)
	defer p.Close()
	m, err := newPresenter(Show{Player: p}, Options{Views: view.All})
	equal(t, "the presenter's error", err, nil)
	r := rig{m, t}
	r.keys("end")
	equal(t, "the GPU's answer before it has opened", r.Snapshot.Fallback, "")
	r.send(gpuOpened{})
	r.keys("home")
	equal(t, "the GPU's answer at an earlier stop", r.Snapshot.Fallback, "asked")
}

func TestLongNarrationScrolls(t *testing.T) {
	r := newStage(t, "version: 1\nsteps:\n  - say: First "+strings.Repeat("and so on ", 100)+"last.\n  - say: Second.\n", Show{})
	r.want("First", "space more")
	r.lacks("last.")
	r.keys("space")
	r.want("last.", "1/2")
	r.keys("space")
	r.want("Second.")
}

func TestTourLastsAboutThreeMinutes(t *testing.T) {
	film, err := Cast(t.Context(), io.Discard, Show{Player: player(t, scenarios.Tour), Speed: 30}, Options{Views: view.All}, 80, 24)
	equal(t, "error", err, nil)
	if length := film.Length * 30; length < 165*time.Second || length > 195*time.Second {
		t.Errorf("it lasts %v", length)
	}
}

func TestRecordingFromTheLab(t *testing.T) {
	t.Chdir(t.TempDir())
	contents := func(path string) string { text, _ := os.ReadFile(path); return string(text) }
	r := newRig(t, Options{})
	r.keys("*", "right", "right")
	r.want("● REC", "* stop recording")
	r.keys(":record other.yaml", "enter")
	r.want("recording-1.yaml is being recorded")
	r.keys(":record", "enter", "M", "right", "M")
	r.lacks("REC")
	for path, step := range map[string]string{"recording-1.yaml": "- set: {bits: 6}", "moment-1.yaml": "{bits: 6}", "moment-2.yaml": "{bits: 7}"} {
		equal(t, path+" has "+step, strings.Contains(contents(path), step), true)
	}
	for _, command := range []string{":save moment-1.yaml", ":record moment-1.yaml"} {
		r.keys(command, "enter")
		r.want("exists already")
	}
}

func TestLabIsClosedOnlyAfterItsLastJob(t *testing.T) {
	var order []string
	r := newRig(t, Options{Close: func() { order = append(order, "closed") }})
	r.enqueue(&worker.Task{Kind: worker.Saving, Run: func(context.Context, *lab.Lab) (tea.Msg, error) { order = append(order, "worked"); return nil, nil }})
	go r.worker.Run(func(tea.Msg) {})
	equal(t, "the error", r.finish(), nil)
	equal(t, "order", strings.Join(order, " "), "worked closed")
}

func TestSayingWhileRecording(t *testing.T) {
	t.Chdir(t.TempDir())
	r := newRig(t, Options{})
	r.keys(":say Hello", "enter")
	r.want("start one with *")
	r.keys("*", "right", ":say Now: {levels} levels", "enter", "right", "*")
	text, _ := os.ReadFile("recording-1.yaml")
	equal(t, string(text), strings.Contains(string(text), "- set: {bits: 5}\n  - say: 'Now: {levels} levels'\n  - set: {bits: 6}"), true)
}
