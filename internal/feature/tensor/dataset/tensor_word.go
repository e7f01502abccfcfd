package dataset

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

// FirstRow stands for the first row of a table, where a setting takes the name of a tensor.
const FirstRow = "auto"

// TensorWord writes a tensor's name as a setting takes it. That is in quotes
// if it would lose its outer spaces, or be taken for auto or for a quoted name.
func TensorWord(name string) string {
	if name == FirstRow || name != strings.TrimSpace(name) || strings.HasPrefix(name, `"`) {
		return strconv.Quote(name)
	}
	return name
}

// nameIn returns the name in a file that a word stands for, or else the word.
func nameIn(file *tensorfile.File, word string) string {
	name, err := strconv.Unquote(word)
	if err == nil && TensorWord(name) == word && slices.ContainsFunc(file.Tensors(), func(t tensorfile.Info) bool { return t.Name == name }) {
		return name
	}
	return word
}

// withoutTensor returns the FILE of FILE:TENSOR, whether the name is quoted or bare.
func withoutTensor(spec, name string) string {
	if file, quoted := strings.CutSuffix(spec, ":"+TensorWord(name)); quoted {
		return file
	}
	return strings.TrimSuffix(spec, ":"+name)
}
