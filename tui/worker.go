package tui

import (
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

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

// taskKind says what may stop a task.
type taskKind int

const (
	quick   taskKind = iota // esc stops it only once it has begun
	long                    // esc stops it even before
	saving                  // nothing stops it, and quitting waits for it
	jumping                 // it goes to another stop of a scenario, and stops the slow work before it
	backing                 // it goes back a stop, so it stops long work but waits for a jump
)

// task is work on the lab. Its result, if any, reaches the model with the next update.
type task struct {
	kind   taskKind
	name   string     // to say that it was stopped; empty if that needs no saying
	action lab.Action // if it is one
	run    func(context.Context, *lab.Lab) (tea.Msg, error)

	ctx    context.Context
	cancel context.CancelFunc
	result tea.Msg
	err    error
	done   atomic.Bool // result and err are set
}

// update is the state of the lab after some tasks.
type update struct {
	tasks    int
	snapshot *lab.Snapshot // nil if err is not
	err      error
	took     time.Duration
	status   scenarios.Status // of the player, if there is one
}

// applied is an action that has succeeded, in its resolved form.
type applied struct {
	action lab.Action
	notice string
	took   time.Duration
}

// crashed ends the app, so that a fault in a task still restores the terminal.
type crashed struct{ err error }

// worker owns the lab. Its queue has no bound, so that a key never waits.
type worker struct {
	base     context.Context // of every task and snapshot
	lab      *lab.Lab
	player   *scenarios.Player // nil unless a scenario plays
	look     func(context.Context) (*lab.Snapshot, error)
	close    func() // may be nil
	recorder recorder
	wake     chan struct{}
	done     chan struct{}
	percent  atomic.Int32 // of the work in hand

	mu         sync.Mutex
	queue      []*task
	cancelTask context.CancelFunc // of the latest task
	cancelLook context.CancelFunc // of the latest snapshot
	closing    bool
}

func newWorker(l *lab.Lab) *worker {
	return &worker{
		base: context.Background(), lab: l, look: l.Poll, wake: make(chan struct{}, 1), done: make(chan struct{}),
		cancelTask: func() {}, cancelLook: func() {},
	}
}

// apply carries out an action. Every action passes here.
func (w *worker) apply(ctx context.Context, a lab.Action) (tea.Msg, error) {
	start, apply := time.Now(), w.lab.Apply
	if w.player != nil {
		apply = w.player.Apply
	}
	resolved, err := apply(ctx, a)
	w.recorder.changed(w.lab, a.Continues)
	if err != nil || w.player != nil && a.Verb == lab.Reset {
		return nil, err
	}
	return applied{resolved, w.lab.Notice(), time.Since(start)}, nil
}

func (w *worker) newContext() (context.Context, context.CancelFunc) {
	return context.WithCancel(job.WithProgress(w.base, func(done, total int) {
		w.percent.Store(int32(min(math.Ceil(100*float64(done)/float64(max(total, 1))), 99)))
	}))
}

func (w *worker) submit(t *task) {
	if t.ctx, t.cancel = w.newContext(); t.kind == saving {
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

// interrupt stops the task or the snapshot in hand.
func (w *worker) interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancelTask()
	w.cancelLook()
}

// supersede stops the snapshot in hand if a task waits that will outdate it. A
// feed's batches do not count, or a slow view of one would never be drawn.
func (w *worker) supersede() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.ContainsFunc(w.queue, func(t *task) bool { return t.action.Verb != tensor.Feed }) {
		w.cancelLook()
	}
}

// next returns the next task, or else the context for a snapshot, unless the worker is closing.
func (w *worker) next() (t *task, look context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.percent.Store(0)
	if len(w.queue) > 0 {
		t, w.queue[0] = w.queue[0], nil
		w.queue, w.cancelTask = w.queue[1:], t.cancel
	} else if !w.closing {
		w.cancelLook()
		look, w.cancelLook = w.newContext()
	}
	return t, look
}

// run works until shutDown is called, and then closes the lab.
func (w *worker) run(send func(tea.Msg)) {
	defer close(w.done)
	defer func() {
		if cause := recover(); cause != nil {
			send(crashed{fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())})
		}
	}()
	for open := true; open; {
		select {
		case _, open = <-w.wake:
		case <-w.recorder.due:
		}
		if u, ok := w.catchUp(); ok {
			send(u)
		}
		if changed := w.recorder.update(w.lab); changed != nil {
			send(changed)
		}
	}
	if w.close != nil {
		w.close()
	}
}

// catchUp runs tasks until none is left, and only then takes a snapshot.
func (w *worker) catchUp() (u update, ok bool) {
	for start := time.Now(); ; {
		t, look := w.next()
		if t != nil {
			t.result, t.err = t.run(t.ctx, w.lab)
			if t.done.Store(true); t.ctx.Err() != nil {
				start = time.Now() // stopped work is no part of the time shown
			}
			t.cancel()
			u.tasks++
			continue
		}
		if look == nil || u.tasks == 0 {
			return u, false
		}
		if w.player != nil {
			u.status = w.player.Status()
		}
		u.snapshot, u.err = w.look(look)
		if u.took = time.Since(start); !stopped(u.err) || !w.hasTasks() {
			return u, true
		}
	}
}

func (w *worker) hasTasks() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.queue) > 0
}

// shutDown lets the worker end once its queue is empty, with no more snapshots.
func (w *worker) shutDown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
	w.cancelLook()
	close(w.wake)
}

func stopped(err error) bool { return errors.Is(err, context.Canceled) }
