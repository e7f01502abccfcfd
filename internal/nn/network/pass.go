package network

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/nn/digits"
)

// pass is one way through the network and back.
type pass struct {
	quantizers *quantizers // nil for float

	inputs, weights [Layers]matrix // as they were multiplied
	sums            [Layers]matrix // each layer's output, before ReLU
	gradient        matrix         // of the loss, for the last layer's output
	score           Score
}

func (p *pass) forward(parameters parameters, set digits.Set) (err error) {
	x := matrix{set.Pixels, set.Len(), digits.Pixels}
	for layer := range Layers {
		weights, bias := parameters.layer(layer)
		if layer > 0 {
			x = relu(p.sums[layer-1])
		}
		if p.inputs[layer], err = p.quantizers.forward(Input(layer), x); err != nil {
			return err
		}
		if p.weights[layer], err = p.quantizers.forward(Weights(layer), weights); err != nil {
			return err
		}
		p.sums[layer] = p.inputs[layer].times(p.weights[layer].transposed())
		for i := range x.rows {
			add(p.sums[layer].row(i), bias)
		}
	}
	p.score, p.gradient = crossEntropy(p.sums[Layers-1], set.Labels)
	return nil
}

// backward returns the loss's gradients. Those of the scales stay with the quantizers.
func (p *pass) backward() (parameters, error) {
	gradients, dy := make(parameters, offset(Layers)), p.gradient
	for layer := Layers - 1; ; layer-- {
		weights, bias := gradients.layer(layer)
		for i := range dy.rows {
			add(bias, dy.row(i))
		}
		dw, err := p.quantizers.backward(Weights(layer), dy.transposed().times(p.inputs[layer]))
		copy(weights.values, dw.values)
		if err != nil || layer == 0 {
			return gradients, err
		}
		if dy, err = p.quantizers.backward(Input(layer), dy.times(p.weights[layer])); err != nil {
			return nil, err
		}
		for i, sum := range p.sums[layer-1].values {
			dy.values[i] = ifPositive(sum, dy.values[i])
		}
	}
}

func relu(x matrix) matrix {
	y := newMatrix(x.rows, x.columns)
	for i, v := range x.values {
		y.values[i] = ifPositive(v, v)
	}
	return y
}

// ifPositive returns value if test > 0, and else 0. In integers it needs no
// branch, which would be mispredicted half the time.
func ifPositive(test, value float32) float32 {
	bits := math.Float32bits(value)
	if int32(math.Float32bits(test)) <= 0 {
		bits = 0
	}
	return math.Float32frombits(bits)
}

func add(sum, values []float32) {
	for i, v := range values {
		sum[i] += v
	}
}

// crossEntropy scores the logits, and returns the mean loss's gradient for them.
func crossEntropy(logits matrix, labels []uint8) (Score, matrix) {
	n := float64(len(labels))
	score, gradient := Score{Guesses: make([]uint8, len(labels))}, newMatrix(logits.rows, logits.columns)
	for i, label := range labels {
		row := logits.row(i)
		top := slices.Max(row)
		var odds [digits.Classes]float64
		total := 0.0
		for class, logit := range row {
			odds[class] = exp(float64(logit) - float64(top))
			total += odds[class]
		}
		total = max(total, 1) // it is less only if the logits have overflowed
		odds[label] -= total
		for class := range row {
			gradient.row(i)[class] = float32(odds[class] / total / n)
		}
		score.Loss += (math.Log(total) + float64(top) - float64(row[label])) / n
		if score.Guesses[i] = uint8(max(slices.Index(row, top), 0)); score.Guesses[i] == label {
			score.Accuracy++
		}
	}
	score.Accuracy /= n
	return score, gradient
}
