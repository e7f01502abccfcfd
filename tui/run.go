// Package tui is the lab in a terminal.
// It serves the quantscope command and is no promised API.
//
// Keys, the mouse and commands become actions. One worker goroutine owns the
// lab, applies every action in order, and sends a snapshot of the latest
// state. The model keeps what is to be seen in a plain struct, [screen.Screen], and
// drawing is a pure function of that.
package tui

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/terminal"
)

// Options connect the app to its surroundings. Any function may be nil.
type Options struct {
	terminal.Look
	Views panel.Views
	// OpenGPU is called in the background once the backend is auto or cuda, and
	// the lab then adopts the GPU.
	OpenGPU func() (*quant.Device, error)
	// Feed blocks for the next batch of a live feed, and returns io.EOF at its end.
	Feed func() (*lab.Batch, error)
	// Close releases the lab. It is called once nothing uses the lab, which may
	// be after Run has returned, or never.
	Close func()
	// Record is a new file to record into.
	Record string
	// Note tells the user something once the screen is gone.
	Note func(format string, args ...any)
	// Newcomer adds a pointer to the course.
	Newcomer bool
	// Welcome explains the first screen.
	Welcome bool
	// Course takes the terminal for the course, and returns when the learner leaves it.
	Course func(look terminal.Look, backend string) error
}

// Run shows the lab until the user quits. If standard input is not a terminal,
// keys are read from the controlling one.
//
// Quitting stops long work and waits for files that are being saved, but not
// for a single slow pass, so the process should exit when Run returns.
func Run(l *lab.Lab, o Options) error {
	m, err := newModel(l, o)
	if err != nil {
		return err
	}
	return m.run()
}

func (m *model) run() error {
	m.colours = m.options.Theme.Detect()
	err := terminal.Run(m, m.colours, func(program *tea.Program) { go m.worker.Run(program.Send) })
	return errors.Join(err, m.crash, m.finish())
}

func (o Options) note(text string) {
	if o.Note != nil && text != "" {
		o.Note("%s", text)
	}
}
