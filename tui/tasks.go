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
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

// staleAfter is how long the charts may lag before the header says so.
const staleAfter = 100 * time.Millisecond

// overdue asks whether a task is still pending.
type overdue struct{ task *worker.Task }

func (m *model) enqueue(t *worker.Task) {
	m.worker.Submit(t)
	m.pending = append(m.pending, t)
	m.watch(t)
}

func (m *model) watch(t *worker.Task) {
	m.later(tea.Tick(staleAfter, func(time.Time) tea.Msg { return overdue{t} }))
}

// hurry marks the screen as stale, and stops what a late task makes needless.
// Until then work is left to finish, so that a held key still draws frames.
func (m *model) hurry(t *worker.Task) (changed bool) {
	at := slices.Index(m.pending, t)
	if at < 0 {
		return false
	}
	m.worker.Supersede()
	for _, earlier := range m.pending[:at] {
		if t.Kind == worker.Jumping || t.Kind == worker.Backing && earlier.Kind == worker.Long {
			earlier.Cancel()
		}
	}
	if at == len(m.pending)-1 {
		m.watch(t)
	}
	percent := int(m.worker.Percent.Load())
	changed = !m.Stale || percent != m.Percent
	m.Stale, m.Percent = true, percent
	return changed
}

// stopWork stops the work in hand and the long work behind it. Knobs and saves that wait go through.
func (m *model) stopWork() {
	if m.Stale {
		m.stopLongTasks()
		m.worker.Interrupt()
	} else if m.Snapshot.Working && !m.Outdated {
		m.enqueue(&worker.Task{Kind: worker.Pausing, Run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
			return nil, l.Pause(context.WithoutCancel(ctx))
		}})
	}
	switch {
	case m.Stage != nil && (m.Stage.Moving || m.Stale):
		m.halt()
		m.Notify("Stopped. Space goes on from here.")
	case m.playback.left > 0:
		m.Notify("Stopped. The steps so far are kept.")
	case m.Stale:
		m.Message = screen.Message{Text: "Stopping…", Transient: true}
	default:
		return
	}
	m.Pause()
}

func (m *model) stopLongTasks() {
	for _, t := range m.pending {
		if t.Kind != worker.Quick {
			t.Cancel()
		}
	}
}

// stoppedText names the tasks that were stopped, or is empty.
func stoppedText(tasks []*worker.Task) string {
	var names []string
	for _, t := range tasks {
		if t.Done.Load() && worker.Stopped(t.Err) && t.Name != "" {
			names = append(names, t.Name)
		}
	}
	if names == nil {
		return ""
	}
	return "Stopped, and left undone: " + strings.Join(slices.Compact(names), "; ") + "."
}

// unsaved reports whether a file still waits for the worker.
func (m *model) unsaved() bool {
	return slices.ContainsFunc(m.pending, func(t *worker.Task) bool {
		return t.Kind == worker.Saving || m.Recording != "" && t.Action.Verb != ""
	})
}

var quittingMessage = screen.Message{Text: "Quitting once the file is saved. Esc stops the work before it, and saves what is done.", Transient: true}

// quit leaves, but stays on screen while a file waits for the work before it.
func (m *model) quit() {
	if m.quitting || !m.unsaved() {
		m.later(tea.Quit)
		return
	}
	m.Pause()
	m.quitting = true
	m.Message = quittingMessage
}

// finish ends the worker once the screen is gone. It stops long work, waits for
// the files, and tells what the screen had no time to.
func (m *model) finish() (err error) {
	w, recording := m.worker, m.Recording != ""
	saves := recording || m.unsaved()
	if saves {
		m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
			path := w.Recorder.Path()
			if path == "" && !recording {
				return nil, nil
			}
			if err := w.Recorder.End(l); err != nil || path == "" {
				return nil, err
			}
			return screen.Message{Text: fmt.Sprintf("recorded to %s; %s replays it", path, playing)}, nil
		}})
	}
	cancelAll := func() {
		for _, t := range m.pending {
			t.Cancel()
		}
	}
	if m.stopLongTasks(); !saves {
		cancelAll()
	}
	w.ShutDown()
	select {
	case <-w.Done:
	case <-time.After(time.Second):
		if cancelAll(); saves && !m.pending[len(m.pending)-1].Done.Load() {
			m.options.note("Still saving. Ctrl-C twice gives up on the file.")
			<-w.Done
		}
	}
	m.options.note(m.farewell)
	if !saves {
		return nil
	}
	m.options.note(stoppedText(m.pending))
	for _, t := range m.pending {
		if t.Kind == worker.Saving && t.Done.Load() {
			err = errors.Join(err, t.Err)
			switch result := t.Result.(type) {
			case screen.Message:
				m.options.note(result.Text)
			case worker.Recording:
				m.options.note(screen.OnlyIf(t.Err == nil, result.Notice))
			}
		}
	}
	return err
}
