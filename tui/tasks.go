package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
)

// staleAfter is how long the charts may lag before the header says so.
const staleAfter = 100 * time.Millisecond

// overdue asks whether a task is still pending.
type overdue struct{ task *task }

func (m *model) enqueue(t *task) {
	m.worker.submit(t)
	m.pending = append(m.pending, t)
	m.watch(t)
}

func (m *model) watch(t *task) {
	m.later(tea.Tick(staleAfter, func(time.Time) tea.Msg { return overdue{t} }))
}

// hurry marks the screen as stale, and stops what a late task makes needless.
// Until then work is left to finish, so that a held key still draws frames.
func (m *model) hurry(t *task) (changed bool) {
	at := slices.Index(m.pending, t)
	if at < 0 {
		return false
	}
	m.worker.supersede()
	for _, earlier := range m.pending[:at] {
		if t.kind == jumping || t.kind == backing && earlier.kind == long {
			earlier.cancel()
		}
	}
	if at == len(m.pending)-1 {
		m.watch(t)
	}
	percent := int(m.worker.percent.Load())
	changed = !m.stale || percent != m.percent
	m.stale, m.percent = true, percent
	return changed
}

// stopWork stops the work in hand and the long work behind it. Knobs and saves that wait go through.
func (m *model) stopWork() {
	if m.stale {
		m.stopLongTasks()
		m.worker.interrupt()
	}
	switch {
	case m.stage != nil && (m.stage.Moving || m.stale):
		m.halt()
		m.notify("Stopped. Space goes on from here.")
	case m.playback.left > 0:
		m.notify("Stopped. The steps so far are kept.")
	case m.stale:
		m.message = message{text: "Stopping…", transient: true}
	default:
		return
	}
	m.pause()
}

func (m *model) stopLongTasks() {
	for _, t := range m.pending {
		if t.kind != quick {
			t.cancel()
		}
	}
}

// stoppedText names the tasks that were stopped, or is empty.
func stoppedText(tasks []*task) string {
	var names []string
	for _, t := range tasks {
		if t.done.Load() && stopped(t.err) && t.name != "" {
			names = append(names, t.name)
		}
	}
	if names == nil {
		return ""
	}
	return "Stopped, and left undone: " + strings.Join(slices.Compact(names), "; ") + "."
}

// unsaved reports whether a file still waits for the worker.
func (m *model) unsaved() bool {
	return slices.ContainsFunc(m.pending, func(t *task) bool {
		return t.kind == saving || m.recording != "" && t.action.Verb != ""
	})
}

var quittingMessage = message{text: "Quitting once the file is saved. Esc stops the work before it, and saves what is done.", transient: true}

// quit leaves, but stays on screen while a file waits for the work before it.
func (m *model) quit() {
	if m.quitting || !m.unsaved() {
		m.later(tea.Quit)
		return
	}
	m.pause()
	m.quitting = true
	m.message = quittingMessage
}

// finish ends the worker once the screen is gone. It stops long work, waits for
// the files, and tells what the screen had no time to.
func (m *model) finish() (err error) {
	w, recording := m.worker, m.recording != ""
	saves := recording || m.unsaved()
	if saves {
		m.enqueue(&task{kind: saving, run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
			r := &w.recorder
			if r.file != nil && r.write(l) == nil {
				return message{text: fmt.Sprintf("recorded to %s; quantscope play replays it", r.file.Path())}, nil
			} else if recording {
				return nil, r.err
			}
			return nil, nil
		}})
	}
	cancelAll := func() {
		for _, t := range m.pending {
			t.cancel()
		}
	}
	if m.stopLongTasks(); !saves {
		cancelAll()
	}
	w.shutDown()
	select {
	case <-w.done:
	case <-time.After(time.Second):
		if cancelAll(); saves && !m.pending[len(m.pending)-1].done.Load() {
			m.options.note("Still saving. Ctrl-C twice gives up on the file.")
			<-w.done
		}
	}
	m.options.note(m.farewell)
	if !saves {
		return nil
	}
	m.options.note(stoppedText(m.pending))
	for _, t := range m.pending {
		if t.kind == saving && t.done.Load() {
			err = errors.Join(err, t.err)
			if result, ok := t.result.(fmt.Stringer); ok {
				m.options.note(result.String())
			}
		}
	}
	return err
}
