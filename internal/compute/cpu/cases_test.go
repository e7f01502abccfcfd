package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
)

// testLayouts reach every kind of tile, with and without values left over.
var testLayouts = []device.Layout{
	device.Whole(1), device.Whole(7), device.Whole(8), device.Whole(33), device.Whole(2055),
	{Outer: 1, Channels: 3, Inner: 1100}, {Outer: 1, Channels: 150, Inner: 9}, {Outer: 1, Channels: 21, Inner: 100},
	{Outer: 1, Channels: 1043, Inner: 1}, {Outer: 2, Channels: 1043, Inner: 1}, {Outer: 71, Channels: 32, Inner: 1},
	{Outer: 403, Channels: 3, Inner: 1}, {Outer: 31, Channels: 5, Inner: 9}, {Outer: 3, Channels: 131, Inner: 3},
	{Outer: 3, Channels: 20, Inner: 24}, {Outer: 3, Channels: 1, Inner: 50}, {Outer: 19, Channels: 96, Inner: 1},
	{Outer: 1, Channels: 9, Inner: 128, Group: 16}, {Outer: 1, Channels: 7, Inner: 203, Group: 32},
	{Outer: 1, Channels: 2, Inner: 1300, Group: 7}, {Outer: 1, Channels: 1, Inner: 2500, Group: 1200},
	{Outer: 1, Channels: 3, Inner: 11, Group: 1}, {Outer: 1, Channels: 4, Inner: 33, Group: 32},
}

// sharedLayouts are long enough for several threads, and split sets between parts.
var sharedLayouts = []device.Layout{
	device.Whole(1<<18 + 5), {Outer: 1, Channels: 3, Inner: 45001}, {Outer: 1, Channels: 41, Inner: 3301, Group: 32},
	{Outer: 4201, Channels: 33, Inner: 1}, {Outer: 131, Channels: 1031, Inner: 1}, {Outer: 5, Channels: 301, Inner: 91},
	{Outer: 2101, Channels: 64, Inner: 1},
}

type params struct {
	Format           device.Kind
	Grid             formula.Grid
	Scale, ZeroPoint []float32
	TensorScale      float32
}

// scalar is the formulas of one set.
type scalar struct {
	*formula.Scalar
	scale float32
}

func (p params) scalar(set int) scalar {
	return scalar{new(formula.Scalar).Set(p.Format, p.Grid, p.Scale[set], p.ZeroPoint[set], p.TensorScale), p.Scale[set]}
}

func (s scalar) Quantize(x float32) (v formula.Value) {
	s.Scalar.Quantize(&v, x)
	return v
}

func (p params) levels() int { return p.Grid.Max - p.Grid.Min + 1 }

func signed(bits int) formula.Grid { return formula.Grid{Min: -1 << (bits - 1), Max: 1<<(bits-1) - 1} }

// trial is a quantizer and data chosen to trouble it.
type trial struct {
	*testing.T
	Device
	device.Quantizer
	params  params
	scalars []scalar
	x       []float32
	random  *rand.Rand
}

