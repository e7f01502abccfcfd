package cudabackend_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
)

// model is the shape of a Llama, and of a text for it.
type model struct {
	name                                          string
	blocks, heads, keyHeads, headSize, mlp, words int
	tokens, context                               int // the new ones, and those that the last can see
}

var models = []model{
	{"story", 4, 4, 4, 32, 384, 1024, 256, 256},
	{"135M", 30, 9, 3, 64, 1536, 49152, 512, 512},
	{"135M-generating", 30, 9, 3, 64, 1536, 49152, 1, 512},
	{"1B", 16, 32, 8, 64, 8192, 128256, 4096, 4096},
	{"1B-generating", 16, 32, 8, 64, 8192, 128256, 1, 4096},
}

// layer is one call of a forward pass, with its multiply-adds.
type layer struct {
	name string
	work int
	call func() error
}

// matrixBench makes layers on random data.
type matrixBench struct {
	*rig
	device.MatrixKernels
}

func newMatrixBench(t testing.TB) matrixBench {
	k := compute.KernelsOf(devicetest.CUDA(t))
	return matrixBench{&rig{t: t, k: k, aligned: true}, any(k).(device.MatrixKernels)}
}

func (m matrixBench) random(rows, cols int, gain float64) device.Matrix {
	values := m.alloc(4 * rows * cols)
	m.must(m.k.Generate(values, device.Recipe{Key: uint64(len(m.owned)), Gain: float32(gain)}))
	return device.NewMatrix(values, rows, cols)
}

func (m matrixBench) product(name string, l device.Linear) layer {
	return layer{name, l.Y.Rows * l.Y.Cols * l.X.Cols, func() error { return m.MatMul(l) }}
}

// forward returns a pass in order, and what quantizes its blocks' weights by rows.
func (m matrixBench) forward(s model) (layers, requantize []layer) {
	width, keyWidth := s.heads*s.headSize, s.keyHeads*s.headSize
	activations := func(cols int) device.Matrix { return m.random(s.tokens, cols, 1) }
	x, normal, q, mixed, gate, up := activations(width), activations(width), activations(width), activations(width), activations(s.mlp), activations(s.mlp)
	logits, reference, scores := activations(s.words), activations(s.words), make([]device.TokenScore, s.tokens)
	table, tokens := m.random(s.words, width, 0.05), input(m.rig, make([]int32, s.tokens))
	angles := device.NewMatrix(input(m.rig, slices.Repeat([]float32{math.Sqrt2 / 2}, s.tokens*s.headSize)), s.tokens, s.headSize)
	ranges, scales, zeroPoints := m.random(2, s.mlp, 1), m.alloc(4*s.mlp), m.alloc(4*s.mlp)

	add := func(name string, work int, call func() error) { layers = append(layers, layer{name, work, call}) }
	linear := func(name string, y, x device.Matrix, residual bool) {
		float, w := m.random(y.Cols, x.Cols, 1/math.Sqrt(float64(x.Cols))), m.random(y.Cols, x.Cols, 1/math.Sqrt(float64(x.Cols)))
		layers = append(layers, m.product(name, device.Linear{Y: y, X: x, W: w, Alpha: 1, Add: residual}))
		q := device.Quantizer{Layout: channels(1, w.Rows, w.Cols), Max: 15, Scale: scales, ZeroPoint: zeroPoints}
		lo, hi := ranges.Window(0, 1, 0, w.Rows).Data, ranges.Window(1, 1, 0, w.Rows).Data
		requantize = append(requantize,
			layer{call: func() error { return m.k.Extremes(lo, hi, float.Data, q.Layout) }},
			layer{call: func() error { return m.k.Choose(q, lo, hi, device.Choice{}) }},
			layer{call: func() error { return m.k.FakeQuantize(device.Forward{Quantizer: q, X: float.Data, Y: w.Data}) }})
	}
	norm := device.Norm{Y: normal, X: x, Weight: m.random(1, width, 1).Data, Epsilon: 1e-5}
	normalize := func() error { return m.Normalize(norm) }

	add("gather", 0, func() error { return m.Gather(x, table, tokens, false) })
	for range s.blocks {
		a := device.Attention{Y: mixed, Q: q, K: m.random(s.context, keyWidth, 1), V: m.random(s.context, keyWidth, 1), HeadSize: s.headSize, Sequences: 1}
		k, v := a.K.Window(s.context-s.tokens, s.tokens, 0, keyWidth), a.V.Window(s.context-s.tokens, s.tokens, 0, keyWidth)
		add("normalize", 0, normalize)
		linear("query", q, normal, false)
		linear("key", k, normal, false)
		linear("key", v, normal, false)
		add("rope", 0, func() error { return m.Rope(device.Rope{X: q, Angles: angles}) })
		add("rope", 0, func() error { return m.Rope(device.Rope{X: k, Angles: angles}) })
		add("attend", s.tokens*(2*s.context-s.tokens)*width, func() error { return m.Attend(a) })
		linear("query", x, mixed, true)
		add("normalize", 0, normalize)
		linear("up", gate, normal, false)
		linear("up", up, normal, false)
		add("activate", 0, func() error { return m.Activate(device.Activation{X: gate, Times: up}) })
		linear("down", x, gate, true)
	}
	add("normalize", 0, normalize)
	layers = append(layers, m.product("head", device.Linear{Y: logits, X: normal, W: table, Alpha: 1}))
	add("score", 0, func() error { return m.Score(scores, reference, logits, tokens) })
	return layers, requantize
}

