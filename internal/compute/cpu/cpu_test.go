package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/compute/synth"
)

// These tests compare each set of loops with the scalar formulas, applied value
// by value with no tiles, parts or vectors.

func buffer[T device.Element](s []T) device.Buffer { return device.HostBuffer(s) }

func TestForward(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		n := len(c.x)
		y, saved, mask, codes := guarded[float32](c, n), guarded[float32](c, n), guarded[byte](c, n), guarded[int32](c, n)
		copy(y, c.x)
		c.ok(c.FakeQuantize(device.Forward{
			Quantizer: c.Quantizer, X: buffer(y), Y: buffer(y), Saved: buffer(saved), Mask: buffer(mask), Codes: buffer(codes),
		}))
		yAlone, maskAlone := guarded[float32](c, n), guarded[byte](c, n)
		c.ok(c.FakeQuantize(device.Forward{Quantizer: c.Quantizer, X: buffer(c.x), Y: buffer(yAlone)}))
		c.ok(c.FakeQuantize(device.Forward{Quantizer: c.Quantizer, X: buffer(c.x), Mask: buffer(maskAlone)}))
		for i, x := range c.x {
			want := c.scalarAt(i).Quantize(x)
			same(c, "y", i, y[i], want.Output)
			same(c, "y alone", i, yAlone[i], want.Output)
			same(c, "mask", i, mask[i], formula.OneIf[byte](want.Mask))
			same(c, "mask alone", i, maskAlone[i], formula.OneIf[byte](want.Mask))
			same(c, "code", i, codes[i], want.Code)
			same(c, "saved", i, saved[i], x)
		}
	})
}

func TestStoredBytes(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		if c.Kind > device.FloatZeroPoint || c.params.levels() > 256 {
			return
		}
		storage := device.Uint8
		if c.Min < 0 {
			storage = device.Int8
		}
		codes, y := guarded[byte](c, len(c.x)), guarded[float32](c, len(c.x))
		c.ok(c.Quantize(buffer(codes), storage, buffer(c.x), c.Quantizer))
		c.ok(c.Dequantize(buffer(y), buffer(codes), storage, c.Quantizer))
		for i, x := range c.x {
			want := c.scalarAt(i).Quantize(x)
			same(c, "code", i, codes[i], byte(want.Code))
			same(c, "y", i, y[i], want.Output)
		}
	})
}

func (c *trial) someRule() device.Rule {
	switch {
	case c.params.Format == device.Divided:
		return device.LSQ
	case c.params.Format.IsInt():
		return oneOf(c.random, device.StraightThrough, device.Learnable, device.Learnable2020)
	}
	return device.StraightThrough
}

func TestBackward(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		rule, dy, dx, terms, sets := c.someRule(), c.gaussian(), c.gaussian(), c.gaussian(), c.Layout.Sets()
		old, factors := slices.Clone(terms), c.gaussian()[:sets]
		copy(dx, dy)
		b := device.Backward{Quantizer: c.Quantizer, Rule: rule, X: buffer(c.x), DY: buffer(dx), DX: buffer(dx)}
		if c.random.IntN(4) > 0 {
			b.Sums = slices.Repeat([]device.GradientSums{{Scale: 1}}, sets)
		}
		if rule == device.LSQ && c.random.IntN(2) > 0 {
			b.StepTerms, b.Factors, b.Beta = buffer(terms), buffer(factors), 0.5
		}
		withoutDX := b
		withoutDX.DX, withoutDX.StepTerms, withoutDX.Sums = device.Buffer{}, device.Buffer{}, make([]device.GradientSums, sets)
		c.ok(c.Backward(withoutDX))
		c.ok(c.Backward(b))
		scales, zeroPoints := make([]exactSum, sets), make([]exactSum, sets)
		for i, x := range c.x {
			derivatives, set := c.scalarAt(i).Differentiate(rule, x), c.Layout.SetOf(i)
			same(c, "dx", i, dx[i], dy[i]*derivatives.Input)
			if b.StepTerms.Present() {
				same(c, "step term", i, terms[i], formula.StepTerm(derivatives.Scale, dy[i], factors[set], b.Beta, old[i]))
			}
			scales[set].add(float64(dy[i]) * float64(derivatives.Scale))
			zeroPoints[set].add(float64(dy[i]) * float64(derivatives.ZeroPoint))
		}
		for i, sums := range append(withoutDX.Sums, b.Sums...) {
			c.near("ds", i%sets, sums.Scale, scales[i%sets])
			c.near("dz", i%sets, sums.ZeroPoint, zeroPoints[i%sets])
		}
	})
}

