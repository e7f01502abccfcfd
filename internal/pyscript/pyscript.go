// Package pyscript writes a short PyTorch script that reproduces a lab's result.
//
// A script leaves its input in x, its output in y, and its parameters in scale
// and zero_point. It uses PyTorch's own observers and operators where they give
// the lab's numbers; elsewhere it spells the formula out, and a comment says
// why. scripts/check_python.py runs such scripts and compares every bit.
package pyscript

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// Upstream is a gradient to pass back through the quantizer.
type Upstream struct {
	lab.Batch
	File dataset.FileInfo
}

// Script reproduces the lab's current result, and with the Gradients view open
// also the gradients of the squared error.
func Script(ctx context.Context, l *lab.Lab) (string, error) { return WithUpstream(ctx, l, nil) }

// WithUpstream is [Script] with the gradients for upstream, unless that is nil.
func WithUpstream(ctx context.Context, l *lab.Lab, upstream *Upstream) (string, error) {
	snapshot, err := l.SnapshotOf(ctx, lab.ResultOnly)
	if err != nil {
		return "", err
	}
	if !tensor.Of(snapshot).HasBatch() && snapshot.OpenView().Subject == "" {
		return "", errors.New("a script is for one tensor: open one first, with enter")
	} else if snapshot.OpenView().Subject != "" {
		return "", errors.New("a script reproduces one tensor: open one, in a view from Quantize to Channels")
	}
	s := &script{Snapshot: tensor.Of(snapshot), values: func() ([]float32, error) { return tensor.Values(ctx, l) }, upstream: upstream, imports: map[string]bool{"import torch": true}}
	s.gradients = upstream != nil || snapshot.View == gradients.View
	if s.layout, err = compute.Granularity(s.Params.Granularity).Layout(s.Input.Shape); err != nil {
		return "", err
	}
	s.writeInput()
	if s.Format == quant.Int {
		s.writeInteger()
	} else {
		s.writeFormat()
	}
	s.writeStatistics()
	if s.err != nil {
		return "", s.err
	}
	return s.String(), nil
}

// script collects the lines of one script, and the first error, if there is one.
type script struct {
	*tensor.Snapshot
	values    func() ([]float32, error)
	layout    device.Layout
	upstream  *Upstream
	gradients bool

	imports map[string]bool
	helpers []string
	body    strings.Builder
	err     error
}

func (s *script) linef(format string, args ...any) { fmt.Fprintf(&s.body, format+"\n", args...) }

// lines writes code that may hold percent signs.
func (s *script) lines(code string) { s.body.WriteString(code + "\n") }

func (s *script) blank() { s.body.WriteByte('\n') }

func (s *script) use(statement string) { s.imports[statement] = true }

func (s *script) define(helpers ...string) {
	for _, helper := range helpers {
		if !slices.Contains(s.helpers, helper) {
			s.helpers = append(s.helpers, helper)
		}
	}
}

func (s *script) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *script) String() string {
	// "import" goes before "from", as isort has it.
	imports := slices.SortedFunc(maps.Keys(s.imports), func(a, b string) int {
		if a[0] != b[0] {
			return int(b[0]) - int(a[0])
		}
		return strings.Compare(a, b)
	})
	head := fmt.Sprintf("\"\"\"A quantscope result in PyTorch: %s.\"\"\"\n\n%s", s.Describe(), strings.Join(imports, "\n"))
	gap := "\n\n"
	if len(s.helpers) > 0 {
		gap += "\n"
	}
	return strings.Join(slices.Concat([]string{head}, s.helpers, []string{s.body.String()}), gap)
}

func (s *script) writeStatistics() {
	s.blank()
	if s.Result.NonFinite > 0 {
		s.lines("finite = x.isfinite()  # Statistics leave the other values out.")
		s.lines("signal, error = x[finite].double(), y[finite].double() - x[finite].double()")
	} else {
		s.lines("signal, error = x.double(), y.double() - x.double()")
	}
	s.lines("mse = error.square().mean().item()")
	s.lines(`sqnr_db = 10 * (signal.square().mean() / mse).log10().item() if mse else float("inf")`)
	s.lines(`print("scale", scale.detach().flatten().numpy())`)
	if s.Format.IsKQuant() {
		s.lines(`print("minimum", minimum.flatten().numpy())`)
	} else {
		s.lines(`print("zero point", zero_point.detach().flatten().numpy())`)
	}
	s.linef(`print(f"MSE {mse:.6g}, SQNR {sqnr_db:.4f} dB")  # quantscope: %.6g, %.4f dB`, s.Result.MSE, s.Result.SQNR)
	if !s.gradients {
		return
	}
	s.lines(`print("sum of the gradients for x", grad_input.double().sum().item())`)
	if s.learns() {
		s.lines(`print("gradient for the scale", grad_scale.numpy())`)
	}
	if s.learns() && s.Rule() != quant.LSQ {
		s.lines(`print("gradient for the zero point", grad_zero_point.numpy())`)
	}
}

// learns reports whether the script has gradients for the parameters.
func (s *script) learns() bool {
	return s.gradients && s.FakeQuant && s.Rule() != quant.StraightThrough
}

// writeUpstream defines dy, once y is known.
func (s *script) writeUpstream() {
	s.blank()
	if s.upstream != nil {
		expression, loaded := s.load(s.upstream.File, len(s.upstream.Values))
		if !loaded {
			expression = s.tensor(s.upstream.Values, s.upstream.Shape)
		}
		if s.isStacked() {
			expression += ".flatten(0, 1)"
		}
		s.linef("dy = %s", expression)
		return
	}
	dy := "2 * (y - x).detach()"
	if s.Result.NonFinite > 0 {
		dy = "torch.where(x.isfinite(), " + dy + ", 0)"
	}
	reduction := gradients.SettingsOf(s.State.State).Reduction
	if reduction == gradients.MeanLoss {
		dy += fmt.Sprintf(" / %d", max(s.Result.Finite, 1))
	}
	s.linef("dy = %s  # The loss is the %s of the squared errors.", dy, reduction)
}

func (s *script) writePassThrough() {
	s.lines("y = x  # Fake quantization is off.")
	if s.gradients {
		s.writeUpstream()
		s.lines("grad_input = dy")
	}
}
