package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Survey measures tensors one after another. Its memory follows the largest.
type Survey struct {
	Device *quant.Device
	Source Source
	Choice Choice
	// Adjust, if set, may replace the observed parameters. Its error skips the tensor.
	Adjust func(quant.Params) (quant.Params, error)
	// Bins is the size of each tensor's histogram; 0 for none.
	Bins int
	// Target, if set, asks for each tensor's cheapest choices.
	Target *Target
	// Judge, if set, measures the output of each weight's layer.
	Judge Judge
}

// Tensor is one line of a survey.
type Tensor struct {
	tensorfile.Info
	role.Label
	// Stacked tells that it holds experts, and that a row is one expert's.
	Stacked bool
	// Transposed tells that its bias shows a linear weight to be stored as [in, out].
	Transposed bool
	// Measured is false until the rest is known, and for good if there is a
	// reason why the tensor was Skipped.
	Measured bool
	Skipped  string
	// Fallback says how the choice was changed to suit the tensor, and Unfit why
	// no file could hold a weight in the chosen format.
	Fallback, Unfit string
	// Limit is a sentence if the figures are due to a type's range: see [Outcome.Limit].
	Limit string

	Min, Max  float32  // of the finite values; +Inf and -Inf if there are none
	Histogram []uint64 // from Min to Max
	Quality
	Cheapest *Cheapest
	Output   *Output // nil unless it is a weight, and the survey has a judge

	mayBeCopy bool
	hash      uint64 // of the values, if it may be a copy
}

var hashSeed = maphash.MakeSeed()

// StoredAs names the format in the file.
func (t *Tensor) StoredAs() string { return cmp.Or(t.Stored, t.DType) }

// RoleName is for a table, where a parameter that does not count must say why.
func (t *Tensor) RoleName() string {
	if t.SameAs != "" && t.Role.IsParameter() {
		return "tied"
	}
	return string(t.Role)
}

// MatrixShape is the shape whose first axis counts the rows.
func (t *Tensor) MatrixShape() []int {
	if t.Stacked {
		return []int{t.Shape[0] * t.Shape[1], t.Shape[2]}
	}
	return t.Shape
}

// byRows returns x, which holds t, in that shape.
func (t *Tensor) byRows(x *quant.Tensor) *quant.Tensor {
	if !t.Stacked {
		return x
	}
	return borrow(x.Device(), compute.BufferOf(x), t.MatrixShape()...)
}

// StaysAsStored reports whether t is of a kind that is left alone when a model is
// quantized: a bias or a norm is small, and every value passes through it.
func (t *Tensor) StaysAsStored() bool {
	if t.Role == role.EMA || t.Role == role.Optimizer {
		return len(t.Shape) < 2
	}
	return t.Role != role.Weight
}

// OutlierRatio is the largest magnitude over the root mean square: about 4 to 5
// for a bell curve.
func (t *Tensor) OutlierRatio() float64 {
	return float64(max(-t.Min, t.Max)) / math.Sqrt(t.totals.Signal/float64(t.totals.Finite))
}

// QuantizedBytes is the size with the scales.
func (t *Tensor) QuantizedBytes() int64 { return bytesOf(t.BitsPerValue, t.Len()) }

func bytesOf(bitsPerValue float64, n int) int64 {
	return (int64(math.Round(bitsPerValue*float64(n))) + 7) / 8
}

// Run completes lines from [List], and hands each to emit, in order. It returns
// the error of the context or of the device; one that cannot be read is only skipped.
func (s Survey) Run(ctx context.Context, tensors []Tensor, emit func(Tensor)) error {
	return eachTensor(ctx, s.Device, s.Source, tensors, func(t Tensor, x *quant.Tensor, unreadable error) error {
		if unreadable != nil {
			t.Skipped = unreadable.Error()
		} else if err := s.measure(ctx, &t, x); err != nil {
			return err
		}
		emit(t)
		return nil
	})
}

func (s Survey) measure(ctx context.Context, t *Tensor, x *quant.Tensor) error {
	c := s.Choice
	if err := Refuse(c.Format, t.Shape); err != nil {
		t.Skipped = err.Error()
		return nil
	}
	if _, err := compute.Granularity(c.Format.Granularity(c.Granularity)).Layout(t.Shape); err != nil {
		axis, _ := c.Granularity.Axis()
		c, t.Fallback = c.Per(quant.PerTensor()), fmt.Sprintf("it has no axis %d, so it is quantized per tensor", axis)
	}
	if t.Role == role.Weight {
		t.Unfit = Unfit(c.Format, t.Shape)
	}
	matrix := t.byRows(x)
	if c.SeesRows() {
		x = matrix
	}
	whole, rows, err := s.totals(t, x, c)
	if err != nil || t.Skipped != "" {
		return err
	}
	t.Quality = qualityOf(x, c, whole, rows)
	if err := t.describe(x, s.Bins); err != nil {
		return err
	}
	switch {
	case s.Target == nil:
		t.Limit, err = t.limit(x, c, s.Adjust == nil)
	case t.StaysAsStored():
		t.Cheapest = asStored(t.Bytes)
	default:
		t.Cheapest, err = s.Target.cheapest(ctx, matrix, rows, t.Bytes)
	}
	if err == nil && s.Judge != nil && t.Role == role.Weight {
		err = s.judge(ctx, t, c, x)
	}
	t.Measured = err == nil
	return err
}

