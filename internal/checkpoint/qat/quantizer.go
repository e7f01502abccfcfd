// Package qat reads the quantizers that PyTorch's quantization-aware training
// leaves in a checkpoint, and says what they do to their weights.
//
// A state dict holds no grid, symmetry or axis: scheme.go infers them. weight.go
// finds what a quantizer is applied to, flags.go what is wrong with it, and
// measure.go the error. A set is a tensor or a channel, whichever has a scale.
package qat

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// Kind is the class of a quantizer, as far as its state tells.
type Kind string

// The kinds.
const (
	Plain     Kind = "fake-quantize" // FakeQuantize
	Fused     Kind = "fused"         // FusedMovingAvgObsFakeQuantize
	Learnable Kind = "learnable"     // _LearnableFakeQuantize
	Fixed     Kind = "fixed"         // FixedQParamsFakeQuantize, which keeps no range
	Observer  Kind = "observer"      // a bare one, which keeps no parameters
)

const (
	observerName = "activation_post_process"
	weightName   = "weight_fake_quant"
	// maxSets is the most values in one tensor of a quantizer's state.
	maxSets = 1 << 24
)

// Quantizer is one module's state, as it is stored.
type Quantizer struct {
	// Name is empty if the file is the state of this module alone.
	Name string
	Kind Kind
	// Unreadable says why the rest is missing, or is empty.
	Unreadable string

	Scale, ZeroPoint []float32
	// Min and Max are the observed range: none, or +Inf and -Inf, before the first batch.
	Min, Max   []float32
	PerChannel bool
	// Eps is the observer's least scale, and LearnedEps that of a learnable quantizer.
	Eps, LearnedEps              float32
	Observe, FakeQuant, Learning bool
	Histogram                    []float32

	Weight Weight

	// Only a model that was saved whole has these.
	stored Scheme
	axis   Option[int]
}

// Label is a quantizer's name, but never empty.
func Label(name string) string { return cmp.Or(name, "(the file)") }

// Label returns that of q.
func (q *Quantizer) Label() string { return Label(q.Name) }

// Sets returns the number of scales.
func (q *Quantizer) Sets() int { return max(len(q.Scale), len(q.Min), 1) }

// Observed reports whether the observer has seen a batch.
func (q *Quantizer) Observed() bool {
	for set := range q.Min {
		if !(q.Min[set] > q.Max[set]) {
			return true
		}
	}
	return false
}

// unset reports whether nothing has given the quantizer parameters yet.
func (q *Quantizer) unset() bool {
	return !slices.ContainsFunc(q.Scale, func(s float32) bool { return s != 1 }) &&
		!slices.ContainsFunc(q.ZeroPoint, func(z float32) bool { return z != 0 })
}

// Checkpoint is a file's tensors. It is not safe for concurrent use.
type Checkpoint struct {
	// Source may be replaced by another on the same file.
	Source checkpoint.Source

	tensors []tensorfile.Info
	index   map[string]int
	names   []string
	matched map[string]Weight // nil until match has run
	changed error             // set once Source has said so
	whole   Option[bool]      // it is a whole saved model
	widths  map[bool]int      // usualWidth's results
}

// NewCheckpoint finds the quantizers among tensors by their names, and reads nothing.
func NewCheckpoint(tensors []tensorfile.Info, source checkpoint.Source) *Checkpoint {
	c := &Checkpoint{Source: source, tensors: tensors, index: make(map[string]int, len(tensors)), widths: map[bool]int{}}
	for i, t := range tensors {
		c.index[t.Name] = i
	}
	for _, t := range tensors {
		module, field := split(t.Name)
		parent, last := split(module)
		bare := (field == "min_val" || field == "min_vals") && c.has(join(module, "eps")) &&
			(last != observerName || !c.has(join(parent, "fake_quant_enabled")))
		if bare || field == "fake_quant_enabled" {
			c.names = append(c.names, module)
		}
	}
	return c
}

