// Package worker is the goroutine that owns the lab, with its queue of tasks and its recording.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/stopwatch"
	"github.com/quantscope/quantscope/scenarios"
)

// Kind says what may stop a task.
type Kind int

// The kinds of task.
const (
	Quick   Kind = iota // esc stops it only once it has begun
	Long                // esc stops it even before
	Saving              // nothing stops it, and quitting waits for it
	Jumping             // it goes to another stop of a scenario, and stops the slow work before it
	Backing             // it goes back a stop, so it stops long work but waits for a jump
	Pausing             // no snapshot follows it, since that would resume what it stopped
)

// Task is work on the lab. Its result, if any, is read with the next [Update].
type Task struct {
	Kind   Kind
	Name   string     // to say that it was stopped; empty if that needs no saying
	Action lab.Action // if it is one
	Run    func(context.Context, *lab.Lab) (tea.Msg, error)

	Cancel context.CancelFunc // set by Submit
	Result tea.Msg
	Err    error
	Done   atomic.Bool // Result and Err are set
	ctx    context.Context
}

// Update is the state of the lab after so many tasks.
type Update struct {
	Tasks    int
	Snapshot *lab.Snapshot // nil if Err is not
	Err      error
	Took     time.Duration
	Status   scenarios.Status // of the player, if there is one
}

// Applied is an action that has succeeded, in its resolved form.
type Applied struct {
	Action lab.Action
	Notice string
	Took   time.Duration
}

// Crashed ends the app, so that a fault in a task still restores the terminal.
type Crashed struct{ Err error }

// Worker owns the lab. Its queue has no bound, so that a key never waits.
type Worker struct {
	Base     context.Context // of every task and snapshot
	Lab      *lab.Lab
	Player   *scenarios.Player // nil unless a scenario plays
	Snapshot func(context.Context) (*lab.Snapshot, error)
	Close    func() // may be nil
	Recorder Recorder
	Done     chan struct{} // closed when Run returns
	Percent  atomic.Int32  // of the work in hand
	wake     chan struct{}

	mu             sync.Mutex
	queue          []*Task
	cancelTask     context.CancelFunc // of the latest task
	cancelSnapshot context.CancelFunc // of the latest snapshot
	closing        bool
}

// New returns a worker that does nothing until Run or CatchUp is called.
func New(l *lab.Lab) *Worker {
	return &Worker{
		Base: context.Background(), Lab: l, Snapshot: l.Poll, wake: make(chan struct{}, 1), Done: make(chan struct{}),
		cancelTask: func() {}, cancelSnapshot: func() {},
	}
}

// Apply carries out an action of the user's, and first downloads what it names. A scenario's steps do not pass here.
func (w *Worker) Apply(ctx context.Context, a lab.Action) (tea.Msg, error) {
	var warning string
	for _, set := range a.Set {
		if feature.All.NamesData(set) && hub.IsAddress(set.Value) {
			if err := hub.Download(ctx, set.Value, hub.Notes{Stale: func(why string) { warning = why }}); err != nil {
				return nil, err
			}
		}
	}
	start, apply := stopwatch.Start(), w.Lab.Apply
	if w.Player != nil {
		apply = w.Player.Apply
	}
	resolved, err := apply(ctx, a)
	w.Recorder.Changed(w.Lab, a.Continues)
	if err != nil || w.Player != nil && a.Verb == lab.Reset {
		return nil, err
	}
	return Applied{resolved, cmp.Or(warning, w.Lab.Notice()), start.Elapsed()}, nil
}

func (w *Worker) newContext() (context.Context, context.CancelFunc) {
	return context.WithCancel(job.WithProgress(w.Base, func(done, total int) {
		w.Percent.Store(int32(min(math.Ceil(100*float64(done)/float64(max(total, 1))), 99)))
	}))
}

// Submit queues a task.
func (w *Worker) Submit(t *Task) {
	if t.ctx, t.Cancel = w.newContext(); t.Kind == Saving {
		t.ctx = context.WithoutCancel(t.ctx)
	}
	w.mu.Lock()
	w.queue = append(w.queue, t)
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Interrupt stops the task or the snapshot in hand.
func (w *Worker) Interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelTask()
	w.cancelSnapshot()
}

// Supersede stops the snapshot in hand if a task waits that will outdate it. A
// feed's batches do not count, or a slow view of one would never be drawn.
func (w *Worker) Supersede() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.ContainsFunc(w.queue, func(t *Task) bool { return t.Action.Verb != tensor.Feed }) {
		w.cancelSnapshot()
	}
}

// next returns the next task, or else the context for a snapshot, unless the worker is closing.
func (w *Worker) next() (t *Task, look context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Percent.Store(0)
	if len(w.queue) > 0 {
		t, w.queue[0] = w.queue[0], nil
		w.queue, w.cancelTask = w.queue[1:], t.Cancel
	} else if !w.closing {
		w.cancelSnapshot()
		look, w.cancelSnapshot = w.newContext()
	}
	return t, look
}

// Run works until ShutDown is called, and then closes the lab.
func (w *Worker) Run(send func(tea.Msg)) {
	defer close(w.Done)
	defer func() {
		if cause := recover(); cause != nil {
			send(Crashed{fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())})
		}
	}()
	for open := true; open; {
		select {
		case _, open = <-w.wake:
		case <-w.Recorder.due:
		}
		if u, ok := w.CatchUp(); ok {
			send(u)
		}
		if changed := w.Recorder.Flush(w.Lab); changed != nil {
			send(changed)
		}
	}
	if w.Close != nil {
		w.Close()
	}
}

// CatchUp runs tasks until none is left, and only then takes a snapshot.
func (w *Worker) CatchUp() (u Update, ok bool) {
	paused := false
	for start := stopwatch.Start(); ; {
		t, look := w.next()
		if t != nil {
			t.Result, t.Err = t.Run(t.ctx, w.Lab)
			if t.Done.Store(true); t.ctx.Err() != nil {
				start = stopwatch.Start() // stopped work is no part of the time shown
			}
			t.Cancel()
			u.Tasks, paused = u.Tasks+1, t.Kind == Pausing
			continue
		}
		if look == nil || u.Tasks == 0 {
			return u, false
		}
		if w.Player != nil {
			u.Status = w.Player.Status()
		}
		if paused {
			u.Err = context.Canceled
			return u, true
		}
		u.Snapshot, u.Err = w.Snapshot(look)
		if u.Took = start.Elapsed(); !Stopped(u.Err) || !w.hasTasks() {
			return u, true
		}
	}
}

func (w *Worker) hasTasks() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.queue) > 0
}

// ShutDown lets the worker end once its queue is empty, with no more snapshots.
func (w *Worker) ShutDown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
	w.cancelSnapshot()
	close(w.wake)
}

// Stopped reports whether work ended because it was cancelled.
func Stopped(err error) bool { return errors.Is(err, context.Canceled) }
