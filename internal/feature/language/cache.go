package language

import (
	"context"
	"sync/atomic"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// The sides, in every pair.
const (
	floatSide = iota
	quantizedSide
)

// version tells one model's files from any other's, and from their own earlier selves.
type version struct{ name, files string }

// source is an open model, without its weights.
type source struct {
	*pretrained.Model
	version version
}

// cache is the open models, and the work on them.
type cache struct {
	sources          [2]*source
	matched          [2]*source // the last pair that proved to be copies
	unfit            error      // why its layers cannot be tried one at a time
	scored, observed *windows
	engine           engine

	// The jobs take turns with the engine, in this order.
	jobs        job.Queue
	scores      job.Runner[key, []device.TokenScore]
	predictions job.Runner[tokenKey, *Prediction]
	writers     [2]job.Runner[writingKey, int32]
	buildUps    job.Runner[key, []float64]
	trials      job.Runner[key, trial]
	ready       atomic.Pointer[key] // what the engine has followed; nil while it is on its way

	shown *Charts // the last on a live screen, which stays until there is better
}

// open returns a side's model, which is opened again if its files have changed.
func (c *cache) open(side int, name, dir string) (*source, error) {
	if m := c.sources[side]; m != nil && m.version == (version{name, dataset.VersionOf(m.File)}) {
		return m, nil
	}
	path, tensor, err := dataset.Locate(name, dir)
	switch {
	case name == story.Name:
		path = name
	case err != nil:
		return nil, err
	case tensor != "":
		return nil, lab.UsageErrorf("%s is one tensor, not a model", safetext.Quoted(name))
	}
	m, err := pretrained.Open(path)
	if err != nil {
		return nil, err
	}
	c.close(side)
	c.sources[side] = &source{m, version{name, dataset.VersionOf(m.File)}}
	return c.sources[side], nil
}

func (c *cache) checkCopy() (err error) {
	if c.matched != c.sources {
		if err = c.sources[floatSide].CheckCopy(c.sources[quantizedSide].Model); err == nil {
			c.matched, c.unfit = c.sources, c.sources[floatSide].CheckLayersFit(c.sources[quantizedSide].Model)
		}
	}
	return err
}

// close waits for the running job to stop, since it may be reading the file.
func (c *cache) close(side int) {
	if c.sources[side] == nil {
		return
	}
	c.jobs.Pause()
	c.jobs.Lock()
	defer c.jobs.Unlock()
	if c.engine.freeCopy(); side == floatSide {
		c.engine.free()
	}
	_ = c.sources[side].Close() // it was only read
	c.sources[side] = nil
}

func (c *cache) Close() {
	c.close(quantizedSide)
	c.close(floatSide)
}

// engine is the models on a device. Whoever uses it holds the queue's lock.
type engine struct {
	model, copied *transformer.Model
	quantized     *lm.Quantized
	evaluator     *lm.Evaluator
	side          lm.Side
	restoreGC     func()
	// These tell what the evaluator, the side and the comparison are of.
	evaluating         basis
	followed, compared key
	batch              int
	comparison         lm.Comparison
}

// load puts the float model on a device, unless it is there.
func (e *engine) load(ctx context.Context, m *source, d *quant.Device) (err error) {
	if err := ctx.Err(); err != nil { // a job that was stopped while it waited may have lost its files
		return err
	}
	if e.model != nil && e.model.Device == d {
		return nil
	}
	e.free()
	if e.model, err = m.Load(ctx, d); err == nil {
		e.quantized, e.restoreGC = lm.NewQuantized(e.model), func() {}
		if d == quant.CPU() {
			e.restoreGC = hostmem.CollectOften(4 * int64(e.model.Parameters))
		}
	}
	return err
}

// follow readies both sides and the evaluator for a plan, and redoes only what has changed.
func (e *engine) follow(ctx context.Context, p *plan) (err error) {
	if err := e.load(ctx, p.float, p.device); err != nil {
		return err
	}
	if e.evaluator == nil || e.evaluating != p.basis {
		e.freeEvaluator()
		if e.evaluator, err = lm.NewEvaluator(e.model, p.cut); err != nil {
			return err
		}
		e.evaluating = p.basis
	}
	if e.followed == p.key {
		return nil
	}
	e.followed = key{}
	if p.copied == nil {
		e.side, err = e.quantized.Follow(ctx, p.recipe, p.calibration)
	} else {
		if e.copied == nil {
			e.copied, err = p.copied.LoadCopy(ctx, p.device)
		}
		e.side = lm.Side{Model: e.copied}
	}
	if err == nil {
		e.followed = p.key
	}
	return err
}

// compare keeps its last comparison, from which a token's predictions come at once.
func (e *engine) compare(ctx context.Context, batch int) (c lm.Comparison, err error) {
	if e.compared == e.followed && e.batch == batch {
		return e.comparison, nil
	}
	if c, err = e.evaluator.Compare(ctx, e.side, batch); err == nil {
		e.compared, e.batch, e.comparison = e.followed, batch, c
	}
	return c, err
}

func (e *engine) freeEvaluator() {
	if e.evaluator != nil {
		e.evaluator.Free()
	}
	e.evaluator, e.compared = nil, key{}
}

func (e *engine) freeCopy() {
	if e.copied != nil {
		e.freeEvaluator() // it has a pass for the copy
		e.copied.Free()
	}
	e.copied, e.followed = nil, key{}
}

func (e *engine) free() {
	e.freeEvaluator()
	e.freeCopy()
	if e.model != nil {
		e.quantized.Free()
		e.model.Free()
		e.restoreGC()
	}
	e.model, e.quantized = nil, nil
}
