// Package terminal runs a Bubble Tea program, and finds the colours to draw it in.
package terminal

import (
	"context"
	"errors"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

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

// Run takes the terminal, and gives it back whatever the signal.
func Run(m tea.Model, c Colours, started func(*tea.Program)) error {
	var suspending atomic.Bool
	noteSuspend := func(_ tea.Model, msg tea.Msg) tea.Msg {
		if _, ok := msg.(tea.SuspendMsg); ok {
			suspending.Store(true)
		}
		return msg
	}
	program := tea.NewProgram(m, tea.WithFPS(120), tea.WithColorProfile(c.Profile), tea.WithFilter(noteSuspend))
	started(program)
	defer catchStops(program, &suspending)()

	hangUp, release := signal.NotifyContext(context.Background(), syscall.SIGHUP)
	defer release()
	defer context.AfterFunc(hangUp, func() { program.Send(tea.QuitMsg{}) })()

	_, err := program.Run()
	if hangUp.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
