package layer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// recipe returns what the settings do to a weight. Equal results have equal recipes.
func (s state) recipe(shape []int) recipe {
	r := recipe{choice: tensor.ChoiceOf(s.Knobs), method: method.Of(s.State)}
	r.method.Weighted = language.SettingsOf(s.State).Imatrix && r.choice.Format.IsKQuant()
	r.activations, r.static = language.Activations(s.State)
	if !r.choice.Method.Searches() && r.choice.Method != quant.Fused { // a weight is observed once
		r.choice.Method = quant.MinMax
	}
	switch r.method.Algorithm {
	case ptq.AWQ:
		r.method.FixAlpha, r.method.AWQAlpha = s.awqAlpha.Set, s.awqAlpha.Value
	case ptq.GPTQ:
		r.method.InOrder, r.method.Unfinished = !s.actOrder, max(shape[1]-s.columns.Or(shape[1]), 0)
	case ptq.RTN:
	}
	return r
}

func (r recipe) check(shape []int) error {
	_, err := r.choice.Format.Granularity(r.choice.Granularity).Sets(shape)
	return cmp.Or(err, checkpoint.Refuse(r.choice.Format, shape))
}

func (s state) label(r recipe) string {
	words := append([]string{s.Describe()}, r.remedyNames()...)
	if r.roundsInput() {
		words = append(words, fmt.Sprint("A", r.activations.Grid.Bits(), " ", language.SettingsOf(s.State).ActivationScale))
	}
	return strings.Join(words, ", ")
}

func measure(env *lab.Env, out *lab.Snapshot) error {
	s := stateOf(out.State)
	c, err := s.chart(env, true)
	if _, onDevice := errors.AsType[*device.Error](err); onDevice && s.Device != quant.CPU() || err != nil && env.Ctx.Err() != nil {
		return err
	} else if err != nil {
		lab.Cache[cache](env).jobs.Pause()
		c.Unavailable, c.Picture, c.Doing, c.Stale = err.Error(), nil, "", false
	}
	if s.pinned != nil && s.pinned.Charts.(*Charts).of == c.of {
		out.Pinned = s.pinned
	}
	out.Charts, out.Working, out.Insight = c, c.Doing != "", insight(c)
	return nil
}

// subjectKey is what two results must share to be compared.
type subjectKey struct {
	origin
	version, weight string
}

// chart returns charts even with an error. Unless they are to be whole, it waits for the picture and leaves the rest.
func (s state) chart(env *lab.Env, whole bool) (*Charts, error) {
	m := &measuring{env: env, cache: lab.Cache[cache](env), live: env.Polling && whole}
	m.Queue = &m.cache.jobs
	from, err := m.cache.open(env, s)
	if err != nil {
		return &Charts{}, err
	}
	s = stateOf(s.Clone()) // a scenario may ask for a metric while another view is open
	s.offered = from.offer(s)
	w, ok := s.selected()
	if !ok {
		return &Charts{}, errors.New("no weight has samples")
	}
	m.loadKey = loadKey{from, w}
	c := &Charts{
		Name: w.name, Origin: dataset.Label(from.checkpoint), Shape: []int{w.out, w.in}, Layer: w.layer,
		of: subjectKey{from.origin, from.version, w.inFile},
	}
	if from.model != nil {
		c.Outline = from.model.Outline
	}
	r := s.recipe(c.Shape)
	if err := r.check(c.Shape); err != nil {
		return c, fmt.Errorf("this weight cannot be quantized: %w", err)
	} else if !s.FakeQuant {
		return c, errors.New("fake-quant is off, so there is no error to show")
	}
	remedies := s.remedies(c.Shape)
	c.Method, c.Picture = r.method, m.picture(r, remedies[0].recipe, s.label(r))
	if whole {
		c.Smoothing, c.ShootOut = m.smoothing(r), m.shootOut(remedies)
	}
	c.Doing, c.Progress = m.Waiting, m.Queue.Progress()
	if last := m.cache.shown; c.Picture == nil && last != nil && last.Picture != nil && last.of == c.of {
		c.Picture, c.Stale = last.Picture, true
	}
	if m.live && m.Err == nil {
		m.cache.shown = c
	}
	return c, m.Err
}

// measuring is one snapshot in the making.
type measuring struct {
	loadKey
	env   *lab.Env
	cache *cache
	live  bool
	job.Round
}

// run returns a job's results so far. A live screen waits only for a brief one.
func run[K comparable, T any](m *measuring, r *job.Runner[K, T], k K, doing string, brief bool, work func(context.Context, *engine, int, func(T)) error) (results []T, finished bool) {
	e, layer, mode := &m.cache.engine, m.loadKey, job.Poll
	if brief || !m.live {
		mode = job.Wait
	}
	return job.Take(m.env.Ctx, &m.Round, r, k, job.Turn[T]{Doing: doing, Mode: mode, Work: func(ctx context.Context, from int, emit func(T)) error {
		if err := e.load(ctx, layer); err != nil {
			return err
		}
		return work(ctx, e, from, emit)
	}})
}

type pictureKey struct {
	loadKey
	recipe
}

func (m *measuring) picture(r, plain recipe, label string) *Picture {
	const briefValues = 1 << 17
	last := m.cache.shown
	sampled := last != nil && last.Picture != nil && last.of.origin == m.from.origin && last.of.weight == m.inFile
	// GPTQ's steps are waited for, or each would stop the one before while they play. A key still stops the wait.
	brief := m.out*m.in <= briefValues || sampled && r.method.Unfinished > 0
	doing, columns := "working", m.in
	if !sampled {
		doing = "gathering samples"
	}
	found, _ := run(m, &m.cache.pictures, pictureKey{m.loadKey, r}, doing, brief, func(ctx context.Context, e *engine, _ int, emit func(*Picture)) (err error) {
		p := &Picture{Label: label, Facts: e.layer.Facts, Done: columns - r.method.Unfinished, recipe: r}
		if p.Plain, err = e.try(ctx, plain, true); err == nil && r.method.Unfinished > 0 && p.Done > 0 {
			before := r
			before.method.Unfinished++
			p.Before, err = e.try(ctx, before, true)
		}
		if p.Now = p.Plain; err == nil && r != plain {
			p.Now, err = e.try(ctx, r, true)
		}
		if err == nil {
			emit(p)
		}
		return err
	})
	if len(found) == 0 {
		return nil
	}
	return found[0]
}
