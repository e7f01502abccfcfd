package scenarios

import (
	"math"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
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
	for i, item := range items(n) {
		if !p.count(item) {
			break
		}
		earlier := len(p.found)
		s := p.step(item)
		if inner != "" && !s.Kind.acts() && s.Kind != "" {
			p.add(s.at, "%s holds only actions, and %s is none", inner, s.Key)
		}
		if len(p.found) > earlier && inner == "" && (s.Kind == "" || s.Kind.acts() || s.Kind == Challenge) {
			p.soundUntil = min(p.soundUntil, i)
		}
		steps = append(steps, s)
	}
	return steps
}

func (p *parser) count(n *yaml.Node) bool {
	if p.steps++; p.steps == maxSteps+1 {
		p.add(placeOf(n), "the scenario has more than %d steps", maxSteps)
		p.soundUntil = -1
	}
	return p.steps <= maxSteps && !p.full()
}

func (p *parser) addWork(at place, amount int) {
	if p.work <= maxWork && p.work+amount > maxWork {
		p.add(at, "the scenario takes more than %d batches and learning steps in all", maxWork)
		p.soundUntil = -1
	}
	p.work += amount
}

func (p *parser) step(n *yaml.Node) Step {
	e, notes := entry{name: resolved(n).Value, key: n}, ""
	if resolved(n).Kind != yaml.ScalarNode {
		earlier := len(p.found)
		entries := p.entries(n, "a step", nil)
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == "notes" }); i >= 0 {
			notes, entries = p.narration(entries[i].value, "notes"), slices.Delete(entries, i, i+1)
			if len(entries) == 0 {
				p.add(placeOf(n), "notes belong to a step: write them under it, without a dash")
			}
		}
		if len(entries) == 0 {
			if len(p.found) == earlier {
				p.add(placeOf(n), "this step is empty")
			}
			return Step{}
		}
		if e = entries[0]; len(entries) > 1 {
			p.add(placeOf(entries[1].key), "a step does one thing: start a new one with a dash, or indent this under %s", e.name)
			return Step{}
		}
	}
	index := slices.IndexFunc(p.stepTypes, func(t stepType) bool { return t.key == e.name })
	if index < 0 {
		var keys []string
		for _, t := range p.stepTypes {
			keys = append(keys, t.key)
		}
		if _, err := feature.All.Setting(e.name); err == nil {
			p.add(placeOf(e.key), "%s is a setting; did you mean set: {%[1]s: …}?", e.name)
		} else {
			p.add(placeOf(e.key), "%s", unknownWord("step", e.name, keys))
		}
		return Step{}
	}
	t := p.stepTypes[index]
	s := Step{Kind: t.kind, Key: t.key, at: placeOf(e.key), Notes: notes}
	if isNull(e.value) && !t.bare {
		p.add(s.at, "%s needs a value", t.key)
		return s
	}
	t.parse(p, &s, e.value)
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
	a, _ := p.assignment(entry{"view", n, n})
	s.Actions = []lab.Action{lab.SetAction(a.Name, a.Value)}
}

func parseVerb(p *parser, s *Step, n *yaml.Node) {
	a := lab.Action{Verb: s.Key}
	if !isNull(n) && (resolved(n).ShortTag() != "!!bool" || resolved(n).Value != "true") {
		var ok bool
		if a.Arg, ok = p.scalar(n, s.Key); !ok {
			return
		}
		if err := feature.All.Check(a); err != nil {
			p.add(placeOf(n), "%v", err)
		}
	}
	s.Actions = []lab.Action{a}
}

func parseDo(p *parser, s *Step, n *yaml.Node) {
	s.atOnce = true
	for _, item := range items(n) {
		if !p.count(item) {
			return
		}
		if resolved(item).Kind == yaml.MappingNode {
			s.Actions = append(s.Actions, lab.Action{Verb: lab.Set, Set: p.assignments(item, s.Key)})
		} else if line, ok := p.scalar(item, s.Key); ok {
			a, err := feature.All.ParseCommand(line)
			if err != nil {
				p.add(placeOf(item), "%v", err)
			}
			s.Actions = append(s.Actions, a)
		}
	}
}

