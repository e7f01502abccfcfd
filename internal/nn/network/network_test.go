package network

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/quant"
)

var raceDetector bool

// briefSteps are enough for the tests that do not judge accuracy.
const briefSteps = 50

var briefFloat = sync.OnceValue(func() *Float { return train(digits.Load(), 1, briefSteps) })

var testTuning = Tuning{
	Rate: 0.001, Observe: true, Averaging: 0.01, Adam: true, Factor: 1,
	ScaleRate:     func(scale float64) float64 { return 0.02 * scale },
	ZeroPointRate: func(float64, quant.Grid) float64 { return 0.05 },
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func uniformPlan(method quant.Method, bits ...int) (plan Plan) {
	for site := Weights(0); site < Sites; site++ {
		plan[site] = Spec{On: true, Observer: quant.ObserverConfig{Method: method, Grid: quant.Unsigned(bits[site.Layer()])}}
	}
	return plan
}

func twoBits(c *Calibrator, method quant.Method, rule quant.Rule, steps int) *Run {
	return must(must(c.Start(uniformPlan(method, 2, 2, 2), rule)).Advanced(c.Device, testTuning, steps))
}

// learned is all that training has changed.
func learned(r *Run) string { return fmt.Sprint(r.parameters, r.sites, r.adam, r.flips) }

// lateAccuracy averages a curve's last fifth, since weights that flip move
// the accuracy by a point or two from step to step.
func lateAccuracy(curve []Point) (mean float64) {
	late := curve[len(curve)*4/5:]
	for _, point := range late {
		mean += point.Accuracy / float64(len(late))
	}
	return mean
}

func TestTrainingWinsBackWhatTwoBitsLose(t *testing.T) {
	if raceDetector || testing.Short() {
		t.Skip("three whole runs take too long")
	}
	devicetest.Each(t, func(t *testing.T, device *quant.Device) {
		for seed := uint64(1); seed <= 3; seed++ {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				t.Parallel()
				c := &Calibrator{Float: Train(digits.Load(), seed), Device: device}
				float, ptq := c.Float.Score.Accuracy, must(c.Quantize(uniformPlan(quant.MinMax, 2, 2, 2))).Accuracy
				lsq := lateAccuracy(twoBits(c, quant.MinMax, quant.LSQ, 1000).Curve)
				t.Logf("float %.1f %%, post-training %.1f %%, LSQ %.1f %%", 100*float, 100*ptq, 100*lsq)
				if float < 0.95 || ptq > float-0.2 || lsq < float-0.03 {
					t.Error("float should reach 95 %, post-training lose 20 points, and LSQ come back")
				}
			})
		}
	})
}

func TestHeldOutDigitsAreNeverLearnedFrom(t *testing.T) {
	data := digits.Load()
	for i := range data.HeldOut.Pixels {
		data.HeldOut.Pixels[i] = 100
	}
	clear(data.HeldOut.Labels)
	clean, spoiled := &Calibrator{Float: briefFloat(), Device: quant.CPU()}, &Calibrator{Float: train(data, 1, briefSteps), Device: quant.CPU()}
	if !slices.Equal(clean.Float.parameters, spoiled.Float.parameters) || spoiled.Float.Score.Loss == clean.Float.Score.Loss {
		t.Error("the held-out digits must change the score, and nothing else")
	}
	for _, method := range quant.Methods() {
		plan := uniformPlan(method, 2, 3, 4)
		if fmt.Sprint(must(clean.Quantize(plan)).Params) != fmt.Sprint(must(spoiled.Quantize(plan)).Params) {
			t.Errorf("the %v observer has seen held-out digits", method)
		}
	}
	for _, rule := range quant.Rules() {
		if learned(twoBits(clean, quant.MinMax, rule, firstStride+1)) != learned(twoBits(spoiled, quant.MinMax, rule, firstStride+1)) {
			t.Errorf("training by %v has seen held-out digits", rule)
		}
	}
}

func TestStepsCanBeSplitAndRunsNeverChange(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, device *quant.Device) {
		c := &Calibrator{Float: briefFloat(), Device: device}
		for _, rule := range []quant.Rule{quant.StraightThrough, quant.Learnable, quant.LSQ} {
			whole, part := twoBits(c, quant.MSE, rule, 12), twoBits(c, quant.MSE, rule, 5)
			before := learned(part)
			rest := must(part.Advanced(device, testTuning, 7))
			if learned(rest) != learned(whole) || fmt.Sprint(rest.Curve) != fmt.Sprint(whole.Curve) {
				t.Errorf("%v: 5 and 7 steps are not 12", rule)
			}
			if learned(part) != before {
				t.Errorf("%v: going on changed the earlier run", rule)
			}
		}
	})
}

func TestALongCurveIsThinned(t *testing.T) {
	r := twoBits(&Calibrator{Float: briefFloat(), Device: quant.CPU()}, quant.MinMax, quant.LSQ, 0)
	for len(r.Curve) < maxPoints {
		r.Curve = append(r.Curve, Point{Step: len(r.Curve) * firstStride})
	}
	r.Steps = maxPoints*firstStride - 1
	curve := must(r.Advanced(quant.CPU(), testTuning, 1+2*firstStride)).Curve
	for i, point := range curve {
		if point.Step != 2*firstStride*i || len(curve) != maxPoints/2+2 {
			t.Fatalf("point %d of %d is at step %d", i, len(curve), point.Step)
		}
	}
}

func TestOnlyAReturnIsAnOscillation(t *testing.T) {
	var f flip
	for _, level := range []uint16{0, 1, 1, 2, 3} {
		if f.moveTo(level); f.recent > 0 {
			t.Fatalf("a steady climb to %d oscillates", level)
		}
	}
	for step := range OscillationSteps + 1 {
		if f.moveTo(2); (f.recent > 0) != (step < OscillationSteps) {
			t.Fatalf("%d steps after a return, recent is %d", step, f.recent)
		}
	}
}

func TestExp(t *testing.T) {
	for x := -39.9; x <= 0; x += 0.0137 {
		if got := exp(x); math.Abs(got/math.Exp(x)-1) > 1e-10 {
			t.Fatalf("exp(%v) = %v", x, got)
		}
	}
}

func BenchmarkFloatTraining(b *testing.B) {
	for b.Loop() {
		Train(digits.Load(), 1)
	}
}

func BenchmarkPostTrainingQuantization(b *testing.B) {
	float := Train(digits.Load(), 1)
	for b.Loop() {
		must((&Calibrator{Float: float, Device: quant.CPU()}).Quantize(uniformPlan(quant.MinMax, 2, 2, 2)))
	}
}

func Benchmark1000StepsOfLSQ(b *testing.B) {
	c := &Calibrator{Float: Train(digits.Load(), 1), Device: quant.CPU()}
	for b.Loop() {
		twoBits(c, quant.MinMax, quant.LSQ, 1000)
	}
}
