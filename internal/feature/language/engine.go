package language

import (
	"context"

	"github.com/quantscope/quantscope/internal/hostmem"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/quant"
)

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
	predicted          tokenKey
	prediction         *Prediction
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
	if p.copied == nil && e.copied != nil { // there is room for one quantized side
		e.freeCopy()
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
			e.quantized.Free()
			e.quantized = lm.NewQuantized(e.model)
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

func (e *engine) tokensInBatch() int { return len(e.evaluator.Batch(0).Scored()) }

// predict keeps its last result.
func (e *engine) predict(ctx context.Context, m *source, token int) (*Prediction, error) {
	if e.predicted == (tokenKey{e.followed, token}) {
		return e.prediction, nil
	}
	c, err := e.compare(ctx, token/e.tokensInBatch())
	if err != nil {
		return nil, err
	}
	at := token % e.tokensInBatch()
	logits, err := e.evaluator.Predict(e.side, c, at)
	if err != nil {
		return nil, err
	}
	e.predicted, e.prediction = tokenKey{e.followed, token}, newPrediction(m, logits, c.Text.Tokens[c.Text.Scored()[at]+1], token, c.Scores[at].KL)
	return e.prediction, nil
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
