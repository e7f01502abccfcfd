package tui

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// late lets the timers of all pending tasks ring.
func (r rig) late() {
	for _, t := range r.pending {
		r.Update(overdue{t})
	}
}

// midway makes the newest task call during at its tenth step, as if a key came then.
func (r rig) midway(during func(context.Context)) {
	t, steps := r.pending[len(r.pending)-1], 0
	run := t.Run
	t.Run = func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
		return run(job.WithProgress(ctx, func(done, total int) {
			_ = job.Step(ctx, done, total)
			if steps++; steps == 10 {
				during(ctx)
			}
		}), l)
	}
}

// messagesOf runs a command, and all that it batches.
func messagesOf(command tea.Cmd) (messages []tea.Msg) {
	if command == nil {
		return nil
	}
	msg := command()
	batch, ok := msg.(tea.BatchMsg)
	if !ok {
		return []tea.Msg{msg}
	}
	for _, command := range batch {
		messages = append(messages, messagesOf(command)...)
	}
	return messages
}

// settle runs the worker, and delivers what the timers then bring. It reports whether the app quits.
func (r rig) settle() (quits bool) {
	u, _ := r.worker.CatchUp()
	_, command := r.Update(u)
	for _, msg := range messagesOf(command) {
		_, is := msg.(tea.QuitMsg)
		quits = quits || is
		r.Update(msg)
	}
	return quits
}

func TestEscStopsLongWorkAndKeepsTheKnobsBehindIt(t *testing.T) {
	r := newRig(t, Options{})
	r.burst(":stream 90", "enter")
	r.midway(func(context.Context) {
		r.late()
		r.want(" 10 %", "esc stop")
		r.burst("esc")
	})
	r.keys("right", "N")
	r.want("Stopped, and left undone: stream 90; stream 100.")
	equal(t, "batch", r.data().At.Batch, 0)
	equal(t, "bits", r.Snapshot.Bits, 5)

	r.keys("N", "esc")
	equal(t, "batch after an esc that came before the work was late", r.data().At.Batch, 100)
}

// slowLook makes the next snapshot call during before it begins.
func (r rig) slowLook(during func()) {
	look := r.worker.Snapshot
	r.worker.Snapshot = func(ctx context.Context) (*lab.Snapshot, error) {
		r.worker.Snapshot = look
		during()
		return look(ctx)
	}
}

func TestANewerSettingCancelsASlowSnapshot(t *testing.T) {
	r := newRig(t, Options{})
	r.slowLook(func() {
		r.burst("right")
		r.late()
		r.want("bits ◀ 6 ▶", "of 16", "catching up")
	})
	r.keys("right")
	r.want("bits ◀ 6 ▶", "of 64")
	r.lacks("Stopped")
	equal(t, "pending tasks", len(r.pending), 0)
}

func TestAStoppedSnapshotLeavesTheKnobsTrue(t *testing.T) {
	r := newRig(t, Options{})
	r.slowLook(func() { r.late(); r.burst("esc") })
	r.keys("right")
	r.want("bits ◀ 5 ▶", "of 16", "out of date", "Stopped")
	r.keys("right")
	r.want("of 64")
	r.lacks("out of date")
}

func TestAFailedSnapshotIsNotCatchingUp(t *testing.T) {
	r := newRig(t, Options{})
	r.worker.Snapshot = func(context.Context) (*lab.Snapshot, error) { return nil, os.ErrNotExist }
	r.burst("right")
	r.late()
	r.work()
	r.want("out of date", os.ErrNotExist.Error(), "bits ◀ 5 ▶")
	r.lacks("catching up")
}

func TestALongStepOfAPresentationCanBeLeft(t *testing.T) {
	const slow = "version: 1\nsettings: {size: 64}\nsteps: [say: One., say: Two., stream: 100000, say: Three.]"
	for key, stop := range map[string]int{"esc": 1, "pgup": 1, "home": 0} {
		r := newStage(t, slow, Show{})
		r.keys("space", "space")
		r.burst("space") // to the end of the animation
		r.midway(func(ctx context.Context) {
			r.late()
			r.burst(key)
			r.late()
			equal(t, "the step's error after "+key, ctx.Err(), context.Canceled)
		})
		r.work()
		equal(t, "after "+key, fmt.Sprint(r.Stage.Stop, r.Stage.Moving, r.data().At.Batch), fmt.Sprint(stop, false, 0))
	}
}

func TestQuitWaitsOnScreenForAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	r := newRig(t, Options{})
	r.slowLook(func() { r.burst(":stream 50", "enter", ":save m.yaml", "enter", "q") })
	r.keys("right")
	r.want("Quitting once the file is saved")
	equal(t, "quits", r.settle(), true)
	text, _ := os.ReadFile("m.yaml")
	equal(t, "the file has the stream", strings.Contains(string(text), "stream 50"), true)

	r = newRig(t, Options{})
	r.burst(":save m.yaml", "enter", "q")
	equal(t, "quits though the file could not be saved", r.settle(), false)
	r.want("exists already")
}

func TestCtrlCSavesWhatIsDone(t *testing.T) {
	for _, command := range []string{"save", "record", "save-state", "save-python"} {
		t.Chdir(t.TempDir())
		notes := ""
		r := newRig(t, Options{
			Note: func(format string, args ...any) { notes += fmt.Sprintf(format, args...) },
		})
		r.burst(":stream 1000", "enter")
		begun := make(chan struct{})
		r.midway(func(ctx context.Context) { close(begun); <-ctx.Done() })
		r.burst(":"+command+" out", "enter", ":save-state missing/out", "enter", "ctrl+c")
		go r.worker.Run(func(tea.Msg) {})
		<-begun
		err := r.finish()
		text, _ := os.ReadFile("out")
		if len(text) == 0 || !strings.Contains(notes, "left undone: stream 1000") || err == nil || !strings.Contains(err.Error(), "missing") {
			t.Errorf("%s wrote %d bytes, noted %q, and ended with %v", command, len(text), notes, err)
		}
	}
}

func TestTheBackendCPULeavesTheGPUShut(t *testing.T) {
	opened := 0
	r := newRig(t, Options{OpenGPU: func() (*quant.Device, error) { opened++; return nil, os.ErrNotExist }}, lab.Assignment{Name: "backend", Value: "cpu"})
	messagesOf(r.Init())
	equal(t, "openings on the CPU", opened, 0)
	for _, command := range []string{":backend auto", ":bits 3"} {
		r.burst(command, "enter")
		r.settle()
		equal(t, "openings after "+command, opened, 1)
	}
}
