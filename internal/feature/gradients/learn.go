package gradients

import (
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/optimizer"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

const maxTrail = 300

// learning is an optimizer at work on the parameters. Its slices hold one value a set.
type learning struct {
	generation                     int // of the parameters that it works on
	steps                          int
	eps                            float32   // the least scale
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
	on               tensor.BatchIdentity
}

// learning returns nil before the first step, and once other parameters have replaced the learned ones.
func (s state) learning() *learning {
	if s.learned == nil || s.learned.generation != s.Generation {
		return nil
	}
	return s.learned
}

// latentZeroPoints are those that learning starts from. A loaded state has them unrounded.
func (s state) latentZeroPoints() []float32 {
	if s.Loaded.InForce(s.IntParams) {
		return s.Loaded.Latent
	}
	return s.IntParams.ZeroPoint
}

func (l *learning) withoutMomentum() *learning {
	fresh := *l
	fresh.scaleMoments, fresh.zeroPointMoments = make([]optimizer.Adam, len(l.zeroPoint)), make([]optimizer.Adam, len(l.zeroPoint))
	return &fresh
}

func (s state) autoFactor(set int) float64 {
	layout := s.Layout(s.IntParams.Granularity)
	return s.Gradient.AutoFactor(s.IntParams.Grid, s.IntParams.ZeroPoint[set], layout.SetLen(set))
}

func (s state) gradFactor(set int) float64 {
	if s.GradFactor.Set {
		return s.GradFactor.Value
	}
	return s.autoFactor(set)
}

// gradients turns one set's sums into the gradients of the loss over finite values.
func (s state) gradients(t *device.Totals, set int, finite uint64) Gradients {
	reduction := 1.0
	if s.Reduction == MeanLoss {
		reduction = 1 / float64(max(finite, 1))
	}
	g := Gradients{Input: t.GradInput * reduction}
	if s.Rule() != quant.StraightThrough {
		factor := s.gradFactor(set) * reduction
		g.Scale, g.ZeroPoint = t.GradScale*factor, t.GradZeroPoint*factor
	}
	return g
}

func (s state) canLearn() error {
	if reason := lab.UnlessLearning(s.State.State); reason != "" {
		return lab.UsageErrorf("nothing can be learned: %s", reason)
	}
	if !s.FakeQuant {
		return lab.UsageErrorf("nothing can be learned while fake-quant is off")
	}
	return nil
}

func learn(t tensor.State, env *lab.Env, a lab.Action) error {
	s := stateOf(t.State)
	count, err := a.Count()
	if err != nil {
		return err
	}
	if err := s.canLearn(); err != nil {
		return err
	}
	if s.Gradient == quant.LSQ && !s.Held() {
		if err := initialStep(t, env, a); err != nil {
			return err
		}
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	if s.learning() == nil {
		first := learning{generation: s.Generation, eps: quant.Epsilon, zeroPoint: s.latentZeroPoints()}
		if s.Loaded.InForce(s.IntParams) {
			first.eps = s.Loaded.Eps
		}
		s.learned = first.withoutMomentum()
	}
	q, err := s.Device.NewQuantizer(s.IntParams)
	if err != nil {
		return err
	}
	defer q.Free()
	sets := make([]device.Totals, len(s.IntParams.Scale))
	for done := range count {
		if err := job.Step(env.Ctx, done, count); err != nil {
			return err
		}
		totals, err := tensor.Summarize(q, b.Tensor, device.Summary{Rule: device.Rule(s.Gradient), Sets: sets})
		if err != nil {
			return err
		}
		s.descend(&totals, sets)
		if err := q.SetParams(s.IntParams); err != nil {
			return err
		}
	}
	return nil
}

// descend takes one optimizer step.
func (s state) descend(totals *device.Totals, sets []device.Totals) {
	from := s.learning()
	keep := min(len(from.trail), maxTrail-1, max(tensor.MaxHistoryValues/len(sets), 1))
	now := learningStep{
		step: from.steps, scale: s.IntParams.Scale, zeroPoint: from.zeroPoint, mse: totals.Measure(0).MSE,
		on: s.BatchIdentity(),
	}
	next := &learning{
		generation: from.generation, steps: from.steps + 1, eps: from.eps, zeroPoint: slices.Clone(from.zeroPoint),
		scaleMoments: slices.Clone(from.scaleMoments), zeroPointMoments: slices.Clone(from.zeroPointMoments),
		trail: append(slices.Clip(from.trail[len(from.trail)-keep:]), now), start: from.start,
	}
	if len(from.trail) == 0 || from.start.on != now.on {
		next.start = now
	}
	p := s.IntParams
	p.Scale = slices.Clone(p.Scale)
	for set := range sets {
		g, scale := s.gradients(&sets[set], set, totals.Finite), float64(p.Scale[set])
		if s.Optimizer == lab.Adam {
			g.Scale, g.ZeroPoint = next.scaleMoments[set].Direction(g.Scale), next.zeroPointMoments[set].Direction(g.ZeroPoint)
		}
		p.Scale[set] = max(optimizer.Descend(scale, s.ScaleRateAt(scale), g.Scale, quant.MaxScale), from.eps)
		if lab.UnlessLearningZeroPoint(s.State.State) == "" {
			next.zeroPoint[set] = optimizer.Descend(float64(next.zeroPoint[set]), s.ZeroPointRateAt(scale), g.ZeroPoint, quant.MaxScale)
			if !s.FloatZeroPoint { // past an end it would only run away, with no effect
				next.zeroPoint[set] = min(max(next.zeroPoint[set], float32(p.Grid.Min)), float32(p.Grid.Max))
			}
		}
	}
	p.ZeroPoint = next.zeroPoint
	s.learned = next
	s.Hold(p.Projected(), tensor.Learned)
}

func initialStep(s tensor.State, env *lab.Env, _ lab.Action) error {
	if reason := lab.UnlessInt(s.State); reason != "" {
		return lab.UsageErrorf("the scale cannot be set: %s", reason)
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	p := s.IntParams
	p.Format = quant.Int
	initial, err := quant.InitialStep(b.Tensor, p.Projected())
	if err != nil {
		return err
	}
	p.Format, p.Scale = s.IntParams.Format, initial.Scale
	s.Generation++
	s.Hold(p, tensor.Typed)
	s.Notify("The scale starts at 2·mean|x|/√qmax = %s.", numfmt.Sig(s.SelectedScale(), 3))
	return nil
}
