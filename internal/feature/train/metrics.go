package train

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
)

func metrics() []lab.Metric {
	metrics := []lab.Metric{
		fromTraining("float-accuracy", "float", lab.Accuracy, 1, "The float network's accuracy on the held-out digits.",
			func(t *Charts) float64 { return t.Float.Accuracy }),
		fromTraining("ptq-accuracy", "post-training", lab.Accuracy, 1, "Its accuracy after post-training quantization.",
			func(t *Charts) float64 { return t.PTQ.Accuracy }),
		fromTraining("qat-accuracy", "trained", lab.Accuracy, 1, "Its accuracy after the quantization-aware training so far.",
			func(t *Charts) float64 { return t.QAT.Accuracy }),
		fromTraining("ptq-drop", "accuracy lost", lab.Points, -1, "The float accuracy less the post-training one.",
			func(t *Charts) float64 { return t.Float.Accuracy - t.PTQ.Accuracy }),
		fromTraining("qat-drop", "still lost", lab.Points, -1, "The float accuracy less the trained one.",
			func(t *Charts) float64 { return t.Float.Accuracy - t.QAT.Accuracy }),
		fromTraining("qat-loss", "held-out loss", lab.Plain, -1, "The trained network's cross-entropy on the held-out digits.",
			func(t *Charts) float64 { return t.QAT.Loss }),
		fromTraining("train-steps", "steps", lab.Whole, 0, "The steps of quantization-aware training taken.",
			func(t *Charts) float64 { return float64(t.Steps) }),
		fromTraining("oscillating", "oscillating", lab.Fraction, -1,
			fmt.Sprintf("The share of the weights that went back to the level they last left, within %d steps.", network.OscillationSteps),
			func(t *Charts) float64 { return t.Oscillating }),
		fromTraining("weights-zeroed", "weights at 0", lab.Fraction, 0, "The share of the trained network's weights that round to 0.",
			(*Charts).zeroed),
		fromTraining("scale-change", "scales", lab.Fraction, 0, "The trained network's scales as a share of the post-training ones, on average.",
			(*Charts).scaleChange),
		fromTraining("became-wrong", "became wrong", lab.Whole, -1, "The held-out digits that the float network reads right, and the quantized one wrong.",
			func(t *Charts) float64 { return float64(t.Wrong) }),
		fromTraining("model-bytes", "bytes", lab.Whole, -1, "The quantized network's size, with its biases, scales and zero points.",
			func(t *Charts) float64 { return float64(t.PTQ.Bytes) }).Counted("byte", "bytes"),
		fromTraining("compression", "times smaller", lab.Plain, 1, "The float network's size over the quantized one's.",
			(*Charts).compression).Counted("times", "times"),
	}
	for layer := range network.Layers {
		metrics = append(metrics, fromTraining(fmt.Sprintf("layer-%d-accuracy", layer+1), fmt.Sprintf("layer %d alone", layer+1), lab.Accuracy, 1,
			fmt.Sprintf("The post-training accuracy with only layer %d quantized.", layer+1),
			func(t *Charts) float64 { return t.Layers[layer].Alone }))
	}
	return metrics
}

func fromTraining(name, label string, unit lab.Unit, better int, help string, of func(*Charts) float64) lab.Metric {
	return lab.NewMetric(View, name, label, unit, help, func(t *Charts) float64 {
		if t.Unavailable != "" {
			return math.NaN()
		}
		return of(t)
	}).Compared(better)
}

func (t *Charts) compression() float64 { return float64(t.Float.Bytes) / float64(t.PTQ.Bytes) }

func (t *Charts) zeroed() float64 {
	var zeroed, all float64
	for layer := range network.Layers {
		outputs, inputs := network.Shape(layer)
		count := float64(outputs * inputs)
		zeroed, all = zeroed+float64(count*t.QAT.Measured[network.Weights(layer)].Flushed), all+count
	}
	return zeroed / all
}

func (t *Charts) scaleChange() float64 {
	var sum, count float64
	for site, params := range t.PTQ.Params {
		if params.Scale != nil {
			sum, count = sum+float64(network.MeanScale(t.QAT.Params[site])/network.MeanScale(params)), count+1
		}
	}
	return sum / count
}
