// Package onnx lists the tensors that an ONNX model stores, and decodes its quantized weights.
//
// The graph is read only to see which codes, scales and zero points belong together; it is never
// run. Values stay in the file until they are asked for.
package onnx

import (
	"errors"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/quantscope/quantscope/internal/tensorfile/bounds"
)

// Model is what a file holds.
type Model struct {
	Tensors  []*Tensor
	Metadata map[string]string
	// InputMajor is true if some weight is the right side of a matrix product, and so is [in, out].
	InputMajor bool
}

// Tensor is an initializer, a Constant node's value, or a weight that is decoded from those.
type Tensor struct {
	Name, DType        string
	Shape              []int
	Bytes              int64
	Stored, Note, Tied string // as in tensorfile.Info
	// Read writes the values in row-major order. It is nil if they cannot be read at all.
	Read func(dst []float32) error
	// Hidden is true for what a decoded weight is made from, and for the graph's plumbing, such as shapes.
	Hidden bool
	// Err says why it is set apart.
	Err error

	element  element
	open     func() (io.Reader, error) // its bytes, for a tensor that is in the file
	sources  []*Tensor                 // the tensors in the file that it is made from, its codes first
	computed bool                      // it is a node's output
}

// External opens the file that holds some tensors' data, given its path from the model's folder.
type External func(location string) (*io.SectionReader, error)

// Looks reports whether a file starts as a model does: with its IR version, and another of its fields.
func Looks(head []byte) bool {
	if len(head) < 4 || head[0] != 8 || head[1] < 3 || head[1] >= ' ' {
		return false
	}
	number, kind, _ := protowire.ConsumeTag(head[2:])
	return number == 5 && kind == protowire.VarintType || (number >= 2 && number <= 8 || number == 14) && kind == protowire.BytesType
}

// The numbers of the fields that are read, from onnx.proto.
const (
	modelProducer, modelProducerVersion, modelGraph, modelMetadata = 2, 3, 7, 14

	graphNode, graphInitializer, graphSparseInitializer = 1, 5, 15

	nodeInput, nodeOutput, nodeOp, nodeAttribute, nodeDomain = 1, 2, 4, 5, 7

	attributeName, attributeFloat, attributeInt, attributeTensor = 1, 2, 3, 5
	attributeGraph, attributeFloats, attributeGraphs             = 6, 7, 11
	attributeSparseTensor, sparseValues                          = 22, 1
)

// Roughly what these take in memory, apart from their names.
const attributeBytes, nodeBytes, graphBytes, tensorBytes = 64, 128, 256, 384

// graph is the main graph or a subgraph, which also sees its parent's values.
type graph struct {
	parent    *graph
	constants map[string]*Tensor // nil for a value that is known to be no constant
	producers map[string]*node
	consumers map[string]*node // the last of each value
}

type node struct {
	graph           *graph
	op, domain      string
	inputs, outputs []string
	attributes      map[string]float64 // those that are one number
}

type parser struct {
	reader
	external External
	files    map[string]*dataFile
	tensors  []*Tensor
	nodes    []*node // of every graph
}

