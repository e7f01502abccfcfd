package language

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/quant"
)

// Fitting is [Charts.Doing] while methods and static scales are fitted to the calibration text.
const Fitting = "fitting"

// measuring is one snapshot in the making.
type measuring struct {
	state
	*plan
	env   *lab.Env
	cache *cache
	job.Round
}

func newMeasuring(env *lab.Env, s state, p *plan) *measuring {
	c := lab.Cache[cache](env)
	return &measuring{state: s, plan: p, env: env, cache: c, Round: job.Round{Queue: &c.jobs}}
}

func measure(env *lab.Env, out *lab.Snapshot) error {
	s := stateOf(out.State)
	charts, err := s.chart(env)
	if _, onDevice := errors.AsType[*device.Error](err); onDevice && s.Device != quant.CPU() || err != nil && env.Ctx.Err() != nil {
		return err
	} else if err != nil {
		lab.Cache[cache](env).jobs.Pause()
		charts = &Charts{Model: dataset.Label(s.subject()), Unavailable: err.Error(), Token: -1}
		if m := lab.Cache[cache](env).sources[floatSide]; m != nil && m.version.name == s.subject() {
			charts.Outline = m.Outline
		}
	}
	if s.pinned != nil {
		if charts.OtherPin = s.pinned.Charts.(*Charts).basis != charts.basis; !charts.OtherPin {
			out.Pinned = s.pinned
		}
	}
	out.Charts, out.Working, out.Insight = charts, charts.Doing != "", insight(charts)
	return nil
}

func (s state) chart(env *lab.Env) (*Charts, error) {
	p, err := s.plan(env)
	if err != nil {
		return nil, err
	}
	m, last := newMeasuring(env, s, p), &Charts{}
	if shown := m.cache.shown; env.Polling && shown != nil && shown.basis == p.basis {
		last = shown
	}
	c := &Charts{
		Model: dataset.Label(p.float.version.name), Outline: p.float.Outline, Label: p.label, Text: dataset.Label(s.Text),
		Context: p.cut.Context, Windows: p.cut.Windows(), Tokens: p.tokens, basis: p.basis,
	}
	c.Scores = cmp.Or(m.scores(), staleCopy(last.Scores))
	c.Token = m.selectedToken(c.Scores)
	c.Prediction = cmp.Or(m.prediction(c.Token), staleCopy(last.Prediction))
	for side := range c.Writing {
		c.Writing[side] = cmp.Or(m.writing(side), staleCopy(last.Writing[side]))
	}
	c.BuildUp = cmp.Or(m.buildUp(), staleCopy(last.BuildUp))
	c.Map = m.layerMap(last.Map)
	c.Doing, c.Progress = m.Waiting, m.Queue.Progress()
	if c.Doing != "" && m.isFitting() {
		c.Doing = Fitting
	}
	if env.Polling && m.Err == nil {
		m.cache.shown = c
	}
	return c, m.Err
}

// task is one job of the view.
type task[T any] struct {
	doing string
	// brief tells that even a live screen should wait for it, and off that it is not to run.
	brief, off bool
	work       func(ctx context.Context, e *engine, from int, emit func(T)) error
}

// run returns a task's results so far.
func run[K comparable, T any](m *measuring, r *job.Runner[K, T], k K, t task[T]) (results []T, finished bool) {
	c, p, mode := m.cache, m.plan, job.Poll
	if t.off {
		mode = job.Pause
	} else if t.brief && !m.isFitting() || !m.env.Polling {
		mode = job.Wait
	}
	return job.Take(m.env.Ctx, &m.Round, r, k, job.Turn[T]{Doing: t.doing, Mode: mode, Work: func(ctx context.Context, from int, emit func(T)) error {
		if c.engine.followed != p.key {
			c.ready.Store(nil)
		}
		if err := c.engine.follow(ctx, p); err != nil {
			return err
		}
		c.ready.Store(&p.key)
		return t.work(ctx, &c.engine, from, emit)
	}})
}

// isFitting reports whether the calibration text has yet to be run, which any job does first.
func (m *measuring) isFitting() bool {
	ready := m.cache.ready.Load()
	return m.recipe.NeedsCalibration() && (ready == nil || *ready != m.key)
}

// isBrief reports whether the model runs so many tokens before a screen could show its progress.
func (m *measuring) isBrief(tokens int) bool {
	const gpuSpeedUp = 100
	work := float64(tokens) * float64(m.float.Outline.Parameters)
	return work <= liveWork || m.device != quant.CPU() && work <= gpuSpeedUp*liveWork
}

// eachBatch does the work on the batches from one on.
func eachBatch(ctx context.Context, e *engine, from int, work func(ctx context.Context, batch int) error) (err error) {
	for batch := from; err == nil && batch < e.evaluator.Batches(); batch++ {
		err = work(job.Part(ctx, batch, e.evaluator.Batches()), batch)
	}
	return err
}

