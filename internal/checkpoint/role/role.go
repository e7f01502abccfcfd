// Package role tells what each tensor of a checkpoint is for. It goes by names,
// shapes and types, and reads no values.
package role

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Role is what a tensor is for.
type Role string

// The roles.
const (
	Weight     Role = "weight"       // also an array in a file that holds no model
	BiasOrNorm Role = "bias-or-norm" // and the other parameters that are vectors
	Buffer     Role = "buffer"       // statistics, masks, indices, counters
	Optimizer  Role = "optimizer"
	EMA        Role = "ema"
	Quantizer  Role = "quantizer" // scales, zero points, observers' ranges
	Codes      Role = "codes"     // integers that nothing decodes
)

// Roles returns every role.
func Roles() []Role { return []Role{Weight, BiasOrNorm, Buffer, Optimizer, EMA, Quantizer, Codes} }

// IsParameter reports whether training learns such a tensor.
func (r Role) IsParameter() bool { return r == Weight || r == BiasOrNorm }

// Label is a tensor's part in its file.
type Label struct {
	Role Role
	// InModel is true for what makes up the model: its parameters, each tied one
	// once, and BatchNorm's statistics. A mask or an index is not learned, and is left out.
	InModel bool
	// SameAs names the tensor that stands for this one, to which it is tied.
	SameAs string
}

// Assign labels all the tensors of a file, in their order.
func Assign(tensors []tensorfile.Info) []Label {
	f, labels := newFile(tensors), make([]Label, len(tensors))
	for i, t := range tensors {
		r := f.roleOf(t, f.names[i])
		labels[i] = Label{Role: r, InModel: r.IsParameter() || r == Buffer && f.names[i].isStatistic()}
	}
	f.markAverages(labels)
	markTies(tensors, labels)
	return labels
}

// file is what a tensor's role depends on besides the tensor.
type file struct {
	tensors []tensorfile.Info
	names   []name
	has     map[string]bool // by the lower-case name
	// model is true if anything is named like a parameter, and wrapped if that is under a key such as state_dict.
	model, wrapped, floats bool
	// training is true if there is an optimizer's state, and no weight at the top level.
	training bool
}

func newFile(tensors []tensorfile.Info) *file {
	f := &file{tensors: tensors, has: map[string]bool{}}
	flat := false
	for _, t := range tensors {
		n := parse(t.Name)
		f.names, f.has[n.whole] = append(f.names, n), true
		f.model = f.model || n.isWeight() && len(n.parts) > 1 || n.isBias()
		f.wrapped = f.wrapped || n.isInStateDict() && n.isWeight()
		f.floats = f.floats || !isInteger(t)
		f.training = f.training || n.isOptimizer()
		flat = flat || len(n.parts) == 1 && n.isWeight()
	}
	f.training = f.training && !flat
	return f
}

func (f *file) roleOf(t tensorfile.Info, n name) Role {
	vector := longAxes(t.Shape) < 2
	switch {
	case n.isOptimizer():
		return Optimizer
	case n.isQuantizer(f.has):
		return Quantizer
	case n.isStatistic() || n.isConstant(len(t.Shape)) || n.isBookkeeping(vector):
		return Buffer
	case isInteger(t) && (n.isCodes() || f.model && n.isWeight()):
		return Codes
	case isInteger(t) && f.model && vector, f.floats && (t.DType == "bool" || t.DType == "int64"):
		return Buffer
	case isInteger(t) && f.model:
		return Codes
	case n.isBias() || n.isNorm() && (vector || n.isWeight()):
		return BiasOrNorm
	case !vector || !f.model || n.last() == "weight" && len(t.Shape) > 1:
		return Weight
	case f.wrapped && !n.isInStateDict() && !n.isWeight(), f.training && len(n.parts) == 1:
		return Buffer // a loss or an accuracy beside the state dict
	}
	return BiasOrNorm
}

// isInteger is false for a weight that was decoded from integers.
func isInteger(t tensorfile.Info) bool {
	return t.Stored == "" && (t.DType == "bool" || strings.HasPrefix(strings.TrimPrefix(t.DType, "u"), "int"))
}

// IsQuantized reports whether t's values have been rounded to a narrow format already.
func IsQuantized(t tensorfile.Info) bool {
	return t.Stored != "" || t.Bytes > 0 && t.StoredBits() < 16 && !isInteger(t)
}

func longAxes(shape []int) (n int) {
	for _, size := range shape {
		if size > 1 {
			n++
		}
	}
	return n
}

// markAverages finds the EMA copies. What is named so is a copy only if the file
// also holds tensors of its shapes; otherwise it is the model.
func (f *file) markAverages(labels []Label) {
	roots, shapes := make([]string, len(labels)), map[string]bool{}
	for i, t := range f.tensors {
		if roots[i] = f.names[i].averageRoot(); roots[i] == "" && labels[i].InModel {
			shapes[fmt.Sprint(t.Shape)] = true
		}
	}
	lead := map[string]int{} // the values that have an original, less those that have none
	for i, t := range f.tensors {
		switch {
		case roots[i] == "" || !labels[i].InModel:
		case shapes[fmt.Sprint(t.Shape)]:
			lead[roots[i]] += t.Len()
		default:
			lead[roots[i]] -= t.Len()
		}
	}
	for i, root := range roots {
		if lead[root] > 0 {
			labels[i] = Label{Role: EMA}
		}
	}
}

// markTies lets one name stand for each storage: the model's first, or else the file's.
func markTies(tensors []tensorfile.Info, labels []Label) {
	storage, holder := map[string]string{}, map[string]int{}
	for i, t := range tensors {
		key := cmp.Or(storage[t.Tied], t.Name)
		storage[t.Name] = key
		if first, seen := holder[key]; !seen || labels[i].InModel && !labels[first].InModel {
			holder[key] = i
		}
	}
	for i, t := range tensors {
		if first := holder[storage[t.Name]]; first != i {
			labels[i].InModel, labels[i].SameAs = false, tensors[first].Name
		}
	}
}

// MayBeTied reports whether t is named like an embedding or an output head. Formats
// that cannot share storage write such a pair as two equal tensors.
func MayBeTied(t tensorfile.Info) bool {
	n := parse(t.Name)
	return len(t.Shape) == 2 && n.isWeight() && !slices.ContainsFunc(n.parts, isNumber) && n.hasWord(embeddingWords)
}

// Stacked reports whether t is a stack of experts' matrices, [E, out, in]. A 1-D
// convolution's weight, [out, in, k], has as many axes, and so has a batch of activations.
func Stacked(t tensorfile.Info) bool {
	const longestKernel = 31
	if len(t.Shape) != 3 || t.Shape[1] < 2 {
		return false
	}
	n := parse(t.Name)
	return !strings.Contains(n.whole, "conv") && (n.namesAllExperts() || t.Shape[2] > longestKernel && n.namesLinearWeight())
}

// MatrixShape returns the shape whose first axis counts t's rows: [E·out, in] for stacked experts, and else its own.
func MatrixShape(t tensorfile.Info) []int {
	if Stacked(t) {
		return []int{t.Shape[0] * t.Shape[1], t.Shape[2]}
	}
	return t.Shape
}
