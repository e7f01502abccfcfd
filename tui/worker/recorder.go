package worker

import (
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/record"
)

// Recorder is the worker's recording. A single change is written as soon as it is
// on screen; a playing stream or a drag is written a few times a second.
type Recorder struct {
	file      *record.Recorder // nil while nothing is recorded
	behind    bool
	continues bool // the last change is one of a run
	nextWrite time.Time
	due       <-chan time.Time // when to write what was put off
	err       error            // that ended the recording
}

// Recording tells which file is being recorded now, if any, with a notice or an error.
type Recording struct {
	Path, Notice string
	Err          error
}

// OnRecording is told of a file before it is recorded into, and of "" once it is
// complete. A browser holds back its download until then.
var OnRecording = func(path string) {}

// Start records into a new file.
func (r *Recorder) Start(l *lab.Lab, path string) error {
	OnRecording(path)
	file, err := record.Start(l, path)
	if err != nil {
		OnRecording("")
		return fmt.Errorf("cannot record: %w", err)
	}
	*r = Recorder{file: file}
	return nil
}

// Say adds a narration to the recording.
func (r *Recorder) Say(l *lab.Lab, text string) error {
	if r.file == nil {
		return errors.New("say narrates a recording; start one with * or :record")
	}
	r.Changed(l, false)
	return r.file.Say(l, text)
}

// Changed notes a change to the lab, which may continue a run of them.
func (r *Recorder) Changed(l *lab.Lab, continues bool) {
	r.behind, r.continues = true, continues
	if r.file != nil && !continues {
		r.file.Note(l)
	}
}

// Flush writes the file if that is due. It returns a message only if the
// recording has failed, or lost a step to undo.
func (r *Recorder) Flush(l *lab.Lab) tea.Msg {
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
		return Recording{Err: err}
	}
	r.behind, r.nextWrite = false, time.Now().Add(max(leastRest, restPerWrite*time.Since(start)))
	if l.JustUndid() {
		return Recording{Path: r.Path(), Notice: l.Notice() + " The recording drops what was undone; U brings it back."}
	}
	return nil
}

// write ends the recording if it fails.
func (r *Recorder) write(l *lab.Lab) error {
	if !r.behind {
		return nil
	}
	err := r.file.Update(l)
	if err != nil {
		err = fmt.Errorf("the recording has stopped, and %s holds what came before: %w", r.file.Path(), err)
		*r = Recorder{err: err}
		OnRecording("")
	}
	return err
}

// Path is the file being recorded, or empty.
func (r *Recorder) Path() string {
	if r.file == nil {
		return ""
	}
	return r.file.Path()
}

// End writes what is left and stops. Without a recording, it returns what ended the last one.
func (r *Recorder) End(l *lab.Lab) error {
	if r.file != nil && r.write(l) == nil {
		*r = Recorder{}
		OnRecording("")
	}
	return r.err
}
