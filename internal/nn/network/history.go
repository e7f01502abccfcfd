package network

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/quant"
)

// OscillationSteps is how long a weight counts as oscillating after it has
// returned to the level that it last left.
const OscillationSteps = 100

const (
	firstStride = 10
	maxPoints   = 200 // at this length a curve drops every other point
)

// Point is one place on a run's curve.
type Point struct {
	Step int
	// TrainingLoss is the mean over the batches since the point before; NaN at step 0.
	TrainingLoss   float64
	Accuracy, Loss float64 // on the held-out digits
	Oscillating    float64 // the share of all weights
	Scale          [Sites]float32
}

// record adds a point to the curve if one is due.
func (r *Run) record(device *quant.Device, bypass bool) error {
	if r.Steps%r.stride != 0 {
		return nil
	}
	if err := r.addPoint(device, bypass, r.lossSum/float64(r.stride)); err != nil {
		return err
	}
	if r.lossSum = 0; len(r.Curve) > maxPoints {
		var thinned []Point
		for i := 0; i < len(r.Curve); i += 2 {
			thinned = append(thinned, r.Curve[i])
		}
		r.Curve, r.stride = thinned, 2*r.stride
	}
	return nil
}

func (r *Run) addPoint(device *quant.Device, bypass bool, trainingLoss float64) error {
	q := r.quantizers(device, bypass)
	defer q.free()
	score, err := r.float.score(q, r.parameters)
	r.Curve = append(r.Curve, r.point(score, &q.params, trainingLoss))
	return err
}

func (r *Run) point(score Score, params *[Sites]quant.Params, trainingLoss float64) Point {
	point := Point{Step: r.Steps, TrainingLoss: trainingLoss, Accuracy: score.Accuracy, Loss: score.Loss}
	_, point.Oscillating = r.Oscillating()
	for site := range Sites {
		point.Scale[site] = MeanScale(params[site])
	}
	return point
}

// CurveTo returns the curve up to the present step, which e is the evaluation of.
func (r *Run) CurveTo(e Evaluation) []Point {
	since := r.Steps % r.stride
	if since == 0 && r.Curve != nil {
		return r.Curve
	}
	return append(slices.Clip(r.Curve), r.point(e.Score, &e.Params, r.lossSum/float64(since)))
}

// MeanScale returns the mean of the scales' sizes, or NaN if there are none.
func MeanScale(p quant.Params) float32 {
	sum := 0.0
	for _, scale := range p.Scale {
		sum += math.Abs(float64(scale)) // those of q4_0 have a sign
	}
	return float32(sum / float64(len(p.Scale)))
}

// flip follows one weight's level. Levels are only compared, so they may wrap.
type flip struct {
	level, left uint16
	recent      uint8 // the steps for which it still counts as oscillating
}

func (f *flip) moveTo(level uint16) {
	if f.recent > 0 {
		f.recent--
	}
	if level == f.level {
		return
	}
	if level == f.left {
		f.recent = OscillationSteps
	}
	f.level, f.left = level, f.level
}

func (r *Run) followFlips(q *quantizers) error {
	for layer := range Layers {
		levels, err := q.levels(Weights(layer))
		if err != nil {
			return err
		}
		if r.flips[layer] == nil {
			for _, level := range levels {
				r.flips[layer] = append(r.flips[layer], flip{level: uint16(level), left: uint16(level)})
			}
		}
		for i, level := range levels {
			r.flips[layer][i].moveTo(uint16(level))
		}
	}
	return nil
}

// levels returns a site's codes less their zero points, since a new zero point
// renumbers the codes but moves no weight. It is nil for a site in float.
func (q *quantizers) levels(site Site) ([]int32, error) {
	if q.used[site] == nil {
		return nil, nil
	}
	codes, err := q.used[site].Codes(q.x[site])
	params := q.params[site]
	if err != nil || params.Format != quant.Int || params.ZeroPoint == nil {
		return codes, err
	}
	layout, err := compute.Granularity(params.Granularity).Layout(q.x[site].Shape())
	for i, set := 0, 0; err == nil && i < len(codes); i++ {
		if len(params.ZeroPoint) > 1 {
			set = layout.SetOf(i)
		}
		codes[i] -= int32(params.ZeroPoint[set])
	}
	return codes, err
}

// Oscillating returns the share of the weights that oscillate, in each layer and in all.
func (r *Run) Oscillating() (layers [Layers]float64, all float64) {
	total := 0
	for layer, flips := range r.flips {
		count := 0.0
		for _, f := range flips {
			if f.recent > 0 {
				count++
			}
		}
		layers[layer] = count / math.Max(float64(len(flips)), 1)
		all, total = all+count, total+len(flips)
	}
	return layers, all / float64(max(total, 1))
}
