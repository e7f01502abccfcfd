package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
)

var roleWords = map[role.Role]string{
	role.Weight: "weights", role.BiasOrNorm: "biases and norms", role.Buffer: "buffers", role.Optimizer: "optimizer state",
	role.EMA: "EMA copies", role.Quantizer: "quantizer state", role.Codes: "undecoded integers",
}

func those(tensors []*checkpoint.Tensor, keep func(*checkpoint.Tensor) bool) []*checkpoint.Tensor {
	return slices.DeleteFunc(slices.Clone(tensors), func(t *checkpoint.Tensor) bool { return !keep(t) })
}

func isCodes(t *checkpoint.Tensor) bool     { return t.Role == role.Codes }
func isQuantized(t *checkpoint.Tensor) bool { return t.Role == role.Weight && role.IsQuantized(t.Info) }

// Warnings returns the sentences without which the figures of the tensors in a
// scope would mislead. The rest are those outside it.
func Warnings(scope checkpoint.Scope, in, rest []*checkpoint.Tensor) (sentences []string) {
	if quantized := those(in, isQuantized); len(quantized) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s already quantized: the figures are of quantizing again. For what the first time cost, %s.",
			numfmt.Plural(len(quantized), "weight is", "weights are"), shell.Or("run quantscope diff FLOAT QUANTIZED", "open the float model, and set against to this one")))
	}
	readable := those(in, func(t *checkpoint.Tensor) bool { return t.Role != "" })
	if scope == checkpoint.Model && len(readable) > 0 && !slices.ContainsFunc(in, func(t *checkpoint.Tensor) bool { return t.Role.IsParameter() }) {
		sentences = append(sentences, "No weight of a model is here: the figures are of "+byRole(readable)+".")
	}
	if codes := those(in, isCodes); len(codes) > 0 {
		sentences = append(sentences, andOthers(codes)+": "+rawIntegers+".")
	} else if codes := those(rest, isCodes); len(codes) > 0 && scope == checkpoint.Model {
		sentences = append(sentences, andOthers(codes)+": "+undecoded+" and in no total.")
	}
	if skipped := those(in, func(t *checkpoint.Tensor) bool { return t.Skipped != "" }); len(skipped) > 0 && len(skipped) < len(in) {
		sentences = append(sentences, numfmt.Plural(len(skipped), "tensor is", "tensors are")+" skipped, and in no total.")
	}
	if slices.ContainsFunc(in, func(t *checkpoint.Tensor) bool { return t.Transposed && (t.Output == nil || !t.Output.Solved) }) {
		sentences = append(sentences, "Linear weights are stored here as [in, out], so a row is an input, and a group runs across outputs. Axis -1 gives each output a scale.")
	}
	return sentences
}

const (
	undecoded   = "integers that no known scale decodes, so they are set apart"
	rawIntegers = "raw integers, so the figures are not of the weight that they stand for"
)

// LeftOut tells what the tensors outside the scope are, or is empty.
func LeftOut(rest []*checkpoint.Tensor) string {
	if len(rest) == 0 {
		return ""
	}
	return "Not counted: " + byRole(rest) + "."
}

// byRole lists the kinds of some tensors, the largest first.
func byRole(tensors []*checkpoint.Tensor) string {
	var kinds []string
	count, bytes := map[string]int{}, map[string]int64{}
	for _, t := range tensors {
		kind := roleWords[t.Role]
		if t.SameAs != "" && t.Role.IsParameter() {
			kind = "tied copies"
		}
		if count[kind] == 0 {
			kinds = append(kinds, kind)
		}
		count[kind], bytes[kind] = count[kind]+1, bytes[kind]+t.Bytes
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return cmp.Compare(bytes[b], bytes[a]) })
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%s (%s, %s)", kind, numfmt.Plural(count[kind], "tensor", "tensors"), numfmt.Bytes(bytes[kind]))
	}
	return numfmt.Listed(kinds, "and")
}

func andOthers(tensors []*checkpoint.Tensor) string {
	if len(tensors) == 1 {
		return shortName(tensors[0])
	}
	return fmt.Sprintf("%s (and %s more)", shortName(tensors[0]), numfmt.Count(len(tensors)-1))
}

// remarksOn returns clauses on how one tensor was read and measured.
func remarksOn(t *checkpoint.Tensor) []string {
	remarks := []string{strings.TrimSuffix(t.Note, "."), t.Fallback, t.Unfit, strings.TrimSuffix(t.Limit, ".")}
	if t.Stacked {
		remarks = append(remarks, "it holds stacked experts, so a row is one expert's")
	}
	return slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" })
}

// Remarks returns a sentence for each remark, with the tensors that it is about.
func Remarks(tensors []*checkpoint.Tensor) (sentences []string) {
	about := map[string][]*checkpoint.Tensor{}
	for _, t := range tensors {
		for _, remark := range remarksOn(t) {
			if about[remark] == nil {
				sentences = append(sentences, remark)
			}
			about[remark] = append(about[remark], t)
		}
	}
	for i, remark := range sentences {
		sentences[i] = andOthers(about[remark]) + ": " + safetext.Line(remark) + "."
	}
	return sentences
}

// NoteOn returns all that a reader of one tensor's line alone should know.
func NoteOn(t *checkpoint.Tensor, scored bool) string {
	remarks := remarksOn(t)
	switch {
	case isQuantized(t):
		remarks = append(remarks, "it is already quantized, so the figures are of quantizing it again")
	case isCodes(t) && scored:
		remarks = append(remarks, rawIntegers)
	case isCodes(t):
		remarks = append(remarks, undecoded)
	}
	return strings.Join(remarks, "; ")
}
