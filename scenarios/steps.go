package scenarios

import (
	"math"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/animation"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

// stepType is one row of the table of steps, which the lab's verbs complete.
type stepType struct {
	key, help string
	kind      Kind
	bare      bool // it may stand without a value
	parse     func(p *parser, s *Step, value *yaml.Node)
	schema    object
}

func stepTypes(panels Panels) []stepType {
	types := []stepType{
		{"say", "Narrates. {name} quotes a metric or a setting as it is then.", Say, false, parseSay, textSchema()},
		{"set", "Changes settings, all at once.", Act, false, parseSet, reference("settings")},
		{"view", "Opens a view.", Act, false, parseView, viewSchema()},
		{"expect", "Checks metrics against bounds.", Expect, false, parseExpect, reference("checks")},
		{"sweep", "Turns a knob smoothly to a value.", Sweep, false, parseSweep, sweepSchema()},
		{"highlight", "Stresses a panel, until the presenter moves on.", Highlight, false, parseHighlight, panelSchema(panels)},
		{"spotlight", "Shows a panel alone, until the presenter moves on.", Highlight, false, parseSpotlight, panelSchema(panels)},
		{"pause", "Waits so many seconds, or without a number for the presenter.", Pause, true, parsePause, secondsSchema()},
		{"print", "Draws the view as text in a headless transcript.", Print, true, parsePrint, printSchema()},
		{"ask", "Puts a question, with choices or for a number.", Ask, false, parseAsk, askSchema()},
		{"show", "Adds to the knobs and metrics on screen; the first show hides all others.", Show, false, parseShow, reference("show")},
		{"challenge", "Sets the learner a goal.", Challenge, false, parseChallenge, challengeSchema()},
		{"do", "Runs a list of commands, as typed after a colon in the lab, at once.", Act, false, parseDo, commandsSchema()},
	}
	for _, verb := range feature.All.Verbs {
		if !verb.Internal {
			types = append(types, stepType{verb.Name, verb.Help, Act, !verb.Required, parseVerb, verbSchema(verb)})
		}
	}
	return types
}

// stepList reads the scenario's steps, or with a name a list within a challenge.
func (p *parser) stepList(n *yaml.Node, inner string) []Step {
	var steps []Step
	for i, item := range yamldoc.Items(n) {
		if !p.count(item) {
			break
		}
		earlier := p.Count()
		s := p.step(item)
		if inner != "" && !s.Kind.acts() && s.Kind != "" {
			p.Add(s.at, "%s holds only actions, and %s is none", inner, s.Key)
		}
		if p.Count() > earlier && inner == "" && (s.Kind == "" || s.Kind.acts() || s.Kind == Challenge) {
			p.soundUntil = min(p.soundUntil, i)
		}
		steps = append(steps, s)
	}
	return steps
}

func (p *parser) count(n *yaml.Node) bool {
	if p.steps++; p.steps == maxSteps+1 {
		p.Add(yamldoc.PlaceOf(n), "the scenario has more than %d steps", maxSteps)
		p.soundUntil = -1
	}
	return p.steps <= maxSteps && !p.Full()
}

func (p *parser) addWork(at yamldoc.Place, amount int) {
	if p.work <= maxWork && p.work+amount > maxWork {
		p.Add(at, "the scenario takes more than %d batches and learning steps in all", maxWork)
		p.soundUntil = -1
	}
	p.work += amount
}

func (p *parser) step(n *yaml.Node) Step {
	e, notes := yamldoc.Entry{Name: yamldoc.Resolved(n).Value, Key: n}, ""
	if yamldoc.Resolved(n).Kind != yaml.ScalarNode {
		earlier := p.Count()
		entries := p.Entries(n, "a step", nil)
		if i := slices.IndexFunc(entries, func(e yamldoc.Entry) bool { return e.Name == "notes" }); i >= 0 {
			notes, entries = p.narration(entries[i].Value, "notes"), slices.Delete(entries, i, i+1)
			if len(entries) == 0 {
				p.Add(yamldoc.PlaceOf(n), "notes belong to a step: write them under it, without a dash")
			}
		}
		if len(entries) == 0 {
			if p.Count() == earlier {
				p.Add(yamldoc.PlaceOf(n), "this step is empty")
			}
			return Step{}
		}
		if e = entries[0]; len(entries) > 1 {
			p.Add(yamldoc.PlaceOf(entries[1].Key), "a step does one thing: start a new one with a dash, or indent this under %s", e.Name)
			return Step{}
		}
	}
	index := slices.IndexFunc(p.stepTypes, func(t stepType) bool { return t.key == e.Name })
	if index < 0 {
		var keys []string
		for _, t := range p.stepTypes {
			keys = append(keys, t.key)
		}
		if _, err := feature.All.Setting(e.Name); err == nil {
			p.Add(yamldoc.PlaceOf(e.Key), "%s is a setting; did you mean set: {%[1]s: …}?", e.Name)
		} else {
			p.Add(yamldoc.PlaceOf(e.Key), "%s", yamldoc.UnknownWord("step", e.Name, keys))
		}
		return Step{}
	}
	t := p.stepTypes[index]
	s := Step{Kind: t.kind, Key: t.key, at: yamldoc.PlaceOf(e.Key), Notes: notes}
	if yamldoc.IsNull(e.Value) && !t.bare {
		p.Add(s.at, "%s needs a value", t.key)
		return s
	}
	t.parse(p, &s, e.Value)
	for _, a := range s.Actions {
		if count, counted := repetitions(a); counted {
			p.addWork(s.at, count)
		}
	}
	return s
}

// repetitions returns the N of a verb that repeats, such as stream.
func repetitions(a lab.Action) (count int, counted bool) {
	count, err := a.Count()
	verb, _ := feature.All.Verb(a.Verb)
	return count, err == nil && verb.Kind == lab.Integer
}

func parseSay(p *parser, s *Step, n *yaml.Node)    { s.Text = p.narration(n, s.Key) }
func parseExpect(p *parser, s *Step, n *yaml.Node) { s.Checks = p.checks(n, s.Key) }

func parseSet(p *parser, s *Step, n *yaml.Node) {
	s.Actions = []lab.Action{{Verb: lab.Set, Set: p.assignments(n, s.Key)}}
}

func parseView(p *parser, s *Step, n *yaml.Node) {
	a, _ := p.assignment(yamldoc.Entry{Name: "view", Key: n, Value: n})
	s.Actions = []lab.Action{lab.SetAction(a.Name, a.Value)}
}

func parseVerb(p *parser, s *Step, n *yaml.Node) {
	a := lab.Action{Verb: s.Key}
	if !yamldoc.IsNull(n) && (yamldoc.Resolved(n).ShortTag() != "!!bool" || yamldoc.Resolved(n).Value != "true") {
		var ok bool
		if a.Arg, ok = p.Scalar(n, s.Key); !ok {
			return
		}
		if err := feature.All.Check(a); err != nil {
			p.Add(yamldoc.PlaceOf(n), "%v", err)
		}
	}
	s.Actions = []lab.Action{a}
}

func parseDo(p *parser, s *Step, n *yaml.Node) {
	s.atOnce = true
	for _, item := range yamldoc.Items(n) {
		if !p.count(item) {
			return
		}
		if yamldoc.Resolved(item).Kind == yaml.MappingNode {
			s.Actions = append(s.Actions, lab.Action{Verb: lab.Set, Set: p.assignments(item, s.Key)})
		} else if line, ok := p.Scalar(item, s.Key); ok {
			a, err := feature.All.ParseCommand(line)
			if err != nil {
				p.Add(yamldoc.PlaceOf(item), "%v", err)
			}
			s.Actions = append(s.Actions, a)
		}
	}
}

func parseHighlight(p *parser, s *Step, n *yaml.Node) {
	name, ok := p.Scalar(n, s.Key)
	if ok && p.panels != nil && !slices.Contains(p.panels(), name) {
		p.Add(yamldoc.PlaceOf(n), "%s", yamldoc.UnknownWord("panel", name, p.panels()))
	}
	s.Text = name
}

func parseSpotlight(p *parser, s *Step, n *yaml.Node) {
	parseHighlight(p, s, n)
	s.Alone = true
}

func (p *parser) seconds(n *yaml.Node, what string) time.Duration {
	seconds, _ := p.Number(n, what, 0.01, maxSeconds)
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func parsePause(p *parser, s *Step, n *yaml.Node) {
	if !yamldoc.IsNull(n) {
		s.Duration = p.seconds(n, s.Key)
	}
}

// The limits of a printed view, in cells.
const (
	minPrintWidth, maxPrintWidth   = 40, 400
	minPrintHeight, maxPrintHeight = 10, 200
)

func parsePrint(p *parser, s *Step, n *yaml.Node) {
	entries := []yamldoc.Entry{{Name: "view", Key: n, Value: n}}
	switch {
	case yamldoc.IsNull(n) || yamldoc.Resolved(n).ShortTag() == "!!bool" && yamldoc.Resolved(n).Value == "true":
		return
	case yamldoc.Resolved(n).Kind == yaml.MappingNode:
		entries = p.Entries(n, s.Key, []string{"view", "width", "height"})
	}
	for _, e := range entries {
		switch e.Name {
		case "view":
			a, _ := p.assignment(e)
			s.View = a.Value
		case "width":
			width, _ := p.Number(e.Value, e.Name, minPrintWidth, maxPrintWidth)
			s.Width = int(width)
		case "height":
			height, _ := p.Number(e.Value, e.Name, minPrintHeight, maxPrintHeight)
			s.Height = int(height)
		}
	}
}

// required reports the first of the keys that the entries lack, unless a
// misspelt key has been reported already.
func (p *parser) required(n *yaml.Node, what string, entries []yamldoc.Entry, keys ...string) {
	if len(entries) < len(yamldoc.Resolved(n).Content)/2 || yamldoc.Resolved(n).Kind != yaml.MappingNode {
		return
	}
	for _, key := range keys {
		if !slices.ContainsFunc(entries, func(e yamldoc.Entry) bool { return e.Name == key }) {
			p.Add(yamldoc.PlaceOf(n), "%s needs the key %s", what, key)
		}
	}
}

func parseSweep(p *parser, s *Step, n *yaml.Node) {
	s.Duration = 2 * time.Second
	entries := p.Entries(n, s.Key, []string{"setting", "from", "to", "seconds"})
	p.required(n, s.Key, entries, "setting", "to")
	index := slices.IndexFunc(entries, func(e yamldoc.Entry) bool { return e.Name == "setting" })
	if index < 0 {
		return
	}
	name, ok := p.Scalar(entries[index].Value, "setting")
	if !ok {
		return
	}
	if !slices.Contains(animation.SweepableNames(), name) {
		p.Add(yamldoc.PlaceOf(entries[index].Value), "%s", yamldoc.UnknownWord("numeric setting", name, animation.SweepableNames()))
		return
	}
	s.sweep.Setting, _ = feature.All.Setting(name)
	for _, e := range entries {
		end := func() string {
			value, ok := p.Number(e.Value, e.Name, math.Inf(-1), math.Inf(1))
			text := strconv.FormatFloat(value, 'g', -1, 64)
			if err := s.sweep.Setting.Check(text); ok && err != nil {
				p.Add(yamldoc.PlaceOf(e.Value), "%v", err)
			}
			return text
		}
		switch e.Name {
		case "from":
			s.sweep.From = end()
		case "to":
			s.sweep.To = end()
		case "seconds":
			s.Duration = p.seconds(e.Value, e.Name)
		}
	}
	p.addWork(s.at, int(s.Duration/animation.FrameTime))
}
