package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/ptq"
)

// Request is what to plan for.
type Request struct {
	// Recipe names the layers, by the keys of its Weights. Its method, activations and KV bits count when plans are measured.
	Recipe lm.Recipe
	// Base gives the observer and the symmetry.
	Base       checkpoint.Choice
	Candidates []checkpoint.Candidate
	// The budget is BitsPerValue over those layers, or else Bytes for the whole model.
	BitsPerValue float64
	Bytes        int64
	// The plan is chosen on Calibration, and measured on Text.
	Calibration, Text lm.Text
}

// Measured is a plan with its figures on the held-out text.
type Measured struct {
	Plan
	lm.Totals
	BitsPerValue float64
	Bytes        int64
}

// Result has the mixed plan, and the best that gives all layers one format, if one fits the budget.
type Result struct {
	Mixed   Measured
	Uniform *Measured
	// Sensitivity has, by layer index, the KL with that layer alone at Probe.
	Sensitivity map[int]float64
	Probe       checkpoint.Candidate
}

// UniformWins reports whether mixing has gained nothing.
func (r Result) UniformWins() bool {
	return r.Uniform != nil && !(r.Mixed.KL().Mean < r.Uniform.KL().Mean)
}

// Best returns the one with the lower KL.
func (r Result) Best() Measured {
	if r.UniformWins() {
		return *r.Uniform
	}
	return r.Mixed
}

// uniformTrials is how many uniform choices are measured: those that are expected to be best.
const uniformTrials = 3

// search is a request, for a model.
type search struct {
	Request
	model *transformer.Model
	// units are the layers that take a format together: one, or an embedding and its tied head.
	units   [][]*transformer.Layer
	options [][]option // by unit and candidate
	values  float64
	limit   float64 // in bits
}

// Check refuses a budget that no plan can meet. The model need not be loaded.
func (r Request) Check(m *transformer.Model) error {
	_, err := r.prepare(m)
	return err
}

func (r Request) prepare(m *transformer.Model) (*search, error) {
	s := &search{Request: r, model: m}
	for _, i := range slices.Sorted(maps.Keys(r.Recipe.Weights)) {
		l := m.Layers[i]
		if _, both := r.Recipe.Weights[m.Embedding().Index]; l == m.Head() && l.Tied != "" && both {
			s.units[0] = append(s.units[0], l)
			continue
		}
		options := make([]option, len(r.Candidates))
		for j, c := range r.Candidates {
			if options[j].bits = math.Inf(1); checkpoint.Fits(c.Format, l.Shape) && l.Shape[1]%max(c.Group, 1) == 0 {
				options[j].bits = math.Round(s.choice(c).BitsPerValue(l.Shape) * float64(l.Len()))
			}
		}
		if !slices.ContainsFunc(options, func(o option) bool { return !math.IsInf(o.bits, 1) }) {
			return nil, fmt.Errorf("none of the formats can hold %s, whose rows have %d values", l.Name, l.Shape[1])
		}
		s.units, s.options, s.values = append(s.units, []*transformer.Layer{l}), append(s.options, options), s.values+float64(l.Len())
	}
	if len(s.units) == 0 {
		return nil, errors.New("no layer is to be quantized")
	}
	smallest, least := allocate(s.options, 0)
	_, leastBytes := s.recipe(smallest).Size(m)
	if s.limit = r.BitsPerValue * s.values; r.BitsPerValue == 0 {
		s.limit = least + 8*float64(r.Bytes-leastBytes)
	}
	if s.limit < least {
		return nil, fmt.Errorf("no plan is that small: the least is %.3f bits a value, which makes the model %.2f MB",
			math.Ceil(least/s.values*1e3)/1e3, math.Ceil(float64(leastBytes)/1e4)/100)
	}
	return s, nil
}

func (s *search) choice(c checkpoint.Candidate) checkpoint.Choice {
	return Plan{Symmetric: s.Base.Symmetric}.choice(c, s.Base)
}

// rough has no search for its ranges, which would take longer than all else.
func (s *search) rough(candidate int) checkpoint.Choice {
	return s.choice(s.Candidates[candidate]).WithoutSearch()
}

func (s *search) recipe(picks []int) lm.Recipe {
	r := s.Recipe
	r.Weights = map[int]checkpoint.Choice{}
	for u, unit := range s.units {
		for _, l := range unit {
			r.Weights[l.Index] = s.choice(s.Candidates[picks[u]])
		}
	}
	return r
}

// Search measures how much each layer matters, spends the budget, and measures the whole.
//
// A run for each layer in each format would take hours. So each layer runs once, in
// one format, and its KL in the others is taken to follow the error of its output.
func Search(ctx context.Context, m *transformer.Model, r Request) (result Result, err error) {
	s, err := r.prepare(m)
	if err != nil {
		return result, err
	}
	q := lm.NewQuantized(m)
	defer q.Free()
	if err := s.outputErrors(job.Part(ctx, 0, 4)); err != nil {
		return result, err
	}
	probe := s.probe()
	result.Probe = r.Candidates[probe]
	if result.Sensitivity, err = s.sensitivity(job.Part(ctx, 1, 4), q, probe); err != nil {
		return result, err
	}
	for u, unit := range s.units {
		var kl float64
		for _, l := range unit {
			kl += result.Sensitivity[l.Index]
		}
		if math.IsNaN(kl) || math.IsInf(kl, 0) {
			return result, fmt.Errorf("with %s quantized, the predictions are not finite", unit[0].Name)
		}
		factor := kl / cmp.Or(s.options[u][probe].harm, 1)
		for i := range s.options[u] {
			s.options[u][i].harm *= factor
		}
	}

	mixed, _ := allocate(s.options, s.limit)
	trials := [][]int{mixed}
	for _, c := range s.uniforms() {
		trials = append(trials, slices.Repeat([]int{c}, len(s.units)))
	}
	e, err := lm.NewEvaluator(m, r.Text)
	if err != nil {
		return result, err
	}
	defer e.Free()
	for i, picks := range trials {
		measured, err := s.measure(job.Part(job.Part(ctx, 1, 2), i, len(trials)), q, e, picks)
		switch {
		case err != nil:
			return result, err
		case i == 0:
			result.Mixed = measured
		case result.Uniform == nil || measured.KL().Mean < result.Uniform.KL().Mean:
			result.Uniform = &measured
		}
	}
	return result, nil
}

