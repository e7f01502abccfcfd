package scenarios

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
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
	earlier, a, given := p.Count(), &ask{}, map[string]*yaml.Node{}
	s.ask = a
	entries := p.Entries(n, s.Key, []string{"question", "choices", "answer", "metric", "within", "why", "wrong"})
	p.required(n, s.Key, entries, "question")
	for _, e := range entries {
		switch given[e.Name] = e.Value; e.Name {
		case "question":
			s.Text = p.narration(e.Value, e.Name)
		case "why":
			a.why = p.narration(e.Value, e.Name)
		case "metric":
			if name, ok := p.Scalar(e.Value, e.Name); ok {
				var err error
				if a.metric, err = feature.All.Metric(name); err != nil {
					p.Add(yamldoc.PlaceOf(e.Value), "%v", err)
				}
			}
		case "choices":
			if count := len(yamldoc.Items(e.Value)); count < 2 || count > maxChoices {
				p.Add(yamldoc.PlaceOf(e.Key), "a question has 2 to %d choices, not %d", maxChoices, count)
				continue
			}
			for _, item := range yamldoc.Items(e.Value) {
				choice := strings.Join(strings.Fields(p.narration(item, "a choice")), " ")
				if choice == "" && p.Count() == earlier {
					p.Add(yamldoc.PlaceOf(item), "this choice is empty")
				}
				a.choices = append(a.choices, choice)
			}
		}
	}
	switch {
	case p.Count() > earlier:
	case (given["answer"] == nil) == (given["metric"] == nil):
		p.Add(yamldoc.PlaceOf(n), "ask needs either an answer or a metric")
	case a.choices != nil && (given["metric"] != nil || given["within"] != nil):
		p.Add(yamldoc.PlaceOf(n), "a question with choices takes the right one's number as its answer, and no metric or within")
	case given["metric"] != nil && given["within"] == nil && a.metric.Unit != lab.Whole:
		p.Add(yamldoc.PlaceOf(n), "%s is no whole number, so the question needs within, such as 0.5 or 10%%", a.metric.Name)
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
		number, _ := p.Number(n, what+", a choice's number,", 1, float64(len(a.choices)))
		if number != math.Trunc(number) {
			p.Add(yamldoc.PlaceOf(n), "there is no choice %v", number)
		}
		return number
	}
	if n := given["answer"]; n != nil {
		a.answer = reply(n, "answer")
	}
	if n := given["within"]; n != nil {
		a.relative = strings.HasSuffix(yamldoc.Resolved(n).Value, "%") && !a.metric.Unit.IsShare()
		if a.within = p.bound(a.metric, n, "within"); a.within < 0 {
			p.Add(yamldoc.PlaceOf(n), "within cannot be negative")
		}
	}
	for _, e := range p.Entries(given["wrong"], "wrong", nil) {
		switch text := p.narration(e.Value, "an explanation"); {
		case e.Name == "low" && a.choices == nil:
			a.low = text
		case e.Name == "high" && a.choices == nil:
			a.high = text
		default:
			earlier, wrong := p.Count(), reply(e.Key, "a key of wrong")
			if p.Count() == earlier && given["answer"] != nil && a.accepts(wrong, a.answer) {
				p.Add(yamldoc.PlaceOf(e.Key), "%s is the right answer; explain that under why", e.Name)
			}
			a.wrong = append(a.wrong, wrongReply{wrong, text})
		}
	}
}

func parseChallenge(p *parser, s *Step, n *yaml.Node) {
	entries := p.Entries(n, s.Key, []string{"task", "goal", "allow", "changes", "blind", "then", "hints", "solution"})
	p.required(n, s.Key, entries, "task", "goal", "solution")
	for _, e := range entries {
		switch e.Name {
		case "task":
			s.Text = p.narration(e.Value, e.Name)
		case "goal":
			s.Checks = p.checks(e.Value, e.Name)
		case "solution":
			s.Solution = p.stepList(e.Value, "a solution")
		case "then":
			s.Then = p.stepList(e.Value, e.Name)
		case "changes":
			changes, _ := p.Number(e.Value, e.Name, 1, float64(len(feature.All.Settings)))
			s.changes = int(changes)
		case "blind":
			if yamldoc.Resolved(e.Value).Decode(&s.blind) != nil {
				p.Add(yamldoc.PlaceOf(e.Value), "blind is true or false")
			}
		case "hints":
			for _, item := range yamldoc.Items(e.Value) {
				s.Hints = append(s.Hints, p.narration(item, "a hint"))
			}
		case "allow":
			if s.Allow = p.names(e.Value, "setting or command", feature.All.CommandNames()); len(s.Allow) == 0 {
				p.Add(yamldoc.PlaceOf(e.Key), "allow needs a setting or a command; leave it out to allow all")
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
		p.Add(s.at, "the solution breaks its own rules: it changes %s, and changes is %d", strings.Join(changed, ", "), s.changes)
	}
}
