package network

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/internal/nn/optimizer"
	"github.com/quantscope/quantscope/quant"
)

// halfRateStep is the step at which every learning rate has fallen to half.
// Without a fall, the scales' noise costs a few points of accuracy now and then.
const halfRateStep = 200

// Tuning is what may change in the middle of a run. Its rates are those of step 0.
type Tuning struct {
	Rate float64 // Adam's, for the weights and biases
	// Bypass trains in float, while the observers go on watching.
	Bypass bool

	// Under the straight-through rule, Observe lets each batch move the ranges,
	// by the share Averaging of the way.
	Observe   bool
	Averaging float32

	// The other rules learn the parameters, by Adam or else by SGD. The rates
	// are for a set with this scale. With no ZeroPointRate, zero points stay.
	Adam          bool
	Factor        float64 // or [quant.AutoFactor]
	ScaleRate     func(scale float64) float64
	ZeroPointRate func(scale float64, grid quant.Grid) float64
}

// Run is a moment of quantization-aware training. It is on the host, so any
// device can carry it on.
type Run struct {
	Steps int
	// Curve has a point every few steps, from step 0 on.
	Curve []Point

	float      *Float
	plan       Plan
	rule       quant.Rule
	parameters parameters // the latent weights
	adam       optimizer.VectorAdam
	sites      [Sites]siteState
	flips      [Layers][]flip
	stride     int     // the steps from one point to the next
	lossSum    float64 // since the last point
}

// siteState is a quantizer's parameters, with what moves them.
type siteState struct {
	params                         quant.Params // zero points are unrounded while they learn
	observer                       quant.ObserverState
	scaleMoments, zeroPointMoments []optimizer.Adam
}

