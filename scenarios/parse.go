package scenarios

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
)

// Panels returns the names of the panels that a step can highlight. The screen
// supplies it, since only the screen has panels. If nil, any name passes.
type Panels func() []string

// Load reads and checks a scenario file. Its mistakes come as [*Mistakes].
func Load(path string, panels Panels) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(data, path, filepath.Dir(path), panels)
}

// Parse checks a scenario whose paths start from dir. It also rehearses it, to
// find the mistakes that depend on the data or on earlier steps.
func Parse(data []byte, name, dir string, panels Panels) (*Scenario, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB, the limit for a scenario", safetext.Line(name))
	}
	p, s := read(data, name, panels)
	if s != nil {
		s.Name, s.Dir = name, dir
		p.rehearse(s)
	}
	if p.found != nil {
		return nil, &p.Mistakes
	}
	return s, nil
}

// Validate returns a scenario's first mistake, without its place. It does not rehearse.
func Validate(data []byte) error {
	if len(data) > maxBytes {
		return errors.New("it has outgrown 1 MiB, the limit for a scenario")
	}
	if p, _ := read(data, "", nil); p.found != nil {
		return errors.New(p.found[0].message)
	}
	return nil
}

func read(data []byte, name string, panels Panels) (*parser, *Scenario) {
	text := strings.TrimRight(textfile.Decode(data), "\x1a") // the end-of-file mark of DOS
	p := &parser{Mistakes: Mistakes{name: name, lines: strings.Split(text, "\n")}, panels: panels, stepTypes: stepTypes(panels), soundUntil: math.MaxInt}
	root := p.document(text)
	if root == nil {
		return p, nil
	}
	return p, p.scenario(root)
}

type parser struct {
	Mistakes
	panels         Panels
	stepTypes      []stepType
	steps, work    int
	rehearsed      int // values
	changesBackend bool
	settingsAt     place
	// Rehearsal stops at this step, after which the state would be a guess.
	soundUntil int
}

// full tells that further mistakes would not be shown, and so need no search.
func (p *parser) full() bool { return len(p.found) > maxMistakesShown }

func (p *parser) scenario(root *yaml.Node) *Scenario {
	if resolved(root).Kind != yaml.MappingNode {
		p.add(placeOf(root), "this is not a scenario, which starts with version: %d and has steps", Version)
		return nil
	}
	if !p.readableVersion(root) {
		return nil
	}
	s, hasSteps := &Scenario{}, false
	p.settingsAt = placeOf(root)
	keys := []string{"version", "title", "description", "settings", "state", "terms", "show", "steps"}
	entries := p.entries(root, "a scenario", keys)
	misspelt := len(entries) < len(resolved(root).Content)/2
	for _, e := range entries {
		earlier := len(p.found)
		switch e.name {
		case "title":
			s.Title = safetext.Line(strings.TrimSpace(p.prose(e.value, e.name)))
		case "description":
			s.Description = safetext.Paragraphs(strings.TrimSpace(p.prose(e.value, e.name)))
		case "state":
			s.StateFile, _ = p.scalar(e.value, e.name)
		case "settings":
			s.Settings, p.settingsAt = p.assignments(e.value, e.name), placeOf(e.key)
			misspelt = misspelt || len(p.found) > earlier
		case "show":
			s.show = p.shown(e.value)
		case "steps":
			s.Steps, hasSteps = p.stepList(e.value, ""), true
		}
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == "terms" }); i >= 0 {
		p.introduce(entries[i].value, s.Steps)
	}
	if misspelt || p.full() {
		p.soundUntil = -1
	} else if !hasSteps {
		p.add(placeOf(root), "the scenario has no steps")
	}
	return s
}

// readableVersion comes first: a newer file's other keys are no mistakes.
func (p *parser) readableVersion(root *yaml.Node) bool {
	var names []string
	for pair := range slices.Chunk(resolved(root).Content, 2) {
		if names = append(names, pair[0].Value); pair[0].Value != "version" {
			continue
		}
		version, err := strconv.ParseFloat(resolved(pair[1]).Value, 64)
		if version > Version {
			p.add(placeOf(pair[1]), "this scenario has version %v, and this quantscope reads up to version %d; upgrade quantscope", version, Version)
			return false
		}
		if err != nil || version != Version {
			p.add(placeOf(pair[1]), "version must be %d", Version)
		}
		return true
	}
	if safetext.Suggest("version", names) == "" {
		p.add(placeOf(root), "the scenario needs the line version: %d", Version)
	}
	return true
}

