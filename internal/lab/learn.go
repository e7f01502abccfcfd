package lab

import (
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/optimizer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

const (
	adam       = "adam"
	sgd        = "sgd"
	meanLoss   = "mean"
	summedLoss = "sum"

	maxTrail = 300
)

// learning is an optimizer at work on the parameters. Its slices hold one value a set.
type learning struct {
	steps                          int
	zeroPoint                      []float32 // unrounded
	scaleMoments, zeroPointMoments []optimizer.Adam
	trail                          []learningStep // the latest steps
	start                          learningStep   // the first on the latest batch
}

// learningStep is where the parameters stood, and the loss there.
type learningStep struct {
	step             int
	scale, zeroPoint []float32
	mse              float64
	on               batchIdentity
}

func (l *learning) withoutMomentum() *learning {
	fresh := *l
	fresh.scaleMoments, fresh.zeroPointMoments = make([]optimizer.Adam, len(l.zeroPoint)), make([]optimizer.Adam, len(l.zeroPoint))
	return &fresh
}

// scaleRate follows the scale under Adam, whose steps are about as long as its
// rate. SGD needs no such care: the gradient of a mean already grows with the scale.
func (k *Knobs) scaleRate(scale float64) float64 {
	if k.Optimizer == adam {
		return k.LearningRate.Or(0.02 * scale)
	}
	return k.LearningRate.Or(0.1)
}

// zeroPointRate is under SGD just below the 1/s² at which a wholly clipped
// tensor would overshoot.
func (k *Knobs) zeroPointRate(scale float64) float64 {
	if k.Optimizer == adam {
		return k.ZeroPointRate.Or(max(float64(k.Grid().Levels())/256, 0.05))
	}
	return k.ZeroPointRate.Or(0.9 / (scale * scale))
}

func (s *state) autoFactor(set int) float64 {
	layout, _ := compute.Granularity(s.params.Granularity).Layout(s.shape)
	return s.Gradient.AutoFactor(s.params.Grid, s.params.ZeroPoint[set], layout.SetLen(set))
}

func (s *state) gradFactor(set int) float64 {
	if s.GradFactor.Set {
		return s.GradFactor.Value
	}
	return s.autoFactor(set)
}

// gradients turns one set's sums into the gradients of the loss over finite values.
func (s *state) gradients(t *device.Totals, set int, finite uint64) Gradients {
	reduction := 1.0
	if s.Reduction == meanLoss {
		reduction = 1 / float64(max(finite, 1))
	}
	g := Gradients{Input: t.GradInput * reduction}
	if s.Rule() != quant.StraightThrough {
		factor := s.gradFactor(set) * reduction
		g.Scale, g.ZeroPoint = t.GradScale*factor, t.GradZeroPoint*factor
	}
	return g
}

func (s *state) canLearn() error {
	if reason := unlessLearning(&s.Knobs); reason != "" {
		return usageErrorf("nothing can be learned: %s", reason)
	}
	if !s.FakeQuant {
		return usageErrorf("nothing can be learned while fake-quant is off")
	}
	return nil
}

func (l *Lab) learn(s *state, a Action) error {
	count, err := a.Count()
	if err != nil {
		return err
	}
	if err := s.canLearn(); err != nil {
		return err
	}
	if s.Gradient == quant.LSQ && s.anchor == nil {
		if err := l.initialStep(s, a); err != nil {
			return err
		}
	}
	b, err := l.batch(s)
	if err != nil {
		return err
	}
	if s.learning == nil {
		s.learning = (&learning{zeroPoint: s.params.ZeroPoint}).withoutMomentum()
	}
	q, err := s.device.NewQuantizer(s.params)
	if err != nil {
		return err
	}
	defer q.Free()
	sets := make([]device.Totals, len(s.params.Scale))
	for done := range count {
		if err := job.Step(l.ctx, done, count); err != nil {
			return err
		}
		totals, err := summarize(q, b.tensor, device.Summary{Rule: device.Rule(s.Gradient), Sets: sets})
		if err != nil {
			return err
		}
		s.descend(&totals, sets)
		if err := q.SetParams(s.params); err != nil {
			return err
		}
	}
	return nil
}

// descend takes one optimizer step.
func (s *state) descend(totals *device.Totals, sets []device.Totals) {
	from := s.learning
	keep := min(len(from.trail), maxTrail-1, max(maxHistoryValues/len(sets), 1))
	now := learningStep{
		step: from.steps, scale: s.params.Scale, zeroPoint: from.zeroPoint, mse: totals.Measure(0).MSE,
		on: s.batchIdentity(),
	}
	next := &learning{
		steps: from.steps + 1, zeroPoint: slices.Clone(from.zeroPoint),
		scaleMoments: slices.Clone(from.scaleMoments), zeroPointMoments: slices.Clone(from.zeroPointMoments),
		trail: append(slices.Clip(from.trail[len(from.trail)-keep:]), now), start: from.start,
	}
	if len(from.trail) == 0 || from.start.on != now.on {
		next.start = now
	}
	p := s.params
	p.Scale = slices.Clone(p.Scale)
	for set := range sets {
		g, scale := s.gradients(&sets[set], set, totals.Finite), float64(p.Scale[set])
		if s.Optimizer == adam {
			g.Scale, g.ZeroPoint = next.scaleMoments[set].Direction(g.Scale), next.zeroPointMoments[set].Direction(g.ZeroPoint)
		}
		p.Scale[set] = optimizer.Descend(scale, s.scaleRate(scale), g.Scale, quant.MaxScale)
		if unlessLearningZeroPoint(&s.Knobs) == "" {
			next.zeroPoint[set] = optimizer.Descend(float64(next.zeroPoint[set]), s.zeroPointRate(scale), g.ZeroPoint, quant.MaxScale)
			if !s.FloatZeroPoint { // past an end it would only run away, with no effect
				next.zeroPoint[set] = min(max(next.zeroPoint[set], float32(p.Grid.Min)), float32(p.Grid.Max))
			}
		}
	}
	p.ZeroPoint = next.zeroPoint
	s.learning = next
	s.hold(p.Projected(), Learned)
}

func (l *Lab) initialStep(s *state, _ Action) error {
	if reason := unlessInt(&s.Knobs); reason != "" {
		return usageErrorf("the scale cannot be set: %s", reason)
	}
	b, err := l.batch(s)
	if err != nil {
		return err
	}
	p := s.params
	p.Format = quant.Int
	initial, err := quant.InitialStep(b.tensor, p.Projected())
	if err != nil {
		return err
	}
	p.Format, p.Scale = s.params.Format, initial.Scale
	s.learning = nil
	s.hold(p, Typed)
	s.notify("The scale starts at 2·mean|x|/√qmax = %s.", numfmt.Sig(s.selectedScale(), 3))
	return nil
}
