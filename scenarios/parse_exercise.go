package scenarios

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
)

// maxChoices lets one digit answer.
const maxChoices = 9

// ask is a question as written. It has choices, a metric, or just a number for an answer.
type ask struct {
	choices        []string
	metric         lab.Metric
	answer, within float64
	relative       bool // within is a share of the answer
	wrong          []wrongReply
	why, low, high string
}

type wrongReply struct {
	reply float64
	text  string
}

func parseAsk(p *parser, s *Step, n *yaml.Node) {
	earlier, a, given := len(p.found), &ask{}, map[string]*yaml.Node{}
	s.ask = a
	entries := p.entries(n, s.Key, []string{"question", "choices", "answer", "metric", "within", "why", "wrong"})
	p.required(n, s.Key, entries, "question")
	for _, e := range entries {
		switch given[e.name] = e.value; e.name {
		case "question":
			s.Text = p.narration(e.value, e.name)
		case "why":
			a.why = p.narration(e.value, e.name)
		case "metric":
			if name, ok := p.scalar(e.value, e.name); ok {
				var err error
				if a.metric, err = feature.All.Metric(name); err != nil {
					p.add(placeOf(e.value), "%v", err)
				}
			}
		case "choices":
			if count := len(items(e.value)); count < 2 || count > maxChoices {
				p.add(placeOf(e.key), "a question has 2 to %d choices, not %d", maxChoices, count)
				continue
			}
			for _, item := range items(e.value) {
				choice := strings.Join(strings.Fields(p.narration(item, "a choice")), " ")
				if choice == "" && len(p.found) == earlier {
					p.add(placeOf(item), "this choice is empty")
				}
				a.choices = append(a.choices, choice)
			}
		}
	}
	switch {
	case len(p.found) > earlier:
	case (given["answer"] == nil) == (given["metric"] == nil):
		p.add(placeOf(n), "ask needs either an answer or a metric")
	case a.choices != nil && (given["metric"] != nil || given["within"] != nil):
		p.add(placeOf(n), "a question with choices takes the right one's number as its answer, and no metric or within")
	case given["metric"] != nil && given["within"] == nil && a.metric.Unit != lab.Whole:
		p.add(placeOf(n), "%s is no whole number, so the question needs within, such as 0.5 or 10%%", a.metric.Name)
	default:
		p.answers(a, given)
	}
}

// answers reads the right reply, its tolerance, and the words on wrong ones.
func (p *parser) answers(a *ask, given map[string]*yaml.Node) {
	reply := func(n *yaml.Node, what string) float64 {
		if a.choices == nil {
			return p.bound(a.metric, n, what)
		}
		number, _ := p.number(n, what+", a choice's number,", 1, float64(len(a.choices)))
		if number != math.Trunc(number) {
			p.add(placeOf(n), "there is no choice %v", number)
		}
		return number
	}
	if n := given["answer"]; n != nil {
		a.answer = reply(n, "answer")
	}
	if n := given["within"]; n != nil {
		a.relative = strings.HasSuffix(resolved(n).Value, "%") && !a.metric.Unit.IsShare()
		if a.within = p.bound(a.metric, n, "within"); a.within < 0 {
			p.add(placeOf(n), "within cannot be negative")
		}
	}
	for _, e := range p.entries(given["wrong"], "wrong", nil) {
		switch text := p.narration(e.value, "an explanation"); {
		case e.name == "low" && a.choices == nil:
			a.low = text
		case e.name == "high" && a.choices == nil:
			a.high = text
		default:
			earlier, wrong := len(p.found), reply(e.key, "a key of wrong")
			if len(p.found) == earlier && given["answer"] != nil && a.accepts(wrong, a.answer) {
				p.add(placeOf(e.key), "%s is the right answer; explain that under why", e.name)
			}
			a.wrong = append(a.wrong, wrongReply{wrong, text})
		}
	}
}

func parseChallenge(p *parser, s *Step, n *yaml.Node) {
	entries := p.entries(n, s.Key, []string{"task", "goal", "allow", "changes", "blind", "then", "hints", "solution"})
	p.required(n, s.Key, entries, "task", "goal", "solution")
	for _, e := range entries {
		switch e.name {
		case "task":
			s.Text = p.narration(e.value, e.name)
		case "goal":
			s.Checks = p.checks(e.value, e.name)
		case "solution":
			s.Solution = p.stepList(e.value, "a solution")
		case "then":
			s.Then = p.stepList(e.value, e.name)
		case "changes":
			changes, _ := p.number(e.value, e.name, 1, float64(len(feature.All.Settings)))
			s.changes = int(changes)
		case "blind":
			if resolved(e.value).Decode(&s.blind) != nil {
				p.add(placeOf(e.value), "blind is true or false")
			}
		case "hints":
			for _, item := range items(e.value) {
				s.Hints = append(s.Hints, p.narration(item, "a hint"))
			}
		case "allow":
			if s.Allow = p.names(e.value, "setting or command", feature.All.CommandNames()); len(s.Allow) == 0 {
				p.add(placeOf(e.key), "allow needs a setting or a command; leave it out to allow all")
			}
		}
	}
	var changed []string
	for _, step := range s.Solution {
		for _, a := range step.netActions() {
			changed = union(changed, slices.DeleteFunc(settingsOf(a), isDisplay))
		}
	}
	if s.changes > 0 && len(changed) > s.changes {
		p.add(s.at, "the solution breaks its own rules: it changes %s, and changes is %d", strings.Join(changed, ", "), s.changes)
	}
}