func (p *parser) prose(n *yaml.Node, what string) string {
	text, _ := p.scalar(n, what)
	if len([]rune(text)) > maxText {
		p.add(placeOf(n), "%s is longer than %d characters", what, maxText)
		return ""
	}
	return text
}

func (p *parser) narration(n *yaml.Node, what string) string {
	text := strings.TrimSpace(p.prose(n, what))
	for _, name := range quotedNames(text) {
		if !slices.Contains(quotableNames(), name) && !p.full() {
			p.add(p.find(n, "{"+name+"}"), "%s", unknownWord("metric or setting", name, quotableNames()))
		}
	}
	return safetext.Paragraphs(text)
}

// find returns where a piece of a node's text is, which may be lines further on.
func (p *parser) find(n *yaml.Node, piece string) place {
	for i := n.Line - 1; i < min(n.Line+maxText/40, len(p.lines)); i++ {
		if before, _, found := strings.Cut(p.lines[i], piece); found {
			return place{i + 1, len([]rune(before)) + 1}
		}
	}
	return placeOf(n)
}

func (p *parser) assignments(n *yaml.Node, what string) []lab.Assignment {
	var all []lab.Assignment
	for _, e := range p.entries(n, what, nil) {
		if a, ok := p.assignment(e); ok {
			all = append(all, a)
		}
	}
	return all
}

func (p *parser) assignment(e entry) (lab.Assignment, bool) {
	if p.full() {
		return lab.Assignment{}, false
	}
	setting, err := feature.All.Setting(e.name)
	if err != nil {
		p.add(placeOf(e.key), "%v", err)
		return lab.Assignment{}, false
	}
	value, ok := p.value(e.value, e.name)
	if !ok {
		return lab.Assignment{}, false
	}
	if err := setting.Check(value); err != nil {
		p.add(placeOf(e.value), "%v", err)
	}
	return lab.Assignment{Name: e.name, Value: value}, true
}

func (p *parser) checks(n *yaml.Node, what string) []Check {
	var checks []Check
	earlier := len(p.found)
	for _, e := range p.entries(n, what, nil) {
		if p.full() {
			break
		}
		metric, err := feature.All.Metric(e.name)
		if err != nil {
			p.add(placeOf(e.key), "%v", err)
			continue
		}
		checks = append(checks, p.bounds(metric, e.value))
	}
	if checks == nil && len(p.found) == earlier {
		p.add(placeOf(n), "%s needs a metric with bounds, such as {sqnr-db: {min: 20}}", what)
	}
	return checks
}

// bound refuses a share such as 95, which the screen would write as 95 %.
func (p *parser) bound(metric lab.Metric, n *yaml.Node, what string) float64 {
	value, _ := p.number(n, what, math.Inf(-1), math.Inf(1))
	if metric.Unit.IsShare() && math.Abs(value) > 1 && !strings.HasSuffix(resolved(n).Value, "%") {
		p.add(placeOf(n), "%s is a share, from 0 to 1; did you mean %v%%?", metric.Name, value)
	}
	return value
}

// bounds reads 13, {min: 1, max: 2} or {near: 0.3, within: 0.01}.
func (p *parser) bounds(metric lab.Metric, n *yaml.Node) Check {
	infinity := math.Inf(1)
	c := Check{Metric: metric, Min: -infinity, Max: infinity}
	if resolved(n).Kind != yaml.MappingNode {
		c.Min = p.bound(metric, n, metric.Name)
		c.Max = c.Min
		return c
	}
	earlier, given := len(p.found), map[string]float64{}
	for _, e := range p.entries(n, "the bounds", []string{"min", "max", "near", "within"}) {
		given[e.name] = p.bound(metric, e.value, e.name)
	}
	near, hasNear := given["near"]
	within, hasWithin := given["within"]
	if least, ok := given["min"]; ok {
		c.Min = least
	}
	if greatest, ok := given["max"]; ok {
		c.Max = greatest
	}
	if hasNear {
		c.Min, c.Max = near-within, near+within
	}
	switch {
	case len(p.found) > earlier:
	case len(given) == 0 || hasNear != hasWithin || hasNear && len(given) > 2:
		p.add(placeOf(n), "bounds are min, max or both, or else near with within")
	case !(c.Min <= c.Max):
		p.add(placeOf(n), "no value is at least %v and at most %v", c.Min, c.Max)
	}
	return c
}
