package scenarios

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

// introduce gives each of a scenario's terms to the first say that mentions it.
func (p *parser) introduce(list *yaml.Node, steps []Step) {
	waiting := map[*glossary.Term]*yaml.Node{}
	for _, item := range yamldoc.Items(list) {
		name, ok := p.Scalar(item, "a term")
		if term := glossary.Lookup(name); term != nil {
			waiting[term] = item
		} else if ok && !p.Full() {
			p.Add(yamldoc.PlaceOf(item), "%s", safetext.Unknown("term", name, glossary.Spellings(), shell.Or("quantscope help", ":help")+" glossary lists them"))
		}
	}
	for i := 0; i < len(steps) && len(waiting) > 0; i++ {
		if step := &steps[i]; step.Kind == Say {
			step.Terms = slices.DeleteFunc(termsIn(step.Text), func(term *glossary.Term) bool { return waiting[term] == nil })
			for _, term := range step.Terms {
				delete(waiting, term)
			}
		}
	}
	for _, item := range yamldoc.Items(list) {
		if term := glossary.Lookup(yamldoc.Resolved(item).Value); waiting[term] == item {
			p.Add(yamldoc.PlaceOf(item), "no say mentions %s, so nothing introduces it", term.Name)
		}
	}
}

var dottedName = regexp.MustCompile(`\w+(\.\w+){2,}`)

// termsIn reads a narration as the learner will: a quotation shows its unit, and
// not its name, and a tensor's name, such as mlp.up.weight, is only a name.
func termsIn(text string) []*glossary.Term {
	text = dottedName.ReplaceAllString(text, "1")
	return glossary.In(measure.Quotation.ReplaceAllStringFunc(text, func(quoted string) string {
		if metric, err := feature.All.Metric(quoted[1 : len(quoted)-1]); err == nil {
			return metric.Quote(1, "")
		}
		return "1"
	}))
}

// introduced returns the terms that the narration on show introduces.
func (p *Player) introduced() []*glossary.Term {
	for _, step := range slices.Backward(p.scenario.Steps[:p.now.done]) {
		if step.Kind == Say || step.Kind != Highlight && !step.Kind.acts() && step.Text != "" {
			return step.Terms
		}
	}
	return nil
}
