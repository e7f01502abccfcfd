package conformance

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/synth"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/quant"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

// reporter is what a testing.T and a rapid.T share.
type reporter interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// bench makes things on one device, frees them after the test, and compares
// results. Its label says which case failed.
type bench struct {
	t     reporter
	dev   *quant.Device
	label string
}

func eachDevice(t *testing.T, test func(b bench)) {
	devicetest.Each(t, func(t *testing.T, dev *quant.Device) { test(bench{t: t, dev: dev}) })
}

func (b bench) with(label any, test func(b bench)) {
	b.label += fmt.Sprint(label, ": ")
	test(b)
}

func (b bench) onCPU() bench {
	b.dev = quant.CPU()
	return b
}

func (b bench) errorf(format string, args ...any) {
	b.t.Helper()
	b.t.Errorf("%s%s", b.label, fmt.Sprintf(format, args...))
}

func (b bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s%v", b.label, err)
	}
}

// refused checks that err mentions every one of the parts.
func (b bench) refused(err error, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			b.errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// must serves calls that only a fault in the test itself can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func owned[T interface{ Free() }](b bench, thing T, err error) T {
	b.t.Helper()
	b.ok(err)
	b.t.Cleanup(thing.Free)
	return thing
}

func (b bench) tensor(values []float32, shape ...int) *quant.Tensor {
	b.t.Helper()
	x, err := b.dev.TensorOf(values, shape...)
	return owned(b, x, err)
}

func (b bench) zeros(shape ...int) *quant.Tensor {
	b.t.Helper()
	x, err := b.dev.NewTensor(shape...)
	return owned(b, x, err)
}

func (b bench) mask(shape ...int) *quant.Mask {
	b.t.Helper()
	m, err := b.dev.NewMask(shape...)
	return owned(b, m, err)
}

func (b bench) quantizer(p quant.Params) *quant.Quantizer {
	b.t.Helper()
	q, err := b.dev.NewQuantizer(p)
	return owned(b, q, err)
}

func (b bench) fit(x *quant.Tensor, f quant.Format, g quant.Granularity) *quant.Quantizer {
	b.t.Helper()
	q, err := b.dev.Fit(x, f, g)
	return owned(b, q, err)
}

func (b bench) module(c quant.ObserverConfig) *quant.FakeQuantize {
	b.t.Helper()
	m, err := b.dev.NewFakeQuantize(c)
	return owned(b, m, err)
}

func (b bench) stored(x *quant.Tensor, e quant.Encoding) *quant.Stored {
	b.t.Helper()
	s, err := quant.Quantize(x, e)
	return owned(b, s, err)
}

// observer returns one that has seen the batches.
func (b bench) observer(c quant.ObserverConfig, batches ...*quant.Tensor) *quant.Observer {
	b.t.Helper()
	o, err := b.dev.NewObserver(c)
	owned(b, o, err)
	for _, x := range batches {
		b.ok(o.Observe(x))
	}
	return o
}

func (b bench) values(x *quant.Tensor) []float32 {
	b.t.Helper()
	values, err := x.Values()
	b.ok(err)
	return values
}

func (b bench) params(of interface{ Params() (quant.Params, error) }) quant.Params {
	b.t.Helper()
	p, err := of.Params()
	b.ok(err)
	return p
}

func (b bench) rangeOf(o *quant.Observer) (lo, hi []float32) {
	b.t.Helper()
	lo, hi, err := o.Range()
	b.ok(err)
	return lo, hi
}

func (b bench) measure(p quant.Params, x *quant.Tensor) quant.Measurement {
	b.t.Helper()
	m, err := b.quantizer(p).Measure(x)
	b.ok(err)
	return m
}

// forward runs a quantizer's FakeQuantize or a module's Forward. The mask
// comes back as ones and zeros.
func (b bench) forward(pass func(*quant.Tensor, *quant.Mask, *quant.Tensor) error, x *quant.Tensor) (y, mask []float32) {
	b.t.Helper()
	output, inside := b.zeros(x.Shape()...), b.mask(x.Shape()...)
	b.ok(pass(output, inside, x))
	flags, err := inside.Values()
	b.ok(err)
	mask = make([]float32, len(flags))
	for i, flag := range flags {
		if flag {
			mask[i] = 1
		}
	}
	return b.values(output), mask
}

func (b bench) codes(codes []int32, err error) []float32 {
	b.t.Helper()
	b.ok(err)
	return converted[float32](codes)
}

// same compares bit for bit, except that all NaNs are alike.
func (b bench) same(name string, got, want []float32) {
	b.t.Helper()
	b.compare(name, got, want, func(g, w float32) bool { return math.Float32bits(g) == math.Float32bits(w) || g != g && w != w })
}

// near allows a relative error, and does not tell -0 from 0.
func (b bench) near(name string, got, want []float32, tolerance float64) {
	b.t.Helper()
	b.compare(name, got, want, func(g, w float32) bool {
		return g == w || math.Abs(float64(g)/float64(w)-1) <= tolerance
	})
}

func (b bench) compare(name string, got, want []float32, agree func(got, want float32) bool) {
	b.t.Helper()
	if len(got) != len(want) {
		b.errorf("%s has %d values, want %d", name, len(got), len(want))
		return
	}
	for i := range got {
		if !agree(got[i], want[i]) {
			b.errorf("%s[%d] is %v, want %v", name, i, got[i], want[i])
			return
		}
	}
}

func (b bench) within(name string, got, want, slack float64) {
	b.t.Helper()
	if !(math.Abs(got-want) <= slack) {
		b.errorf("%s is %v, want %v ± %.3g", name, got, want, slack)
	}
}

func (b bench) sameParams(got, want quant.Params) {
	b.t.Helper()
	b.same("scale", got.Scale, want.Scale)
	b.same("zero point", got.ZeroPoint, want.ZeroPoint)
}

func perTensor(grid quant.Grid, scale, zeroPoint float32) quant.Params {
	return quant.Params{Grid: grid, Scale: []float32{scale}, ZeroPoint: []float32{zeroPoint}}
}

// sample returns a batch of built-in data, made on the host.
func sample(source device.Source, seed uint64, n int, gain float32) []float32 {
	values := make([]float32, n)
	synth.Fill(values, device.Recipe{Source: source, Key: synth.Key(seed, 0), RowLen: 100, Gain: gain}, 0)
	return values
}

func repeated(value float32, n int) []float32 { return slices.Repeat([]float32{value}, n) }

func size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func converted[To, From int32 | float32 | float64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}
