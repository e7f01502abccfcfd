package lab

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// surveyCache is the Model view's work on one checkpoint, or on one batch.
type surveyCache struct {
	list      *listing
	batch     batchKey // that list is a copy of, if it is no checkpoint
	surveys   errands[checkpoint.Tensor]
	shootouts errands[checkpoint.Trial]
	shown     selection
}

// selection is the tensor that a live screen showed as selected, under some settings.
type selection struct {
	knobs   Knobs
	display ModelDisplay
	tensor  string
}

// surveyKey is all else that results depend on. Only a shoot-out has a tensor.
type surveyKey struct {
	device *quant.Device
	choice checkpoint.Choice
	tensor string
}

// rest stops the work, and keeps its results.
func (c *surveyCache) rest() {
	c.surveys.rest()
	c.shootouts.rest()
}

func (c *surveyCache) close() {
	c.rest()
	c.list, c.batch, c.shown = nil, batchKey{}, selection{}
	c.surveys.recent, c.shootouts.recent = nil, nil
}

// follow drops what is known of any other checkpoint.
func (c *surveyCache) follow(list *listing) *listing {
	if c.list == nil || c.list.file != list.file || c.list.version != list.version {
		c.close()
		c.list = list
	}
	return c.list
}

// listingFor returns the checkpoint, or else a copy of the batch as a checkpoint
// of one tensor. It is nil if the batch is too large for that.
func (c *surveyCache) listingFor(s *state, b *batch) (*listing, error) {
	switch {
	case s.checkpoint != nil:
		return c.follow(s.checkpoint), nil
	case c.list != nil && c.batch == b.key:
		return c.list, nil
	}
	if c.close(); s.len() > maxCopied {
		return nil, nil
	}
	values, err := b.tensor.Values()
	if err != nil {
		return nil, err
	}
	info := b.key.data.stored
	if info.Len() != len(values) || info.DType == "" {
		info.DType, info.Bytes = "float32", 4*int64(len(values))
	}
	info.Name, info.Shape = dataLabel(s.Data), b.tensor.Shape()
	c.list, c.batch = newListing(info.Name, []tensorfile.Info{info}, nil), b.key
	c.list.read = func(use func(checkpoint.Source) error) error { return use(copied(values)) }
	return c.list, nil
}

// copied is a source of one tensor.
type copied []float32

func (values copied) Read([]float32, string) ([]float32, error) { return values, nil }

// patience is what to do about work that is not finished.
type patience int

const (
	waiting   patience = iota // see it through
	lingering                 // the same, unless it has to queue behind other work
	glancing                  // leave it running
	resting                   // stop it
)

// errands runs one errand at a time in the background. It remembers the last
// few, so that one that was interrupted goes on from where it was.
type errands[T any] struct {
	recent  []*errand[T] // the newest last
	running *errand[T]
	cancel  context.CancelFunc
	ended   chan struct{} // closed when the latest goroutine has
}

type errand[T any] struct {
	key surveyKey

	mu       sync.Mutex
	results  []T // only ever appended to
	finished bool
	err      error
}

// work emits an errand's results in order, from the one at index from.
type work[T any] func(ctx context.Context, from int, emit func(T)) error

// pursue returns an errand's results so far.
func (e *errands[T]) pursue(ctx context.Context, key surveyKey, p patience, do work[T]) (results []T, finished bool, err error) {
	const remembered = 32
	job := &errand[T]{key: key}
	if i := slices.IndexFunc(e.recent, func(other *errand[T]) bool { return other.key == key }); i >= 0 {
		job = e.recent[i]
		e.recent = slices.Delete(e.recent, i, i+1)
	}
	if job != e.running || p == resting {
		e.rest()
	}
	if _, finished, _ = job.progress(); !finished && p != resting {
		wait := p == waiting || p == lingering && e.idle()
		if e.running == nil {
			e.start(job, do)
		}
		if wait {
			select {
			case <-e.ended:
			case <-ctx.Done():
				e.rest()
				e.recent = append(e.recent, job)
				return nil, false, ctx.Err()
			}
		}
	}
	if results, finished, err = job.progress(); err == nil {
		e.recent = append(e.recent[max(len(e.recent)-remembered+1, 0):], job)
	}
	return results, finished, err
}

func (e *errands[T]) idle() bool {
	select {
	case <-e.ended:
		return true
	default:
		return e.ended == nil
	}
}

func (e *errands[T]) rest() {
	if e.running != nil {
		e.cancel()
		e.running = nil
	}
}

// start waits, in the background, for the errand before: two would need twice the memory.
func (e *errands[T]) start(job *errand[T], do work[T]) {
	ctx, cancel := context.WithCancel(context.Background())
	earlier, ended := e.ended, make(chan struct{})
	e.running, e.cancel, e.ended = job, cancel, ended
	go func() {
		defer close(ended)
		if earlier != nil {
			<-earlier
		}
		if ctx.Err() == nil {
			job.run(ctx, do)
		}
	}()
}

func (job *errand[T]) run(ctx context.Context, do work[T]) {
	var err error
	defer func() {
		if cause := recover(); cause != nil { // here it would leave the terminal raw
			err = &dataError{fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())}
		}
		job.mu.Lock()
		defer job.mu.Unlock()
		if !errors.Is(err, context.Canceled) {
			job.finished, job.err = true, err
		}
	}()
	results, _, _ := job.progress()
	err = do(ctx, len(results), func(result T) {
		job.mu.Lock()
		defer job.mu.Unlock()
		job.results = append(job.results, result)
	})
}

func (job *errand[T]) progress() (results []T, finished bool, err error) {
	job.mu.Lock()
	defer job.mu.Unlock()
	return slices.Clip(job.results), job.finished, job.err
}