func parseHighlight(p *parser, s *Step, n *yaml.Node) {
	name, ok := p.scalar(n, s.Key)
	if ok && p.panels != nil && !slices.Contains(p.panels(), name) {
		p.add(placeOf(n), "%s", unknownWord("panel", name, p.panels()))
	}
	s.Text = name
}

func parseSpotlight(p *parser, s *Step, n *yaml.Node) {
	parseHighlight(p, s, n)
	s.Alone = true
}

func (p *parser) seconds(n *yaml.Node, what string) time.Duration {
	seconds, _ := p.number(n, what, 0.01, maxSeconds)
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

func parsePause(p *parser, s *Step, n *yaml.Node) {
	if !isNull(n) {
		s.Duration = p.seconds(n, s.Key)
	}
}

// The limits of a printed view, in cells.
const (
	minPrintWidth, maxPrintWidth   = 40, 400
	minPrintHeight, maxPrintHeight = 10, 200
)

func parsePrint(p *parser, s *Step, n *yaml.Node) {
	entries := []entry{{"view", n, n}}
	switch {
	case isNull(n) || resolved(n).ShortTag() == "!!bool" && resolved(n).Value == "true":
		return
	case resolved(n).Kind == yaml.MappingNode:
		entries = p.entries(n, s.Key, []string{"view", "width", "height"})
	}
	for _, e := range entries {
		switch e.name {
		case "view":
			a, _ := p.assignment(e)
			s.View = a.Value
		case "width":
			width, _ := p.number(e.value, e.name, minPrintWidth, maxPrintWidth)
			s.Width = int(width)
		case "height":
			height, _ := p.number(e.value, e.name, minPrintHeight, maxPrintHeight)
			s.Height = int(height)
		}
	}
}

// required reports the first of the keys that the entries lack, unless a
// misspelt key has been reported already.
func (p *parser) required(n *yaml.Node, what string, entries []entry, keys ...string) {
	if len(entries) < len(resolved(n).Content)/2 || resolved(n).Kind != yaml.MappingNode {
		return
	}
	for _, key := range keys {
		if !slices.ContainsFunc(entries, func(e entry) bool { return e.name == key }) {
			p.add(placeOf(n), "%s needs the key %s", what, key)
		}
	}
}

func parseSweep(p *parser, s *Step, n *yaml.Node) {
	s.Duration = 2 * time.Second
	entries := p.entries(n, s.Key, []string{"setting", "from", "to", "seconds"})
	p.required(n, s.Key, entries, "setting", "to")
	index := slices.IndexFunc(entries, func(e entry) bool { return e.name == "setting" })
	if index < 0 {
		return
	}
	name, ok := p.scalar(entries[index].value, "setting")
	if !ok {
		return
	}
	if !slices.Contains(sweepableNames(), name) {
		p.add(placeOf(entries[index].value), "%s", unknownWord("numeric setting", name, sweepableNames()))
		return
	}
	s.sweep.setting, _ = feature.All.Setting(name)
	for _, e := range entries {
		end := func() string {
			value, ok := p.number(e.value, e.name, math.Inf(-1), math.Inf(1))
			text := strconv.FormatFloat(value, 'g', -1, 64)
			if err := s.sweep.setting.Check(text); ok && err != nil {
				p.add(placeOf(e.value), "%v", err)
			}
			return text
		}
		switch e.name {
		case "from":
			s.sweep.from = end()
		case "to":
			s.sweep.to = end()
		case "seconds":
			s.Duration = p.seconds(e.value, e.name)
		}
	}
	p.addWork(s.at, int(s.Duration/frameTime))
}