// Parse reads a model's graph, and checks that its data is all there.
func Parse(src *io.SectionReader, external External) (*Model, error) {
	p := &parser{reader: reader{src: src}, external: external, files: map[string]*dataFile{}}
	m, hasGraph := &Model{Metadata: map[string]string{}}, false
	for f := range p.fields(field{end: src.Size()}) {
		switch f.number {
		case modelProducer:
			m.Metadata["producer_name"] = p.text(f)
		case modelProducerVersion:
			m.Metadata["producer_version"] = p.text(f)
		case modelMetadata:
			key, value := p.pair(f)
			m.Metadata[key] = value
		case modelGraph:
			hasGraph = true
			p.graph(f, nil, 0)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if !hasGraph {
		return nil, errors.New("it has no ONNX graph: the file is truncated, or is another kind of protocol buffer")
	}
	m.Tensors, m.InputMajor = decodeWeights(p.tensors, p.nodes), anyInputMajor(p.nodes)
	return m, nil
}

func (p *parser) graph(message field, parent *graph, depth int) {
	if depth > bounds.MaxDepth {
		p.fail(bounds.ErrTooDeep)
	}
	if !p.spend(graphBytes) {
		return
	}
	g := &graph{parent: parent, constants: map[string]*Tensor{}, producers: map[string]*node{}, consumers: map[string]*node{}}
	for f := range p.fields(message) {
		switch f.number {
		case graphNode:
			p.node(f, g, depth)
		case graphInitializer:
			p.add(g, p.tensor(f))
		case graphSparseInitializer:
			p.add(g, p.sparse(f))
		}
	}
}

func (p *parser) add(g *graph, t *Tensor) {
	if p.spend(tensorBytes) {
		t.sources = []*Tensor{t}
		g.constants[t.Name], p.tensors = t, append(p.tensors, t)
	}
}

func (p *parser) node(message field, g *graph, depth int) {
	n := &node{graph: g}
	var value *Tensor
	for f := range p.fields(message) {
		switch f.number {
		case nodeInput:
			n.inputs = append(n.inputs, p.text(f))
		case nodeOutput:
			n.outputs = append(n.outputs, p.text(f))
		case nodeOp:
			n.op = p.text(f)
		case nodeDomain:
			n.domain = p.text(f)
		case nodeAttribute:
			if t := p.attribute(f, n, depth); t != nil {
				value = t
			}
		}
	}
	switch {
	case !p.spend(nodeBytes) || len(n.outputs) == 0:
	case n.op == "Constant" && value != nil:
		value.Name = n.outputs[0]
		value.Hidden = value.Read != nil && (value.len() <= 1 || value.element.isIndex())
		p.add(g, value)
	default:
		p.nodes = append(p.nodes, n)
		for _, name := range n.outputs {
			g.producers[name] = n
		}
		for _, name := range n.inputs {
			g.consumers[name] = n
		}
	}
}

// attribute reads a node's attribute, and returns it as a tensor if it could be a Constant's value.
func (p *parser) attribute(message field, n *node, depth int) (value *Tensor) {
	var name string
	var number float64
	var isNumber bool
	var floats int64
	for f := range p.fields(message) {
		switch f.number {
		case attributeName:
			name = p.text(f)
		case attributeInt:
			number, isNumber = float64(int64(f.value)), true
		case attributeFloat:
			number, isNumber = float64(math.Float32frombits(uint32(f.value))), true
		case attributeFloats:
			floats += f.size() / 4
		case attributeTensor:
			value = p.tensor(f)
		case attributeSparseTensor:
			value = p.sparse(f)
		case attributeGraph, attributeGraphs:
			p.graph(f, n.graph, depth+1)
		}
	}
	switch {
	case name == "value_float":
		return p.floats(message, attributeFloat, []int{})
	case name == "value_floats":
		return p.floats(message, attributeFloats, []int{int(floats)})
	case isNumber && p.spend(attributeBytes):
		if n.attributes == nil {
			n.attributes = map[string]float64{}
		}
		n.attributes[name] = number
	}
	return value
}

func (p *parser) sparse(message field) *Tensor {
	t := &Tensor{Err: errors.New("sparse tensors are not supported")}
	for f := range p.fields(message) {
		if f.number == sparseValues {
			t.Name = p.tensor(f).Name
		}
	}
	return t
}

// integer returns an attribute, held within a range where products of two do not overflow.
func (n *node) integer(name string, otherwise int) int {
	if value, ok := n.attributes[name]; ok && !math.IsNaN(value) {
		return int(min(max(value, math.MinInt32), math.MaxInt32))
	}
	return otherwise
}

// input returns the name of an input, or "" if it is not given.
func (n *node) input(i int) string {
	if i < 0 || i >= len(n.inputs) {
		return ""
	}
	return n.inputs[i]
}
