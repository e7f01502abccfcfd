package quant_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/quant"
)

// laplace returns values whose sparse tails a 4-bit grid does better to clip.
func laplace(n int, gain float64) []float32 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, n)
	for i := range values {
		values[i] = float32(gain * (random.ExpFloat64() - random.ExpFloat64()))
	}
	return values
}

func observedRange(config quant.ObserverConfig, rows int, batches ...[]float32) (lo, hi []float32) {
	o := must(quant.CPU().NewObserver(config))
	for _, values := range batches {
		check(o.Observe(must(quant.CPU().TensorOf(values, rows, len(values)/rows))))
	}
	lo, hi, err := o.Range()
	check(err)
	return lo, hi
}

func TestEveryMethodDoesWhatItSays(t *testing.T) {
	names := map[string]bool{"": true, quant.Method(-1).String(): true}
	for _, m := range quant.Methods() {
		if names[m.String()] || m.Searches() != (m.Goal() != "") {
			t.Errorf("method %d has the name %q and the goal %q", m, m, m.Goal())
		}
		names[m.String()] = true
		first, second := laplace(1<<16, 1), laplace(1<<16, 2)
		top := slices.Max(first)
		_, hi := observedRange(quant.ObserverConfig{Method: m, Grid: quant.Signed(4), Averaging: 0.5}, 1, first, second)
		right := hi[0] == 2*top
		if m.Averages() {
			right = !m.Searches() && hi[0] == 1.5*top
		} else if m.Searches() {
			// PyTorch's search assumes 256 levels, for which these tails are worth keeping.
			right = hi[0] > 1 && hi[0] <= 2*top && (hi[0] < 1.95*top || m == quant.Histogram)
		}
		if !right {
			t.Errorf("%v ends its range at %v after batches that reach %v and %v", m, hi[0], top, 2*top)
		}
	}
}

func TestAMethodKeepsChannelsApartOrRefusesThem(t *testing.T) {
	rows, tried := [][]float32{laplace(4096, 1), laplace(4096, 100)}, 0
	for _, m := range quant.Methods() {
		alone := quant.ObserverConfig{Method: m, Grid: quant.Signed(4)}
		together := alone
		if together.Granularity = quant.PerChannel(0); together.Validate() != nil {
			continue
		}
		tried++
		lo, hi := observedRange(together, 2, slices.Concat(rows...))
		for i, row := range rows {
			if wantLo, wantHi := observedRange(alone, 1, row); lo[i] != wantLo[0] || hi[i] != wantHi[0] {
				t.Errorf("%v gives channel %d the range %v … %v, but alone %v … %v", m, i, lo[i], hi[i], wantLo, wantHi)
			}
		}
	}
	if tried < 5 {
		t.Errorf("only %d methods work per channel", tried)
	}
}

// A format that the vector loops lack leaves zeros, or the codes of another.
func TestEveryFormatQuantizes(t *testing.T) {
	values := laplace(1024, 3)
	x, y := must(quant.CPU().TensorOf(values)), must(quant.CPU().NewTensor(len(values)))
	for _, f := range quant.Formats()[1:] {
		q := must(quant.CPU().Fit(x, f, quant.PerTensor()))
		check(q.FakeQuantize(y, nil, x))
		p, outputs := must(q.Params()), must(y.Values())
		if p.Grid != f.Codes() || f.HasTensorScale() != (p.TensorScale != 0) {
			t.Errorf("%v has the grid %v and the tensor scale %v", f, p.Grid, p.TensorScale)
		}
		var signal, noise float64
		for i, code := range must(q.Codes(x)) {
			if level := p.Scalar(i * len(p.Scale) / len(values)).Level(code); level != outputs[i] || int(code) < p.Grid.Min || int(code) > p.Grid.Max {
				t.Fatalf("%v gives %v the code %d, whose level is %v, and the output %v", f, values[i], code, level, outputs[i])
			}
			signal, noise = signal+math.Pow(float64(values[i]), 2), noise+math.Pow(float64(outputs[i]-values[i]), 2)
		}
		if sqnr := 10 * math.Log10(signal/noise); !(sqnr > 3.75*float64(min(p.Grid.Bits(), 4))) { // a bit gives 6 dB at best
			t.Errorf("%v keeps only %.1f dB", f, sqnr)
		}
	}
}

func TestAGranularityTellsItsAxisOrGroup(t *testing.T) {
	for g, want := range map[quant.Granularity]struct {
		n              int
		channel, group bool
	}{
		quant.PerTensor():                        {},
		quant.PerChannel(0):                      {0, true, false},
		quant.PerChannel(-1):                     {-1, true, false},
		quant.PerGroup(32):                       {32, false, true},
		quant.NF4.Granularity(quant.PerTensor()): {64, false, true},
	} {
		axis, channel := g.Axis()
		size, group := g.Group()
		if channel != want.channel || group != want.group || channel && axis != want.n || group && size != want.n {
			t.Errorf("%v: Axis gives %d, %v and Group %d, %v", g, axis, channel, size, group)
		}
	}
}
