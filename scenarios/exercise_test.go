package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/scenarios"
)

// On an even spread the MSE is scale²/12, and 4 bits at a scale of 0.05 clip 60 %.
const quiz = `version: 1
settings: {data: uniform, size: 16384, bits: 4, symmetric: true, scale: 0.25}
steps:
  - ask:
      question: What does one more bit do to the SQNR?
      choices: [It doubles, It gains about 6 dB, Nothing]
      answer: 2
      why: There are {levels} levels.
      wrong: {1: The levels do.}
  - ask: {question: "The MSE at twice the scale?", metric: mse, within: 10%, wrong: {0.0104: Square it., low: More., high: Less.}}
    notes: The scale is {scale}.
  - sweep: {setting: scale, to: 0.5}
  - ask: {question: "How much is clipped at 0.05?", metric: clipped, within: 5%}
  - set: {scale: 0.05}
  - ask: {question: "How many levels have 10 bits?", answer: 1024}
  - ask: {question: "And here?", metric: levels}
`

func TestReplies(t *testing.T) {
	p := newPlayer(t, parse(t, quiz))
	for _, c := range []struct {
		stop          int
		reply, whyNot string
		right         bool
	}{
		{0, "2", "", true}, {0, "1", "The levels do.", false}, {0, "3", "", false},
		{1, "0.02", "", true}, {1, "1/48", "", true}, {1, "0.01", "Square it.", false}, {1, "0.015", "More.", false}, {1, "3e-2", "Less.", false},
		{2, "63", "", true}, {2, "57 %", "", true}, {2, "0.6", "", false}, {2, "66", "", false},
		{3, "1,024", "", true}, {3, "1023", "", false}, {4, "16", "", true}, {4, "", "", false},
	} {
		must(t, p.Jump(t.Context(), c.stop), p.Answer(t.Context(), c.reply))
		q := p.Status().Question
		if q.Pending() != (c.stop == 1 || c.stop == 2) {
			t.Fatalf("%+v: %+v", c, q)
		}
		if q.Pending() {
			must(t, p.Next(t.Context()), p.Finish(t.Context()))
			q = p.Status().Prediction
		}
		if q.Right != c.right || q.WhyNot != c.whyNot || q.Answer == "" {
			t.Errorf("%+v: %+v", c, q)
		}
	}
}

func TestAnOpenQuestionTakesOnlyAReply(t *testing.T) {
	ctx, p := t.Context(), newPlayer(t, parse(t, quiz))
	for stop, replies := range [][]string{{"0", "4", "x"}, {"1/0", "nan", "0,5", "-", "1.2.3"}} {
		must(t, p.Jump(ctx, stop))
		for _, reply := range replies {
			if p.Answer(ctx, reply) == nil || command(p, "bits 5") == nil || !p.Status().Question.Open() {
				t.Errorf("%q was taken, or a knob turned", reply)
			}
		}
	}
	if notes := p.Status().Notes; notes != "The scale is 0.25." {
		t.Errorf("the notes are %q", notes)
	}
	must(t, p.Jump(ctx, 0), p.Answer(ctx, "1"), p.Jump(ctx, 0), p.Answer(ctx, "2"))
	if s := p.Status(); s.Scores[0].Unaided() || s.Question.Why != "There are 16 levels." {
		t.Errorf("after a second try: %+v", s)
	}
}

const trial = `version: 1
settings: {data: uniform, size: 1024, bits: 4, symmetric: true, scale: 0.5}
show: {knobs: [size], metrics: [mse]}
steps:
  - show: {metrics: clipped}
  - challenge:
      task: Choose.
      goal: {mse: {max: 0.006}, batch: 2}
      allow: [scale, bits]
      changes: 1
      blind: true
      then: [stream: 2]
      solution: [set: {scale: 0.25}]
  - expect: {batch: 2, scale: 0.25}
  - show: all
  - say: Done.
`

