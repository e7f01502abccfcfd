// Package plan gives each layer of a language model its own format, for a size.
package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
	"github.com/quantscope/quantscope/quant"
)

// Version is that of the file's format.
const Version = 1

const maxFileBytes = 1 << 20

// Plan has the layers that are quantized. The others stay float.
type Plan struct {
	// Symmetric is for the integer formats, whose size depends on it.
	Symmetric bool
	Layers    []Layer
}

// Layer is a weight's name, as [transformer.Layer] has it, and its format.
type Layer struct {
	Name string
	checkpoint.Candidate
}

// Choices returns what a recipe takes. base gives the observer.
func (p Plan) Choices(m *transformer.Model, base checkpoint.Choice) (map[int]checkpoint.Choice, error) {
	choices := map[int]checkpoint.Choice{}
	for _, each := range p.Layers {
		l := m.Find(each.Name)
		if l == nil {
			return nil, fmt.Errorf("the plan names the layer %s, which this model does not have; one is named %s", safetext.Quoted(each.Name), m.Layers[1].Name)
		}
		if _, twice := choices[l.Index]; twice {
			return nil, fmt.Errorf("the plan has %s twice, under two names", l.Name)
		}
		if unfit := checkpoint.Unfit(each.Format, l.Shape); unfit != "" {
			return nil, fmt.Errorf("the plan's %s: %s", l.Name, unfit)
		}
		choices[l.Index] = p.choice(each.Candidate, base)
	}
	return choices, nil
}

func (p Plan) choice(c checkpoint.Candidate, base checkpoint.Choice) checkpoint.Choice {
	if base.Format, base.Symmetric, base.FloatZeroPoint = quant.Int, p.Symmetric, false; p.Symmetric {
		base.Grid = quant.Signed(8) // only its sign is kept
	}
	return c.Choice(base)
}

// file has its layers as a node, which keeps their order.
type file struct {
	Version   int       `yaml:"version"`
	Symmetric bool      `yaml:"symmetric"`
	Layers    yaml.Node `yaml:"layers"`
}

// Marshal returns the plan's file, under a comment.
func (p Plan) Marshal(comment string) ([]byte, error) {
	f := file{Version, p.Symmetric, yaml.Node{Kind: yaml.MappingNode}}
	for _, l := range p.Layers {
		for _, text := range []string{l.Name, l.String()} {
			f.Layers.Content = append(f.Layers.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text})
		}
	}
	var text bytes.Buffer
	for line := range strings.Lines(comment) {
		fmt.Fprintf(&text, "# %s\n", safetext.Line(strings.TrimSpace(line)))
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&f), encoder.Close())
	return text.Bytes(), err
}

// Read opens a plan's file.
func Read(path string) (Plan, error) {
	text, err := textfile.ReadPath(path, maxFileBytes)
	if err != nil {
		return Plan{}, err
	}
	p, err := Parse(text)
	if err != nil {
		err = fmt.Errorf("%s: %w", safetext.Line(path), err)
	}
	return p, err
}

// Parse reads a plan's text.
func Parse(text string) (Plan, error) {
	var f file
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&f)
	switch wrong, _ := errors.AsType[*yaml.TypeError](err); {
	case f.Version > Version:
		return Plan{}, fmt.Errorf("the plan has version %d, and this quantscope reads up to %d; update it", f.Version, Version)
	case wrong != nil: // its own words are of Go's types
		line, _, _ := strings.Cut(wrong.Errors[0], ":")
		return Plan{}, fmt.Errorf("it is no plan: %s: one has only version, a whole number; symmetric, true or false; and layers; each once", safetext.Line(line))
	case err != nil && !errors.Is(err, io.EOF):
		return Plan{}, fmt.Errorf("it is no plan: %s", safetext.Line(strings.TrimPrefix(err.Error(), "yaml: ")))
	case f.Version < 1 || f.Layers.Kind != yaml.MappingNode || len(f.Layers.Content) == 0:
		return Plan{}, errors.New("it is no plan: one has a version, and under layers a format for each weight's name")
	}
	p, seen, candidates := Plan{Symmetric: f.Symmetric}, map[string]bool{}, map[string]checkpoint.Candidate{}
	for _, c := range checkpoint.Candidates() {
		candidates[c.String()] = c
	}
	for pair := range slices.Chunk(f.Layers.Content, 2) {
		name, format := pair[0], pair[1]
		c, known := candidates[strings.ToLower(format.Value)]
		if !known {
			return Plan{}, fmt.Errorf("line %d: %s is no format; some are int4/g32, int8/channel, nf4 and q8_0, and a layer that is left out stays float",
				format.Line, safetext.Quoted(format.Value))
		}
		if seen[name.Value] {
			return Plan{}, fmt.Errorf("line %d: %s has a format already", name.Line, safetext.Quoted(name.Value))
		}
		seen[name.Value], p.Layers = true, append(p.Layers, Layer{name.Value, c})
	}
	return p, nil
}