// exactTotals are in the order of [device.Totals].
type exactTotals struct {
	sums   [6]exactSum
	counts [4]uint64
}

func (t *exactTotals) add(x float32, v formula.Value, derivatives formula.Derivatives) {
	miss, clipped := float64(v.Output)-float64(x), float64(formula.OneIf[int32](v.Clipped))
	for i, term := range [...]float64{
		float64(x) * float64(x), miss * miss * (1 - clipped), miss * miss * clipped,
		2 * miss * float64(derivatives.Input), 2 * miss * float64(derivatives.Scale), 2 * miss * float64(derivatives.ZeroPoint),
	} {
		t.sums[i].add(term)
	}
	for i, counted := range [...]bool{true, v.Clipped, x == 0, x != 0 && v.Output == 0} {
		t.counts[i] += uint64(formula.OneIf[byte](counted))
	}
}

func (c *trial) sameTotals(set int, got device.Totals, want *exactTotals) {
	names := [...]string{"signal", "rounding", "clipping", "dx", "ds", "dz"}
	for i, sum := range [...]float64{got.Signal, got.Rounding, got.Clipping, got.GradInput, got.GradScale, got.GradZeroPoint} {
		c.near(names[i], set, sum, want.sums[i])
	}
	same(c, "counts", set, [...]uint64{got.Finite, got.Clipped, got.Zeros, got.Flushed}, want.counts)
}

func (c *trial) someBins() (got device.Histogram, want []uint64) {
	size, reach := oneOf(c.random, 1, 7, 256, 2048), 5*formula.Abs(c.params.Scale[0])
	return device.NewHistogram(guarded[uint64](c, size), -reach, reach), make([]uint64, size)
}

func (c *trial) sameCounts(name string, got, want []uint64) {
	for i := range got {
		same(c, name, i, got[i], want[i])
	}
}

func (c *trial) checkSummary() {
	s := device.Summary{Quantizer: c.Quantizer, X: buffer(c.x)}
	bins, outputs := c.someBins()
	codes, sets, whole := make([]uint64, c.params.levels()), make([]exactTotals, c.Layout.Sets()), exactTotals{}
	for _, ask := range []func(){
		func() { s.Rule = c.someRule() },
		func() { s.Codes = guarded[uint64](c, len(codes)) },
		func() { s.Output = bins },
		func() { s.Sets = slices.Repeat([]device.Totals{{Zeros: 1}}, len(sets)) },
	} {
		if c.random.IntN(3) > 0 {
			ask()
		}
	}
	got, err := c.Summarize(s)
	c.ok(err)
	for i, x := range c.x {
		if !formula.Finite(x) {
			continue
		}
		v, derivatives := c.scalarAt(i).Quantize(x), formula.Derivatives{}
		if s.Rule != device.NoGradient {
			derivatives = c.scalarAt(i).Differentiate(s.Rule, x)
		}
		whole.add(x, v, derivatives)
		sets[c.Layout.SetOf(i)].add(x, v, derivatives)
		codes[v.Code-c.Min]++
		if bin := bins.Bin(v.Output); bin >= 0 {
			outputs[bin]++
		}
	}
	c.sameTotals(-1, got, &whole)
	for set, totals := range s.Sets {
		c.sameTotals(set, totals, &sets[set])
	}
	c.sameCounts("codes", s.Codes, codes)
	c.sameCounts("outputs", s.Output.Counts, outputs)
}

