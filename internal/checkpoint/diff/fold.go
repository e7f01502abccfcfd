package diff

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
)

// Fold is a BatchNorm folded into the layer before it: y = gain·x + shift for each output channel, where
//
//	gain  = γ / √(variance + ε)
//	shift = β − gain·mean
type Fold struct {
	Module      string
	gain, shift []float32
	ofBias      bool
	// run is how many neighbouring values of the tensor belong to one channel.
	run int
}

func (f *Fold) gainAt(i int) float32 { return f.gain[i/f.run%len(f.gain)] }

// epsilons are the usual ones, since a checkpoint does not hold its own.
var epsilons = []float64{1e-5, 1e-3, 1e-4}

func (f *Fold) apply(values []float32) {
	for i, value := range values {
		if values[i] = float32(value * f.gainAt(i)); f.ofBias {
			values[i] += f.shift[i]
		}
	}
}

// findFolds finds out which layer each BatchNorm that the second lacks went
// into. Names cannot tell, so it takes the one that it brings closest to the second's.
func (m *matcher) findFolds(ctx context.Context) error {
	type trial struct {
		pair *Pair
		fold *Fold
		left float64 // the share of the error that the fold leaves
	}
	var trials []trial
	var room buffers
	folds := m.lostBatchNorms()
	for i := range m.Pairs {
		p := &m.Pairs[i]
		if p.Role != role.Weight || p.Skipped != "" || len(p.First.Shape) < 2 {
			continue
		}
		var fitting []Fold
		for axis, channels := range p.First.Shape[:2] { // a transposed convolution's outputs lie along the second
			for _, f := range folds[channels] {
				f.run = device.Product(p.First.Shape[axis+1:])
				fitting = append(fitting, f)
			}
		}
		if fitting == nil {
			continue
		}
		if err := job.Step(ctx, i, len(m.Pairs)); err != nil {
			return err
		}
		first, second, err := room.read(Files{First: m.first.file, Second: m.second.file}, p)
		if err != nil || len(first) != p.First.Len() {
			continue // Measure meets the same error
		}
		a, b, folded := sampleOf(first), sampleOf(second), sampleOf(first)
		unfolded := sumsOf(a, b).noise
		for _, f := range fitting {
			for k := range a {
				folded[k] = a[k] * f.gainAt(samplePlace(k, len(first)))
			}
			if s := sumsOf(folded, b); s.noise < 0.9*unfolded && s.noise < s.signal/2 {
				trials = append(trials, trial{p, &f, s.noise / unfolded})
			}
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.left, b.left) })
	used, biases := map[string]bool{}, map[string]*Fold{}
	for _, t := range trials {
		if t.pair.Fold == nil && !used[t.fold.Module] {
			t.pair.Fold, used[t.fold.Module] = t.fold, true
			biases[strings.TrimSuffix(t.pair.Name, "weight")+"bias"] = &Fold{t.fold.Module, t.fold.gain, t.fold.shift, true, 1}
		}
	}
	for i := range m.Pairs {
		if p := &m.Pairs[i]; biases[p.Name] != nil && p.Len() == len(biases[p.Name].gain) {
			p.Fold = biases[p.Name]
		}
	}
	for _, t := range m.first.free() {
		if dot := strings.LastIndex(t.InFile, "."); dot >= 0 && used[t.InFile[:dot]] {
			m.first.take(t)
		}
	}
	return nil
}

// lostBatchNorms returns, by their numbers of channels, the folds of those that only the first has: one for each ε.
func (m *matcher) lostBatchNorms() map[int][]Fold {
	folds := map[int][]Fold{}
	for _, t := range m.first.free() {
		module, ok := strings.CutSuffix(t.InFile, ".running_var")
		if !ok || len(t.Shape) != 1 || t.Len() == 0 || !m.first.label(t).InModel {
			continue
		}
		// One that is not affine has no weight and no bias.
		vector := func(leaf string, otherwise float32) []float32 {
			if values, err := m.first.file.Read(nil, module+leaf); err == nil && len(values) == t.Len() {
				return values
			}
			return slices.Repeat([]float32{otherwise}, t.Len())
		}
		variance, mean, gamma, beta := vector(".running_var", 1), vector(".running_mean", 0), vector(".weight", 1), vector(".bias", 0)
		for _, epsilon := range epsilons {
			f := Fold{Module: module}
			for c := range variance {
				gain := float64(gamma[c]) / math.Sqrt(float64(variance[c])+epsilon)
				f.gain, f.shift = append(f.gain, float32(gain)), append(f.shift, beta[c]-float32(gain*float64(mean[c])))
			}
			folds[t.Len()] = append(folds[t.Len()], f)
		}
	}
	return folds
}
