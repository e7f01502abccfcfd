package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/scenarios"
)

const smallLesson = `version: 1
settings: {size: 1024, bits: 4}
show: {knobs: [], metrics: []}
steps:
  - say: Hello.
    notes: Smile.
  - show: {knobs: [bits], metrics: [mse]}
  - ask:
      question: What does one more bit do to the SQNR?
      choices: [It doubles, It gains about 6 dB, Nothing]
      answer: 2
      wrong: {1: The levels do.}
  - ask: {question: "How many levels have five bits?", metric: levels, wrong: {low: Each bit doubles them.}}
  - set: {bits: 5}
  - say: There they are.
  - challenge: {task: Get 128 levels., goal: {levels: 128}, allow: [bits], solution: [set: {bits: 7}]}
  - say: Goodbye.
`

func newLesson(t *testing.T, text string, lesson Lesson) (r rig, kept *scenarios.Status) {
	t.Helper()
	kept = new(scenarios.Status)
	lesson.Keep = func(s scenarios.Status) error { *kept = s; return nil }
	return newStage(t, text, Show{Lesson: &lesson}), kept
}

func TestALessonShowsAMetricThatItsViewDoesNotList(t *testing.T) {
	r, _ := newLesson(t, "version: 1\nsettings: {view: train}\nshow: {metrics: [weights-zeroed, language-bytes]}\nsteps: [say: Hello.]", Lesson{})
	r.want("weights at 0")
	r.lacks("│ bytes")
}

func TestALessonShowsOnlyWhatItHasTaught(t *testing.T) {
	r, _ := newLesson(t, smallLesson, Lesson{})
	r.keys("down", "right", "enter", "K", "K")
	for _, hidden := range []string{"bits", "Result", "Smile", "off script", "✗"} {
		r.lacks(hidden)
	}
	r.keys("space")
	r.want("bits ◀ 4 ▶", "MSE")
	r.lacks("flushed")
}

func TestTypingAnswersAQuestionAndTurnsNoKnob(t *testing.T) {
	r, kept := newLesson(t, smallLesson, Lesson{})
	r.keys("space")
	r.keys("space", "enter")
	r.want("Question", "1) It doubles", "3) Nothing", "Answer first")
	r.keys("0.5", "right", "[", "n")
	r.send(tea.PasteMsg{Content: "[1, 2]"})
	r.keys("1")
	r.keys("2", "enter")
	r.want("✗ You said: It doubles. The levels do.", "The answer: It gains about 6 dB.", "bits ◀ 4 ▶", "batch 0")
	equal(t, "view", r.Snapshot.View, "quantize")

	r.keys("space")
	r.keys("0.55", "backspace")
	r.want("Your answer: 0.5_", "bits ◀ 4 ▶")
	r.keys("enter")
	r.want("You said: 0.5. Each bit doubles them.", "The answer: 32.", "There they are.", "bits ◀ 5 ▶")
	r.work()
	equal(t, "the place kept", kept.Stop, 3)
	equal(t, "tries kept", kept.Scores[1].Tries+kept.Scores[2].Tries, 2)
}

func TestSolvedNeverStandsAboveAFailedGoal(t *testing.T) {
	r, _ := newLesson(t, smallLesson, Lesson{Place: 4})
	r.want("where you left off", "Get 128 levels.")
	for range 3 {
		r.keys("right")
		r.lacks("✓")
	}
	r.keys("space")
	r.want("✗ Not yet", "✗ levels 256")
	r.keys("left", "space")
	r.want("✓ Solved", "✓ levels 128")
	r.keys("right")
	r.lacks("✓")
}

func TestARetryVisitsOnlyWhatWasMissed(t *testing.T) {
	r, _ := newLesson(t, smallLesson, Lesson{Retry: []int{2, 4}})
	r.keys("32", "enter")
	r.want("✓ Right", "There they are.")
	r.keys("space")
	r.keys("right", "right", "space", "space")
	equal(t, "went on", r.pacing.wentOn, true)

	r, _ = newLesson(t, smallLesson, Lesson{Retry: []int{1, 4}})
	r.keys("2", "space")
	r.want("Get 128 levels.")
}