func TestSummary(t *testing.T) { eachTrial(t, false, (*trial).checkSummary) }

// Tiles of ordinary numbers are summed in float32, and their neighbours may not be.
func TestSummaryOfMostlyFiniteValues(t *testing.T) {
	eachTrial(t, false, func(c *trial) {
		for i, x := range c.x {
			if !formula.Finite(x) && c.random.IntN(100) > 0 {
				c.x[i] = c.scalarAt(i).scale
			}
		}
		c.checkSummary()
	})
}

// Each pair is a scale, and a value among exact ones that float32 sums would get wrong.
func TestSummaryOfOneExtremeValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, pair := range [][2]float32{{1, 1e-30}, {1, 1e-22}, {1, 3e19}, {1, -infinity}, {0x1p-100, 1e-15}, {0x1p50, 1e-17}, {0x1p60, 1}} {
		for range 16 { // for the different requests
			c := newTrial(t, random, device.Affine, device.Whole(3000), false)
			c.params.Scale[0], c.params.ZeroPoint[0] = pair[0], 0
			c.scalars[0] = c.params.scalar(0)
			fill(c.x, -pair[0])
			c.x[random.IntN(len(c.x))] = pair[1]
			if c.checkSummary(); t.Failed() {
				t.Fatalf("with the scale and the value %v", pair)
			}
		}
	}
}

// Equal terms are the worst case for a float32 sum, since their roundings do not cancel.
func TestSummaryOfEqualValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		c := newTrial(t, random, device.Affine, device.Whole(1024), false)
		fill(c.x, float32(random.NormFloat64())*c.params.Scale[0])
		c.checkSummary()
	}
}

// finiteSets returns each set's finite values, in order.
func (c *trial) finiteSets() [][]float32 {
	sets := make([][]float32, c.Layout.Sets())
	for i, x := range c.x {
		if set := c.Layout.SetOf(i); formula.Finite(x) {
			sets[set] = append(sets[set], x)
		}
	}
	return sets
}

func TestStatistics(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		sets, x := c.finiteSets(), buffer(c.x)
		lo, hi := guarded[float32](c, len(sets)), guarded[float32](c, len(sets))
		magnitudes, logs := make([]device.Magnitude, len(sets)), make([][]device.LogCount, len(sets))
		bins, counts := c.someBins()
		c.ok(c.Extremes(buffer(lo), buffer(hi), x, c.Layout))
		c.ok(c.Magnitudes(magnitudes, x, c.Layout))
		logLo, logHi := guarded[float32](c, len(sets)), guarded[float32](c, len(sets))
		c.ok(c.LogHistograms(logs, buffer(logLo), buffer(logHi), x, c.Layout))
		c.ok(c.Histogram(bins, x))
		counter := new(device.LogCounter)
		for set, values := range sets {
			least, greatest, sum := infinity, -infinity, exactSum{}
			for _, v := range values {
				least, greatest = min(least, v), max(greatest, v)
				sum.add(float64(formula.Abs(v)))
				if bin := bins.Bin(v); bin >= 0 {
					counts[bin]++
				}
			}
			same(c, "lo", set, lo[set], formula.PositiveZero(least))
			same(c, "hi", set, hi[set], formula.PositiveZero(greatest))
			same(c, "lo of the log bins", set, logLo[set], lo[set])
			same(c, "hi of the log bins", set, logHi[set], hi[set])
			same(c, "finite values", set, magnitudes[set].Count, uint64(len(values)))
			c.near("magnitude", set, magnitudes[set].Sum, sum)
			counter.Add(values)
			same(c, "the agreement of log counts", set, slices.Equal(logs[set], counter.Drain(nil)), true)
		}
		c.sameCounts("histogram", bins.Counts, counts)
	})
}