// Start returns a run at step 0, where the network is as [Calibrator.Quantize]
// leaves it. Only LSQ has first scales of its own.
func (c *Calibrator) Start(plan Plan, rule quant.Rule) (*Run, error) {
	r := &Run{float: c.Float, plan: plan, rule: rule, parameters: c.Float.parameters, stride: firstStride}
	for site := range Sites {
		found, err := c.calibration(site, plan[site])
		if err == nil && rule == quant.LSQ && plan[site].calibrated() {
			err = withTensor(c.Device, c.Float.calibrationBatches(site)[0], func(x *quant.Tensor) (err error) {
				found.params, err = quant.InitialStep(x, found.params)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		sets := len(found.params.Scale)
		r.sites[site] = siteState{
			params: found.params, observer: quant.ObserverState{Min: found.lo, Max: found.hi},
			scaleMoments: make([]optimizer.Adam, sets), zeroPointMoments: make([]optimizer.Adam, sets),
		}
	}
	return r, nil
}

// Advanced returns the run some steps later. It does not matter how steps are
// divided among calls.
func (r *Run) Advanced(device *quant.Device, t Tuning, steps int) (*Run, error) {
	r = r.clone()
	if r.Curve == nil {
		if err := r.addPoint(device, t.Bypass, math.NaN()); err != nil {
			return nil, err
		}
	}
	for range steps {
		if err := r.step(device, &t); err != nil {
			return nil, err
		}
		if err := r.record(device, t.Bypass); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Evaluate judges the network as it stands.
func (r *Run) Evaluate(device *quant.Device, bypass bool) (Evaluation, error) {
	return r.float.evaluate(r.quantizers(device, bypass), r.parameters)
}

// clone copies all that a step changes in place.
func (r *Run) clone() *Run {
	c := *r
	c.parameters, c.adam, c.Curve = slices.Clone(r.parameters), r.adam.Clone(), slices.Clip(r.Curve)
	for site := range c.sites {
		s := &c.sites[site]
		s.params.Scale, s.params.ZeroPoint = slices.Clone(s.params.Scale), slices.Clone(s.params.ZeroPoint)
		s.scaleMoments, s.zeroPointMoments = slices.Clone(s.scaleMoments), slices.Clone(s.zeroPointMoments)
	}
	for layer := range c.flips {
		c.flips[layer] = slices.Clone(c.flips[layer])
	}
	return &c
}

func (r *Run) quantizers(device *quant.Device, bypass bool) *quantizers {
	q := &quantizers{device: device, plan: &r.plan, rule: r.rule, bypass: bypass}
	for site := range Sites {
		q.params[site] = r.sites[site].params
		if r.rule != quant.StraightThrough {
			q.params[site] = q.params[site].Projected()
		}
	}
	return q
}

func (r *Run) step(device *quant.Device, t *Tuning) error {
	q := r.quantizers(device, t.Bypass)
	defer q.free()
	loss, gradients, err := r.differentiate(q, t, r.float.batch(floatSteps+r.Steps))
	if err != nil {
		return err
	}
	if err := r.followFlips(q); err != nil {
		return err
	}
	decay := halfRateStep / float64(halfRateStep+r.Steps)
	r.adam.Step(r.parameters, gradients, decay*t.Rate)
	for site := range Sites {
		if r.rule != quant.StraightThrough {
			r.sites[site].learn(t, decay, &q.gradients[site], site.IsWeights())
		}
	}
	r.Steps++
	r.lossSum += loss
	return nil
}

// differentiate takes a batch forward and back.
func (r *Run) differentiate(q *quantizers, t *Tuning, batch digits.Set) (loss float64, gradients parameters, err error) {
	q.factor = t.Factor
	if r.rule == quant.StraightThrough && t.Observe {
		q.observe = func(site Site, x *quant.Tensor) error {
			err := r.sites[site].observe(x, r.plan[site].Observer, t.Averaging)
			q.params[site] = r.sites[site].params
			return err
		}
	}
	p := pass{quantizers: q}
	if err := p.forward(r.parameters, batch); err != nil {
		return 0, nil, err
	}
	gradients, err = p.backward()
	return p.score.Loss, gradients, err
}

// observe moves the range toward x's extremes, whichever observer first chose it.
func (s *siteState) observe(x *quant.Tensor, config quant.ObserverConfig, averaging float32) error {
	if config.Averaging = averaging; config.Method != quant.Fused {
		config.Method = quant.MovingAverage
	}
	observer, err := x.Device().NewObserver(config)
	if err != nil {
		return err
	}
	defer observer.Free()
	if err := observer.SetState(s.observer); err != nil {
		return err
	}
	if err := observer.Observe(x); err != nil {
		return err
	}
	if s.observer, err = observer.State(); err != nil {
		return err
	}
	s.params, err = observer.Params()
	return err
}

// learn steps the parameters. An activation's zero point stays: after ReLU nothing is below 0.
func (s *siteState) learn(t *Tuning, decay float64, g *quant.Gradients, weights bool) {
	const maxScale = 1 << 16 // however the optimizer diverges, the logits stay finite
	for set, scaleDirection := range g.Scale {
		scale, zeroPointDirection := float64(s.params.Scale[set]), g.ZeroPoint[set]
		if t.Adam {
			scaleDirection = s.scaleMoments[set].Direction(scaleDirection)
			zeroPointDirection = s.zeroPointMoments[set].Direction(zeroPointDirection)
		}
		s.params.Scale[set] = max(optimizer.Descend(scale, decay*t.ScaleRate(scale), scaleDirection, maxScale), quant.Epsilon)
		if !weights || t.ZeroPointRate == nil {
			continue
		}
		grid, zeroPoint := s.params.Grid, &s.params.ZeroPoint[set]
		*zeroPoint = optimizer.Descend(float64(*zeroPoint), decay*t.ZeroPointRate(scale, grid), zeroPointDirection, quant.MaxLevels)
		if s.params.Format != quant.IntFloatZeroPoint {
			*zeroPoint = min(max(*zeroPoint, float32(grid.Min)), float32(grid.Max))
		}
	}
}