// scores is nil until a batch has been scored.
func (m *measuring) scores() *Scores {
	p, chosen := m.plan, m.Token
	batches, finished := run(m, &m.cache.scores, m.key, task[[]device.TokenScore]{
		doing: "scoring", brief: m.isBrief(len(m.cut.Tokens)) && !m.Observer.Searches(),
		work: func(ctx context.Context, e *engine, from int, emit func([]device.TokenScore)) error {
			return eachBatch(ctx, e, from, func(ctx context.Context, batch int) error {
				c, err := e.compare(ctx, batch)
				if err != nil {
					return err
				}
				// The selected token's predictions cost little now, and a second run of its batch later.
				if token := chosen.Or(openingToken(c.Scores)); token/e.tokensInBatch() == batch && token < len(p.tokens) {
					_, err = e.predict(ctx, p.float, token)
				}
				emit(c.Scores)
				return err
			})
		},
	})
	if len(batches) == 0 {
		return nil
	}
	s := &Scores{Label: m.label, Each: slices.Concat(batches...), Partial: !finished, FloatBytes: m.float.Outline.StoredBytes}
	s.Add(s.Each)
	s.BitsPerValue, s.Bytes = m.size()
	return s
}

// selectedToken is -1 without scores.
func (m *measuring) selectedToken(s *Scores) int {
	switch {
	case s == nil:
		return -1
	case m.Token.Set:
		return min(m.Token.Value, len(s.Each)-1)
	}
	return openingToken(s.Each)
}

// openingToken is the worst of those near the start, so that the passage holds still.
func openingToken(scores []device.TokenScore) int { return worstToken(scores[:min(24, len(scores))]) }

type tokenKey struct {
	key
	token int
}

func (m *measuring) prediction(token int) *Prediction {
	p := m.plan
	found, _ := run(m, &m.cache.predictions, tokenKey{m.key, token}, task[*Prediction]{
		doing: "predicting", brief: m.isBrief(len(m.cut.Tokens)), off: token < 0,
		work: func(ctx context.Context, e *engine, _ int, emit func(*Prediction)) error {
			found, err := e.predict(ctx, p.float, token)
			if err == nil {
				emit(found)
			}
			return err
		},
	})
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

type writingKey struct {
	key
	Generation
	seed int
}

// writing is nil until the side has begun. The float side's depends on no knob.
func (m *measuring) writing(side int) *Writing {
	p, k := m.plan, writingKey{m.key, m.Generation, m.Seed}
	if side == floatSide {
		k.key = key{basis: basis{model: m.model}, device: m.device}
	}
	// A token at a time is bound by memory, and on a GPU by its launches.
	const slower = 8
	ids, finished := run(m, &m.cache.writers[side], k, task[int32]{
		doing: "writing", brief: slower*float64(k.NewTokens)*float64(p.float.Outline.Parameters) <= liveWork,
		work: func(ctx context.Context, e *engine, from int, emit func(int32)) error {
			sides, sampler := [2]lm.Side{{Model: e.model}, e.side}, lm.Sampler{Seed: uint64(k.seed), Temperature: k.Temperature}
			return lm.Generate(ctx, sides[side], p.prompt, k.NewTokens, sampler, func(token int32) bool {
				if from--; from < 0 { // the draws repeat, so one that was stopped catches up
					emit(token)
				}
				return token != p.float.Tokenizer.EOS
			})
		},
	})
	if len(ids) == 0 {
		return nil
	}
	prompt := slices.DeleteFunc(slices.Clone(p.prompt), func(id int32) bool { return id == p.float.Tokenizer.BOS })
	return &Writing{Prompt: p.float.Tokenizer.Decode(prompt), IDs: ids, Pieces: pieces(p.float.Model, ids), Finished: finished}
}

// mapIsOff reports whether the layers are left unmeasured. A script would wait minutes for a large model's.
func (m *measuring) mapIsOff() bool {
	const small = 16 * liveWork
	return m.unfit != nil || !m.Sensitivity.Or(m.env.Polling || float64(len(m.cut.Tokens))*float64(m.float.Outline.Parameters) <= small)
}

func (m *measuring) buildUp() *BuildUp {
	// A batch's result is its share of the noise, relative to the signal, after each block.
	batches, finished := run(m, &m.cache.buildUps, m.key, task[[]float64]{
		doing: "tracing the error", off: m.mapIsOff(),
		work: func(ctx context.Context, e *engine, from int, emit func([]float64)) error {
			return eachBatch(ctx, e, from, func(ctx context.Context, batch int) error {
				noise, err := e.evaluator.BuildUp(ctx, e.side, batch)
				for i, sqnr := range noise {
					noise[i] = math.Pow(10, -sqnr/10) * float64(e.evaluator.Batch(batch).Windows()) / float64(e.evaluator.Text.Windows())
				}
				if err == nil {
					emit(noise)
				}
				return err
			})
		},
	})
	if !finished {
		return nil
	}
	b := &BuildUp{}
	for block := range batches[0] {
		noise := 0.0
		for _, batch := range batches {
			noise += batch[block]
		}
		b.SQNR = append(b.SQNR, -10*math.Log10(noise))
	}
	return b
}
