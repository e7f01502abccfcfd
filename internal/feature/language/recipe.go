package language

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/quant"
)

// Recipe returns what the knobs and the settings do to a model, which need not be loaded.
func Recipe(s *lab.State, m *transformer.Model) (_ lm.Recipe, err error) {
	own := SettingsOf(s)
	r := lm.Recipe{Weights: map[int]checkpoint.Choice{}, Inputs: map[int]bool{}}
	if !s.FakeQuant {
		return r, nil
	}
	if r.Weights, err = stateOf(s).weights(m); err != nil {
		return r, err
	}
	weighted := false
	for i, choice := range r.Weights {
		if m.Layers[i].Block >= 0 { // the others are only rounded
			r.Method, weighted = method.Of(s), weighted || own.Imatrix && choice.Format.IsKQuant()
		}
		if own.ActivationBits.Set && i != m.Embedding().Index {
			r.Inputs[i] = true
		}
	}
	r.Method.Weighted = weighted
	r.Activations, r.Static = Activations(s)
	if own.KVBits.Set {
		r.KV = gridOf(s.Knobs, own.KVBits.Value)
	}
	return r, nil
}

// weights returns the choice for each layer that is quantized.
func (s state) weights(m *transformer.Model) (map[int]checkpoint.Choice, error) {
	if s.Plan != NoPlan {
		return s.plannedWeights(m)
	}
	weights, choice := map[int]checkpoint.Choice{}, tensor.ChoiceOf(s.Knobs)
	for _, l := range chosenLayers(s.Layers, m) {
		if _, err := choice.Format.Granularity(choice.Granularity).Sets(l.Shape); err != nil {
			return nil, lab.UsageErrorf("%s cannot be quantized: %v", l.Name, err)
		}
		if checkpoint.Refuse(choice.Format, l.Shape) != nil {
			return nil, unfit(choice.Format, l, m)
		}
		weights[l.Index] = choice
	}
	if stray := strayWord(s.Layers, m); (len(weights) == 0 || stray != "") && s.Layers != NoLayers {
		return nil, lab.UsageErrorf("no layer matches %s; one is named %s", safetext.Quoted(cmp.Or(stray, s.Layers)), m.Layers[1].Name)
	}
	return weights, nil
}

// strayWord returns a word of the setting layers that no layer answers to, as a typing error would be.
func strayWord(setting string, m *transformer.Model) string {
	for word := range strings.FieldsSeq(strings.ReplaceAll(setting, ",", " ")) {
		word = strings.TrimPrefix(word, "-")
		if !slices.ContainsFunc(m.Layers, func(l *transformer.Layer) bool { return checkpoint.Matches(word, wordsFor(l)) }) {
			return word
		}
	}
	return ""
}

// unfit refuses a K-quant for a layer, and names the layers that can take it.
func unfit(format quant.Format, l *transformer.Layer, m *transformer.Model) error {
	var kinds []string
	for _, other := range m.Layers {
		if other.Block >= 0 && checkpoint.Fits(format, other.Shape) && !slices.Contains(kinds, other.Kind) {
			kinds = append(kinds, other.Kind)
		}
	}
	way := "use q4_0 or q8_0, whose blocks are of 32"
	if kinds != nil {
		way = "set layers to " + strings.Join(kinds, ",") + ", or " + way
	}
	return lab.UsageErrorf("%v needs rows that are a multiple of %d, and %s has %d: %s", format, format.Block(), l.Name, l.Shape[len(l.Shape)-1], way)
}

// Activations returns how a layer's input is quantized, or the zero value if it stays float.
func Activations(s *lab.State) (config quant.ObserverConfig, static bool) {
	if own := SettingsOf(s); own.ActivationBits.Set {
		return gridOf(s.Knobs, own.ActivationBits.Value), own.ActivationScale == Static
	}
	return config, false
}

// gridOf is for activations, keys and values: the knobs' observer and symmetry, at a width of their own.
func gridOf(k lab.Knobs, bits int) quant.ObserverConfig {
	own := lab.Knobs{Bits: bits, Symmetric: k.Symmetric, Signed: k.Signed, Observer: k.Observer, Averaging: k.Averaging, Percentile: k.Percentile}
	return own.ObserverConfig()
}

// chosenLayers returns those that any alternative of the setting layers selects.
func chosenLayers(setting string, m *transformer.Model) (chosen []*transformer.Layer) {
	for words := range strings.SplitSeq(setting, ",") {
		matching := slices.DeleteFunc(slices.Clone(m.Layers), func(l *transformer.Layer) bool {
			return strings.TrimSpace(words) == "" || !checkpoint.Matches(words, wordsFor(l))
		})
		// Words name the embedding or the head only if they fit nothing in a block.
		inBlock := slices.ContainsFunc(matching, func(l *transformer.Layer) bool { return l.Block >= 0 })
		for _, l := range matching {
			if l.Block >= 0 || !inBlock || slices.Contains(strings.Fields(words), AllLayers) {
				chosen = append(chosen, l)
			}
		}
	}
	return chosen
}

// wordsFor returns all that a layer answers to.
func wordsFor(l *transformer.Layer) string {
	words := AllLayers + " " + l.Name
	if l.Tied == "" {
		words += " " + l.InFile
	}
	if l.Block >= 0 {
		return words + " " + Blocks
	}
	return words + " " + l.Kind
}
