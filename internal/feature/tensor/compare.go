package tensor

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// trial is what one device made of the step.
type trial struct {
	observed quant.Params
	output   []float32
	mask     []bool
	time     time.Duration
}

func (s State) compare(env *lab.Env, _ lab.Action) error {
	gpu, err := env.GPU()
	if err != nil {
		return fmt.Errorf("comparing backends needs a GPU: %w", err)
	}
	b, err := s.Batch(env)
	if err != nil {
		return err
	}
	var trials [2]trial
	for i, d := range []*quant.Device{quant.CPU(), gpu} {
		if trials[i], err = s.runOn(env, d, b); err != nil {
			return fmt.Errorf("comparing on %v: %w", d, err)
		}
	}
	same := func(a, b []float32, i int) bool {
		return math.Float32bits(a[i]) == math.Float32bits(b[i]) || a[i] != a[i] && b[i] != b[i]
	}
	differing, differingParams := 0, 0
	first, second := trials[0], trials[1]
	for i := range first.output {
		if !same(first.output, second.output, i) || first.mask[i] != second.mask[i] {
			differing++
		}
	}
	for set := range first.observed.Scale {
		if !same(first.observed.Scale, second.observed.Scale, set) || !same(first.observed.ZeroPoint, second.observed.ZeroPoint, set) {
			differingParams++
		}
	}
	s.Notify("%s of %s values differ between the backends.", numfmt.Count(differing), numfmt.Count(s.Len()))
	if differingParams > 0 {
		s.Notify("The observed parameters differ in %s.", numfmt.Plural(differingParams, "set", "sets"))
	}
	if env.Now != nil {
		s.Notify("The CPU took %s and the GPU %s.", numfmt.Duration(first.time), numfmt.Duration(second.time))
	}
	return nil
}

// runOn makes the batch on d, and times the second of two runs: the first
// loads the kernels.
func (s State) runOn(env *lab.Env, d *quant.Device, b *dataset.Batch) (t trial, err error) {
	s = StateOf(s.Clone())
	s.Device = d
	var held resources
	defer held.free()
	x, y, mask := held.tensor(d, s.Shape), held.tensor(d, s.Shape), held.mask(d, s.Shape)
	if held.err != nil {
		return t, held.err
	}
	if err := b.Fill(x, false); err != nil {
		return t, err
	}
	q, _, err := s.Quantizer(x)
	if err != nil {
		return t, err
	}
	defer q.Free()
	now := env.Now
	if now == nil {
		now = func() time.Time { return time.Time{} }
	}
	err = s.withObserver(func(o *quant.Observer) error {
		for range 2 {
			start := now()
			if err := cmp.Or(o.Observe(x), q.FakeQuantize(y, mask, x), d.Wait()); err != nil {
				return err
			}
			t.time = now().Sub(start)
		}
		t.observed, err = o.Params()
		return err
	})
	if err != nil {
		return t, err
	}
	if t.output, err = y.Values(); err != nil {
		return t, err
	}
	t.mask, err = mask.Values()
	return t, err
}