// Every stop fits 80×24 without scrolling, after a wrong answer too, and holding space gets past no exercise.
func TestCourseByKeyboard(t *testing.T) {
	for _, name := range scenarios.LessonNames() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := newLesson(t, name, Lesson{})
			press := func(keys ...string) {
				t.Helper()
				if r.measure(); r.placement.NarrationLeft > 0 {
					t.Fatalf("the text does not fit:\n%s", r.text())
				}
				r.keys(keys...)
				r.arrive()
			}
			for !r.pacing.wentOn {
				stop := r.Stage.Stop
				switch q := r.Question(); {
				case q.Open():
					press(strings.Repeat(" ", 3))
					equal(t, "the question is open", r.Question().Open(), true)
					if press("1"); q.Choices == nil {
						press("enter")
					}
				case r.Attempt() != nil:
					press("space")
					press("space")
					equal(t, "the stop after holding space", r.Stage.Stop, stop)
					for range r.Attempt().HintsInAll {
						press("h")
					}
					press("H")
				}
				if r.Stage.Stop == stop {
					press("space")
				}
				if r.Message.Failed && r.Message.Text != "" {
					t.Fatal(r.Message.Text)
				}
			}
		})
	}
}

func TestABlindChallengeKeepsItsSpotlight(t *testing.T) {
	r, _ := newLesson(t, `version: 1
settings: {size: 1024, bits: 4}
steps:
  - challenge: {task: Get 128 levels., goal: {levels: 128}, allow: [bits], blind: true, solution: [set: {bits: 7}]}
  - spotlight: input
`, Lesson{})
	r.keys("tab")
	r.want("Input", "open once you submit")
	r.lacks("Output")
	r.keys("2")
	r.want("would give the answer away")
	r.keys("F")
	r.want("would give the answer away")
	r.keys("F", "1")
	r.keys("space")
	r.keys("tab")
	r.want("Not yet", "Output")
	r.keys("right")
	r.lacks("Output")
}

func TestChartsOfferOnlyWhatAChallengeAllows(t *testing.T) {
	for _, c := range []struct{ view, panel, verb, hint string }{
		{"gradients", "progress", "learn", "L learns"},
		{"train", "accuracy", "train", "m trains"},
		{"observe", "range", "stream", "m streams"},
	} {
		const text = `version: 1
settings: {size: 1024, bits: 4, view: %s, gradient: lsq}
steps:
  - challenge: {task: Get 128 levels., goal: {levels: 128}, allow: [bits, %s], solution: [set: {bits: 7}]}
  - spotlight: %s
`
		for _, allowed := range []string{c.verb, "scale"} {
			r, _ := newLesson(t, fmt.Sprintf(text, c.view, allowed, c.panel), Lesson{})
			for r.Snapshot.Working {
				r.send(poll{})
			}
			equal(t, c.hint+" with "+allowed, strings.Contains(r.text(), c.hint), allowed == c.verb)
		}
	}
}

func TestAPredictionKeepsItsKeysUntilItIsJudged(t *testing.T) {
	r, _ := newLesson(t, `version: 1
settings: {size: 1024, bits: 4, view: observe}
steps:
  - ask: {question: "How many levels have eight bits?", metric: levels}
  - sweep: {setting: bits, to: 8, seconds: 4}
  - say: There they are.
`, Lesson{})
	r.lacks("m streams")
	r.keys("256", "enter", "enter")
	if !r.Stage.Moving || r.Prompt != nil || r.Stage.Strayed {
		t.Errorf("moving %v, a prompt %v, off script %v", r.Stage.Moving, r.Prompt != nil, r.Stage.Strayed)
	}
	r.lacks("m streams")
}

func TestALessonHasNoSidePanelUntilItShowsAKnob(t *testing.T) {
	r, _ := newLesson(t, smallLesson, Lesson{})
	r.lacks("Settings")
	r.keys("space")
	r.want("Settings")
}
