package tui

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/worker"
)

// welcome explains the first screen to a newcomer, until a key is pressed.
func (m *model) welcome() {
	if m.options.Welcome && m.Snapshot.View == tensor.QuantizeView && m.Message.Text == "" {
		m.Notify("The upper chart counts a tensor's values, and the lower one the few levels that they round to. Press " +
			terminal.KeyLabel("← →", m.options.ASCII) + " to change the bits, or " + screen.CourseKey + " for the course.")
	}
}

// courseLeft brings the lab back as it was.
type courseLeft struct{ err error }

func (m *model) OpenCourse() {
	if m.options.Course == nil {
		m.Notify("This key opens the course from the lab. From a scenario, quit and " + shell.Or("run quantscope learn.", "press it again."))
		return
	}
	m.Pause()
	look := terminal.Look{ASCII: m.options.ASCII, Theme: "dark"}
	if m.colours.Light {
		look.Theme = "light"
	}
	backend := m.Preview.Backend
	m.later(terminal.Lend(func() error { return m.options.Course(look, backend) }, func(err error) tea.Msg { return courseLeft{err} }))
}

func (m *model) leaveCourse(err error) {
	switch m.Newcomer = false; {
	case errors.Is(err, context.Canceled):
		m.later(tea.Quit)
	case err != nil:
		m.fail(err)
	default:
		m.Notify("Back in the lab. " + screen.CourseKey + " opens the course again, and q quits.")
	}
}

// courseAdvice is for those who type :learn, and mean quantscope learn.
func (m *model) courseAdvice() string {
	return screen.OnlyIf(m.options.Course != nil, " For the course, press "+screen.CourseKey+".")
}

// reportLearning says what the :learn that was just queued has done.
func (m *model) reportLearning(a lab.Action) {
	learning, advice := m.pending[len(m.pending)-1], m.courseAdvice()
	steps := "one step"
	if count, _ := a.Count(); count > 1 {
		steps = fmt.Sprintf("%d steps", count)
	}
	m.enqueue(&worker.Task{Run: func(context.Context, *lab.Lab) (tea.Msg, error) {
		switch {
		case worker.Stopped(learning.Err):
			return nil, nil
		case learning.Err != nil:
			return screen.Message{Text: learning.Err.Error() + "." + advice, Failed: true}, nil
		}
		return screen.Message{Text: fmt.Sprintf("%s took %s of gradient descent on the grid's parameters; u takes that back.%s", gradients.Learn, steps, advice)}, nil
	}})
}
