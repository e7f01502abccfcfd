package language

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/feature/diff"
	"github.com/quantscope/quantscope/internal/feature/method"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/lm"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// liveWork is the parameters times tokens that two cores run between one key and the next.
// It does not depend on the device, so that a scenario has the same tokens everywhere.
const liveWork = 1 << 30

// plan is the settings as they apply to one model. It never changes, so jobs may share it.
type plan struct {
	key
	float, copied *source // the second only with against
	unfit         error   // why that one has no map
	recipe        lm.Recipe
	*windows
	calibration lm.Text
	prompt      []int32
	label       string
}

// basis is what two results must share to be compared.
type basis struct {
	model            version
	text             passage
	context, windows int
}

// key is all that the quantized side's scores depend on.
type key struct {
	basis
	device   *quant.Device
	against  version
	how      string // the recipe
	observed passage
}

// windows are a text that has been cut.
type windows struct {
	of     basis
	cut    lm.Text
	tokens []string // those that are predicted
}

// subject returns the name of the model to run.
func (s state) subject() string {
	data := tensor.StateOf(s.State).Source
	switch {
	case s.Model != Auto:
		return s.Model
	case data.Listing == nil || len(data.File.Paths) == 0:
	case data.File.Format == "gguf":
		return data.Listing.File
	default: // with a configuration it is meant to be run, and a refusal must say why it cannot
		if _, err := os.Stat(filepath.Join(filepath.Dir(data.File.Paths[0]), "config.json")); err == nil {
			return data.Listing.File
		}
	}
	return story.Name
}

// against returns the quantized copy, unless it is that of another checkpoint, which is the data.
func (s state) against() (string, bool) {
	name, ok := diff.Against(s.State)
	data := tensor.StateOf(s.State).Source.Listing
	return name, ok && (s.Model != Auto || data == nil || data.File == s.subject())
}

func (s state) plan(env *lab.Env) (p *plan, err error) {
	c := lab.Cache[cache](env)
	p = &plan{key: key{device: s.Device}}
	if p.float, err = c.open(floatSide, s.subject(), env.Dir); err != nil {
		return nil, err
	}
	if name, ok := s.against(); ok {
		if p.copied, err = c.open(quantizedSide, name, env.Dir); err != nil {
			return nil, err
		}
		p.against, p.label, err = p.copied.version, dataset.Label(name), c.checkCopy()
		p.unfit = c.unfit
	} else {
		p.recipe, err = Recipe(s.State, p.float.Outline)
		p.how, p.label = fmt.Sprintf("%#v", p.recipe), Label(s.State, p.recipe)
	}
	if err != nil {
		return nil, err
	}
	context := s.ContextFor(p.float.MaxContext)
	p.basis = basis{p.float.version, s.text, context, s.Windows.Or(min(max(liveWork/context/p.float.Outline.Parameters, 1), 16))}
	if p.windows, err = c.cut(&c.scored, p.float, p.basis); err != nil {
		return nil, err
	}
	if p.recipe.NeedsCalibration() {
		observed, err := c.cut(&c.observed, p.float, basis{p.float.version, s.calibration, context, 0})
		if err != nil {
			return nil, fmt.Errorf("calibration: %w", err)
		}
		p.observed, p.calibration = s.calibration, observed.cut
	}
	if p.prompt = p.float.Tokenizer.Encode(cmp.Or(s.promptText(), story.Prompt)); len(p.prompt) > p.float.MaxContext {
		if s.Prompt != Auto {
			return nil, fmt.Errorf("the prompt has %s tokens, and the model takes %s", numfmt.Count(len(p.prompt)), numfmt.Count(p.float.MaxContext))
		}
		p.prompt = p.prompt[:p.float.MaxContext/2]
	}
	return p, nil
}

// promptText is empty for the built-in prompt.
func (s state) promptText() string {
	if s.Prompt == Auto {
		return ""
	}
	return strings.ReplaceAll(s.Prompt, `\n`, "\n")
}

// Label names in a few words what a state's [Recipe] does, and nothing that has no layer to act on.
func Label(shared *lab.State, r lm.Recipe) string {
	s := stateOf(shared)
	words, none := []string{s.Describe()}, s.Layers == NoLayers && s.Plan == NoPlan
	switch {
	case !s.FakeQuant:
		return words[0]
	case s.Plan != NoPlan:
		words[0] = "plan " + dataset.Label(s.Plan)
	case none:
		words[0] = "float weights"
	case s.Layers != Blocks:
		words = append(words, "layers "+dataset.Label(s.Layers))
	}
	if s.Observer.Searches() && !none && (s.Format.IsInt() || s.Plan != NoPlan || len(r.Inputs) > 0 && r.Static) {
		words = append(words, s.Observer.String())
	}
	if how := method.Describe(r.Method); how != "" {
		words = append(words, how)
	}
	if r.Method.Weighted {
		words = append(words, "imatrix")
	}
	if len(r.Inputs) > 0 {
		words = append(words, fmt.Sprintf("A%d %s", s.ActivationBits.Value, s.ActivationScale))
	}
	if s.KVBits.Set {
		words = append(words, fmt.Sprintf("KV%d", s.KVBits.Value))
	}
	return strings.Join(words, ", ")
}

// layers returns the indices of those that differ on the quantized side, in order.
func (p *plan) layers() []int {
	if p.copied == nil {
		return slices.Sorted(maps.Keys(p.recipe.Weights))
	}
	return lm.LayersOfCopy(p.float.Outline, p.copied.Outline)
}

// size returns the bits a value of those layers, and the bytes of the whole quantized model.
func (p *plan) size() (bitsPerValue float64, bytes int64) {
	if p.copied == nil {
		return p.recipe.Size(p.float.Outline)
	}
	return lm.SizeOfCopy(p.copied.Outline)
}

// cut returns a text's windows, and keeps them in slot.
func (c *cache) cut(slot **windows, m *source, of basis) (*windows, error) {
	if *slot != nil && (*slot).of == of {
		return *slot, nil
	}
	text, err := m.Cut(of.text.content, of.context, of.windows)
	if err != nil {
		return nil, err
	}
	var predicted []int32
	for _, position := range text.Scored() {
		predicted = append(predicted, text.Tokens[position+1])
	}
	*slot = &windows{of, text, pieces(m.Model, predicted)}
	return *slot, nil
}

// pieces returns each token's text. A character that takes several tokens goes to the last of them.
func pieces(m *pretrained.Model, ids []int32) []string {
	texts, carried := make([]string, len(ids)), ""
	for i, id := range ids {
		text := carried + m.Tokenizer.Piece(id)
		last := len(text) - 1
		for last > 0 && len(text)-last < utf8.UTFMax && !utf8.RuneStart(text[last]) {
			last--
		}
		if texts[i], carried = text, ""; last >= 0 && !utf8.FullRuneInString(text[last:]) {
			texts[i], carried = text[:last], text[last:]
		}
	}
	return texts
}