// Names returns those of the quantizers, in the file's order.
func (c *Checkpoint) Names() []string { return c.names }

// LookUp returns the quantizer of this name, or the only one whose name starts or ends so.
func (c *Checkpoint) LookUp(name string) (string, error) {
	near := slices.DeleteFunc(slices.Clone(c.names), func(other string) bool {
		return name != "" && !strings.HasPrefix(other, name+".") && !strings.HasSuffix(other, "."+name)
	})
	switch {
	case slices.Contains(c.names, name):
		return name, nil
	case len(near) == 1:
		return near[0], nil
	case len(c.names) == 0:
		return "", errors.New("it holds no FakeQuantize module and no observer")
	case len(near) == 0:
		return "", errors.New(safetext.Unknown("quantizer", name, c.names, "it holds "+firstFew(c.names)))
	}
	return "", fmt.Errorf("name one quantizer, as FILE:MODULE: %s", firstFew(near))
}

// Quantizer returns the state, without the weight, of the one that [Checkpoint.LookUp] finds.
func (c *Checkpoint) Quantizer(name string) (*Quantizer, error) {
	name, err := c.LookUp(name)
	if err != nil {
		return nil, err
	}
	q := c.read(name)
	if q.Unreadable != "" {
		return nil, cmp.Or(c.changed, errors.New(q.Unreadable))
	}
	return q, nil
}

