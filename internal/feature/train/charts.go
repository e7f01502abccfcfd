package train

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/quant"
)

// SensitivityBits are the widths at which each layer is tried alone.
var SensitivityBits = [...]int{2, 3, 4, 8}

// Charts is what the Train view draws. All accuracy is on the held-out digits.
type Charts struct {
	// Unavailable, if set, says why there is nothing else.
	Unavailable string
	Settings
	// Widths and Calibration say how the network is quantized: "3/3/4 bits", "minmax".
	Widths, Calibration string

	// Float is the network as first trained, PTQ the same after post-training
	// quantization, and QAT that after Steps of quantization-aware training.
	Float, PTQ, QAT NetworkResult
	Steps           int
	// Curve is this run's, up to the present step. Earlier is the run before's.
	Curve, Earlier []network.Point
	FrozenAt       lab.Optional[int] // the step since which the observers have been off
	Oscillating    float64

	Layers [network.Layers]LayerResult
	// Mistakes are the digits that Float gets right, and QAT or PTQ wrong. The
	// first Wrong of them are QAT's, or before the first step PTQ's.
	Mistakes []Mistake
	Wrong    int

	rule    quant.Rule
	working bool
}

// NetworkResult is one version of the network.
type NetworkResult struct {
	network.Evaluation
	Bytes int // of its weights, biases, scales and zero points
}

// LayerResult is what is known of one layer.
type LayerResult struct {
	// Alone is the accuracy after post-training quantization of only this layer,
	// and AloneAt the same at other widths: NaN where the knobs exclude one.
	Alone       float64
	AloneAt     [len(SensitivityBits)]float64
	Oscillating float64
}

// Mistake is a digit that became wrong. Training has mended it if Guess is Label.
type Mistake struct {
	Pixels       []float32
	Label, Guess uint8
}

func measure(env *lab.Env, out *lab.Snapshot) error {
	s := stateOf(out.State)
	t, err := s.chart(env)
	if err == nil {
		out.Charts, out.Pinned, out.Working, out.Insight = t, s.pinned, t.working, insight(s, t)
	}
	return err
}

func (s state) chart(env *lab.Env) (*Charts, error) {
	t := &Charts{Settings: s.Settings, Calibration: s.calibration(), rule: s.Rule()}
	r, err := s.recipe()
	if err != nil {
		t.Unavailable = "L" + err.Error()[1:] + "."
		return t, nil
	}
	c, err := calibrator(env, r.seed, s.Device)
	if c == nil {
		t.Unavailable, t.working = "The float network is learning to read digits…", true
		return t, err
	}
	t.Float = s.networkResult(network.Evaluation{Score: c.Float.Score})
	ptq, err := s.quantizeNetwork(c, r.plan)
	if err != nil {
		return nil, err
	}
	t.PTQ = s.networkResult(ptq)
	t.Widths = s.networkWidths(t)
	if err := t.addTraining(s, c, s.currentTraining(r)); err != nil {
		return nil, err
	}
	t.addMistakes(c.Float)
	return t, t.addSensitivity(s, c)
}

func (s state) quantizeNetwork(c *network.Calibrator, plan network.Plan) (network.Evaluation, error) {
	if !s.FakeQuant {
		plan = network.Plan{}
	}
	return c.Quantize(plan)
}

func (s state) networkResult(e network.Evaluation) NetworkResult {
	bits := 0.0
	for layer := range network.Layers {
		outputs, inputs := network.Shape(layer)
		each := 32.0
		if p := e.Params[network.Weights(layer)]; p.Scale != nil {
			each = tensor.BitsPerValue(p, s.Symmetric, outputs*inputs)
		}
		bits += math.Round(each*float64(outputs*inputs)) + float64(32*outputs)
		if e.Params[network.Input(layer)].Scale != nil {
			bits += 32 // its zero point is always 0
		}
	}
	return NetworkResult{e, int(math.Ceil(bits / 8))}
}

func (t *Charts) addTraining(s state, c *network.Calibrator, now training) (err error) {
	run := now.run
	if run == nil {
		if run, err = c.Start(now.recipe.plan, now.recipe.rule); err != nil {
			return err
		}
	}
	e, err := run.Evaluate(s.Device, !s.FakeQuant)
	if err != nil {
		return err
	}
	t.QAT, t.Steps, t.Earlier, t.FrozenAt = s.networkResult(e), run.Steps, now.earlier, now.frozenAt
	t.Curve = run.CurveTo(e)
	layers, all := run.Oscillating()
	t.Oscillating = all
	for layer, share := range layers {
		t.Layers[layer].Oscillating = share
	}
	return nil
}

func (t *Charts) addMistakes(float *network.Float) {
	held, latest := float.Data.HeldOut, t.Latest().Guesses
	var mended []Mistake
	for i, label := range held.Labels {
		switch mistake := (Mistake{held.Image(i), label, latest[i]}); {
		case t.Float.Guesses[i] != label:
		case latest[i] != label:
			t.Mistakes = append(t.Mistakes, mistake)
		case t.PTQ.Guesses[i] != label:
			mended = append(mended, mistake)
		}
	}
	t.Mistakes, t.Wrong = slices.Concat(t.Mistakes, mended), len(t.Mistakes)
}

func (t *Charts) addSensitivity(s state, c *network.Calibrator) (err error) {
	alone := func(layer int, bits lab.Optional[int]) (float64, error) {
		plan, excluded := s.layerPlan(layer, bits)
		if excluded != nil {
			return math.NaN(), nil
		}
		e, err := s.quantizeNetwork(c, plan)
		return e.Accuracy, err
	}
	for layer := range t.Layers {
		result := &t.Layers[layer]
		if result.Alone, err = alone(layer, s.LayerBits[layer]); err != nil {
			return err
		}
		for i, bits := range SensitivityBits {
			if s.Format != quant.Int {
				result.AloneAt[i] = math.NaN()
			} else if result.AloneAt[i], err = alone(layer, lab.Some(bits)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Latest is the trained network, or before the first step the post-training one.
func (t *Charts) Latest() NetworkResult {
	if t.Steps == 0 {
		return t.PTQ
	}
	return t.QAT
}

// Weakest returns the layer that alone costs the most accuracy, or -1 if that is a tie.
func (t *Charts) Weakest() int {
	weakest, least := -1, math.Inf(1)
	for layer, result := range t.Layers {
		if result.Alone < least {
			weakest, least = layer, result.Alone
		} else if result.Alone == least {
			weakest = -1
		}
	}
	return weakest
}
