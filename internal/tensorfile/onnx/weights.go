package onnx

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// decodeWeights returns the stored tensors with each decoded weight before its codes.
func decodeWeights(stored []*Tensor, nodes []*node) []*Tensor {
	found := findWeights(nodes)
	taken := map[string]bool{}
	for _, t := range stored {
		taken[t.Name] = true
	}
	var all []*Tensor
	for _, t := range stored {
		switch w, ok := found[t]; {
		case ok && w.Err != nil:
			t.Err = w.Err
		case ok:
			all = append(all, present(w.Tensor, w.output, taken))
		}
		all = append(all, t)
	}
	return all
}

// weight is a decoded tensor, and the name that the graph gives it, if any.
type weight struct {
	*Tensor
	output string
}

// findWeights returns the weights by their codes, and hides all that they are made from.
func findWeights(nodes []*node) map[*Tensor]weight {
	found := map[*Tensor]weight{}
	add := func(t *Tensor, output string) {
		if t == nil || !t.computed {
			return
		}
		if earlier, ok := found[t.sources[0]]; !ok || earlier.Err != nil && t.Err == nil {
			found[t.sources[0]] = weight{t, output}
		}
	}
	for _, n := range nodes {
		for _, t := range n.weights() {
			if n.op == "DequantizeLinear" {
				add(t, n.outputs[0])
			} else {
				add(t, "")
			}
		}
	}
	for _, w := range found {
		hide(w.sources)
	}
	for _, n := range nodes {
		for _, input := range n.inputs {
			if codes := n.graph.constant(input, 0); codes != nil && !codes.Hidden {
				add(n.otherCodes(codes), "")
			}
		}
	}
	var scales []*Tensor
	for _, w := range found {
		hide(w.sources)
		scales = append(scales, w.sources[1:]...)
	}
	for _, scale := range scales { // Scales may be quantized themselves, as NVFP4's are.
		if w, ok := found[scale]; ok && !slices.Contains(w.sources[1:], scale) {
			delete(found, scale)
		}
	}
	return found
}

func hide(tensors []*Tensor) {
	for _, t := range tensors {
		t.Hidden = true
	}
}

// otherCodes deals with a stored input of an operator that is not in the tables. It is decoded if it is
// named as ONNX Runtime names codes, as a Gather's table is. Codes for an unknown operator are set apart.
func (n *node) otherCodes(codes *Tensor) *Tensor {
	if codes.computed || codes.Err != nil || codes.element.bits() > 8 || codes.element.isIndex() {
		return nil
	}
	if name, ok := strings.CutSuffix(codes.Name, "_quantized"); ok {
		if l, ok := n.graph.linear(name+"_scale", name+"_zero_point", 0, 0, 0); ok && l.scale.len() == 1 {
			return l.decode(codes, "qlinear")
		}
	}
	if _, known := operands[n.op]; known || n.domain == "" || n.domain == "ai.onnx" || len(codes.Shape) < 2 || isParameter(codes.Name) {
		return nil
	}
	t := failed(codes, fmt.Errorf("it holds quantized codes for the operator %.60s, which cannot be decoded", n.op))
	for _, name := range n.inputs[:min(len(n.inputs), 2*maxSources)] {
		if other := n.graph.constant(name, 0); other != nil && isParameter(name) {
			t.sources = append(t.sources, other.sources...)
		}
	}
	return t
}

func isParameter(name string) bool {
	return strings.Contains(name, "scale") || strings.Contains(name, "zero")
}

// codesSuffix matches what ONNX Runtime's quantizers add to a weight's name.
var codesSuffix = regexp.MustCompile(`((_Transposed)(_\d+)?)?_quantized$|(_DQ)?_Q\d+(G-?\d+)?$|_Bnb4$`)

// present gives a decoded weight its original's name. Where the codes have that name, they give it up.
func present(w *Tensor, output string, taken map[string]bool) *Tensor {
	codes := w.sources[0]
	name, turned := codes.Name, false
	if match := codesSuffix.FindStringSubmatch(name); match != nil {
		name, turned = strings.TrimSuffix(name, match[0]), match[2] != ""
	} else if layer, ok := strings.CutSuffix(name, ".qweight"); ok {
		name = layer + ".weight"
	} else if output != "" && (strings.HasPrefix(name, output) || strings.HasSuffix(output, ".weight")) {
		name = output
	}
	isFloat := codes.element.bits() > 8 && !codes.element.isInteger()
	if isFloat || name == "" || taken[name] {
		name, turned = codes.Name, false
		if codes.Name += ".codes"; isFloat {
			codes.Name = name + ".float"
		}
	}
	if turned { // The quantizer turned a Gemm into a MatMul.
		w = transposed(w)
	}
	t := &Tensor{Name: name, DType: codes.DType, Shape: w.Shape, Stored: w.Stored, Read: w.Read}
	t.Hidden = t.len() <= 1 // a constant of the graph's arithmetic, no weight
	taken[name] = true
	for i, source := range w.sources {
		if !slices.Contains(w.sources[:i], source) {
			t.Bytes += source.Bytes
		}
	}
	if isFloat {
		t.Note = fmt.Sprintf("These are its values after the graph has quantized it; the file keeps it in %s, as %s.", codes.DType, codes.Name)
	}
	return t
}

// anyInputMajor reports whether a stored matrix is the right side of a product.
func anyInputMajor(nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool {
		right := 1
		if n.op == "QLinearMatMul" || n.op == "QGemm" {
			right = 3
		}
		isProduct := strings.Contains(n.op, "MatMul") || strings.HasSuffix(n.op, "Gemm") && n.integer("transB", 0) == 0
		return isProduct && n.codes(right) != nil
	})
}
