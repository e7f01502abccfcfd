package tui

import (
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

// tape is the worker's recording. A single change is written as soon as it has
// been reported; a playing stream or a drag is written a few times a second.
type tape struct {
	recorder *scenarios.Recorder // nil while nothing is recorded
	behind   bool
	flowing  bool
	restEnd  time.Time
	due      <-chan time.Time // when to write what was put off
	err      error            // of the last write before quitting
}

// taping tells that a recording has started, or with no path that it has ended.
type taping struct {
	path    string
	message message
}

func (t *tape) start(l *lab.Lab, path string) error {
	recorder, err := scenarios.Record(l, path)
	if err != nil {
		return fmt.Errorf("cannot record: %w", err)
	}
	*t = tape{recorder: recorder}
	return nil
}

func (t *tape) changed(l *lab.Lab, flowing bool) {
	t.behind, t.flowing = true, flowing
	if t.recorder != nil && !flowing {
		t.recorder.Note(l)
	}
}

// update writes the file if that is due, or at any rate if final. It returns
// a message only if the recording has failed, or lost a step to undo.
func (t *tape) update(l *lab.Lab, final bool) tea.Msg {
	const leastRest, restPerWrite = 200 * time.Millisecond, 10
	if t.recorder == nil || !t.behind {
		return nil
	}
	start := time.Now()
	if t.flowing && !final && start.Before(t.restEnd) {
		t.due = time.After(t.restEnd.Sub(start))
		return nil
	}
	if err := t.recorder.Update(l); err != nil {
		err = fmt.Errorf("the recording has stopped, and %s holds what came before: %w", t.recorder.Path(), err)
		if *t = (tape{}); final {
			t.err = err
		}
		return taping{message: message{text: err.Error(), failed: true}}
	}
	t.behind, t.restEnd = false, time.Now().Add(max(leastRest, restPerWrite*time.Since(start)))
	if l.JustUndid() && !final {
		return taping{t.recorder.Path(), message{text: l.Notice() + " The recording drops what was undone; U brings it back."}}
	}
	return nil
}

// record starts a recording, or without a path ends the one that runs.
func (m *model) record(path string) {
	t, path := &m.worker.tape, typedPath(path)
	m.enqueue(job{saves: true, run: func(l *lab.Lab) tea.Msg {
		if t.recorder != nil {
			return t.end(l, path)
		}
		path = orFreeName(path, "recording")
		if err := t.start(l, path); err != nil {
			return failure(err)
		}
		return taping{path, message{text: fmt.Sprintf("Recording to %s. * or :record stops.", path)}}
	}})
}

func (t *tape) end(l *lab.Lab, named string) tea.Msg {
	path := t.recorder.Path()
	if named != "" && named != path {
		return failure(fmt.Errorf("%s is being recorded; stop that first, with * or :record", path))
	}
	lost := t.update(l, true)
	if *t = (tape{}); lost != nil {
		return lost
	}
	return taping{message: message{text: fmt.Sprintf("Recorded to %s. quantscope play replays it.", path)}}
}

func (m *model) saveMoment(path string) {
	path = typedPath(path)
	m.enqueue(job{saves: true, run: func(l *lab.Lab) tea.Msg {
		path = orFreeName(path, "moment")
		if err := scenarios.SaveMoment(l, path); err != nil {
			return failure(fmt.Errorf("cannot save the moment: %w", err))
		}
		return message{text: fmt.Sprintf("Saved this moment to %s. quantscope play returns to it.", path)}
	}})
}

// orFreeName returns path, or if that is empty the first of stem-1.yaml, stem-2.yaml… that is not taken.
func orFreeName(path, stem string) string {
	for n := 1; path == ""; n++ {
		name := fmt.Sprintf("%s-%d.yaml", stem, n)
		if _, err := os.Lstat(name); err != nil {
			path = name
		}
	}
	return path
}
