package network

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/internal/nn/optimizer"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// scripts/record_training.py records this from PyTorch.
//
//go:embed testdata/step.safetensors
var stepFixture []byte

// The fixture's cases.
const (
	startCase = iota
	steCase
	learnableCase
	lsqCase
	adamCase
)

func recorded(t *testing.T, index int, name string) []float32 {
	t.Helper()
	file := must(tensorfile.Decode(stepFixture, "the fixture"))
	defer file.Close()
	values, err := file.Read(nil, fmt.Sprintf("%d/%s", index, name))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// agree allows for the order of sums: a ten-thousandth of the largest value.
func agree[T float32 | float64](t *testing.T, index int, name string, got ...T) {
	t.Helper()
	want := recorded(t, index, name)
	largest := float64(max(slices.Max(want), -slices.Min(want)))
	if len(got) != len(want) || largest == 0 {
		t.Fatalf("%s has %d values, and PyTorch's has %d up to %v", name, len(got), len(want), largest)
	}
	for i := range want {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= 1e-4*largest) {
			t.Fatalf("%s[%d] = %v, but PyTorch has %v", name, i, got[i], want[i])
		}
	}
}

func siteName(site Site) string {
	if site.IsWeights() {
		return fmt.Sprint("weights", site.Layer())
	}
	return fmt.Sprint("input", site.Layer())
}

// recordedRun is a run as it stood before PyTorch's step.
func recordedRun(t *testing.T, index int, rule quant.Rule) *Run {
	r := &Run{rule: rule, plan: uniformPlan(quant.MovingAverage, 2, 3, 4)}
	for layer := range Layers {
		r.parameters = slices.Concat(r.parameters, recorded(t, startCase, fmt.Sprint("weights", layer)), recorded(t, startCase, fmt.Sprint("bias", layer)))
	}
	for site := Weights(0); site < Sites; site++ {
		s, name, grid := &r.sites[site], siteName(site), r.plan[site].Observer.Grid
		if rule == quant.StraightThrough {
			ends := recorded(t, index, name+".range")
			s.observer = quant.ObserverState{Min: ends[:1], Max: ends[1:]}
			continue
		}
		s.params = quant.Params{Grid: grid, Scale: recorded(t, index, name+".scale")}
		switch {
		case rule == quant.LSQ && site.IsWeights():
			s.params.Format, s.params.Grid = quant.IntLSQ, quant.Signed(grid.Bits())
		case rule == quant.LSQ:
			s.params.Format = quant.IntLSQ
		case site.IsWeights():
			s.params.Granularity, s.params.ZeroPoint = quant.PerChannel(0), recorded(t, index, name+".zero_point")
		}
	}
	return r
}

func TestAStepMatchesAutograd(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, device *quant.Device) {
		for index, rule := range map[int]quant.Rule{steCase: quant.StraightThrough, learnableCase: quant.Learnable, lsqCase: quant.LSQ} {
			t.Run(rule.String(), func(t *testing.T) { checkStep(t, device, index, rule) })
		}
	})
}

func checkStep(t *testing.T, device *quant.Device, index int, rule quant.Rule) {
	r, tuning := recordedRun(t, index, rule), Tuning{Observe: true, Averaging: 0.25, Factor: 1}
	if rule == quant.LSQ {
		tuning.Factor = quant.AutoFactor
	}
	q := r.quantizers(device, false)
	defer q.free()
	loss, gradients, err := r.differentiate(q, &tuning, digits.Load().Training.Slice(0, batchSize))
	if err != nil {
		t.Fatal(err)
	}
	agree(t, index, "loss", loss)
	for layer := range Layers {
		weights, bias := gradients.layer(layer)
		agree(t, index, fmt.Sprintf("weights%d.grad", layer), weights.values...)
		agree(t, index, fmt.Sprintf("bias%d.grad", layer), bias...)
	}
	for site := Weights(0); site < Sites; site++ {
		agree(t, index, siteName(site)+".scale", q.params[site].Scale...)
		if rule != quant.StraightThrough {
			agree(t, index, siteName(site)+".scale.grad", q.gradients[site].Scale...)
		}
		if rule == quant.Learnable && site.IsWeights() {
			agree(t, index, siteName(site)+".zero_point.grad", q.gradients[site].ZeroPoint...)
		}
	}
}

func TestAdamMatchesPyTorch(t *testing.T) {
	var adam optimizer.VectorAdam
	parameters := make([]float32, 8)
	for gradients := range slices.Chunk(recorded(t, adamCase, "gradients"), len(parameters)) {
		adam.Step(parameters, gradients, 0.01)
	}
	agree(t, adamCase, "parameters", parameters...)
}
