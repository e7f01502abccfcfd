package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
)

// Mode says what [Runner.Run] does about a job that is not finished.
type Mode int

// The modes.
const (
	Wait       Mode = iota // see it through
	WaitIfIdle             // the same, unless it has to queue behind another
	Poll                   // leave it running
	Pause                  // stop it
)

// Work emits a job's results in order, from the one at index from.
type Work[T any] func(ctx context.Context, from int, emit func(T)) error

// Runner runs one job at a time in the background. It remembers the last few by
// key, so that one that was stopped goes on from where it was. It is not safe
// for concurrent use.
type Runner[K comparable, T any] struct {
	recent  []*task[K, T] // the newest last
	running *task[K, T]
	cancel  context.CancelFunc
	ended   chan struct{} // closed when the latest goroutine has
}

type task[K comparable, T any] struct {
	key  K
	grew chan struct{}

	mu       sync.Mutex
	results  []T // only ever appended to
	finished bool
	err      error
}

// Run returns the results so far of the job with this key, which has total in all.
func (r *Runner[K, T]) Run(ctx context.Context, key K, mode Mode, total int, work Work[T]) (results []T, finished bool, err error) {
	const remembered = 32
	t := &task[K, T]{key: key, grew: make(chan struct{}, 1)}
	if i := slices.IndexFunc(r.recent, func(other *task[K, T]) bool { return other.key == key }); i >= 0 {
		t = r.recent[i]
		r.recent = slices.Delete(r.recent, i, i+1)
	}
	if t != r.running || mode == Pause {
		r.Pause()
	}
	var stopped error
	if _, finished, _ = t.progress(); !finished && mode != Pause {
		wait := mode == Wait || mode == WaitIfIdle && r.idle()
		if r.running == nil {
			r.start(t, work)
		}
		if wait {
			stopped = r.wait(ctx, total)
		}
	}
	if results, finished, err = t.progress(); err != nil {
		return nil, false, err // and is forgotten, so that the next call tries again
	}
	r.recent = append(r.recent[max(len(r.recent)-remembered+1, 0):], t)
	return results, finished, stopped
}

// Pause stops the running job, and keeps its results.
func (r *Runner[K, T]) Pause() {
	if r.running != nil {
		r.cancel()
		r.running = nil
	}
}

// Forget stops the running job, and drops every result.
func (r *Runner[K, T]) Forget() {
	r.Pause()
	r.recent = nil
}

func (r *Runner[K, T]) wait(ctx context.Context, total int) error {
	for {
		select {
		case <-r.ended:
			return nil
		case <-r.running.grew:
		case <-ctx.Done():
		}
		results, _, _ := r.running.progress()
		if err := Step(ctx, len(results), total); err != nil {
			r.Pause()
			return err
		}
	}
}

func (r *Runner[K, T]) idle() bool {
	select {
	case <-r.ended:
		return true
	default:
		return r.ended == nil
	}
}

// start waits, in the background, for the job before: two would need twice the memory.
func (r *Runner[K, T]) start(t *task[K, T], work Work[T]) {
	ctx, cancel := context.WithCancel(context.Background())
	earlier, ended := r.ended, make(chan struct{})
	r.running, r.cancel, r.ended = t, cancel, ended
	go func() {
		defer close(ended)
		if earlier != nil {
			<-earlier
		}
		if _, finished, _ := t.progress(); !finished && ctx.Err() == nil {
			t.run(ctx, work)
		}
	}()
}

func (t *task[K, T]) run(ctx context.Context, work Work[T]) {
	var err error
	defer func() {
		if cause := recover(); cause != nil { // here it would leave the terminal raw
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if !errors.Is(err, context.Canceled) {
			t.finished, t.err = true, err
		}
	}()
	results, _, _ := t.progress()
	err = work(ctx, len(results), func(result T) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.results = append(t.results, result)
		select {
		case t.grew <- struct{}{}:
		default:
		}
	})
}

func (t *task[K, T]) progress() (results []T, finished bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.results), t.finished, t.err
}