// timeLayers reports the time of all the layers, launched one after another, and of one.
func (m matrixBench) timeLayers(b *testing.B, name string, layers ...layer) {
	b.Run(name, func(b *testing.B) {
		once := func() (work int) {
			for _, l := range layers {
				m.must(l.call())
				work += l.work
			}
			m.must(m.k.Wait())
			return work
		}
		work := once() // loads the kernels
		for b.Loop() {
			once()
		}
		seconds := b.Elapsed().Seconds() / float64(b.N)
		b.ReportMetric(1e6*seconds/float64(len(layers)), "µs/call")
		if work > 0 {
			b.ReportMetric(2e-12*float64(work)/seconds, "TFLOP/s")
		}
	})
}

// byName groups a pass's layers of one kind and shape.
func byName(layers []layer) (names []string, groups map[string][]layer) {
	groups = map[string][]layer{}
	for _, l := range layers {
		if groups[l.name] == nil {
			names = append(names, l.name)
		}
		groups[l.name] = append(groups[l.name], l)
	}
	return names, groups
}

func BenchmarkTransformer(b *testing.B) {
	for _, s := range models {
		b.Run(s.name, func(b *testing.B) {
			m := newMatrixBench(b)
			defer m.free()
			layers, requantize := m.forward(s)
			m.timeLayers(b, "forward", layers...)
			m.timeLayers(b, "requantize-and-forward", append(requantize, layers...)...)
			names, groups := byName(layers)
			for _, name := range names {
				m.timeLayers(b, name, groups[name]...)
			}
		})
	}
}

// BenchmarkCalibration times what a layer-wise method does with a layer's inputs.
func BenchmarkCalibration(b *testing.B) {
	const tokens = 8192
	for _, n := range []int{512, 1536, 8192} {
		m := newMatrixBench(b)
		x, transposed, sums := m.random(tokens, n, 1), m.random(n, tokens, 1), make([]device.ColumnSums, n)
		for _, l := range []layer{
			{"transpose", 0, func() error { return m.Transpose(transposed, x) }},
			m.product("hessian", device.Linear{Y: m.random(n, n, 1), X: transposed, W: transposed, Alpha: 1, Add: true}),
			{"sum-columns", 0, func() error { return m.SumColumns(sums, x, device.Matrix{}) }},
			{"hadamard", 0, func() error { return m.Hadamard(x, 512) }},
		} {
			m.timeLayers(b, fmt.Sprint(l.name, "/", n), l)
		}
		m.free()
	}
}
