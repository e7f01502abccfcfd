// Package names presents a checkpoint under Hugging Face's names, however it is stored.
//
// A name has no wrapper such as "model." or "transformer." before it. A linear
// weight is [out, in], also GPT-2's, which Hugging Face stores transposed. What
// llama.cpp's converter does to the architectures in gguf.go is undone; any
// other GGUF file keeps its own names, so that nothing is taken for what it is not.
package names

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// Head is the name of a language model's output layer.
const Head = "lm_head.weight"

// Model is a checkpoint's tensors under those names. It reads from the file that it was made of.
type Model struct {
	// Architecture is a GGUF file's, and Foreign tells that its names are not known here.
	Architecture string
	Foreign      bool
	// Tensors and Skipped are in the file's order. They may not be changed.
	Tensors []Tensor
	Skipped []tensorfile.Skipped

	file   Source
	byName map[string]int
}

// Of lists a file's tensors. It reads none.
func Of(file *tensorfile.File) *Model {
	m := &Model{file: file, Skipped: file.Skipped(), byName: map[string]int{}}
	for _, info := range file.Tensors() {
		m.Tensors = append(m.Tensors, Tensor{Info: info, InFile: info.Name})
	}
	if file.Format() == "gguf" {
		m.translateGGUF(file.Metadata())
	} else if file.Metadata()[ConvertedFrom] == "gpt2" {
		m.translateOPT()
	}
	for i, t := range m.Tensors {
		m.byName[t.Name] = i
	}
	for i := range m.Tensors {
		t := &m.Tensors[i]
		if _, taken := m.byName[Bare(t.Name)]; !taken {
			t.Name = Bare(t.Name)
			m.byName[t.Name] = i
		}
	}
	m.transposeConv1D()
	return m
}

// wrappers are what a class with a head, a parallel or compiled module, or a
// training script puts before a model's own names.
var wrappers = regexp.MustCompile(`^((model|transformer|language_model|base_model|module|_orig_mod|state_dict|model_state_dict)\.)+`)

// Bare returns a name without its wrappers.
func Bare(name string) string { return name[len(wrappers.FindString(name)):] }

// transposeConv1D knows GPT-2's layout by c_attn, which is [in, 3·in] there.
// Other models use the same names for ordinary linear layers.
func (m *Model) transposeConv1D() {
	for _, attention := range m.Tensors {
		block, ok := strings.CutSuffix(attention.Name, "attn.c_attn.weight")
		if !ok || len(attention.Shape) != 2 || attention.Shape[1] != 3*attention.Shape[0] {
			continue
		}
		for _, layer := range []string{"attn.c_attn", "attn.c_proj", "mlp.c_fc", "mlp.c_proj"} {
			if i, ok := m.byName[block+layer+".weight"]; ok && len(m.Tensors[i].Shape) == 2 {
				m.Tensors[i] = m.Tensors[i].Transpose()
			}
		}
	}
}

// Find takes a name with or without its wrappers. Two kinds of tensor are found
// though they are not listed: a [Head] that the file leaves to its embedding,
// which is then Tied, and "experts.*.NAME", which stacks every expert's NAME.
func (m *Model) Find(name string) (Tensor, bool) {
	for _, written := range []string{name, Bare(name)} {
		if i, ok := m.byName[written]; ok {
			return m.Tensors[i], true
		}
	}
	if name = Bare(name); name == Head {
		return m.tiedHead()
	}
	return m.stack(name)
}

func (m *Model) tiedHead() (Tensor, bool) {
	if slices.ContainsFunc(m.Skipped, func(s tensorfile.Skipped) bool { return strings.HasPrefix(m.Translate(s.Name), "lm_head.") }) {
		return Tensor{}, false // it has one of its own
	}
	for _, embedding := range []string{"embed_tokens.weight", "wte.weight"} {
		if t, ok := m.Find(embedding); ok {
			t.Name, t.Tied = Head, t.InFile
			return t, true
		}
	}
	return Tensor{}, false
}

func (m *Model) stack(name string) (stack Tensor, ok bool) {
	before, after, starred := strings.Cut(name, ".*.")
	for starred {
		i, ok := m.byName[before+"."+strconv.Itoa(len(stack.Experts))+"."+after]
		if !ok || stack.Experts != nil && !slices.Equal(m.Tensors[i].Shape, stack.Experts[0].Shape) {
			break
		}
		stack.Experts, stack.Bytes = append(stack.Experts, m.Tensors[i]), stack.Bytes+m.Tensors[i].Bytes
	}
	if stack.Experts == nil {
		return stack, false
	}
	first := stack.Experts[0]
	stack.Name, stack.InFile = name, strings.TrimSuffix(first.InFile, "0."+after)+"*."+after
	stack.DType, stack.Stored, stack.Shape = first.DType, first.Stored, append([]int{len(stack.Experts)}, first.Shape...)
	return stack, true
}

// Read returns the values of what [Model.Find] finds, in dst if its capacity allows.
// It is safe for concurrent use.
func (m *Model) Read(dst []float32, name string) ([]float32, error) {
	if t, ok := m.Find(name); ok {
		return t.Read(dst, m.file)
	}
	for _, s := range m.Skipped {
		if m.Translate(s.Name) == Bare(name) {
			return nil, fmt.Errorf("tensor %s cannot be read: %s", safetext.Quoted(s.Name), s.Reason)
		}
	}
	return nil, fmt.Errorf("the model has no tensor %s", safetext.Quoted(name))
}
