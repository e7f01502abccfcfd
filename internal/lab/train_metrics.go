package lab

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func trainMetrics() []Metric {
	metrics := []Metric{
		fromTraining("float-accuracy", "float", Accuracy, 1, "The float network's accuracy on the held-out digits.",
			func(t *TrainCharts) float64 { return t.Float.Accuracy }),
		fromTraining("ptq-accuracy", "post-training", Accuracy, 1, "Its accuracy after post-training quantization.",
			func(t *TrainCharts) float64 { return t.PTQ.Accuracy }),
		fromTraining("qat-accuracy", "trained", Accuracy, 1, "Its accuracy after the quantization-aware training so far.",
			func(t *TrainCharts) float64 { return t.QAT.Accuracy }),
		fromTraining("ptq-drop", "accuracy lost", Points, -1, "The float accuracy less the post-training one.",
			func(t *TrainCharts) float64 { return t.Float.Accuracy - t.PTQ.Accuracy }),
		fromTraining("qat-drop", "still lost", Points, -1, "The float accuracy less the trained one.",
			func(t *TrainCharts) float64 { return t.Float.Accuracy - t.QAT.Accuracy }),
		fromTraining("qat-loss", "held-out loss", Plain, -1, "The trained network's cross-entropy on the held-out digits.",
			func(t *TrainCharts) float64 { return t.QAT.Loss }),
		fromTraining("train-steps", "steps", Whole, 0, "The steps of quantization-aware training taken.",
			func(t *TrainCharts) float64 { return float64(t.Steps) }),
		fromTraining("oscillating", "oscillating", Fraction, -1,
			fmt.Sprintf("The share of the weights that went back to the level they last left, within %d steps.", network.OscillationSteps),
			func(t *TrainCharts) float64 { return t.Oscillating }),
		fromTraining("weights-zeroed", "weights at 0", Fraction, 0, "The share of the trained network's weights that round to 0.",
			(*TrainCharts).zeroed),
		fromTraining("scale-change", "scales", Fraction, 0, "The trained network's scales as a share of the post-training ones, on average.",
			(*TrainCharts).scaleChange),
		fromTraining("became-wrong", "became wrong", Whole, -1, "The held-out digits that the float network reads right, and the quantized one wrong.",
			func(t *TrainCharts) float64 { return float64(t.Wrong) }),
		fromTraining("model-bytes", "bytes", Whole, -1, "The quantized network's size, with its biases, scales and zero points.",
			func(t *TrainCharts) float64 { return float64(t.PTQ.Bytes) }),
		fromTraining("compression", "times smaller", Plain, 1, "The float network's size over the quantized one's.",
			(*TrainCharts).compression),
	}
	for layer := range network.Layers {
		metrics = append(metrics, fromTraining(fmt.Sprintf("layer-%d-accuracy", layer+1), fmt.Sprintf("layer %d alone", layer+1), Accuracy, 1,
			fmt.Sprintf("The post-training accuracy with only layer %d quantized.", layer+1),
			func(t *TrainCharts) float64 { return t.Layers[layer].Alone }))
	}
	return metrics
}

func fromTraining(name, label string, unit Unit, better int, help string, of func(*TrainCharts) float64) Metric {
	metric := fromView(TrainView, name, label, unit, help, func(s *Snapshot) float64 {
		if s.Train == nil || s.Train.Unavailable != "" {
			return notANumber
		}
		return of(s.Train)
	})
	metric.Better = better
	return metric
}

func (t *TrainCharts) compression() float64 { return float64(t.Float.Bytes) / float64(t.PTQ.Bytes) }

func (t *TrainCharts) zeroed() float64 {
	var zeroed, all float64
	for layer := range network.Layers {
		outputs, inputs := network.Shape(layer)
		count := float64(outputs * inputs)
		zeroed, all = zeroed+float64(count*t.QAT.Measured[network.Weights(layer)].Flushed), all+count
	}
	return zeroed / all
}

func (t *TrainCharts) scaleChange() float64 {
	var sum, count float64
	for site, params := range t.PTQ.Params {
		if params.Scale != nil {
			sum, count = sum+float64(network.MeanScale(t.QAT.Params[site])/network.MeanScale(params)), count+1
		}
	}
	return sum / count
}

func trainInsight(s *Snapshot) string {
	const noise = 0.01 // under four of the held-out digits
	t := s.Train
	if t.Unavailable != "" {
		return t.Unavailable
	}
	lost, left := t.Float.Accuracy-t.PTQ.Accuracy, t.Float.Accuracy-t.QAT.Accuracy
	after := "After " + plural(t.Steps, "step", "steps")
	advice := " Try fewer bits."
	if s.Format != quant.Int {
		advice = ""
	}
	switch {
	case !s.FakeQuant:
		return "fake-quant is off: the network runs, and trains, in float."
	case t.Steps == 0 && lost < noise:
		return fmt.Sprintf("Quantized, the network is %.1f times smaller and loses under a point of accuracy.", t.compression()) + advice
	case t.Steps == 0 && t.Weakest() >= 0 && t.Float.Accuracy-t.Layers[t.Weakest()].Alone >= noise:
		return fmt.Sprintf("Quantization costs %s points of accuracy. Of the layers taken alone, layer %d costs most: %s.",
			points(lost), t.Weakest()+1, points(t.Float.Accuracy-t.Layers[t.Weakest()].Alone))
	case t.Steps == 0:
		return fmt.Sprintf("Quantization costs %s points of accuracy. Training may win them back.", points(lost))
	case left-lost >= noise && s.Optimizer == sgd && s.GradFactor.Set && unlessLearning(&s.Knobs) == "":
		return fmt.Sprintf("%s the network is %s points worse: a scale's gradient sums over a layer, too much for sgd. Try grad-factor auto.", after, points(left-lost))
	case left-lost >= noise:
		return fmt.Sprintf("%s the network is %s points worse than with no training at all.", after, points(left-lost))
	case lost < noise:
		return after + " there is little to see: quantization cost under a point." + advice
	case lost-left < noise:
		return fmt.Sprintf("%s training has not yet won back the %s points that quantization cost.", after, points(lost))
	}
	share := points(lost-left) + " of the"
	if left <= 0 {
		share = "all"
	}
	return fmt.Sprintf("%s training has won back %s %s points lost, and %s of the weights oscillate.",
		after, share, points(lost), numfmt.Percent(t.Oscillating))
}

// points writes a difference between two accuracies.
func points(difference float64) string { return fmt.Sprintf("%.1f", 100*difference) }
