package lm

import (
	"context"
	"errors"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

func TestMethodsChangeNothingButTheRounding(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		for _, name := range []string{"gpt2", "llama", "qwen3"} {
			m := load(t, d, name)
			e, q, fine := newEvaluator(t, m, randomText(1, 2)), newQuantized(t, m), grid{Bits: 16}
			for _, method := range []ptq.Method{{Rotate: true}, {Algorithm: ptq.AWQ, Rotate: true}, {Algorithm: ptq.GPTQ, Smooth: true, SmoothAlpha: 0.8}, {}} {
				r := uniform(m, fine.per(quant.PerChannel(0)), true)
				delete(r.Weights, 1) // a float layer beside treated ones, and one whose input alone is quantized
				delete(r.Weights, 2)
				r.Method, r.Inputs, r.Activations, r.Static = method, map[int]bool{2: true, 4: true}, fine.config(), true
				if kl := must(e.Evaluate(t.Context(), must(q.Follow(t.Context(), r, e.Text)))).KL().Mean; !(kl < 1e-5) {
					t.Errorf("%s with %+v: KL is %g at 16 bits", name, method, kl)
				}
			}
		}
	})
}

func TestAResultDoesNotDependOnTheRecipesBefore(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		m := load(t, d, "llama")
		e, used := newEvaluator(t, m, randomText(1, 2)), newQuantized(t, m)
		stopped, stop := context.WithCancel(t.Context())
		stop()
		gptq, smooth := ptq.Method{Algorithm: ptq.GPTQ}, ptq.Method{Smooth: true, SmoothAlpha: 0.5}
		for i, c := range []struct {
			ptq.Method
			bits int
			seed int64
		}{{ptq.Method{}, 3, 2}, {gptq, 3, 2}, {gptq, 3, 3}, {gptq, 4, 3}, {smooth, 4, 3}, {smooth, 4, 3}, {ptq.Method{}, 4, 3}, {ptq.Method{}, 3, 3}} {
			r, calibration := uniform(m, grid{Bits: c.bits}.per(quant.PerChannel(0)), false), randomText(c.seed, 8)
			r.Method, r.Inputs, r.Activations, r.Static = c.Method, map[int]bool{1: true}, grid{Bits: 4}.config(), true
			if _, err := used.Follow(stopped, r, calibration); err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			kl := func(q *Quantized) float64 {
				return must(e.Evaluate(t.Context(), must(q.Follow(t.Context(), r, calibration)))).KL().Mean
			}
			if got, want := kl(used), kl(newQuantized(t, m)); got != want {
				t.Errorf("recipe %d gives KL %g, and from a fresh start %g", i, got, want)
			}
		}
	})
}
