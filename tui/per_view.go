package tui

import (
	"github.com/quantscope/quantscope/internal/lab"
)

// viewKnobs are the knobs that matter most in each view. The first is selected
// when the view opens.
var viewKnobs = map[string][]string{
	lab.QuantizeView: {"bits", "scale", "zero-point", "symmetric", "signed", "reduce-range",
		"observer", "averaging", "observe", "fake-quant", "data", "backend"},
	lab.ObserveView: {"observer", "averaging", "percentile", "observe", "fake-quant", "race",
		"speed", "bits", "symmetric", "data", "slices", "backend"},
	lab.GradientsView: {"gradient", "overlay", "scale", "zero-point", "bits", "optimizer",
		"learning-rate", "zero-point-rate", "grad-factor", "reduction", "weight-target", "weight-rate"},
	lab.InspectView: {"index", "value", "bits", "scale", "zero-point", "symmetric",
		"signed", "float-zero-point", "format", "gradient", "data", "backend"},
	lab.ChannelsView: {"channel", "axis", "group", "bits", "symmetric", "format",
		"observer", "percentile", "data", "size", "slices", "backend"},
	lab.ModelView: {"bits", "format", "axis", "group", "symmetric", "observer",
		"sort", "reverse", "filter", "judge", "survey", "backend"},
	lab.TrainView: {"bits", "layer-1-bits", "layer-2-bits", "layer-3-bits", "gradient", "observer",
		"observe", "symmetric", "axis", "activations", "train-rate", "seed"},
}

func knobsOf(view string) []string {
	if own := viewKnobs[view]; own != nil {
		return own
	}
	return viewKnobs[lab.QuantizeView]
}

var sideMetrics = metricsNamed("sqnr-db", "mse", "clipped", "flushed", "codes-used", "clipping-share", "bits-per-value", "non-finite")

// viewMetrics replace them in the views that are not about the current batch.
var viewMetrics = map[string][]lab.Metric{
	lab.ModelView: metricsNamed("worst-median-db", "worst-sqnr-db", "wiped-rows", "model-bits", "model-size", "tensors"),
	lab.TrainView: metricsNamed("ptq-drop", "qat-drop", "became-wrong", "oscillating", "compression", "model-bytes", "qat-loss", "train-steps"),
}

// shortLabels stand in where a pin leaves little room. A label cut short can say the opposite: "accuracy …".
var shortLabels = map[string]string{
	"ptq-drop": "lost", "qat-drop": "lost now", "oscillating": "oscillate", "compression": "× smaller", "qat-loss": "loss",
	"codes-used": "codes", "clipping-share": "clip/MSE", "bits-per-value": "bits", "non-finite": "NaN, inf",
}

// labelIn does not depend on the value, so that a label holds still while that moves.
func labelIn(width int, metric lab.Metric) string {
	const valueWidth = len(" 36.4 pt")
	if short, ok := shortLabels[metric.Name]; ok && len(metric.Label)+valueWidth > width {
		return short
	}
	return metric.Label
}

func (s *screen) metrics() []lab.Metric {
	if own := viewMetrics[s.snapshot.View]; own != nil {
		return own
	}
	return sideMetrics
}

func metricsNamed(names ...string) (metrics []lab.Metric) {
	for _, name := range names {
		metric, err := lab.LookUpMetric(name)
		if err != nil {
			panic(err)
		}
		metrics = append(metrics, metric)
	}
	return metrics
}
