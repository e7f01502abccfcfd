package language_test

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/quant"
)

func TestMethodsApplyToTheWholeModel(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief+"windows=16 bits=3 group=32 layers=layers.0")
		plain, gptq := b.Do().metric("kl"), b.Do("algorithm gptq")
		if !(gptq.metric("kl") < 0.8*plain) || !strings.Contains(gptq.Label, "gptq") {
			t.Errorf("%s gives KL %v, and rounding %v", gptq.Label, gptq.metric("kl"), plain)
		}
		near(t, "the KL after undo", b.Do("undo").metric("kl"), plain, 0)
	})
}

// At 16 bits the step is 2⁻¹⁶ of the range, whatever has been done to the weight before.
func TestTheMapUndoesATransformBeforeItComparesWeights(t *testing.T) {
	s := open(t, quant.CPU(), brief+"bits=16 sensitivity=on layers=layers.0.mlp.up smooth=0.5 rotate=true").Do()
	if !(s.metric("layer-sqnr-db") > 70) || !(s.metric("kl") < 1e-5) {
		t.Errorf("SQNR %v, KL %v", s.metric("layer-sqnr-db"), s.metric("kl"))
	}
}

func TestALiveScreenDoesNotWaitForAMethod(t *testing.T) {
	b := open(t, quant.CPU(), brief)
	before := b.Settle().metric("kl")
	if s := b.Live("algorithm awq"); !s.Working || s.Doing != language.Fitting || !s.Scores.Stale {
		t.Errorf("%s: %s", s.Doing, s.Insight)
	}
	b.Run("algorithm rtn")
	near(t, "the KL", b.Settle().metric("kl"), before, 0)
}

func TestTheLabelNamesOnlyWhatActs(t *testing.T) {
	for settings, want := range map[string]string{
		"observer=mse": "per tensor, mse", "observer=mse format=nf4": "nf4", "observer=mse layers=none": "float weights",
		"layers=lm_head algorithm=gptq activation-bits=8": "lm_head, A8 token", "layers=embed rotate=true activation-bits=8": "layers embed",
	} {
		if label := open(t, quant.CPU(), brief+settings).Do().Label; !strings.HasSuffix(label, want) {
			t.Errorf("%s is labelled %q", settings, label)
		}
	}
}
