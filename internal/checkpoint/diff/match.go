// Package diff measures what a second checkpoint's quantization did to the first.
//
// [Match] pairs their tensors, and [Measure] reads a pair at a time. Nothing that
// the quantizer did is undone, only what changes a tensor's form: names, layouts
// and folded BatchNorms. A pair that cannot be compared gets a reason and no number.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Files are the two checkpoints.
type Files struct {
	First, Second *tensorfile.File
	// Samples, if not nil, are the first's, and give each weight's line an Output.
	Samples *inputs.Source
}

// Pair is one tensor as both checkpoints have it.
type Pair struct {
	// Name is what the first calls it, or would if it has it only in effect: see [names.Model.Find].
	Name string
	Role role.Role
	// First and Second are laid out alike, though one may have more rows.
	First, Second names.Tensor
	// ByValues tells that their names have nothing in common.
	ByValues bool
	// Fold, if not nil, is the first's BatchNorm that the second has folded in.
	Fold *Fold
	// Skipped says why they cannot be compared, or is empty.
	Skipped string

	inModel bool
}

// Len returns the number of values that both have.
func (p *Pair) Len() int { return min(p.First.Len(), p.Second.Len()) }

// mayTurn reports whether both are matrices, or stacks of them.
func (p *Pair) mayTurn() bool {
	rank := len(p.First.Shape)
	if len(parts(p.First)[0].Shape) < 2 || len(parts(p.Second)[0].Shape) < 2 {
		return false
	}
	return rank <= 3 && rank == len(p.Second.Shape)
}

// turn transposes one of the two, so that a row stays an output: quantized experts
// are [experts, out, in], while gpt-oss has its float ones the other way round.
func (p *Pair) turn() {
	if role.Stacked(p.Second.Info) && p.Second.Stored != "" {
		p.First = p.First.Transpose()
	} else {
		p.Second = p.Second.Transpose()
	}
}

// Matching is what two checkpoints have in common, and what they do not.
type Matching struct {
	Pairs                     []Pair   // in the first's order
	OnlyInFirst, OnlyInSecond []string // the weights first
	// Unread are the tensors that a file holds in a form that cannot be read.
	Unread []tensorfile.Skipped
	// Notes are sentences on what the readers had to assume, and on names that could not be translated.
	Notes []string
}

// Keep drops every tensor whose name does not pass.
func (m *Matching) Keep(passes func(name string) bool) {
	fails := func(name string) bool { return !passes(name) }
	m.OnlyInFirst, m.OnlyInSecond = slices.DeleteFunc(m.OnlyInFirst, fails), slices.DeleteFunc(m.OnlyInSecond, fails)
	m.Pairs = slices.DeleteFunc(m.Pairs, func(p Pair) bool { return fails(p.Name) })
	m.Unread = slices.DeleteFunc(m.Unread, func(t tensorfile.Skipped) bool { return fails(t.Name) })
}

// side is one checkpoint while it is being matched. Its maps go by the names in the file.
type side struct {
	*names.Model
	file   *tensorfile.File
	labels map[string]role.Label
	taken  map[string]bool
}

func newSide(file *tensorfile.File) *side {
	s := &side{names.Of(file), file, map[string]role.Label{}, map[string]bool{}}
	infos := file.Tensors()
	for i, label := range role.Assign(infos) {
		s.labels[infos[i].Name] = label
	}
	for i, t := range s.Tensors {
		s.Tensors[i].Tied = s.labels[t.InFile].SameAs
	}
	return s
}

// parts returns the file's own tensors that t is made of.
func parts(t names.Tensor) []names.Tensor {
	if t.Experts != nil {
		return t.Experts
	}
	return []names.Tensor{t}
}

// isImplied is true of a head that the file leaves to its embedding.
func isImplied(t names.Tensor) bool { return t.Tied == t.InFile }

func (s *side) label(t names.Tensor) role.Label { return s.labels[parts(t)[0].InFile] }

func (s *side) isFree(t names.Tensor) bool { return isImplied(t) || !s.taken[parts(t)[0].InFile] }

func (s *side) take(t names.Tensor) {
	for _, part := range parts(t) {
		s.taken[part.InFile] = s.taken[part.InFile] || !isImplied(t)
	}
}

func (s *side) free() []names.Tensor {
	return slices.DeleteFunc(slices.Clone(s.Tensors), func(t names.Tensor) bool { return !s.isFree(t) })
}

type matcher struct {
	first, second *side
	Matching
}

// Match pairs the tensors by their names, and then the remaining weights by their
// values. It reads only those, and the layers that may have a BatchNorm folded in.
func Match(ctx context.Context, files Files) (*Matching, error) {
	m := &matcher{first: newSide(files.First), second: newSide(files.Second)}
	m.matchNames()
	if err := m.matchValues(ctx); err != nil {
		return nil, err
	}
	if err := m.findFolds(ctx); err != nil {
		return nil, err
	}
	place := map[string]int{}
	for i, t := range m.first.Tensors {
		place[t.InFile] = i
	}
	slices.SortStableFunc(m.Pairs, func(a, b Pair) int { return place[parts(a.First)[0].InFile] - place[parts(b.First)[0].InFile] })
	m.noteUnread(m.first, m.second, "first")
	m.noteUnread(m.second, m.first, "second")
	m.OnlyInFirst, m.OnlyInSecond = m.first.unmatched(), m.second.unmatched()
	return &m.Matching, nil
}