func TestBlockScales(t *testing.T) {
	eachTrial(t, false, func(c *trial) {
		format := c.params.Format
		if format.IsInt() || format.IsKQuant() || formula.Codecs[format].BlockLen > 0 && c.Layout.Outer > 1 {
			return
		}
		for i := 1; i < len(c.x); i += 1 + c.random.IntN(3) {
			c.x[i] = -c.x[i-1] // peaks of both signs
		}
		scales, tensorScale := guarded[float32](c, c.Layout.Sets()), formula.TensorScale(formula.Peak(c.x))
		c.Scale = buffer(scales)
		c.ok(c.BlockScales(c.Quantizer, buffer(c.x)))
		for set, values := range c.finiteSets() {
			same(c, "scale", set, scales[set], formula.Codecs[format].Scale(formula.Peak(values), tensorScale))
		}
		if format == device.NVFP4 {
			same(c, "tensor scale", 0, floats(c.TensorScale)[0], tensorScale)
		}
	})
}

func TestElementwise(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		n := len(c.x)
		recipe := device.Recipe{
			Source: device.Source(c.random.IntN(int(device.UnevenChannels) + 1)), Key: c.random.Uint64(),
			RowLen: oneOf(c.random, 1, 13, 256), Gain: oneOf[float32](c.random, 1, -0.3), Offset: oneOf[float32](c.random, 0, 2.5),
		}
		made, want, shifted, dx := guarded[float32](c, n), make([]float32, n), guarded[float32](c, n), guarded[float32](c, n)
		mask := guarded[byte](c, n)
		for i := range mask {
			mask[i] = byte(c.random.IntN(2))
		}
		synth.Fill(want, recipe, 0)
		c.ok(c.Generate(buffer(made), recipe))
		c.ok(c.Copy(buffer(shifted), buffer(c.x)))
		c.ok(c.Shift(buffer(shifted), 0.1))
		c.ok(c.MaskGradient(buffer(dx), buffer(c.x), buffer(mask)))
		for i, x := range c.x {
			same(c, "generated", i, made[i], want[i])
			same(c, "shifted", i, shifted[i], x+0.1)
			same(c, "dx", i, dx[i], x*float32(mask[i]))
		}
	})
}

// Every float32 whose low bits are about zero includes every tie of every small float.
func TestFormatsAtEveryTie(t *testing.T) {
	var x []float32
	for top := range uint32(1 << 14) {
		for offset := range uint32(3) {
			x = append(x, math.Float32frombits(top<<18+offset-1))
		}
	}
	y, codes, one := make([]float32, len(x)), make([]int32, len(x)), []float32{1}
	for format := device.FP8E4M3; int(format) < len(formula.Codecs); format++ {
		c := &trial{T: t, Device: New(), params: params{Format: format, Grid: formula.Codecs[format].Codes, Scale: one, ZeroPoint: one, TensorScale: 1}}
		q := device.Quantizer{Kind: format, Layout: device.Whole(len(x)), Scale: buffer(one), ZeroPoint: buffer(one), TensorScale: buffer(one)}
		c.ok(c.FakeQuantize(device.Forward{Quantizer: q, X: buffer(x), Y: buffer(y), Codes: buffer(codes)}))
		s := c.params.scalar(0)
		for i := range x {
			want := s.Quantize(x[i])
			same(c, formula.Codecs[format].Name, i, y[i], want.Output)
			same(c, formula.Codecs[format].Name+" code", i, codes[i], want.Code)
		}
	}
}

func TestSummariesRepeatWhateverTheThreadsAndCallers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, l := range sharedLayouts {
		x, scales := make([]float32, l.Len()), slices.Repeat([]float32{0.3}, l.Sets())
		synth.Fill(x, device.Recipe{Source: device.HeavyTailed, Gain: 1}, 0)
		summarize := func() []device.Totals {
			q := device.Quantizer{Layout: l, Min: -8, Max: 7, Scale: buffer(scales), ZeroPoint: buffer(make([]float32, len(scales)))}
			s := device.Summary{Quantizer: q, X: buffer(x), Rule: device.Learnable}
			global, _ := New().Summarize(s)
			s.Sets = make([]device.Totals, l.Sets())
			whole, _ := New().Summarize(s)
			return append(s.Sets, whole, global)
		}
		runtime.GOMAXPROCS(1)
		want := summarize()
		runtime.GOMAXPROCS(5)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				if !reflect.DeepEqual(summarize(), want) {
					t.Errorf("the totals over %+v differ from those of one thread", l)
				}
			})
		}
		callers.Wait()
	}
}

