package train

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

func insight(s state, t *Charts) string {
	const noise = 0.01 // under four of the held-out digits
	if t.Unavailable != "" {
		return t.Unavailable
	}
	lost, left := t.Float.Accuracy-t.PTQ.Accuracy, t.Float.Accuracy-t.QAT.Accuracy
	after := "After " + numfmt.Plural(t.Steps, "step", "steps")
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
			numfmt.Points(lost), t.Weakest()+1, numfmt.Points(t.Float.Accuracy-t.Layers[t.Weakest()].Alone))
	case t.Steps == 0:
		return fmt.Sprintf("Quantization costs %s points of accuracy. Training may win them back.", numfmt.Points(lost))
	case left-lost >= noise && s.Optimizer == lab.SGD && s.GradFactor.Set && lab.UnlessLearning(s.State) == "":
		return fmt.Sprintf("%s the network is %s points worse: a scale's gradient sums over a layer, too much for sgd. Try grad-factor auto.", after, numfmt.Points(left-lost))
	case left-lost >= noise:
		return fmt.Sprintf("%s the network is %s points worse than with no training at all.", after, numfmt.Points(left-lost))
	case lost < noise:
		return after + " there is little to see: quantization cost under a point." + advice
	case lost-left < noise:
		return fmt.Sprintf("%s training has not yet won back the %s points that quantization cost.", after, numfmt.Points(lost))
	}
	share := numfmt.Points(lost-left) + " of the"
	if left <= 0 {
		share = "all"
	}
	return fmt.Sprintf("%s training has won back %s %s points lost, and %s of the weights oscillate.",
		after, share, numfmt.Points(lost), numfmt.Percent(t.Oscillating))
}
