// Package terminal runs a Bubble Tea program, and finds the colours to draw it in.
package terminal

import (
	"context"
	"errors"
	"io"
	"os/signal"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
)

// Look is how a screen is drawn.
type Look struct {
	// ASCII restricts it to ASCII.
	ASCII bool
	Theme Theme
}

var arrowNames = strings.NewReplacer("↑↓", "up/dn", "←→", "lt/rt", "↑ ↓", "up down", "← →", "left right")

// KeyLabel spells out arrows in ASCII, where their stand-ins would be other keys.
func KeyLabel(label string, ascii bool) string {
	if ascii {
		return arrowNames.Replace(label)
	}
	return label
}

// inFront is the program that has the terminal.
var inFront atomic.Pointer[tea.Program]

// Lend hands the terminal to a function that may call [Run], and takes it back afterwards.
func Lend(run func() error, done tea.ExecCallback) tea.Cmd { return tea.Exec(borrower(run), done) }

// borrower opens the terminal by itself, so it needs no streams.
type borrower func() error

func (b borrower) Run() error        { return lend(b) }
func (borrower) SetStdin(io.Reader)  {}
func (borrower) SetStdout(io.Writer) {}
func (borrower) SetStderr(io.Writer) {}

// Run takes the terminal, and gives it back whatever the signal.
func Run(m tea.Model, c Colours, started func(*tea.Program)) error {
	var suspending atomic.Bool
	lender := inFront.Load()
	watch := func(_ tea.Model, msg tea.Msg) tea.Msg {
		switch msg := msg.(type) {
		case tea.SuspendMsg:
			suspending.Store(true)
		case tea.KeyPressMsg:
			if lender != nil && msg.String() == "ctrl+c" {
				go lender.Send(msg) // it quits too, once it has the terminal back
			}
		}
		return msg
	}
	program := tea.NewProgram(m, append(streams(), tea.WithFPS(120), tea.WithColorProfile(c.Profile), tea.WithFilter(watch))...)
	inFront.Store(program)
	defer inFront.Store(lender)
	started(program)
	defer listen(program)()
	defer catchStops(program, &suspending)()

	hangUp, release := signal.NotifyContext(context.Background(), hangUpSignal)
	defer release()
	defer context.AfterFunc(hangUp, func() { program.Send(tea.QuitMsg{}) })()

	_, err := program.Run()
	if hangUp.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
