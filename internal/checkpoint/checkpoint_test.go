package checkpoint_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// fakeFile is a source in memory.
type fakeFile struct {
	tensors []tensorfile.Info
	values  map[string][]float32
}

func (c *fakeFile) add(name string, values []float32, shape ...int) *fakeFile {
	if c.values == nil {
		c.values = map[string][]float32{}
	}
	c.values[name] = values
	c.tensors = append(c.tensors, tensorfile.Info{Name: name, DType: "float32", Shape: shape, Bytes: int64(4 * len(values))})
	return c
}

func (c *fakeFile) Read(dst []float32, name string) ([]float32, error) {
	if name == "damaged" {
		return nil, errors.New("its data ends early")
	}
	return append(dst[:0], c.values[name]...), nil
}

func (c *fakeFile) survey(t testing.TB, s checkpoint.Survey) (lines []*checkpoint.Tensor) {
	t.Helper()
	if s.Source = c; s.Device == nil {
		s.Device = quant.CPU()
	}
	if err := s.Run(t.Context(), checkpoint.List(c.tensors, nil), func(line checkpoint.Tensor) { lines = append(lines, &line) }); err != nil {
		t.Fatal(err)
	}
	return lines
}

var symmetric = checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.MinMax, Grid: quant.Signed(4), Symmetric: true}}

// unevenRows is bell curves whose width doubles from row to row, going round.
func unevenRows(rows, columns int) []float32 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, rows*columns)
	for i := range values {
		values[i] = float32(math.Ldexp(random.NormFloat64(), i/columns%7))
	}
	return values
}

func near(got, want float64) bool { return got == want || math.Abs(got-want) <= 1e-9*math.Abs(want) }

// sameSQNR allows for two sums that each may be off by 1e-5.
func sameSQNR(got, want float64) bool { return got == want || math.Abs(got-want) <= 1e-4 }

