package tui

import (
	"context"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

// recorder is the worker's recording. A single change is written as soon as it is
// on screen; a playing stream or a drag is written a few times a second.
type recorder struct {
	file      *scenarios.Recorder // nil while nothing is recorded
	behind    bool
	continues bool // the last change is one of a run
	nextWrite time.Time
	due       <-chan time.Time // when to write what was put off
	err       error            // that ended the recording
}

// recordingChanged tells that a recording has started, or with no path that it has ended.
type recordingChanged struct {
	path string
	message
}

func (r *recorder) start(l *lab.Lab, path string) error {
	file, err := scenarios.Record(l, path)
	if err != nil {
		return fmt.Errorf("cannot record: %w", err)
	}
	*r = recorder{file: file}
	return nil
}

func (r *recorder) changed(l *lab.Lab, continues bool) {
	r.behind, r.continues = true, continues
	if r.file != nil && !continues {
		r.file.Note(l)
	}
}

// update writes the file if that is due. It returns a message only if the
// recording has failed, or lost a step to undo.
func (r *recorder) update(l *lab.Lab) tea.Msg {
	const leastRest, restPerWrite = 200 * time.Millisecond, 10
	if r.file == nil || !r.behind {
		return nil
	}
	start := time.Now()
	if r.continues && start.Before(r.nextWrite) {
		r.due = time.After(r.nextWrite.Sub(start))
		return nil
	}
	if err := r.write(l); err != nil {
		return recordingChanged{message: message{text: err.Error(), failed: true}}
	}
	r.behind, r.nextWrite = false, time.Now().Add(max(leastRest, restPerWrite*time.Since(start)))
	if l.JustUndid() {
		return recordingChanged{r.file.Path(), message{text: l.Notice() + " The recording drops what was undone; U brings it back."}}
	}
	return nil
}

// write ends the recording if it fails.
func (r *recorder) write(l *lab.Lab) error {
	if !r.behind {
		return nil
	}
	err := r.file.Update(l)
	if err != nil {
		err = fmt.Errorf("the recording has stopped, and %s holds what came before: %w", r.file.Path(), err)
		*r = recorder{err: err}
	}
	return err
}

func (r *recorder) end(l *lab.Lab) (tea.Msg, error) {
	path := r.file.Path()
	if err := r.write(l); err != nil {
		return recordingChanged{}, err
	}
	*r = recorder{}
	return recordingChanged{message: message{text: fmt.Sprintf("Recorded to %s. quantscope play replays it.", path)}}, nil
}

// record starts a recording, or without a path ends the one that runs.
func (m *model) record(path string) {
	r, path := &m.worker.recorder, typedPath(path)
	m.enqueue(&task{kind: saving, run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		switch {
		case r.file == nil:
		case path == "" || path == r.file.Path():
			return r.end(l)
		default:
			return nil, fmt.Errorf("%s is being recorded; stop that first, with * or :record", r.file.Path())
		}
		path = orFreeName(path, "recording")
		if err := r.start(l, path); err != nil {
			return nil, err
		}
		return recordingChanged{path, message{text: fmt.Sprintf("Recording to %s. * or :record stops.", path)}}, nil
	}})
}

func (m *model) saveMoment(path string) {
	path = typedPath(path)
	m.enqueue(&task{kind: saving, run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		path = orFreeName(path, "moment")
		if err := scenarios.SaveMoment(l, path); err != nil {
			return nil, fmt.Errorf("cannot save the moment: %w", err)
		}
		return message{text: fmt.Sprintf("Saved this moment to %s. quantscope play returns to it.", path)}, nil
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