func TestAChallengeIsJudgedOnlyOnSubmission(t *testing.T) {
	ctx, p := t.Context(), newPlayer(t, parse(t, trial))
	must(t, p.Jump(ctx, 0))
	for i, c := range []struct{ do, want string }{
		{"scale 0.25", "false false 0"}, {"scale 1", "false false 0"}, {"submit", "true false 2"}, {"submit", "true false 2"},
		{"undo", "false false 0"}, {"scale 1/5", "false false 0"}, {"submit", "true true 2"},
		{"zoom 2", "true true 2"}, {"scale 1", "false false 0"},
	} {
		if c.do == "submit" {
			must(t, p.Submit(ctx), p.Finish(ctx))
		} else {
			must(t, command(p, c.do))
		}
		s := p.Status()
		if got := fmt.Sprint(s.Attempt.Judged, s.Attempt.Solved(), s.Attempt.Goal[1].Actual); got != c.want || s.Shown.Metric("mse") != s.Attempt.Judged {
			t.Fatalf("%d, %s: judged, solved and batch are %s, want %s; %+v", i, c.do, got, c.want, s.Shown)
		}
	}
	if s := p.Status(); s.Scores[0] != (scenarios.Score{Passed: true, Tries: 2}) || fmt.Sprint(s.Shown.Knobs, s.Shown.Metrics) != "[size scale bits] [mse clipped]" {
		t.Errorf("%+v", s)
	}
	if command(p, "bits 5") == nil {
		t.Error("a second knob was changed")
	}
	must(t, command(p, "scale 0.5"), command(p, "bits 5"), p.Next(ctx), p.Finish(ctx))
	if s := p.Status(); s.Failed != nil || !s.Shown.Knob("seed") || !s.Shown.Metric("flushed") {
		t.Errorf("at the end: %+v", s)
	}
}

func TestMistakesInExercises(t *testing.T) {
	for step, want := range map[string]string{
		"ask: {question: a, choices: [b, c], answer: 3}":                        "must be 1 to 2, not 3",
		"ask: {question: a, choices: [b, c], answer: 1.5}":                      "no choice 1.5",
		"ask: {question: a, choices: [b], answer: 1}":                           "2 to 9 choices",
		"ask: {question: a, choices: [b, c]}":                                   "either an answer or a metric",
		"ask: {question: a, choices: [b, c], metric: mse}":                      "no metric or within",
		"ask: {question: a, choices: [b, c], answer: 1, wrong: {1: d}}":         "1 is the right answer",
		"ask: {question: a, metric: mse}":                                       "needs within",
		"ask: {question: a, metric: sqnr, within: 1}":                           "sqnr-db",
		"ask: {question: a, metric: clipped, within: 5}":                        "did you mean 5%?",
		"ask: {choices: [b, c], answer: 1}":                                     "needs the key question",
		"show: {knobs: [bitz]}":                                                 "did you mean bits?",
		"show: bits":                                                            "show takes",
		"notes: a":                                                              "notes belong to a step",
		"challenge: {task: a, goal: {mse: 1}, then: [say: b], solution: [pin]}": "then holds only actions",
		"challenge: {task: a, goal: {mse: 1}, changes: 1, solution: [set: {bits: 3, signed: true}]}": "breaks its own rules",
	} {
		if _, err := scenarios.Parse([]byte("version: 1\nsteps:\n- "+step), "demo.yaml", "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", step, err, want)
		}
	}
}

func TestLessonNumbersNeverChange(t *testing.T) {
	for i, name := range strings.Fields(`scale zero-point bits symmetric clipping outliers averaging channels ste lsq
		oscillation integers mismatch blocks checkpoint qat mixed-precision quantized-file`) {
		if s, err := scenarios.Embedded(fmt.Sprint(i + 1)); err != nil || s.Name != name {
			t.Errorf("%d should open %s: %v", i+1, name, err)
		}
	}
	lessons, err := scenarios.Course()
	must(t, err)
	for _, lesson := range lessons {
		if s, err := scenarios.Embedded(lesson.Number); err != nil || s.Name != lesson.Name || lesson.Chapter == "" {
			t.Errorf("%s has no chapter, or shares its number %s: %v", lesson.Name, lesson.Number, err)
		}
	}
}

// The screen selects a knob whenever Changed changes.
func TestASubmissionLeavesTheChangedKnobsAlone(t *testing.T) {
	ctx, p := t.Context(), newPlayer(t, parse(t, `version: 1
steps:
  - set: {bits: 4}
  - challenge: {task: Six., goal: {levels: 64}, allow: [scale, bits], then: [set: {seed: 2}], solution: [set: {bits: 6}]}
`))
	must(t, p.Jump(ctx, 0), p.Submit(ctx), p.Finish(ctx))
	if got := fmt.Sprint(p.Status().Changed); got != "[bits]" {
		t.Errorf("changed: %s", got)
	}
}
