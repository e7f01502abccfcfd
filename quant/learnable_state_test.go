package quant_test

import (
	"os"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/quant"
)

// PyTorch saved the zero points 3.6, 7.5, 8.5 and -0.7, with observer_enabled on and static_enabled off.
func TestALearnableStateLoadsAsItIsUsed(t *testing.T) {
	m := must(quant.CPU().NewFakeQuantize(quant.ObserverConfig{Grid: quant.Unsigned(4), Granularity: quant.PerChannel(0)}))
	file := must(os.Open("../internal/checkpoint/qat/testdata/learnable.safetensors"))
	defer file.Close()
	check(m.LoadState(file))
	if s := must(m.State()); s.Observe || !slices.Equal(s.ZeroPoint, []float32{4, 8, 8, 0}) {
		t.Errorf("observe is %v, and the zero points are %v", s.Observe, s.ZeroPoint)
	}
}