func firstFew(names []string) string {
	const few = 4
	list := safetext.Line(strings.Join(names[:min(len(names), few)], ", "))
	if len(names) > few {
		list += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return list
}

func (c *Checkpoint) has(name string) bool {
	_, ok := c.index[name]
	return ok
}

// info is zero for a tensor that is not there.
func (c *Checkpoint) info(name string) tensorfile.Info {
	if i, ok := c.index[name]; ok {
		return c.tensors[i]
	}
	return tensorfile.Info{}
}

func join(module, field string) string {
	if module == "" {
		return field
	}
	return module + "." + field
}

func split(name string) (module, field string) {
	dot := strings.LastIndex(name, ".")
	return name[:max(dot, 0)], name[dot+1:]
}

// tensor reads one, and remembers if the file has changed, which is no fault of a quantizer.
func (c *Checkpoint) tensor(name string) ([]float32, error) {
	values, err := c.Source.Read(nil, name)
	if errors.Is(err, tensorfile.ErrChanged) {
		c.changed = err
	}
	return values, err
}

// fields reads the tensors of one module, and keeps the first error.
type fields struct {
	*Checkpoint
	err error
}

func (f *fields) values(name string) []float32 {
	switch {
	case f.err != nil:
	case !f.has(name):
		f.err = fmt.Errorf("it lacks %s", safetext.Line(name))
	case f.info(name).Len() > maxSets:
		f.err = fmt.Errorf("%s has more than %d values", safetext.Line(name), maxSets)
	case f.info(name).Len() > 0:
		var values []float32
		values, f.err = f.tensor(name)
		return values
	}
	return nil
}

func (f *fields) on(name string) bool {
	values := f.values(name)
	if f.err == nil && len(values) != 1 {
		f.err = fmt.Errorf("%s must hold one value", safetext.Line(name))
	}
	return f.err == nil && values[0] != 0
}

func (f *fields) eps(name string) float32 {
	if !f.has(name) || f.info(name).Len() != 1 {
		return quant.Epsilon
	}
	return formula.Clamp(append(f.values(name), 0)[0], quant.MinScale, quant.MaxScale)
}

// read returns a quantizer's state, without its weight.
func (c *Checkpoint) read(name string) *Quantizer {
	f, q, observer := &fields{Checkpoint: c}, &Quantizer{Name: name, Kind: Observer, Observe: true}, name
	if switched := join(name, "fake_quant_enabled"); c.has(switched) {
		q.Kind, observer = Plain, join(name, observerName)
		q.Scale, q.ZeroPoint, q.FakeQuant = f.values(join(name, "scale")), f.values(join(name, "zero_point")), f.on(switched)
		if c.info(switched).DType == "int64" {
			q.Kind = Fused
		}
		if static := join(name, "static_enabled"); c.has(static) { // it has observer_enabled too, and ignores it
			q.Kind, q.Observe, q.LearnedEps = Learnable, f.on(static), f.eps(join(name, "eps"))
			q.Learning = !c.has(join(name, "learning_enabled")) || f.on(join(name, "learning_enabled"))
		} else {
			q.Observe = f.on(join(name, "observer_enabled"))
		}
	}
	plural := ""
	if c.has(join(observer, "min_vals")) { // per channel, before PyTorch 1.10
		plural = "s"
	}
	if lo := join(observer, "min_val"+plural); c.has(lo) {
		q.Min, q.Max, q.Eps = f.values(lo), f.values(join(observer, "max_val"+plural)), f.eps(join(observer, "eps"))
		q.PerChannel = len(c.info(lo).Shape) > 0 && len(q.Min) != 1
	} else if q.Observe = false; q.Kind == Plain {
		q.Kind = Fixed
	}
	if counts := join(observer, "histogram"); c.has(counts) {
		q.Histogram = f.values(counts)
	}
	q.PerChannel = q.PerChannel || len(q.Scale) > 1
	if err := cmp.Or(f.err, q.checkSizes()); err != nil {
		return &Quantizer{Name: name, Kind: q.Kind, Unreadable: err.Error()}
	}
	c.readScheme(q)
	return q
}

// checkSizes allows for the single 1 and 0 that a per-channel module keeps until it first chooses.
func (q *Quantizer) checkSizes() error {
	switch {
	case len(q.Scale) != len(q.ZeroPoint) || q.Kind != Observer && len(q.Scale) == 0:
		return fmt.Errorf("it has %d scales and %d zero points", len(q.Scale), len(q.ZeroPoint))
	case len(q.Min) != len(q.Max):
		return fmt.Errorf("it has %d minima but %d maxima", len(q.Min), len(q.Max))
	case q.Observed() && len(q.Min) != len(q.Scale) && (len(q.Scale) > 1 || !q.unset()):
		return fmt.Errorf("it has %d ranges but %d scales", len(q.Min), len(q.Scale))
	}
	return nil
}

// ObserverState returns what the observer has learned, for one of this
// configuration. A range that is not finite counts as none. The metadata is
// that of a file that holds this module alone, or nil.
func (q *Quantizer) ObserverState(config quant.ObserverConfig, metadata map[string]string) (quant.ObserverState, error) {
	lo, hi := slices.Clone(q.Min), slices.Clone(q.Max)
	for set := range lo {
		if !formula.Finite(lo[set]) || !formula.Finite(hi[set]) {
			lo[set], hi[set] = infinity, -infinity
		}
	}
	// A state file is the one way to give an observer its counts.
	var arrays []tensorfile.Array
	add := func(name string, values ...float32) {
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: []int{len(values)}, Data: append([]float32{}, values...)})
	}
	add("scale", 1)
	add("zero_point", 0)
	add("observer_enabled", 1)
	add("fake_quant_enabled", 1)
	add(join(observerName, "eps"), cmp.Or(q.Eps, quant.Epsilon))
	add(join(observerName, "min_val"), lo...)
	add(join(observerName, "max_val"), hi...)
	if q.Histogram != nil {
		add(join(observerName, "histogram"), q.Histogram...)
	}
	module, err := quant.CPU().NewFakeQuantize(config)
	if err != nil {
		return quant.ObserverState{}, err
	}
	defer module.Free()
	var file bytes.Buffer
	if err := tensorfile.WriteSafetensors(&file, arrays, metadata); err != nil {
		return quant.ObserverState{}, err
	}
	if err := module.LoadState(&file); err != nil {
		return quant.ObserverState{}, err
	}
	state, err := module.State()
	return state.Observer, err
}