// Wider vectors must not change the order of any sum.
func TestInstructionSetsGiveTheSameSums(t *testing.T) {
	if len(availableLoops) < 3 {
		t.Skip("this processor has at most one set of vector loops")
	}
	random := rand.New(rand.NewPCG(1, 2))
	layouts := []device.Layout{device.Whole(1<<16 + 272), {Outer: 1, Channels: 50, Inner: 48}, {Outer: 2, Channels: 3, Inner: 1024}}
	for _, l := range append(layouts, testLayouts...) {
		for i := range 24 {
			c := newTrial(t, random, device.Kind(i)%(device.Divided+1), l, false)
			for j, x := range c.x {
				if i > 2 && !formula.Finite(x) { // or every tile would be done again in float64
					c.x[j] = 0
				}
			}
			rule, dy := c.someRule(), c.gaussian()
			results := func(loops loops) []any {
				d, dx, sums := Device{loops: loops}, make([]float32, len(dy)), make([]device.GradientSums, l.Sets())
				c.ok(d.Backward(device.Backward{Quantizer: c.Quantizer, Rule: rule, X: buffer(c.x), DY: buffer(dy), DX: buffer(dx), Sums: sums}))
				all := []any{sums, dx}
				for _, rule := range []device.Rule{device.NoGradient, rule} {
					codes := make([]uint64, c.params.levels())
					totals, err := d.Summarize(device.Summary{Quantizer: c.Quantizer, X: buffer(c.x), Rule: rule, Codes: codes})
					c.ok(err)
					all = append(all, totals, codes)
				}
				return all
			}
			want := results(availableLoops[1])
			for part, got := range results(fastestLoops()) {
				if !reflect.DeepEqual(got, want[part]) {
					t.Fatalf("result %d of %v by rule %v over %+v is %.400s, want %.400s", part, c.Kind, rule, l, fmt.Sprint(got), fmt.Sprint(want[part]))
				}
			}
		}
	}
}

func TestFused(t *testing.T) {
	eachTrial(t, true, func(c *trial) {
		if c.Kind != device.Affine {
			return
		}
		sets, y, mask := c.finiteSets(), guarded[float32](c, len(c.x)), guarded[byte](c, len(c.x))
		column := func(value float32) device.Buffer {
			values := guarded[float32](c, len(sets))
			fill(values, value)
			return buffer(values)
		}
		tracked := device.Tracking{Lo: column(-1), Hi: column(2), BatchLo: column(0), BatchHi: column(0), Averaging: 0.25}
		c.ok(c.Fused(device.Fused{
			Forward:  device.Forward{Quantizer: c.Quantizer, X: buffer(c.x), Y: buffer(y), Mask: buffer(mask)},
			Tracking: tracked, Switches: buffer([]int32{1, 1}),
		}))
		for set, values := range sets {
			lo, hi := float32(-1), float32(2)
			if len(values) > 0 {
				lo, hi = formula.Track(lo, hi, slices.Min(values), slices.Max(values), tracked.Averaging)
			}
			scale, zeroPoint := formula.Chooser{Grid: c.params.Grid, Fused: true}.Choose(lo, hi)
			same(c, "range", set, [2]float32{floats(tracked.Lo)[set], floats(tracked.Hi)[set]}, [2]float32{lo, hi})
			same(c, "scale", set, c.params.Scale[set], scale)
			same(c, "zero point", set, c.params.ZeroPoint[set], zeroPoint)
			c.scalars[set] = c.params.scalar(set)
		}
		for i, x := range c.x {
			want := c.scalarAt(i).Quantize(x)
			same(c, "y", i, y[i], want.Output)
			same(c, "mask", i, mask[i], formula.OneIf[byte](want.Mask))
		}
	})
}
