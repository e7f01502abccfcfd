package tui

import (
	"context"
	"errors"
	"slices"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

var errUnanswered = errors.New("the question is not answered")

// questionKeys have no function, so that press passes them to the reply.
func questionKeys() []binding {
	choosing := func(s *screen.Screen) bool { return s.Question().Open() && s.Question().Choices != nil }
	typing := func(s *screen.Screen) bool { return s.Question().Open() && s.Question().Choices == nil }
	digits := []string{"1", "2", "3", "4", "5", "6", "7", "8", "9"}
	return group("Questions", screen.InLab, slices.Concat(
		staged(choosing, []binding{
			bind("1 to 9", "Give that choice as your answer.", nil, digits...).hinted(0, "1 2 …", "answer"),
		}),
		staged(func(s *screen.Screen) bool { return choosing(s) && !s.Projector }, []binding{
			bind("↑ ↓", "Point at a choice.", nil, "up", "down").hinted(1, "↑↓", "choose"),
		}),
		staged(typing, []binding{
			bind("0 to 9 . - /", "Type a number, such as 0.5 or 1/8.", nil, append([]string{"0", "backspace"}, digits...)...).hinted(0, "0-9", "type"),
		}),
		staged(func(s *screen.Screen) bool { return s.Question().Open() }, []binding{
			bind("enter", "Give the answer that you have typed or pointed at.", nil).
				hintedBy(0, "enter", func(d *screen.Drawing) string {
					return screen.OnlyIf(typing(&d.Screen) || d.Stage.Reply.Chosen > 0, "answer")
				}),
			bind("k", "Show the answer without giving one.", plain(func(m *model) { m.answer("") })).hinted(1, "k", "skip"),
		}),
	)...)
}

// typeReply takes a key that nothing else has taken.
func (m *model) typeReply(key string) {
	if q := m.Question(); key == "backspace" && q.Open() && m.Stage.Reply.Typed == "" {
		m.back()
	} else if q.Open() {
		if reply := m.Stage.Reply.Take(q, key); reply != "" {
			m.answer(reply)
		}
	}
}

func (m *model) answer(reply string) {
	m.direct(worker.Long, func(p *scenarios.Player, ctx context.Context) error { return answer(ctx, p, reply) })
}

// answer goes on at once after a prediction, to the steps that judge it.
func answer(ctx context.Context, p *scenarios.Player, reply string) error {
	if err := p.Answer(ctx, reply); err != nil || !p.Status().Question.Pending() {
		return err
	}
	return p.Next(ctx)
}
