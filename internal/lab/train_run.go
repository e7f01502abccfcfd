package lab

import (
	"sync"

	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// The verbs of the Train view.
const (
	TrainNetwork    = "train"
	RestartTraining = "restart-training"
)

func trainVerbs() []Verb {
	return []Verb{
		{Name: TrainNetwork, Kind: Integer, Arg: "N", apply: (*Lab).train,
			Help: "Takes N steps of quantization-aware training on the network; one if N is left out."},
		{Name: RestartTraining, Help: "Takes the network back to where post-training quantization left it.",
			apply: func(_ *Lab, s *state, _ Action) error { s.restartTraining(); return nil }},
	}
}

// training is the run of quantization-aware training.
type training struct {
	recipe   recipe
	run      *network.Run    // nil before the first step
	frozenAt Optional[int]   // the step since which the observers have been off
	earlier  []network.Point // the curve of the run before
}

// currentTraining leaves out a run that the knobs no longer describe.
func (s *state) currentTraining(r recipe) training {
	switch t := s.training; {
	case t == nil:
		return training{recipe: r}
	case t.run != nil && t.recipe == r:
		return *t
	case t.run != nil:
		return training{recipe: r, earlier: t.run.Curve}
	default:
		return training{recipe: r, earlier: t.earlier}
	}
}

func (s *state) trainingSteps() int {
	r, _ := s.recipe()
	if run := s.currentTraining(r).run; run != nil {
		return run.Steps
	}
	return 0
}

func (s *state) restartTraining() {
	if t := s.training; t != nil && t.run != nil {
		s.training = &training{earlier: t.run.Curve}
		s.notify("Training starts again from the float network.")
	}
}

func (s *state) followTrainKnobs(before *state) {
	if s.View == TrainView && s.Data == before.Data {
		s.notice = "" // so far it tells of the batch, which this view does not show
	}
	if s.training == nil {
		return
	}
	if r, _ := s.recipe(); r != s.training.recipe {
		s.restartTraining()
	}
}

func (l *Lab) train(s *state, a Action) error {
	count, err := a.Count()
	if err != nil {
		return err
	}
	r, err := s.recipe()
	if err != nil {
		return err
	}
	t := s.currentTraining(r)
	if t.run == nil {
		if t.run, err = l.network.calibrator(r.seed, s.device, true).Start(r.plan, r.rule); err != nil {
			return err
		}
	}
	if s.Observe || r.rule != quant.StraightThrough || s.Format != quant.Int {
		t.frozenAt = Optional[int]{}
	} else if !t.frozenAt.Set {
		t.frozenAt = some(t.run.Steps)
	}
	const chunk = 10 // steps; each chunk copies the network
	for done := 0; done < count; done += chunk {
		if err := job.Step(l.ctx, done, count); err != nil {
			return err
		}
		if t.run, err = t.run.Advanced(s.device, s.tuning(), min(chunk, count-done)); err != nil {
			return err
		}
	}
	s.training = &t
	return nil
}

const defaultSeed = 1

// defaultNetwork is shared by all labs, and by the built-in sources.
var defaultNetwork = sync.OnceValue(func() *network.Float { return network.Train(digits.Load(), defaultSeed) })

// networkCache keeps the float networks, which no knob but the seed changes.
// It holds nothing on a device.
type networkCache struct {
	floats  map[int]*network.Float
	current *network.Calibrator

	trainingSeed int
	trained      chan *network.Float // while one trains in the background
}

// close lets a training in the background end by itself, within a second.
func (c *networkCache) close() { *c = networkCache{} }

// calibrator returns nil if the float network is not ready and wait is false.
func (c *networkCache) calibrator(seed int, device *quant.Device, wait bool) *network.Calibrator {
	for c.floats[seed] == nil {
		if c.trained == nil {
			c.startTraining(seed)
		}
		if !wait && len(c.trained) == 0 {
			return nil
		}
		c.keep(<-c.trained)
	}
	if float := c.floats[seed]; c.current == nil || c.current.Float != float || c.current.Device != device {
		c.current = &network.Calibrator{Float: float, Device: device}
	}
	return c.current
}

func (c *networkCache) startTraining(seed int) {
	trained := make(chan *network.Float, 1)
	c.trainingSeed, c.trained = seed, trained
	go func() {
		if seed == defaultSeed {
			trained <- defaultNetwork()
		} else {
			trained <- network.Train(digits.Load(), uint64(seed))
		}
	}()
}

func (c *networkCache) keep(float *network.Float) {
	const most = 8
	if c.floats == nil || len(c.floats) == most {
		c.floats = map[int]*network.Float{}
	}
	c.floats[c.trainingSeed], c.trained = float, nil
}