// eachTrial runs a test on all the loops that this processor has. With wild the
// data has every float32 magnitude, and otherwise its sums are worth comparing.
func eachTrial(t *testing.T, wild bool, test func(c *trial)) {
	for _, l := range availableLoops {
		t.Run(l.name(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			run := func(format device.Kind, layout device.Layout) {
				c := newTrial(t, random, format, layout, wild)
				c.Device = Device{loops: l}
				if test(c); t.Failed() {
					t.Fatalf("with %v on %v over %+v", format, c.params.Grid, layout)
				}
			}
			for _, layout := range testLayouts {
				for format := range formula.Codecs {
					run(device.Kind(format), layout)
				}
			}
			for _, layout := range sharedLayouts {
				if l == fastestLoops() && !testing.Short() { // the loops have no say in how work is shared
					run(device.Affine, layout)
				}
			}
		})
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newTrial(t *testing.T, random *rand.Rand, format device.Kind, l device.Layout, wild bool) *trial {
	p := params{Format: format, Grid: formula.Codecs[format].Codes, TensorScale: oneOf[float32](random, 1, 0.37)}
	if format.IsInt() {
		p.Grid = oneOf(random, signed(2), signed(4), signed(8), formula.Grid{Max: 255}, formula.Grid{Min: -3}, signed(16))
	}
	unit := oneOf[float32](random, 1, 1e20, 1e-25)
	for range l.Sets() {
		scale, zeroPoint := unit*oneOf(random, 0.25, 0.01+random.Float32()), float32(p.Grid.Min+random.IntN(p.levels()))
		switch {
		case format == device.FloatZeroPoint:
			zeroPoint += oneOf(random, 0.5, random.Float32())
		case !format.IsInt() && wild:
			scale = oneOf(random, scale, scale, -scale, 0, 1e-40, 1e-7, 1e5)
		}
		if format.IsKQuant() {
			zeroPoint = formula.Abs(zeroPoint * scale * oneOf(random, 1, random.Float32())) // a minimum
		}
		p.Scale, p.ZeroPoint = append(p.Scale, scale), append(p.ZeroPoint, zeroPoint)
	}
	c := &trial{T: t, Device: New(), params: p, random: random}
	c.Quantizer = device.Quantizer{
		Kind: format, Layout: l, Min: int32(p.Grid.Min), Max: int32(p.Grid.Max), Scale: device.HostBuffer(p.Scale),
		ZeroPoint: device.HostBuffer(p.ZeroPoint), TensorScale: device.HostBuffer([]float32{p.TensorScale}),
	}
	for set := range l.Sets() {
		c.scalars = append(c.scalars, p.scalar(set))
	}
	c.x = guarded[float32](c, l.Len())
	for i := range c.x {
		c.x[i] = c.awkwardValue(c.scalarAt(i), wild)
	}
	return c
}

// awkwardValue is most often within a bit or two of halfway between two codes.
func (c *trial) awkwardValue(s scalar, wild bool) float32 {
	switch c.random.IntN(16) {
	case 0:
		return oneOf(c.random, 0, float32(math.Copysign(0, -1)), infinity, -infinity, float32(math.NaN()))
	case 1:
		if wild {
			return oneOf(c.random, math.Float32frombits(c.random.Uint32()), math.MaxFloat32, -1e-44)
		}
		return s.scale / 16
	case 2, 3:
		return float32(c.random.NormFloat64()) * s.scale * oneOf[float32](c.random, 1, 10, 300, 1e5)
	}
	code := c.Min + c.random.Int32N(c.Max-c.Min+1)
	x := oneOf(c.random, (s.Level(code)+s.Level(code+1))/2, s.Level(code), s.Level(code)-s.scale/2)
	if formula.Codecs[c.Kind].HalfScale { // codes come from the scale, and levels from its float16
		if half, _, _, _ := formula.Float16.Nearest(s.scale); half != 0 {
			x = x / half * s.scale
		}
	}
	return math.Float32frombits(math.Float32bits(x) + uint32(c.random.IntN(5)-2))
}

func (c *trial) scalarAt(i int) scalar { return c.scalars[c.Layout.SetOf(i)] }

func (c *trial) gaussian() []float32 {
	values := guarded[float32](c, len(c.x))
	for i := range values {
		values[i] = float32(c.random.NormFloat64())
	}
	return values
}

// guarded returns n elements at an odd place among others, which must not change.
func guarded[T float32 | int32 | byte | uint64](c *trial, n int) []T {
	const guard = 77
	before := 32 + c.random.IntN(8)
	all := slices.Repeat([]T{guard}, before+n+32)
	c.Cleanup(func() {
		if slices.ContainsFunc(slices.Concat(all[:before], all[before+n:]), func(v T) bool { return v != guard }) {
			c.Errorf("%v over %+v wrote outside a buffer of %T", c.params.Format, c.Layout, all)
		}
	})
	return all[before : before+n : before+n]
}

// same compares bit for bit, except that all NaNs are alike.
func same[T comparable](c *trial, name string, i int, got, want T) {
	if g, isFloat := any(got).(float32); isFloat {
		if w := any(want).(float32); math.Float32bits(g) == math.Float32bits(w) || g != g && w != w {
			return
		}
	} else if got == want {
		return
	}
	c.mismatch(fmt.Sprintf("%s[%d]", name, i), got, want)
}

func (c *trial) mismatch(name string, got, want any) {
	if !c.Failed() {
		c.Errorf("%s is %v, want %v", name, got, want)
	}
}

// exactSum is a sum beside that of its terms' magnitudes.
type exactSum struct{ sum, size float64 }

func (s *exactSum) add(term float64) { s.sum, s.size = s.sum+term, s.size+math.Abs(term) }

func (c *trial) near(name string, set int, got float64, want exactSum) {
	if !(math.Abs(got-want.sum) <= 1e-6*want.size) {
		c.mismatch(fmt.Sprintf("%s[%d]", name, set), got, want.sum)
	}
}

func (c *trial) ok(err error) {
	if err != nil {
		c.Fatal(err)
	}
}
