package network

import "github.com/quantscope/quantscope/quant"

// Site is a tensor that can be quantized: a layer's input, or its weights.
type Site int

// Sites is their number.
const Sites Site = 2 * Layers

// Input is what a layer receives: the pixels, or the layer before's output after ReLU.
func Input(layer int) Site { return Site(2 * layer) }

// Weights is a layer's weights. Biases stay in float.
func Weights(layer int) Site { return Site(2*layer + 1) }

// Layer returns the site's layer, counted from 0.
func (s Site) Layer() int { return int(s) / 2 }

// IsWeights tells weights from an input.
func (s Site) IsWeights() bool { return s%2 == 1 }

// Spec says how a site is quantized. The zero value leaves it in float.
type Spec struct {
	On bool
	// A block or float format is fitted to the tensor at each use, and takes
	// only the granularity from the observer.
	Format   quant.Format
	Observer quant.ObserverConfig
}

// calibrated reports whether the site has parameters that last from one pass to the next.
func (s Spec) calibrated() bool { return s.On && s.Format.IsInt() }

// Plan is a Spec for each site.
type Plan [Sites]Spec

// quantizers apply a plan during one pass, and keep on the device what its way back needs.
type quantizers struct {
	device *quant.Device
	plan   *Plan
	params [Sites]quant.Params
	// observe, if set, sees each tensor first, and may change params.
	observe func(Site, *quant.Tensor) error
	// bypass lets the values through unchanged.
	bypass bool
	rule   quant.Rule
	factor float64

	used      [Sites]*quant.Quantizer
	x, y      [Sites]*quant.Tensor
	gradients [Sites]quant.Gradients
}

func (q *quantizers) free() {
	for site := range Sites {
		q.used[site].Free()
		q.x[site].Free()
		q.y[site].Free()
	}
}

func (q *quantizers) forward(site Site, x matrix) (y matrix, err error) {
	if q == nil || !q.plan[site].On {
		return x, nil
	}
	spec := q.plan[site]
	if q.x[site], err = q.device.TensorOf(x.values, x.rows, x.columns); err != nil {
		return x, err
	}
	if q.observe != nil && spec.calibrated() {
		err = q.observe(site, q.x[site])
	}
	if err != nil || q.bypass {
		return x, err
	}
	if spec.calibrated() {
		q.used[site], err = q.device.NewQuantizer(q.params[site])
	} else {
		q.used[site], err = q.device.Fit(q.x[site], spec.Format, spec.Observer.Granularity)
	}
	if err != nil {
		return x, err
	}
	if q.y[site], err = q.device.NewTensor(x.rows, x.columns); err != nil {
		return x, err
	}
	if err := q.used[site].FakeQuantize(q.y[site], nil, q.x[site]); err != nil {
		return x, err
	}
	x.values, err = q.y[site].Values()
	return x, err
}

func (q *quantizers) backward(site Site, dy matrix) (dx matrix, err error) {
	if q == nil || q.used[site] == nil {
		return dy, nil
	}
	g := &q.gradients[site]
	g.Input = q.y[site] // the output is on the host by now
	if err := g.Input.SetValues(dy.values); err != nil {
		return dy, err
	}
	if err := q.used[site].Backward(g, q.x[site], g.Input, q.rule, q.factor); err != nil {
		return dy, err
	}
	dy.values, err = g.Input.Values()
	return dy, err
}

// Evaluation is how a quantized network does on the held-out digits.
type Evaluation struct {
	Score
	// These are zero for a site in float.
	Params   [Sites]quant.Params
	Measured [Sites]quant.Measurement
}

// score runs the held-out digits through the quantizers, which observe nothing.
func (f *Float) score(q *quantizers, parameters parameters) (Score, error) {
	p := pass{quantizers: q}
	err := p.forward(parameters, f.Data.HeldOut)
	return p.score, err
}

func (f *Float) evaluate(q *quantizers, parameters parameters) (e Evaluation, err error) {
	defer q.free()
	if e.Score, err = f.score(q, parameters); err != nil {
		return e, err
	}
	for site, used := range q.used {
		if used == nil {
			continue
		}
		if e.Measured[site], err = used.Measure(q.x[site]); err != nil {
			return e, err
		}
		if e.Params[site], err = used.Params(); err != nil {
			return e, err
		}
	}
	return e, nil
}
