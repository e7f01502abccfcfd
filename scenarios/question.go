package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/scenarios/measure"
)

// Question is an ask step, as the learner has it. It is never modified.
type Question struct {
	Text string
	// Choices is nil if a number is to be typed, in Unit.
	Choices []string
	Unit    string
	// Closed tells that a reply was given, or done without. Reply is empty in the second case.
	Closed bool
	Reply  string
	// Answer is empty until the question is judged, which for a prediction is at the next stop.
	Answer string
	Right  bool
	// WhyNot is about this wrong reply, and Why about the answer.
	WhyNot, Why string

	stop  int
	step  *Step
	value float64 // of the reply
}

// Open reports whether there is a question, and it waits for a reply.
func (q *Question) Open() bool { return q != nil && !q.Closed }

// Pending reports whether there is a prediction that the next steps will judge.
func (q *Question) Pending() bool { return q != nil && q.Closed && q.Answer == "" }

var errQuestionIsOpen = errors.New("answer the question first")

func (p *Player) pose(now *measure.Reading, step *Step) *Question {
	q := &Question{step: step, stop: p.now.stop + 1}
	q.Text, _ = now.Narrate(step.Text)
	for _, choice := range step.ask.choices {
		text, _ := now.Narrate(choice)
		q.Choices = append(q.Choices, text)
	}
	switch unit := step.ask.metric.Unit; {
	case unit == lab.Points:
		q.Unit = "pt"
	case unit.IsShare():
		q.Unit = "%"
	case unit == lab.Decibels:
		q.Unit = "dB"
	}
	return q
}

// Answer gives the open question a reply: a choice's number, or a number as
// typed. An empty reply gives up, and shows the answer. A prediction is judged
// only on the way to the next stop: see [Question.Pending].
func (p *Player) Answer(ctx context.Context, reply string) error {
	if !p.now.question.Open() || p.moving {
		return nil
	}
	q := *p.now.question
	if q.Closed = true; reply != "" {
		if err := q.take(reply); err != nil {
			return err
		}
	} else {
		p.score(q.stop, func(s *Score) { s.Shown = true })
	}
	if p.predicts() {
		p.now.question = &q
		return nil
	}
	judged, err := p.settle(ctx, q)
	if err == nil {
		p.now.question = judged
	}
	return err
}

// predicts reports whether the question is about a metric that steps will change before the next stop.
func (p *Player) predicts() bool {
	ahead := p.scenario.Steps[p.now.done:p.stops[min(p.now.stop+1, len(p.stops)-1)]]
	return p.now.question.step.ask.metric.Name != "" && slices.ContainsFunc(ahead, func(s Step) bool { return s.Kind.acts() })
}

var thousands = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)

// take reads a reply. A number may be a fraction, such as 1/127.
func (q *Question) take(reply string) error {
	if q.Choices != nil {
		number, err := strconv.Atoi(reply)
		if err != nil || number < 1 || number > len(q.Choices) {
			return fmt.Errorf("choose 1 to %d", len(q.Choices))
		}
		q.value, q.Reply = float64(number), q.Choices[number-1]
		return nil
	}
	reply = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(reply), q.Unit))
	digits := reply
	if thousands.MatchString(digits) {
		digits = strings.ReplaceAll(digits, ",", "")
	}
	above, below, _ := strings.Cut(digits, "/")
	numerator, err1 := strconv.ParseFloat(above, 64)
	denominator, err2 := strconv.ParseFloat(cmp.Or(below, "1"), 64)
	if q.value = numerator / denominator; err1 != nil || err2 != nil || !numfmt.Finite(q.value) {
		return fmt.Errorf("%.40q is not a number, such as 12, 0.5, 1e-3 or 1/8", reply)
	}
	if q.step.ask.metric.Unit.IsShare() {
		q.value /= 100
	}
	q.Reply = strings.TrimSpace(reply + " " + q.Unit)
	return nil
}

// settle judges a closed question on the lab as it is now.
func (p *Player) settle(ctx context.Context, q Question) (*Question, error) {
	a, now := q.step.ask, measure.NewReading(ctx, p.lab)
	answer := a.answer
	switch {
	case a.choices != nil:
		q.Answer = q.Choices[int(answer)-1]
	case a.metric.Name == "":
		q.Answer = lab.NumberText(answer)
	default:
		s, ok := now.Snapshot(a.metric.View)
		if !ok {
			return nil, now.Err
		}
		if answer = a.metric.Of(s); math.IsNaN(answer) {
			return nil, fmt.Errorf("the question has no answer, since %s has no value here", a.metric.Name)
		}
		q.Answer = a.metric.Format(answer)
	}
	if q.Right = q.Reply != "" && a.accepts(q.value, answer); q.Reply != "" && !q.Right {
		q.WhyNot, _ = now.Narrate(a.explain(q.value, answer))
	}
	if q.Why, _ = now.Narrate(a.why); now.Err != nil {
		return nil, now.Err
	}
	if q.Reply != "" {
		p.score(q.stop, func(s *Score) { s.Tries, s.Passed, s.Shown = s.Tries+1, q.Right, s.Shown || !q.Right })
	}
	return &q, nil
}

// accepts reports whether a reply is within the tolerance of a value, or is that value as a float32.
func (a *ask) accepts(reply, value float64) bool {
	const rounding = 1e-6
	within := a.within
	if a.relative {
		within *= math.Abs(value)
	}
	return float32(reply) == float32(value) || numfmt.Finite(value) && math.Abs(reply-value) <= within*(1+rounding)
}

// explain returns the author's words on a wrong reply.
func (a *ask) explain(reply, answer float64) string {
	for _, wrong := range a.wrong {
		if a.accepts(reply, wrong.reply) {
			return wrong.text
		}
	}
	if reply < answer {
		return a.low
	}
	return a.high
}
