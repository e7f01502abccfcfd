// Package lab is quantscope's state machine.
//
// Keys, the mouse, commands, flags and scenario steps all become an [Action].
// A [Lab] applies it and yields an immutable [Snapshot], from which screens,
// JSON and expectations are read. The lab knows no terminal and no clock.
//
// Four tables describe it: [AllSettings], [Verbs], [Metrics] and [Views].
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/quantscope/quantscope/quant"
)

// Options connect a lab to its surroundings. The zero value is a lab on the CPU.
type Options struct {
	// OpenGPU returns the GPU, the same one at each call. It may block.
	OpenGPU func() (*quant.Device, error)
	// DeferGPU lets the backend auto start small data on the CPU, until [Lab.AdoptGPU].
	DeferGPU bool
	// KeepBackend makes a failure of the backend cuda an error, not a move to the CPU.
	KeepBackend bool
	// OneTensor makes a checkpoint with no tensor named an error, not the Model view.
	OneTensor bool
	// Dir is the folder that relative paths start from.
	Dir string
	// FirstBatch is the start of a live feed, which the setting data then names.
	FirstBatch *Batch
	// StateFile is a FakeQuantize state to load before the first batch.
	StateFile string
	// Now times a comparison of backends. If nil, no times are reported.
	Now func() time.Time
}

// Lab is one experiment. It is not safe for concurrent use; its snapshots are.
//
// A call that is cancelled returns its context's error, and changes nothing.
type Lab struct {
	options Options
	state   state
	memory
	gpuPending bool

	datasets []*dataset // the current one, and during an action the next
	loaded   *batch
	survey   surveyCache
	network  networkCache
	polling  bool
	ctx      context.Context // of the call in hand
}

// New opens a lab with the default settings changed by assignments, and gives
// the observer its first batch.
func New(ctx context.Context, options Options, assignments ...Assignment) (*Lab, error) {
	l := &Lab{options: options, gpuPending: options.DeferGPU}
	l.state = state{Settings: defaultSettings(), fed: options.FirstBatch}
	err := l.change(ctx, func(s *state) error { return l.start(s, assignments) })
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close releases the lab's tensors, but not the GPU, which is the caller's.
func (l *Lab) Close() {
	l.unload()
	l.datasets = nil
	l.survey.close()
	l.network.close()
}

// Apply carries out an action, wholly or not at all. It returns the action to
// record: one that has the same effect, with relative steps made absolute.
func (l *Lab) Apply(ctx context.Context, a Action) (Action, error) {
	verb, err := a.lookUp()
	if err == nil {
		err = l.state.checkTensorFor(a.Verb)
	}
	if err != nil {
		return a, err
	}
	given := a
	if verb.resolve != nil {
		if a, err = verb.resolve(&l.state, a); err != nil {
			return a, err
		}
		verb, _ = LookUpVerb(a.Verb)
	}
	before := l.state
	err = l.change(ctx, func(s *state) error {
		s.comparison = nil
		if err := verb.apply(l, s, a); err != nil {
			return err
		}
		s.log(&before, given, a)
		return nil
	})
	if err != nil {
		return a, err
	}
	l.remember(&before, verb, a)
	return a, nil
}

// Notice tells of the last action's side effects, or is empty.
func (l *Lab) Notice() string { return l.state.notice }

// Extent returns the number of values in the current batch, and of its scales.
func (l *Lab) Extent() (values, sets int) { return l.state.len(), len(l.state.params.Scale) }

// change runs edit on a copy of the state, and keeps the copy if it succeeds.
func (l *Lab) change(ctx context.Context, edit func(*state) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.ctx = ctx
	next := l.state
	next.notice = ""
	err := edit(&next)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	} else if l.gpuFailed(&next, err) {
		failure := err
		next = l.state
		next.notice, next.forcedToCPU = "", true
		next.device = quant.CPU()
		if err = edit(&next); err == nil {
			next.Backend, next.device = "cpu", quant.CPU()
			next.notify("The GPU failed (%v), so the lab carries on with the CPU.", failure)
		}
		next.forcedToCPU = false
	}
	if err == nil {
		l.state = next
	}
	l.datasets = slices.DeleteFunc(l.datasets, func(d *dataset) bool { return d.key != l.state.dataKey() })
	return err
}

// gpuFailed reports whether err is the GPU's, and the CPU should take over.
func (l *Lab) gpuFailed(s *state, err error) bool {
	var usage *UsageError
	var data *dataError
	return err != nil && s.device != nil && s.device != quant.CPU() &&
		!errors.As(err, &usage) && !errors.As(err, &data) &&
		(!l.options.KeepBackend || s.Backend != "cuda")
}

// pickDevice settles the device that the backend setting stands for.
func (l *Lab) pickDevice(s *state, values int) error {
	const smallData = 1 << 22
	s.device = quant.CPU()
	if s.Backend == "cpu" || s.forcedToCPU || s.Backend == "auto" && l.gpuPending && values <= smallData {
		return nil
	}
	gpu, err := l.openGPU()
	switch {
	case err == nil:
		s.device = gpu
	case s.Backend == "cuda":
		return fmt.Errorf("the backend cuda cannot be used: %w", err)
	default:
		s.fallback = err.Error()
	}
	return nil
}

func (l *Lab) openGPU() (*quant.Device, error) {
	if l.options.OpenGPU == nil {
		return nil, errors.New("this run has no GPU")
	}
	return l.options.OpenGPU()
}

// AdoptGPU ends [Options.DeferGPU]. Call it once OpenGPU no longer blocks.
func (l *Lab) AdoptGPU(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.gpuPending = false
	notice := l.state.notice
	return l.change(ctx, func(s *state) error {
		s.notice = notice
		return l.moveToDevice(s)
	})
}

// moveToDevice picks the device and loads the batch there, so that a lack of
// memory shows now.
func (l *Lab) moveToDevice(s *state) error {
	data, err := l.dataset(s)
	if err != nil {
		return err
	}
	if err := l.pickDevice(s, data.batchLen(s)); err != nil {
		return err
	}
	_, err = l.batch(s)
	return err
}

// SaveState writes the observer, the parameters and the switches as the
// state_dict of a PyTorch FakeQuantize module.
func (l *Lab) SaveState(w io.Writer) error { return l.state.save(w) }