// MatchTensors pairs two tensors, whatever they are called in their files.
func MatchTensors(files Files, first, second string) (*Matching, error) {
	m := &matcher{first: newSide(files.First), second: newSide(files.Second)}
	a, errFirst := m.first.named(first)
	b, errSecond := m.second.named(second)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return nil, err
	}
	a.Tied, b.Tied = "", ""
	m.pair(a, b)
	m.Pairs[0].inModel = true
	return &m.Matching, nil
}

func (s *side) named(name string) (names.Tensor, error) {
	info, err := s.file.Find(name)
	if i := slices.IndexFunc(s.Tensors, func(t names.Tensor) bool { return t.InFile == info.Name }); err == nil && i >= 0 {
		return s.Tensors[i], nil
	}
	return names.Tensor{Info: info, InFile: info.Name}, err
}

func (m *matcher) matchNames() {
	if len(m.first.Tensors) == 1 && len(m.second.Tensors) == 1 {
		m.pair(m.first.Tensors[0], m.second.Tensors[0]) // a lone array is named after its file
		return
	}
	inSecond := map[string]names.Tensor{}
	for _, b := range m.second.Tensors {
		inSecond[b.InFile] = b
	}
	for _, a := range m.first.Tensors {
		if b, ok := inSecond[a.InFile]; ok {
			if a.Heads != b.Heads || a.Offset != b.Offset { // both are converted, and one does not say from what
				a.Heads, a.Offset, b.Heads, b.Offset = 0, 0, 0, 0
			}
			m.pair(a, b)
		}
	}
	for _, a := range m.first.free() {
		if b, ok := m.second.Find(a.Name); ok && m.second.isFree(b) {
			m.pair(a, b)
		}
	}
	for _, b := range m.second.free() {
		if a, ok := m.first.Find(b.Name); ok && m.first.isFree(a) {
			m.pair(a, b)
		}
	}
}

// pair adds a pair, with the second laid out as the first if that can be done.
func (m *matcher) pair(a, b names.Tensor) *Pair {
	m.first.take(a)
	m.second.take(b)
	label := m.first.label(a)
	p := Pair{Name: a.InFile, Role: cmp.Or(label.Role, role.Weight), First: a, Second: b}
	if p.inModel = label.InModel || label.SameAs != "" && label.Role.IsParameter(); isImplied(a) {
		p.Name = a.Name
	}
	matrices := len(a.Shape) == 2 && len(b.Shape) == 2
	switch {
	case label.Role == role.Codes || m.second.label(b).Role == role.Codes || isInteger(a) != isInteger(b) && p.Role.IsParameter():
		p.Skipped = "it is stored as integer codes, and nothing known here gives their scales"
	case slices.Equal(squeezed(a.Shape), squeezed(b.Shape)):
	case p.mayTurn() && slices.Equal(a.Shape, b.Transpose().Shape):
		p.turn()
	case matrices && a.Shape[1] == b.Shape[1] && role.MayBeTied(a.Info): // a vocabulary that was padded or cut
	default:
		p.Skipped = fmt.Sprintf("its shape is %s in the first, and %s in the second", numfmt.Shape(a.Shape), numfmt.Shape(b.Shape))
	}
	if p.Len() == 0 {
		p.Skipped = cmp.Or(p.Skipped, "it is empty")
	}
	m.Pairs = append(m.Pairs, p)
	return &m.Pairs[len(m.Pairs)-1]
}

func isInteger(t names.Tensor) bool {
	return t.Stored == "" && strings.HasPrefix(strings.TrimPrefix(t.DType, "u"), "int")
}

// squeezed drops the axes of length 1, which change no value's place.
func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// noteUnread lists what s cannot read. The other's tensor of that name is then not its alone.
func (m *matcher) noteUnread(s, other *side, which string) {
	for _, t := range s.Skipped {
		if twin, ok := other.Find(s.Translate(t.Name)); ok && other.isFree(twin) && !isImplied(twin) {
			if other.take(twin); other == m.first {
				t.Name = twin.InFile
			}
		}
		m.Unread = append(m.Unread, tensorfile.Skipped{Name: t.Name, Reason: "in the " + which + ", " + t.Reason})
	}
	if s == m.first || s.file.Format() != "onnx" { // which tells of its own layout, while the rows are the first's
		m.Notes = append(m.Notes, s.file.Notes()...)
	}
	if s.Foreign && other.Architecture != s.Architecture {
		m.Notes = append(m.Notes, fmt.Sprintf("The names of GGUF's architecture %s are not known here, so only weights were matched, by their values. "+
			"To match everything, compare two GGUF files.", safetext.Quoted(s.Architecture)))
	}
}

func (s *side) unmatched() []string {
	var weights, others []string
	for _, t := range s.free() {
		if s.label(t).Role == role.Weight {
			weights = append(weights, t.InFile)
		} else {
			others = append(others, t.InFile)
		}
	}
	return append(weights, others...)
}
