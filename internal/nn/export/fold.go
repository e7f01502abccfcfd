package export

import (
	"slices"

	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// AWQ and SmoothQuant multiply a weight's columns by scales, and divide its input by
// them. A stored model has no such step, so the division goes to what makes the input:
// a norm's weight and bias, or the rows and the bias of v or up.

// factors rescale a tensor. Either may be nil.
type factors struct {
	rows    []float32 // divide a matrix's rows, or a vector's values
	columns []float32 // multiply
}

func (f factors) apply(values []float32, rows int) {
	cols := len(values) / rows
	for i, divisor := range f.rows {
		for j := range cols {
			values[i*cols+j] /= divisor
		}
	}
	for i := 0; f.columns != nil && i < len(values); i++ {
		values[i] *= f.columns[i%cols]
	}
}

func rescales(r lm.Recipe) bool { return r.Method.Smooth || r.Method.Algorithm == ptq.AWQ }

// rescalesRows reports whether a layer makes the input of the next, and that one has scales.
func rescalesRows(r lm.Recipe, m *transformer.Model, l *transformer.Layer) bool {
	if _, quantized := r.Weights[l.Index+1]; !quantized || l.Block < 0 || !rescales(r) {
		return false
	}
	next := m.Layers[l.Index+1]
	_, unscaled := lm.Sources(&m.Config, next)
	return next.Block >= 0 && next.Shares.Norm == "" && !unscaled
}

// fold returns the factors by tensor name. A quantized weight's columns have theirs already.
func fold(m *transformer.Model, q *lm.Quantized) map[string]factors {
	folded, inputs := map[string]factors{}, map[*transformer.Layer][]float32{}
	for _, l := range m.Layers {
		if scales := q.Transform(l).Scales; scales != nil {
			inputs[l.Shares] = scales
		}
	}
	for _, l := range m.Layers {
		scales := inputs[l.Shares]
		if scales != nil && q.Transform(l).Scales == nil { // a float layer that reads the same input
			folded[l.Name] = factors{columns: scales}
		}
		if scales == nil || l.Shares != l {
			continue
		}
		maker := l.Norm
		if maker == "" {
			before := m.Layers[l.Index-1]
			maker, scales = before.Module(), onRows(m, l, scales, before.Shape[0])
		}
		folded[maker+".weight"] = factors{scales, folded[maker+".weight"].columns}
		folded[maker+".bias"] = factors{rows: scales}
	}
	return folded
}

// onRows gives the scales of l's input to the rows that make it. In GPT-2's qkv those are the last third.
func onRows(m *transformer.Model, l *transformer.Layer, scales []float32, rows int) []float32 {
	divisors := slices.Repeat([]float32{1}, rows)
	sources, _ := lm.Sources(&m.Config, l)
	if sources == nil {
		copy(divisors[rows-len(scales):], scales)
	}
	for column, row := range sources {
		divisors[row] = scales[column]
	}
	return divisors
}
