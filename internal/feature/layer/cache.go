package layer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/ptq"
)

// cache is the open source, and the work on one of its weights.
type cache struct {
	source *source
	engine engine

	// The jobs take turns with the engine, in this order.
	jobs              job.Queue
	pictures          job.Runner[pictureKey, *Picture]
	curves, shootOuts job.Runner[scoresKey, *Trial]

	shown *Charts // the last on a live screen, which stays until there is better
}

// Close waits for the running job to stop, since it may be reading the files.
func (c *cache) Close() {
	if c.source == nil {
		return
	}
	c.pictures.Forget()
	c.curves.Forget()
	c.shootOuts.Forget()
	c.jobs.Lock()
	defer c.jobs.Unlock()
	c.engine.free()
	c.source.close()
	c.source = nil
}

// loadKey is one weight of an open source.
type loadKey struct {
	from *source
	weight
}

// matrices are a layer on a device. output is the float one's, on the held-out samples.
type matrices struct {
	weight, fitting, heldOut, output device.Matrix
	sources                          []int
	Facts
}

// engine holds one layer on its device. Whoever uses it holds the queue's lock.
type engine struct {
	loaded  loadKey
	memory  compute.Arena
	rounder *ptq.Rounder
	layer   matrices
	// pictured has the last few trials with pictures: the next step needs this one, and every step the plain one.
	pictured map[recipe]*Trial
}

func (e *engine) free() {
	if e.rounder != nil {
		e.rounder.Free()
		e.memory.Free()
	}
	e.loaded, e.rounder, e.pictured = loadKey{}, nil, map[recipe]*Trial{}
}

func (e *engine) load(ctx context.Context, k loadKey) error {
	if err := ctx.Err(); err != nil || e.loaded == k { // a job that was stopped while it waited may have lost its files
		return err
	}
	e.free()
	s, err := k.from.samples.Of(ctx, k.inFile)
	if err != nil {
		return fmt.Errorf("%s: %w", k.inFile, err)
	} else if s.Groups > 1 {
		return errors.New("the methods take no grouped convolution")
	}
	values, err := k.from.file.Read(nil, k.inFile)
	if err != nil {
		return err
	}
	e.memory, e.rounder = compute.NewArena(k.from.device), ptq.NewRounder(k.from.device)
	b, m := e.bench(ctx, k, &e.memory), &e.layer
	*m = matrices{fitting: e.memory.Upload(device.Bytes(s.Fitting), s.In), heldOut: e.memory.Upload(device.Bytes(s.HeldOut), s.In), sources: s.Sources}
	if s.Transposed {
		m.weight = b.transposed(e.memory.Upload(device.Bytes(values), s.Out))
	} else {
		m.weight = e.memory.Upload(device.Bytes(values), s.In)
	}
	m.output, m.Facts = b.product(m.heldOut, m.weight), Facts{Fitting: m.fitting.Rows, HeldOut: m.heldOut.Rows, Unscaled: s.Unscaled}
	for _, channel := range b.sums(m.fitting, device.Matrix{}) {
		if channel.Peak == 0 {
			m.Dead++
		}
	}
	if b.err == nil {
		e.loaded = k
	}
	return b.err
}

func (e *engine) bench(ctx context.Context, k loadKey, memory *compute.Arena) *bench {
	return &bench{matrices: &e.layer, kernels: compute.KernelsOf(k.from.device), rounder: e.rounder, memory: memory, ctx: ctx}
}

func (e *engine) try(ctx context.Context, r recipe, pictures bool) (*Trial, error) {
	if t := e.pictured[r]; t != nil {
		return t, nil
	}
	memory := compute.NewArena(e.loaded.from.device)
	defer memory.Free()
	b := e.bench(ctx, e.loaded, &memory)
	t := b.try(r, pictures)
	if err := cmp.Or(b.err, job.Step(ctx, 1, 1)); err != nil || !pictures {
		return t, err
	}
	if len(e.pictured) >= 32 {
		clear(e.pictured)
	}
	e.pictured[r] = t
	return t, nil
}