// totals skips t if the adjustment does not suit it.
func (s Survey) totals(t *Tensor, x *quant.Tensor, c Choice) (whole device.Totals, rows []device.Totals, err error) {
	acrossExperts := t.Stacked && !c.SeesRows()
	if s.Adjust == nil && !acrossExperts {
		return choiceTotals(x, c)
	}
	p, err := c.Params(x)
	if err != nil {
		return whole, nil, err
	}
	if s.Adjust != nil {
		var unsuited error
		if p, unsuited = s.Adjust(p); unsuited != nil {
			t.Skipped = unsuited.Error()
			return whole, nil, nil
		}
	}
	if !acrossExperts {
		return rowTotals(x, p)
	}
	if whole, err = wholeTotals(x, p); err == nil {
		rows, err = totalsOnHost(x, p, rowsOf(t.MatrixShape()))
	}
	return whole, rows, err
}

// describe finds what no choice changes.
func (t *Tensor) describe(x *quant.Tensor, bins int) error {
	if t.mayBeCopy {
		values, err := onHost(x)
		if err != nil {
			return err
		}
		t.hash = maphash.Bytes(hashSeed, device.Bytes(values))
	}
	ends, err := x.Device().NewTensor(2)
	if err != nil {
		return err
	}
	defer ends.Free()
	kernels, out := compute.KernelsOf(x.Device()), compute.BufferOf(ends)
	if err := kernels.Extremes(out.Slice(0, 4), out.Slice(4, 4), compute.BufferOf(x), device.Whole(x.Len())); err != nil {
		return err
	}
	values, err := ends.Values()
	if err != nil {
		return err
	}
	if t.Min, t.Max = values[0], values[1]; bins == 0 || t.Min > t.Max {
		return nil
	}
	t.Histogram = make([]uint64, bins)
	return kernels.Histogram(device.NewHistogram(t.Histogram, t.Min, t.Max), compute.BufferOf(x))
}

// Total adds up the tensors that have been measured.
type Total struct {
	Tensors, Values       int
	Bytes, QuantizedBytes int64
	Rows, Wiped           int
	// Others counts the tensors among them that are not the model's.
	Others int
	// The sizes under the picks for a target, if there is one.
	Cheapest, CheapestByRow int64
	// Worst has the least median, and Weakest the least SQNR. They are nil
	// if no tensor has one.
	Worst, Weakest *Tensor
	Outputs        Outputs
	worstOutput    *Tensor
}

// Leader returns the worst tensor: by output if some have one, and else by median row. It may be nil.
func (t Total) Leader() *Tensor { return cmp.Or(t.worstOutput, t.Worst) }

// BitsPerValue counts the scales.
func (t Total) BitsPerValue() float64 { return 8 * float64(t.QuantizedBytes) / float64(t.Values) }

// Sum adds up lines of a survey, and tied weights once.
func Sum(tensors []*Tensor) (total Total) {
	counted := make(map[string]bool, len(tensors))
	for _, t := range tensors {
		storage := cmp.Or(t.SameAs, t.Name)
		if !t.Measured || counted[storage] {
			continue
		}
		if counted[storage] = true; !t.InModel {
			total.Others++
		}
		total.Tensors, total.Values = total.Tensors+1, total.Values+t.Len()
		total.Bytes, total.QuantizedBytes = total.Bytes+t.Bytes, total.QuantizedBytes+t.QuantizedBytes()
		total.Rows, total.Wiped = total.Rows+t.Rows, total.Wiped+t.Wiped
		if total.Outputs.Add(t.Name, t.Output); t.Output.Known() && total.Outputs.Least == t.Output {
			total.worstOutput = t
		}
		if t.Cheapest != nil {
			total.Cheapest, total.CheapestByRow = total.Cheapest+t.Cheapest.Overall.Bytes, total.CheapestByRow+t.Cheapest.MedianRow.Bytes
		}
		if math.IsNaN(t.Median) {
			continue
		}
		if total.Worst == nil || cmp.Or(byStanding(t, total.Worst), byMedian(t, total.Worst)) < 0 {
			total.Worst = t
		}
		if total.Weakest == nil || cmp.Or(byStanding(t, total.Weakest), cmp.Compare(t.SQNR, total.Weakest.SQNR)) < 0 {
			total.Weakest = t
		}
	}
	return total
}
