package lm

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/transformer"
)

// Sampler draws tokens by the Gumbel-max trick: the one whose logit over
// Temperature, plus its own noise, is greatest. The noise depends on the seed, the step
// and the token alone, so two models part only where their predictions do.
type Sampler struct {
	Seed        uint64
	Temperature float64 // 0 takes the likeliest
}

// Draw returns the token at a step.
func (s Sampler) Draw(logits []float32, step int) (token int32) {
	const hopeless = 20 // nats below the likeliest: one draw in 5e8
	peak, best := float64(slices.Max(logits)), math.Inf(-1)
	for id, logit := range logits {
		if gap := float64(logit) - peak; gap >= -hopeless*s.Temperature {
			random := rand.NewPCG(s.Seed<<32^uint64(step), uint64(id))
			random.Uint64() // the first draws of neighbouring seeds are alike
			draw := random.Uint64()
			// The noise is at most -ln(1 - uniform), which the draw's leading ones bound. That spares most logarithms.
			if gap+s.Temperature*math.Ln2*float64(bits.LeadingZeros64(^draw)+1) < best {
				continue
			}
			uniform := (float64(draw>>11) + 0.5) / (1 << 53)
			if score := gap - s.Temperature*math.Log(-math.Log(uniform)); score > best {
				token, best = int32(id), score
			}
		}
	}
	return token
}

// Generate continues a prompt by at most n tokens, and by fewer if the model's
// context ends or emit returns false.
func Generate(ctx context.Context, side Side, prompt []int32, n int, s Sampler, emit func(token int32) bool) error {
	m := side.Model
	if len(prompt) == 0 {
		return errors.New("the prompt is empty")
	}
	n = min(n, m.MaxContext-len(prompt)+1)
	p, err := m.NewPass(len(prompt), len(prompt)+max(n-1, 0))
	if err != nil {
		return err
	}
	defer p.Free()
	p.Changes = side.Changes
	stream, onDevice, logits := p.Matrix(len(prompt), m.Width), p.Matrix(1, m.Vocabulary), make([]float32, m.Vocabulary)
	cache, err := p.NewCache()
	quiet := job.Quiet(ctx)
	for step, tokens := 0, prompt; err == nil && step < n; step++ {
		err = cmp.Or(
			job.Step(ctx, step, n),
			p.Run(quiet, transformer.Stream{Matrix: firstRows(stream, len(tokens)), Sequences: 1, Cache: cache}, tokens),
			p.Logits(onDevice, stream.Window(len(tokens)-1, 1, 0, m.Width)),
			compute.KernelsOf(m.Device).Download(device.Bytes(logits), onDevice.Data),
		)
		if tokens = []int32{s.Draw(logits, step)}; err == nil && !emit(tokens[0]) {
			break
		}
	}
	return err
}
