// Package lab is quantscope's state machine.
//
// Keys, the mouse, commands, flags and scenario steps all become an [Action].
// A [Lab] applies it and yields an immutable [Snapshot], from which screens,
// JSON and expectations are read. The lab knows no terminal and no clock, and
// no feature by name: each [Feature] brings its own state, settings, verbs,
// metrics and views to a [Catalog].
package lab

import (
	"context"
	"errors"
	"time"

	"github.com/quantscope/quantscope/internal/compute/device"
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
	// OneTensor makes data that is not one tensor an error.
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
	state   *State
	history
	caches []any
}

// Open opens a lab with the default settings changed by assignments.
func (c *Catalog) Open(ctx context.Context, options Options, assignments ...Assignment) (*Lab, error) {
	l := &Lab{options: options, state: c.defaults.Clone()}
	l.state.Fed, l.state.Opening = options.FirstBatch, assignments
	if err := l.change(ctx, (*Env).start); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close releases the lab's tensors, but not the GPU, which is the caller's.
func (l *Lab) Close() {
	for _, cache := range l.caches {
		if closer, ok := cache.(interface{ Close() }); ok {
			closer.Close()
		}
	}
	l.caches = nil
}

// State returns the present state, which may not be changed.
func (l *Lab) State() *State { return l.state }

// Notice tells of the last action's side effects, or is empty.
func (l *Lab) Notice() string { return l.state.Notice }

// Apply carries out an action, wholly or not at all. It returns the action to
// record: one that has the same effect, with relative steps made absolute.
func (l *Lab) Apply(ctx context.Context, a Action) (Action, error) {
	before, given := l.state, a
	verb, err := before.catalog.verbOf(a)
	if err == nil && verb.Resolve != nil {
		if a, err = verb.Resolve(before, a); err == nil {
			verb, err = before.catalog.Verb(a.Verb)
		}
	}
	if err != nil {
		return a, err
	}
	if own := before.OpenView().Verbs[a.Verb]; own != nil {
		verb.Apply = own
	}
	err = l.change(ctx, func(env *Env, s *State) error {
		s.Notice, s.lasting = "", false
		if err := verb.Apply(env, s, a); err != nil {
			return err
		}
		s.log(before, given, a)
		return nil
	})
	if err == nil {
		l.remember(before, verb, a)
	}
	return a, err
}

// Read lends the present state to work that changes nothing, such as an export.
func (l *Lab) Read(ctx context.Context, read func(*Env, *State) error) error {
	return l.change(ctx, read)
}

// AdoptGPU ends [Options.DeferGPU]. Call it once OpenGPU no longer blocks.
func (l *Lab) AdoptGPU(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.options.DeferGPU = false
	return l.change(ctx, (*Env).resume)
}

// change runs edit on a clone of the state, and keeps the clone if it succeeds.
// If the GPU fails, it tries once more on the CPU.
func (l *Lab) change(ctx context.Context, edit func(*Env, *State) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	env, next := &Env{Ctx: ctx, Options: l.options, lab: l}, l.state.Clone()
	err := edit(env, next)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	} else if failure := err; l.gpuFailed(next, err) {
		env.forcedToCPU, next = true, l.state.Clone()
		next.Device = quant.CPU()
		if err = edit(env, next); err == nil {
			next.Backend, next.Device = "cpu", quant.CPU()
			next.Notify("The GPU failed (%v), so the lab carries on with the CPU.", failure)
		}
	}
	if err == nil {
		l.state = next
	}
	for _, cache := range l.caches {
		if trimmer, ok := cache.(interface{ Trim(*State) }); ok {
			trimmer.Trim(l.state)
		}
	}
	return err
}

func (l *Lab) gpuFailed(s *State, err error) bool {
	_, isDevices := errors.AsType[*device.Error](err)
	return isDevices && s.Device != nil && s.Device != quant.CPU() && (!l.options.KeepBackend || s.Backend != "cuda")
}
