package inputs

import (
	"context"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/ptq"
	"github.com/quantscope/quantscope/quant"
)

// Missing turns an [Unusable] error into an output without figures, and passes any other on.
func Missing(err error) (*checkpoint.Output, error) {
	if reason := AsUnusable(err); reason != nil {
		return &checkpoint.Output{Missing: reason.Reason, Faulty: !reason.Absent}, nil
	}
	return nil, err
}

// Judge returns what measures each weight's output, after quantizing it by a method unless that is
// plain rounding. solved, if not nil, sees the method's result. A nil source has a nil judge.
func (s *Source) Judge(m ptq.Method, solved func(*quant.Tensor) error) checkpoint.Judge {
	if s == nil {
		return nil
	}
	return func(ctx context.Context, t *checkpoint.Tensor, c checkpoint.Choice, x *quant.Tensor, round func(*quant.Tensor) error) error {
		samples, err := s.Of(ctx, t.Name)
		if err == nil {
			_, count := samples.Counts()
			t.Output = &checkpoint.Output{Samples: count, From: s.Label}
			err = samples.judge(ctx, t, c, m, x, round, solved)
		}
		if err != nil {
			t.Output, err = Missing(err)
		}
		return err
	}
}

func (s *Samples) judge(ctx context.Context, t *checkpoint.Tensor, c checkpoint.Choice, m ptq.Method, x *quant.Tensor, round, solved func(*quant.Tensor) error) error {
	y, err := x.Device().NewTensor(x.Shape()...)
	if err != nil {
		return err
	}
	defer y.Free()
	d, float, result, o := x.Device(), compute.BufferOf(x), compute.BufferOf(y), t.Output
	by := func(m ptq.Method) (float64, error) {
		if err := s.Solve(ctx, d, result, float, c, m); err != nil {
			return 0, err
		}
		return s.OutputSQNR(ctx, d, float, result)
	}
	if m != (ptq.Method{}) {
		if len(t.Shape) > 2 && !c.SeesRows() {
			err = unusable("the methods take a convolution as [out, in], and no axis but 0")
		} else if o.Rounded, err = by(ptq.Method{}); err == nil {
			o.SQNR, err = by(m)
		}
		if o.Solved = err == nil; o.Solved {
			if s.Transposed {
				o.Note = "the method quantizes it as [out, in], so the axis and the groups count in that shape"
			}
			if err = t.Replace(x, y, c.BitsPerValue([]int{s.Out, s.In})); err == nil && solved != nil {
				err = solved(y)
			}
		}
		if AsUnusable(err) == nil {
			return err
		}
		o.Note = "it is only rounded: " + err.Error()
	}
	if err = round(y); err == nil {
		o.SQNR, err = s.OutputSQNR(ctx, d, float, result)
	}
	return err
}
