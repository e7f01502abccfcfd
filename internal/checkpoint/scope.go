package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// List returns a file's lines before a survey: one for each of its tensors, and
// then for those that cannot be read.
func List(tensors []tensorfile.Info, skipped []tensorfile.Skipped) []Tensor {
	lines, suspects := make([]Tensor, 0, len(tensors)+len(skipped)), map[string][]int{}
	for i, label := range role.Assign(tensors) {
		t := tensors[i]
		lines = append(lines, Tensor{Info: t, Label: label, Stacked: role.Stacked(t)})
		if label.InModel && role.MayBeTied(t) {
			shape := fmt.Sprint(t.Shape)
			suspects[shape] = append(suspects[shape], i)
		}
	}
	for _, alike := range suspects {
		for _, i := range alike {
			lines[i].mayBeCopy = len(alike) > 1
		}
	}
	markTransposed(lines)
	for _, t := range skipped {
		lines = append(lines, Tensor{Info: tensorfile.Info{Name: t.Name}, Skipped: t.Reason})
	}
	return lines
}

func markTransposed(lines []Tensor) {
	outputs := map[string]int{} // by the layer's name
	for _, t := range lines {
		if layer, ok := strings.CutSuffix(t.Name, "bias"); ok && len(t.Shape) > 0 {
			outputs[strings.TrimRight(layer, "._/")] = t.Shape[len(t.Shape)-1]
		}
	}
	for i, t := range lines {
		if last := len(t.Shape) - 1; t.Role == role.Weight && (last == 1 || t.Stacked) {
			layer := strings.TrimSuffix(strings.TrimSuffix(t.Name, "weight"), "kernel")
			n, ok := outputs[strings.TrimRight(layer, "._/")]
			lines[i].Transposed = ok && n == t.Shape[last] && n != t.Shape[last-1]
		}
	}
}

// MarkCopies replaces the line of each tied weight that the file stores a second
// time, which only its measured values show, by one that is outside the model.
func MarkCopies(tensors []*Tensor) {
	type content struct {
		rows int
		hash uint64
	}
	first := map[content]string{}
	for i, t := range tensors {
		if !t.mayBeCopy || !t.Measured || t.Min == t.Max {
			continue
		}
		if name, seen := first[content{t.Rows, t.hash}]; seen {
			tied := *t
			tied.InModel, tied.SameAs, tensors[i] = false, name, &tied
		} else {
			first[content{t.Rows, t.hash}] = t.Name
		}
	}
}

// Scope is the tensors that are ranked and added up: the model, all, or those of one role.
type Scope string

// The scopes that are no single role.
const (
	Model Scope = "model"
	All   Scope = "all"
)

// Scopes returns every scope.
func Scopes() []Scope {
	scopes := []Scope{Model, All}
	for _, r := range role.Roles() {
		scopes = append(scopes, Scope(r))
	}
	return scopes
}

// holds reports whether t is in the scope. One that cannot be read has no role, and is in each.
func (s Scope) holds(t *Tensor) bool {
	return s == All || t.Role == "" || s == Scope(t.Role) || s == Model && t.InModel
}

// Split parts the tensors in the scope from the rest. If none of them is the
// model's, the scope Model takes what there is, and undecoded integers only if that is all.
func (s Scope) Split(tensors []*Tensor) (in, rest []*Tensor) {
	holds := s.holds
	if s == Model && !slices.ContainsFunc(tensors, func(t *Tensor) bool { return t.InModel }) {
		onlyCodes := !slices.ContainsFunc(tensors, func(t *Tensor) bool { return t.Role != role.Codes && t.Role != "" })
		holds = func(t *Tensor) bool { return onlyCodes || t.Role != role.Codes }
	}
	for _, t := range tensors {
		if holds(t) {
			in = append(in, t)
		} else {
			rest = append(rest, t)
		}
	}
	return in, rest
}