// total is what one candidate in every layer adds up to.
func (s *search) total(candidate int) (sum option) {
	for _, options := range s.options {
		sum.bits, sum.harm = sum.bits+options[candidate].bits, sum.harm+options[candidate].harm
	}
	return sum
}

// probe returns the candidate nearest the budget, of those that every layer can take.
func (s *search) probe() (nearest int) {
	for c := range s.Candidates {
		if math.Abs(s.total(c).bits-s.limit) < math.Abs(s.total(nearest).bits-s.limit) || math.IsInf(s.total(nearest).bits, 1) {
			nearest = c
		}
	}
	return nearest
}

func (s *search) uniforms() (candidates []int) {
	for c := range s.Candidates {
		if s.total(c).bits <= s.limit {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(s.total(a).harm, s.total(b).harm) })
	return candidates[:min(len(candidates), uniformTrials)]
}

// sample is the part of the calibration text that every layer is tried on.
func (s *search) sample() lm.Text {
	tokens := 1 << 12
	if s.model.Parameters > 1<<24 {
		tokens = 1 << 10
	}
	return s.Calibration.Slice(0, max(tokens/s.Calibration.Context, 1))
}

// outputErrors sets each option's harm to Σ error² · input², over the weight.
func (s *search) outputErrors(ctx context.Context) error {
	d := s.model.Device
	kernels, rounder, scratch := compute.KernelsOf(d), ptq.NewRounder(d), compute.NewScratch(d)
	defer rounder.Free()
	defer scratch.Free()
	inputs := map[*transformer.Layer][]float64{s.model.Embedding(): slices.Repeat([]float64{1}, s.model.Width)}
	err := lm.Watch(job.Part(ctx, 0, 2), s.model, s.sample(), func(l *transformer.Layer, x device.Matrix) error {
		sums := make([]device.ColumnSums, x.Cols)
		if inputs[l] == nil {
			inputs[l] = make([]float64, x.Cols)
		}
		err := kernels.SumColumns(sums, x, device.Matrix{})
		for j := range sums {
			inputs[l][j] += sums[j].Squares
		}
		return err
	})
	for u := 0; err == nil && u < len(s.units); u++ {
		l := s.units[u][len(s.units[u])-1]
		var rounded device.Matrix
		rounded, err = scratch.Matrix(l.Weight.Rows, l.Weight.Cols)
		sums := make([]device.ColumnSums, l.Weight.Cols)
		for c := 0; err == nil && c < len(s.Candidates); c++ {
			if o := &s.options[u][c]; !math.IsInf(o.bits, 1) {
				err = cmp.Or(job.Step(job.Part(ctx, 1, 2), u, len(s.units)), rounder.Round(rounded, l.Weight, s.rough(c)), kernels.SumColumns(sums, rounded, l.Weight))
				for j := range sums {
					o.harm += sums[j].Squares * inputs[l.Shares][j]
				}
			}
		}
	}
	return err
}

func (s *search) sensitivity(ctx context.Context, q *lm.Quantized, probe int) (map[int]float64, error) {
	r, text := lm.Recipe{Weights: map[int]checkpoint.Choice{}}, s.sample()
	for i := range s.Recipe.Weights {
		r.Weights[i] = s.rough(probe)
	}
	side, err := q.Follow(job.Quiet(ctx), r, lm.Text{})
	if err != nil {
		return nil, err
	}
	e, err := lm.NewEvaluator(s.model, text)
	if err != nil {
		return nil, err
	}
	defer e.Free()
	kl, tokens := map[int]float64{}, float64(len(text.Scored()))
	for batch := 0; err == nil && batch < e.Batches(); batch++ {
		err = e.Sensitivity(job.Part(ctx, batch, e.Batches()), side, batch, slices.Sorted(maps.Keys(r.Weights)), func(layer int, scores []device.TokenScore) {
			for _, score := range scores {
				kl[layer] += score.KL / tokens
			}
		})
	}
	return kl, err
}

func (s *search) measure(ctx context.Context, q *lm.Quantized, e *lm.Evaluator, picks []int) (m Measured, err error) {
	m.Symmetric = s.Base.Symmetric
	for u, unit := range s.units {
		for _, l := range unit {
			m.Layers = append(m.Layers, Layer{l.Name, s.Candidates[picks[u]]})
		}
	}
	r := s.recipe(picks)
	m.BitsPerValue, m.Bytes = r.Size(s.model)
	side, err := q.Follow(job.Part(ctx, 0, 2), r, s.Calibration)
	if err == nil {
		m.Totals, err = e.Evaluate(job.Part(ctx, 1, 2), side)
	}
	return m, err
}
