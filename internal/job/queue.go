package job

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// Queue lets the jobs of several runners take turns with something that they share.
// A job holds the lock while it works, and so must any other user of that thing.
type Queue struct {
	sync.Mutex
	running interface{ Pause() }
	percent atomic.Int32
}

// Pause stops the running job, and keeps its results.
func (q *Queue) Pause() {
	if q.running != nil {
		q.running.Pause()
	}
}

// Progress is the running job's, from 0 to 1.
func (q *Queue) Progress() float64 { return float64(q.percent.Load()) / 100 }

// Round is one pass over a queue's jobs, the most urgent first.
type Round struct {
	Queue *Queue
	// Waiting names the first job that is not finished. Those after it stay paused, as do all after an error.
	Waiting string
	Err     error
}

// Turn is one job of a round. Its Mode is Wait, Poll or Pause.
type Turn[T any] struct {
	Doing string
	Mode  Mode
	Work  Work[T]
}

// Take gives a job its turn, and returns its results so far.
func Take[K comparable, T any](ctx context.Context, round *Round, r *Runner[K, T], key K, turn Turn[T]) (results []T, finished bool) {
	q := round.Queue
	work := func(ctx context.Context, from int, emit func(T)) error {
		q.Lock()
		defer q.Unlock()
		q.percent.Store(0)
		return turn.Work(WithProgress(ctx, func(done, total int) { q.percent.Store(int32(100 * float64(done) / float64(max(total, 1)))) }), from, emit)
	}
	if round.Err != nil || round.Waiting != "" {
		turn.Mode = Pause
	}
	first := Poll // the running job is stopped only for one that is not finished
	if turn.Mode == Pause {
		first = Pause
	}
	results, finished, err := r.Run(ctx, key, first, 0, work)
	if err == nil && !finished && turn.Mode != Pause {
		if q.running != r {
			q.Pause()
			q.running = r
		}
		if turn.Mode == Wait {
			// The runner counts results, which say less than the job's own progress.
			report := WithProgress(ctx, func(int, int) { _ = Step(ctx, int(q.percent.Load()), 100) })
			results, finished, err = r.Run(report, key, Wait, 0, work)
		}
		if !finished {
			round.Waiting = turn.Doing
		}
	}
	round.Err = cmp.Or(round.Err, err)
	return results, finished
}