func TestAWorkedExample(t *testing.T) {
	// The scale is 7.5/7.5, and the rows become [-8 1], [0 0], [0 0] and [2 0].
	x := new(fakeFile).add("w", []float32{-7.5, 1, 0.25, -0.25, 0, 0, 2, float32(math.NaN())}, 4, 2).survey(t, checkpoint.Survey{Choice: symmetric, Bins: 2})[0]
	for name, pair := range map[string][2]float64{
		"SQNR": {x.SQNR, 10 * math.Log10(61.375/0.375)}, "median": {x.Median, 10 * math.Log10(57.25/0.25)},
		"flushed": {x.Flushed, 2.0 / 7}, "wiped": {float64(x.Wiped), 1}, "non-finite": {float64(x.NonFinite), 1},
		"outlier ratio": {x.OutlierRatio(), 7.5 / math.Sqrt(61.375/7)}, "bytes": {float64(x.QuantizedBytes()), 8},
		"max": {float64(x.Max), 2}, "upper bin": {float64(x.Histogram[1]), 6},
	} {
		if !near(pair[0], pair[1]) {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

// medianByHand goes value by value through the scalar formulas.
func medianByHand(t *testing.T, c checkpoint.Choice, values []float32, shape []int) float64 {
	x, _ := quant.CPU().TensorOf(values, shape...)
	p, err := c.Params(x)
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := compute.Granularity(p.Granularity).Layout(shape)
	var rows []float64
	for row, columns := 0, len(values)/shape[0]; row < shape[0]; row++ {
		var signal, noise float64
		for i := row * columns; i < (row+1)*columns; i++ {
			scalar := p.Scalar(layout.SetOf(i))
			miss := float64(scalar.Quantize(values[i]).Output) - float64(values[i])
			signal, noise = signal+float64(values[i])*float64(values[i]), noise+miss*miss
		}
		rows = append(rows, 10*math.Log10(signal/noise))
	}
	slices.Sort(rows)
	return (rows[(len(rows)-1)/2] + rows[len(rows)/2]) / 2
}

func TestTheMedianRowUnderEveryLayout(t *testing.T) {
	choices := []checkpoint.Choice{symmetric.Per(quant.PerChannel(1)), symmetric.Per(quant.PerChannel(-1)), symmetric.Per(quant.PerGroup(2))}
	for _, r := range checkpoint.Candidates() {
		if r.Bits == 0 && !r.Format.IsKQuant() || r.Bits == 4 {
			choices = append(choices, r.Choice(symmetric))
		}
	}
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		check := func(c checkpoint.Choice, shape ...int) {
			values := unevenRows(shape[0], tensorfile.Info{Shape: shape[1:]}.Len())
			got := new(fakeFile).add("w", values, shape...).survey(t, checkpoint.Survey{Device: d, Choice: c})[0].Median
			if want := medianByHand(t, c, values, shape); !sameSQNR(got, want) {
				t.Errorf("%v %v on %v: %v, want %v", c.Format, c.Granularity, shape, got, want)
			}
		}
		for _, c := range choices {
			check(c, 9, 43, 3)
			check(c, 6, 128)
			check(c, 3, 5)
			check(c, 4, 577)
		}
		for _, r := range []checkpoint.Candidate{{Bits: 4, Channel: true}, {Bits: 4, Group: 32}, {Format: quant.NF4}, {Format: quant.NVFP4}} {
			check(r.Choice(symmetric), 1025, 2, 512) // several bands, of which the last is one row
		}
		check(checkpoint.Candidate{Format: quant.NF4}.Choice(symmetric), 1025, 1027)
		check(symmetric.Per(quant.PerGroup(2)), 17, 70_000) // more sets than are held at once
	})
}

func TestOneTensorDoesNotFailTheFile(t *testing.T) {
	c := new(fakeFile).add("w", unevenRows(4, 8), 4, 8).add("damaged", make([]float32, 2), 2).add("empty", nil, 0, 3).
		add("bias", []float32{1, 2}, 2).add("scalar", []float32{3})
	lines := c.survey(t, checkpoint.Survey{Choice: symmetric.Per(quant.PerChannel(1))})
	for i, want := range []string{"", "its data ends early", "it is empty", "no axis 1", "no axis 1"} {
		if got := lines[i].Skipped + lines[i].Fallback; !strings.Contains(got, want) || (got == "") != (want == "") || lines[i].Measured != (lines[i].Skipped == "") {
			t.Errorf("%s: %q, want %q", lines[i].Name, got, want)
		}
	}
	if total := checkpoint.Sum(lines); total.Tensors != 3 || total.Values != 35 {
		t.Errorf("total %+v", total)
	}
}

func TestReadingAheadSpoilsNoTensor(t *testing.T) {
	c := new(fakeFile)
	for i, n := range []int{5000, 1, 5000, 5000, 4999, 30, 5000} {
		c.add(string(rune('a'+i)), slices.Repeat([]float32{float32(i)}, n), n)
	}
	for i, line := range c.survey(t, checkpoint.Survey{Choice: symmetric}) {
		if line.Min != float32(i) || line.Max != float32(i) {
			t.Errorf("tensor %d spans %v to %v", i, line.Min, line.Max)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	seen := 0
	err := checkpoint.Survey{Device: quant.CPU(), Source: c, Choice: symmetric}.Run(ctx, checkpoint.List(c.tensors, nil), func(checkpoint.Tensor) { seen++; cancel() })
	if !errors.Is(err, context.Canceled) || seen != 1 {
		t.Errorf("after cancelling: %v, with %d tensors", err, seen)
	}
}

func TestSizesCountTheScales(t *testing.T) {
	affine := checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Grid: quant.Unsigned(8)}}
	want := map[string]float64{
		"int4/channel": 4 + 36.0/256, "int3/g32": 3 + 35.0/32, "fp8-e4m3/g64": 8.5,
		"q8_0": 8.5, "q4_0": 4.5, "nf4": 4.5, "mxfp4": 4.25, "nvfp4": 4.5 + 32.0/1024,
		"q2_k": 84 * 8.0 / 256, "q3_k": 110 * 8.0 / 256, "q4_k": 144 * 8.0 / 256, "q5_k": 176 * 8.0 / 256, "q6_k": 210 * 8.0 / 256,
	}
	for _, r := range checkpoint.Candidates() {
		if bits, ok := want[r.String()]; ok && r.Choice(affine).BitsPerValue([]int{4, 256}) == bits {
			delete(want, r.String())
		}
	}
	if len(want) > 0 {
		t.Errorf("wrong or missing: %v", want)
	}
}

// checkCheapest compares the picks with those from a shoot-out, which leaves no candidate out.
func checkCheapest(t *testing.T, base checkpoint.Choice, values []float32, shape ...int) {
	c := new(fakeFile).add("w", values, shape...)
	var trials []checkpoint.Trial
	err := checkpoint.Shootout(t.Context(), quant.CPU(), c, checkpoint.List(c.tensors, nil)[0], base, checkpoint.CandidatesFor(shape, base, true),
		func(trial checkpoint.Trial) { trials = append(trials, trial) })
	want := 50
	if shape[len(shape)-1]%256 == 0 { // the K-quants too
		want += 5
	}
	if err != nil || len(trials) != want {
		t.Fatal(len(trials), err)
	}
	targets := []float64{-1, 20, 90}
	for i := 0; i < len(trials); i += 7 { // each is only just reached
		targets = append(targets, trials[i].SQNR, trials[i].Median)
	}
	for _, target := range targets {
		found := c.survey(t, checkpoint.Survey{Choice: base, Target: &checkpoint.Target{SQNR: target, Base: base, KQuants: true}})[0].Cheapest
		for byRow, pick := range map[bool]checkpoint.Pick{false: found.Overall, true: found.MedianRow} {
			var want *checkpoint.Trial
			for i, trial := range trials {
				if score := trial.Score(byRow); !trial.Impossible && score >= target && (want == nil || trial.BitsPerValue == want.BitsPerValue && score > want.Score(byRow)) {
					want = &trials[i]
				}
			}
			if !reflect.DeepEqual(pick.Trial, want) || want == nil && pick.Bytes != c.tensors[0].Bytes {
				t.Errorf("%v on %v at %v dB, by row %v: picked %v, want %v", base.Method, shape, target, byRow, pick.Trial, want)
			}
		}
	}
}

func TestTheCheapestIsTheLeastOfTheShootoutThatReaches(t *testing.T) {
	checkCheapest(t, symmetric, unevenRows(14, 256), 14, 256)
	checkCheapest(t, symmetric, unevenRows(513, 2048), 513, 2048)
	percentile := checkpoint.Choice{ObserverConfig: quant.ObserverConfig{Method: quant.Percentile, Percentile: 99, Grid: quant.Unsigned(4)}}
	for _, columns := range []int{2048, 1000} {
		// All the error is in the first columns, so the strips' bounds are tight.
		values := unevenRows(6, columns)
		for i := range values {
			if i%columns >= 128 || i < columns {
				values[i] = 0
			}
		}
		values[columns+1], values[3*columns-1] = float32(math.NaN()), float32(math.Inf(1))
		checkCheapest(t, symmetric, values, 6, columns)
		checkCheapest(t, percentile, values, 6, columns)
		checkCheapest(t, symmetric, unevenRows(6, columns), 6, 2, columns/2)
	}
}

func TestBestTrades(t *testing.T) {
	var trials []checkpoint.Trial
	for _, point := range [][2]float64{{2, 5}, {3, 4}, {4.5, 20}, {4.501, 21}, {5, 21}, {8, math.Inf(1)}, {1, math.NaN()}} {
		trials = append(trials, checkpoint.Trial{Quality: checkpoint.Quality{BitsPerValue: point[0], Measurement: quant.Measurement{SQNR: point[1]}}})
	}
	if got := checkpoint.BestTrades(trials, false); !slices.Equal(got, []bool{true, false, false, true, false, true, false}) {
		t.Error(got)
	}
}

func TestOrdersAndFilters(t *testing.T) {
	line := func(name string, median, flushed float64) *checkpoint.Tensor {
		quality := checkpoint.Quality{Median: median, Measurement: quant.Measurement{Flushed: flushed}}
		return &checkpoint.Tensor{Info: tensorfile.Info{Name: name}, Measured: true, Quality: quality}
	}
	file := []*checkpoint.Tensor{line("l10", math.NaN(), 0), line("l2", 9, 0), line("l1.b", 0, 0.5), line("l1", 0, 0.9)}
	for _, c := range []struct {
		order   checkpoint.Order
		reverse bool
		want    string
	}{
		{checkpoint.ByMedian, false, "l1 l1.b l2 l10"}, {checkpoint.ByMedian, true, "l2 l1.b l1 l10"},
		{checkpoint.ByName, false, "l1 l1.b l2 l10"}, {checkpoint.ByFile, true, "l1 l1.b l2 l10"},
	} {
		lines, names := slices.Clone(file), []string{}
		c.order.Sort(lines, c.reverse)
		for _, line := range lines {
			names = append(names, line.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("by %s, reversed %v: %s", c.order, c.reverse, got)
		}
	}
	for filter, want := range map[string]bool{"": true, "MLP weight": true, "mlp bias": false, "-bias": true, "weight -up": false} {
		if checkpoint.Matches(filter, "mlp.up.weight") != want {
			t.Errorf("the filter %q should give %v", filter, want)
		}
	}
}

func BenchmarkSurvey(b *testing.B) {
	c, values := new(fakeFile), unevenRows(4096, 2048)
	for _, name := range strings.Fields("a b c d e f g h") {
		c.add(name, values, 4096, 2048)
	}
	for _, r := range []checkpoint.Candidate{{Bits: 4}, {Bits: 4, Channel: true}, {Bits: 4, Group: 32}, {Format: quant.Q4_0}, {Format: quant.NF4}, {Format: quant.NVFP4}} {
		b.Run(strings.ReplaceAll(r.String(), "/", "-"), func(b *testing.B) {
			b.SetBytes(int64(4 * len(values) * len(c.tensors)))
			for b.Loop() {
				c.survey(b, checkpoint.Survey{Choice: r.Choice(symmetric)})
			}
		})
	}
}
