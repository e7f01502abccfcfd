package tui

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios"
)

// job is work on the lab. What it returns, if anything, reaches the model with
// the next report.
type job struct {
	run func(*lab.Lab) tea.Msg
	// saves tells that it writes a file, which quitting must not lose.
	saves bool
}

// report is the state of the lab after some jobs.
type report struct {
	jobs     int
	results  []tea.Msg
	snapshot *lab.Snapshot // nil if err is not
	err      error
	took     time.Duration
	status   scenarios.Status // of the player, if there is one
}

// applied is what became of an action. If it succeeded, the action is the
// resolved one, which replays to the same effect.
type applied struct {
	action lab.Action
	err    error
	notice string
	took   time.Duration
}

// crashed ends the app, so that a fault in a job still restores the terminal.
type crashed struct{ err error }

// applying returns the job that carries out an action. Every action passes here.
func (w *worker) applying(a lab.Action) job {
	return job{run: func(l *lab.Lab) tea.Msg {
		start, apply := time.Now(), l.Apply
		if w.player != nil {
			apply = w.player.Apply
		}
		resolved, err := apply(context.Background(), a)
		w.tape.changed(l, a.Continues)
		if w.player != nil && a.Verb == lab.Reset {
			return applied{resolved, err, "", time.Since(start)}
		}
		return applied{resolved, err, l.Notice(), time.Since(start)}
	}}
}

// worker owns the lab. Its queue has no bound, so that a key never waits.
type worker struct {
	lab    *lab.Lab
	player *scenarios.Player // nil unless a scenario plays
	look   func(context.Context) (*lab.Snapshot, error)
	close  func() // may be nil
	tape   tape
	wake   chan struct{}
	done   chan struct{}

	mu       sync.Mutex
	queue    []job
	saving   bool // the job in hand saves a file
	stopping bool
}

func newWorker(l *lab.Lab) *worker {
	return &worker{lab: l, look: l.Poll, wake: make(chan struct{}, 1), done: make(chan struct{})}
}

func (w *worker) submit(j job) {
	w.mu.Lock()
	w.queue = append(w.queue, j)
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *worker) next() (j job, ok, stopping bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ok = len(w.queue) > 0; ok {
		j, w.queue[0] = w.queue[0], job{}
		w.queue = w.queue[1:]
	}
	w.saving = j.saves
	return j, ok, w.stopping
}

// run works until stop is called, and then closes the lab.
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
		case <-w.tape.due:
		}
		if r, ok := w.catchUp(); ok {
			send(r)
		}
		if lost := w.tape.update(w.lab, !open); lost != nil {
			send(lost)
		}
	}
	if w.close != nil {
		w.close()
	}
}

// catchUp runs jobs until none is left, and only then takes a snapshot.
func (w *worker) catchUp() (r report, ok bool) {
	start := time.Now()
	for {
		j, ok, stopping := w.next()
		if !ok && (stopping || r.jobs == 0) {
			return r, false
		}
		if !ok {
			break
		}
		if stopping {
			w.tape.update(w.lab, true) // the process may not outlast the job
		}
		r.jobs++
		if result := j.run(w.lab); result != nil {
			r.results = append(r.results, result)
		}
	}
	if w.player != nil {
		r.status = w.player.Status()
	}
	r.snapshot, r.err = w.look(context.Background())
	r.took = time.Since(start)
	return r, true
}

// stop drops the jobs that no file depends on. It waits for those that are
// left, and a moment for any other. It reports whether the worker has ended.
func (w *worker) stop(recording bool) bool {
	w.mu.Lock()
	for !recording && len(w.queue) > 0 && !w.queue[len(w.queue)-1].saves {
		w.queue = slices.Delete(w.queue, len(w.queue)-1, len(w.queue))
	}
	w.stopping = true
	w.mu.Unlock()
	close(w.wake)
	for {
		select {
		case <-w.done:
			return true
		case <-time.After(time.Second):
		}
		w.mu.Lock()
		unsaved := w.saving || slices.ContainsFunc(w.queue, func(j job) bool { return j.saves })
		w.mu.Unlock()
		if !unsaved {
			return false
		}
	}
}
