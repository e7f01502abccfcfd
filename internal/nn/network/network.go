// Package network trains a small classifier of handwritten digits: in float,
// then quantized after training, then with quantization in the loop.
//
// Weights and activations go through package quant on the caller's device. The
// matrix products run here, on the host, in an order that gives the same bits
// on every processor. Nothing that a function returns is modified later.
package network

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/nn/digits"
	"github.com/quantscope/quantscope/internal/nn/optimizer"
)

// The network's depth, and the digits in one step.
const (
	Layers    = 3
	batchSize = 64
)

const (
	floatSteps = 1200
	floatRate  = 0.01 // it falls to 0 over the steps
)

var widths = [Layers + 1]int{digits.Pixels, 64, 32, digits.Classes}

// Shape returns the shape of a layer's weights, as PyTorch stores them.
func Shape(layer int) (outputs, inputs int) { return widths[layer+1], widths[layer] }

// parameters are each layer's weights and then its biases, end to end. Their
// gradients are laid out alike.
type parameters []float32

// offset returns the number of parameters before a layer's.
func offset(layer int) (n int) {
	for i := range layer {
		n += widths[i+1] * (widths[i] + 1)
	}
	return n
}

func (p parameters) layer(layer int) (weights matrix, bias []float32) {
	outputs, inputs := Shape(layer)
	own := p[offset(layer):offset(layer+1)]
	return matrix{own[:outputs*inputs], outputs, inputs}, own[outputs*inputs:]
}

// initialParameters are uniform within ±1/√inputs, as in PyTorch's Linear.
func initialParameters(seed uint64) parameters {
	random, p := rand.NewPCG(seed, synth.Key(seed, math.MaxUint64)), make(parameters, offset(Layers))
	for layer := range Layers {
		for i := offset(layer); i < offset(layer+1); i++ {
			p[i] = float32(float64(int32(random.Uint64())) / (1 << 31) / math.Sqrt(float64(widths[layer])))
		}
	}
	return p
}

// Float is the network after training in float32.
type Float struct {
	Data  digits.Split
	Score Score

	seed       uint64
	parameters parameters
	inputs     [Layers]matrix // what each layer receives for the training digits
}

// DefaultSeed is that of [Default].
const DefaultSeed = 1

// Default returns a network that is trained once, and shared.
var Default = sync.OnceValue(func() *Float { return Train(digits.Load(), DefaultSeed) })

// Train trains a network from scratch, which takes under a second.
func Train(data digits.Split, seed uint64) *Float { return train(data, seed, floatSteps) }

func train(data digits.Split, seed uint64, steps int) *Float {
	f := &Float{Data: data, seed: seed, parameters: initialParameters(seed)}
	var adam optimizer.VectorAdam
	var p pass // without quantizers it cannot fail
	for step := range steps {
		_ = p.forward(f.parameters, f.batch(step))
		gradients, _ := p.backward()
		adam.Step(f.parameters, gradients, floatRate*float64(steps-step)/float64(steps))
	}
	_ = p.forward(f.parameters, data.HeldOut)
	f.Score = p.score
	_ = p.forward(f.parameters, data.Training)
	f.inputs = p.inputs
	return f
}

// batch draws training digits. It depends on the seed and the step alone.
func (f *Float) batch(step int) digits.Set {
	random, from := rand.NewPCG(f.seed, synth.Key(f.seed, uint64(step))), f.Data.Training
	batch := digits.Set{Pixels: make([]float32, 0, batchSize*digits.Pixels), Labels: make([]uint8, 0, batchSize)}
	for range batchSize {
		i := int(random.Uint64() % uint64(from.Len()))
		batch.Pixels, batch.Labels = append(batch.Pixels, from.Image(i)...), append(batch.Labels, from.Labels[i])
	}
	return batch
}

// Tensor returns a site's values. An input has one more axis in front, for the
// whole batches of the training digits.
func (f *Float) Tensor(site Site) (values []float32, shape []int) {
	if site.IsWeights() {
		weights, _ := f.parameters.layer(site.Layer())
		return weights.values, []int{weights.rows, weights.columns}
	}
	input := f.inputs[site.Layer()]
	batches := input.rows / batchSize
	return input.values[:batches*batchSize*input.columns], []int{batches, batchSize, input.columns}
}

// Score is how a network does on some digits.
type Score struct {
	Accuracy float64
	Loss     float64 // the mean cross-entropy
	Guesses  []uint8
}
