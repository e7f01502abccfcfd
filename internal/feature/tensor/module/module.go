// Package module brings a PyTorch quantizer from a file into the lab: the
// settings that it calls for, its observer, and the parameters that it uses.
package module

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Module is a quantizer that has been read.
type Module struct {
	qat.Finding
	Path string
	// Paths are the files of the checkpoint that it is part of. There are none if it is alone in its file.
	Paths []string

	spec     string
	kept     bool
	axis     qat.Option[int]   // as the user has said
	metadata map[string]string // of a file that holds it alone
}

// Open reads the quantizer that FILE or FILE:MODULE names.
func Open(env *lab.Env, spec, dir string, given qat.Given) (_ *Module, err error) {
	path, name := dataset.Split(spec, dir)
	m := &Module{Path: path, spec: dataset.ResolvePath(spec, dir), axis: given.Axis}
	defer func() { err = m.refusal(err) }()
	file, err := tensorfile.Open(m.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c := qat.NewCheckpoint(file.Tensors(), file)
	if name, err = c.LookUp(name); err != nil {
		return nil, err
	}
	if name == "" {
		m.metadata, given = file.Metadata(), qat.Given{}
	} else {
		m.Paths = file.Paths()
	}
	if m.Finding, err = c.Examine(env.Ctx, name, given); err == nil && m.Unreadable != "" {
		err = errors.New(m.Unreadable)
	}
	return m, err
}

func (m *Module) refusal(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot load the state %s: %w", safetext.Line(m.spec), cause)
}

// Alone reports whether the file holds this module and nothing else. Such a
// state is loaded under the settings as they stand.
func (m *Module) Alone() bool { return m.Name == "" }

// WeightIn returns the data setting for the module's weight, in the file that another names.
func (m *Module) WeightIn(file string) string {
	return file + ":" + dataset.TensorWord(m.Weight.String())
}

// Folds reports whether data is the module's weight as it is stored, which PyTorch folds first.
func (m *Module) Folds(data dataset.FileInfo) bool {
	ours, errOurs := os.Stat(m.Path)
	theirs, errTheirs := os.Stat(data.Path)
	return m.Weight.BatchNorm != "" && data.Tensor == m.Weight.Name && errOurs == nil && errTheirs == nil && os.SameFile(ours, theirs)
}

// Loaded is a module under the lab's settings.
type Loaded struct {
	Observer           quant.ObserverState
	Params             quant.Params
	Observe, FakeQuant bool
	// Latent is the zero points before rounding, and Eps the least scale, from which learning goes on.
	Latent []float32
	Eps    float32
	// Warning says what is wrong with the parameters, and what PyTorch would do. It may be empty.
	Warning string
	Paths   []string
}

// InForce reports whether p is still the loaded parameters. l may be nil.
func (l *Loaded) InForce(p quant.Params) bool {
	return l != nil && p.Grid == l.Params.Grid && slices.Equal(p.Scale, l.Params.Scale) && slices.Equal(p.ZeroPoint, l.Params.ZeroPoint)
}

// Load fits the module to the knobs and to data of a shape. Where PyTorch would
// have no numbers, the parameters are those that standIn gives.
func (m *Module) Load(k *lab.Knobs, shape []int, standIn func() (quant.Params, error)) (_ *Loaded, err error) {
	defer func() { err = m.refusal(err) }()
	scheme := qat.Scheme{Grid: k.Grid(), Symmetric: k.Symmetric, FloatZeroPoint: k.FloatZeroPoint}
	sets, err := k.Granularity().Sets(shape)
	if err != nil {
		return nil, err
	}
	if m.Sets() != sets && (m.Sets() > 1 || len(m.Min) == 1) {
		return nil, fmt.Errorf("it has %d scales, but the shape %v needs %d %v%s", m.Sets(), shape, sets, k.Granularity(), m.hint(shape))
	}
	l := &Loaded{Eps: max(m.LearnedEps, quant.Epsilon), Paths: m.Paths}
	l.Observe, l.FakeQuant = m.Observe && !m.kept, m.FakeQuant || m.kept || m.Kind == qat.Observer
	if l.Observer, err = m.ObserverState(k.ObserverConfig(), m.metadata); err == nil {
		err = m.CheckZeroPoints(scheme)
	}
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, m.hint(shape))
	}
	q := *m.Quantizer
	if _, ours := m.metadata["quantscope.state"]; ours && q.Kind == qat.Fused {
		q.Kind = qat.Plain // the lab's own keeps a typed scale
	}
	p, undefined := q.InUse(scheme, sets)
	if undefined != nil {
		observed, err := standIn()
		if err != nil {
			return nil, err
		}
		for _, set := range undefined {
			p.Scale[set], p.ZeroPoint[set] = observed.Scale[set], observed.ZeroPoint[set]
		}
	}
	p.Format, p.Granularity = k.IntFormat(), k.Granularity()
	l.Params, l.Latent, l.Warning = p, p.ZeroPoint, m.warning(scheme, undefined != nil)
	if m.Kind == qat.Learnable && !k.Symmetric && undefined == nil && len(m.ZeroPoint) == sets {
		l.Latent = m.ZeroPoint
	}
	return l, nil
}

func (m *Module) warning(scheme qat.Scheme, stoodIn bool) string {
	var sentences []string
	for _, flag := range m.Under(scheme).Flags {
		if sentences = append(sentences, flag.Sentence); flag.Fault == qat.Negative && m.Kind != qat.Learnable && m.Kind != qat.Fused {
			sentences = append(sentences, "The lab shows the same levels with a positive scale.")
		}
	}
	if stoodIn {
		sentences = append(sentences, "The lab stands in a scale from the data, so these numbers are not PyTorch's.")
	}
	return strings.Join(sentences, " ")
}

// hint is for a state that does not suit the settings.
func (m *Module) hint(shape []int) string {
	if !m.Alone() {
		return ""
	}
	guess := ""
	if g, err := m.Granularity(shape, qat.Option[int]{}); err == nil {
		guess = fmt.Sprintf("; this one looks like %v, %v", m.Scheme, g)
	}
	return " (a state holds no grid, observer or axis: give those as they were when it was saved" + guess + ")"
}

// Notice says what was taken for granted in loading the module onto data, and gives the warning.
func (m *Module) Notice(k *lab.Knobs, data dataset.FileInfo, l *Loaded) string {
	if strings.HasSuffix(data.Tensor, qat.RampMark) {
		return strings.TrimSpace(l.Warning + " " + qat.RampNote)
	}
	if m.kept && l.Warning != "" {
		return "" // it would push the view's own sentence, which is the warning, off the screen
	}
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if !m.Alone() {
		say("The grid %v is %s.", m.Scheme, m.Scheme.Basis)
	} else if m.Kind == qat.Learnable && !m.Observe && m.Scheme.Grid != k.Grid() && k.Grid() == quant.Unsigned(8) {
		say("A state holds no grid, and this one looks like %v, not %v.", m.Scheme, k.Grid())
	}
	if m.Weight.BatchNorm != "" && data.Tensor == m.Weight.String() {
		say("The weight is folded with %s.", safetext.Line(m.Weight.BatchNorm))
	}
	if m.kept && m.Observe {
		say("observe is off, to keep the stored parameters.")
	}
	if m.Kind == qat.Learnable && !m.Learning && !m.Observe {
		say("Its learning_enabled is off, so its parameters count as typed, not learned.")
	}
	return strings.TrimSpace(strings.Join(append(sentences, l.Warning), " "))
}
