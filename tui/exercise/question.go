// Package exercise words a lesson's questions and challenges for the screen, and holds a reply as it is typed.
package exercise

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/canvas"
)

type line = []canvas.Span

// Reply is what the learner has typed or pointed at, and not yet given.
type Reply struct {
	Typed  string
	Chosen int // from 1; 0 is none, so that holding enter answers nothing
}

// Take takes a key at an open question, and returns the reply if that gives one.
func (r *Reply) Take(q *scenarios.Question, key string) (reply string) {
	const longest = 24
	count := len(q.Choices)
	switch {
	case key == "enter" || key == "ctrl+j":
		if r.Chosen > 0 {
			return strconv.Itoa(r.Chosen)
		}
		return r.Typed
	case count > 0 && key == "down":
		r.Chosen = r.Chosen%count + 1
	case count > 0 && key == "up":
		r.Chosen = (max(r.Chosen, 1)+count-2)%count + 1
	case count > 0:
		if _, err := strconv.Atoi(key); err == nil {
			return key
		}
	case key == "backspace":
		r.Typed = r.Typed[:max(len(r.Typed)-1, 0)]
	case len(key) == 1 && len(r.Typed) < longest && (strings.Contains("0123456789.,+-/", key) || key == "e" && r.Typed != ""):
		r.Typed += key
	}
	return ""
}

// Question returns what stands under a question's text: the ways to reply, or the verdict.
func Question(q *scenarios.Question, r Reply, width int) []line {
	switch {
	case q == nil:
		return nil
	case q.Closed:
		return Verdict(q, width)
	case q.Choices == nil:
		return []line{{canvas.Accent.Bold().Span("Your answer: "), canvas.Text.Bold().Span(r.Typed), canvas.Accent.Span("_ "), canvas.Muted.Span(q.Unit)}}
	}
	var together line
	var apart []line
	for i, text := range q.Choices {
		pointer, style := "  ", canvas.Text
		if i+1 == r.Chosen {
			pointer, style = "▸ ", canvas.Accent.Bold()
		}
		label := canvas.Accent.Bold().Span(pointer + strconv.Itoa(i+1) + ") ")
		together = append(together, label, style.Span(text+"  "))
		apart = append(apart, hanging(width, label, style.Span(text))...)
	}
	if canvas.SpansWidth(together...) <= width {
		return []line{together}
	}
	return apart
}

// Verdict returns the reply, the answer and their explanations.
func Verdict(q *scenarios.Question, width int) (lines []line) {
	switch {
	case q == nil, q.Pending() && q.Reply == "":
		return nil
	case q.Pending():
		return []line{{canvas.Muted.Span("You said "), canvas.Text.Bold().Span(q.Reply), canvas.Muted.Span(". Watch.")}}
	}
	add := func(mark string, style canvas.Style, headline, why string) {
		if !strings.ContainsAny(headline[len(headline)-1:], ".?!") {
			headline += "."
		}
		lines = append(lines, hanging(width, style.Bold().Span(mark), style.Bold().Span(headline+" "), canvas.Text.Span(why))...)
	}
	switch {
	case q.Right && q.Choices != nil:
		add("✓ ", canvas.Good, "Right: "+q.Answer, q.Why)
	case q.Right:
		add("✓ ", canvas.Good, "Right: you said "+q.Reply+", and it is "+q.Answer, q.Why)
	default:
		if q.Reply != "" {
			add("✗ ", canvas.Bad, "You said: "+q.Reply, q.WhyNot)
		}
		add("● ", canvas.Accent, "The answer: "+q.Answer, q.Why)
	}
	return lines
}

// hanging wraps a text beside its label.
func hanging(width int, label canvas.Span, text ...canvas.Span) []line {
	indent := canvas.Width(label.Text)
	lines := canvas.Wrap(width-indent, text...)
	for i := range lines {
		lines[i], label = slices.Concat(line{label}, lines[i]), canvas.Span{Text: strings.Repeat(" ", indent)}
	}
	return lines
}
