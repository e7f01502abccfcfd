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
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/textfile"
	"github.com/quantscope/quantscope/scenarios/measure"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

// Panels returns the names of the panels that a step can highlight. The screen
// supplies it, since only the screen has panels. If nil, any name passes.
type Panels func() []string

// Load reads and checks a scenario file. Its mistakes come as [*yamldoc.Mistakes].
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
	if p.Count() > 0 {
		return nil, &p.Mistakes
	}
	return s, nil
}

// Validate returns a scenario's first mistake, without its place. It does not rehearse.
func Validate(data []byte) error {
	if len(data) > maxBytes {
		return errors.New("it has outgrown 1 MiB, the limit for a scenario")
	}
	if p, _ := read(data, "", nil); p.Count() > 0 {
		return errors.New(p.First())
	}
	return nil
}

func read(data []byte, name string, panels Panels) (*parser, *Scenario) {
	text := strings.TrimRight(textfile.Decode(data), "\x1a") // the end-of-file mark of DOS
	p := &parser{panels: panels, stepTypes: stepTypes(panels), soundUntil: math.MaxInt}
	root := p.Document(name, text)
	if root == nil {
		return p, nil
	}
	return p, p.scenario(root)
}

type parser struct {
	yamldoc.Reader
	panels         Panels
	stepTypes      []stepType
	steps, work    int
	rehearsed      int // values
	changesBackend bool
	settingsAt     yamldoc.Place
	// Rehearsal stops at this step, after which the state would be a guess.
	soundUntil int
}

func (p *parser) scenario(root *yaml.Node) *Scenario {
	if yamldoc.Resolved(root).Kind != yaml.MappingNode {
		p.Add(yamldoc.PlaceOf(root), "this is not a scenario, which starts with version: %d and has steps", Version)
		return nil
	}
	if !p.readableVersion(root) {
		return nil
	}
	s, hasSteps := &Scenario{}, false
	p.settingsAt = yamldoc.PlaceOf(root)
	keys := []string{"version", "title", "description", "settings", "state", "terms", "show", "steps"}
	entries := p.Entries(root, "a scenario", keys)
	misspelt := len(entries) < len(yamldoc.Resolved(root).Content)/2
	for _, e := range entries {
		earlier := p.Count()
		switch e.Name {
		case "title":
			s.Title = safetext.Line(strings.TrimSpace(p.prose(e.Value, e.Name)))
		case "description":
			s.Description = safetext.Paragraphs(strings.TrimSpace(p.prose(e.Value, e.Name)))
		case "state":
			s.StateFile, _ = p.Scalar(e.Value, e.Name)
		case "settings":
			s.Settings, p.settingsAt = p.assignments(e.Value, e.Name), yamldoc.PlaceOf(e.Key)
			misspelt = misspelt || p.Count() > earlier
		case "show":
			s.show = p.shown(e.Value)
		case "steps":
			s.Steps, hasSteps = p.stepList(e.Value, ""), true
		}
	}
	if i := slices.IndexFunc(entries, func(e yamldoc.Entry) bool { return e.Name == "terms" }); i >= 0 {
		p.introduce(entries[i].Value, s.Steps)
	}
	if misspelt || p.Full() {
		p.soundUntil = -1
	} else if !hasSteps {
		p.Add(yamldoc.PlaceOf(root), "the scenario has no steps")
	}
	return s
}

// readableVersion comes first: a newer file's other keys are no mistakes.
func (p *parser) readableVersion(root *yaml.Node) bool {
	var names []string
	for pair := range slices.Chunk(yamldoc.Resolved(root).Content, 2) {
		if names = append(names, pair[0].Value); pair[0].Value != "version" {
			continue
		}
		version, err := strconv.ParseFloat(yamldoc.Resolved(pair[1]).Value, 64)
		if version > Version {
			p.Add(yamldoc.PlaceOf(pair[1]), "this scenario has version %v, and this quantscope reads up to version %d; upgrade quantscope", version, Version)
			return false
		}
		if err != nil || version != Version {
			p.Add(yamldoc.PlaceOf(pair[1]), "version must be %d", Version)
		}
		return true
	}
	if safetext.Suggest("version", names) == "" {
		p.Add(yamldoc.PlaceOf(root), "the scenario needs the line version: %d", Version)
	}
	return true
}

func (p *parser) prose(n *yaml.Node, what string) string {
	text, _ := p.Scalar(n, what)
	if len([]rune(text)) > maxText {
		p.Add(yamldoc.PlaceOf(n), "%s is longer than %d characters", what, maxText)
		return ""
	}
	return text
}

func (p *parser) narration(n *yaml.Node, what string) string {
	text := strings.TrimSpace(p.prose(n, what))
	for _, name := range measure.QuotedNames(text) {
		if !slices.Contains(quotableNames(), name) && !p.Full() {
			p.Add(p.Find(n, "{"+name+"}"), "%s", safetext.Unknown("metric or setting", name, quotableNames(), "docs/reference.md lists them"))
		}
	}
	return safetext.Paragraphs(text)
}

func (p *parser) assignments(n *yaml.Node, what string) []lab.Assignment {
	var all []lab.Assignment
	for _, e := range p.Entries(n, what, nil) {
		if a, ok := p.assignment(e); ok {
			all = append(all, a)
		}
	}
	return all
}

func (p *parser) assignment(e yamldoc.Entry) (lab.Assignment, bool) {
	if p.Full() {
		return lab.Assignment{}, false
	}
	setting, err := feature.All.Setting(e.Name)
	if err != nil {
		p.Add(yamldoc.PlaceOf(e.Key), "%v", err)
		return lab.Assignment{}, false
	}
	value, ok := p.Value(e.Value, e.Name)
	if !ok {
		return lab.Assignment{}, false
	}
	if err := setting.Check(value); err != nil {
		p.Add(yamldoc.PlaceOf(e.Value), "%v", err)
	}
	return lab.Assignment{Name: e.Name, Value: value}, true
}

func (p *parser) checks(n *yaml.Node, what string) []measure.Check {
	var checks []measure.Check
	earlier := p.Count()
	for _, e := range p.Entries(n, what, nil) {
		if p.Full() {
			break
		}
		metric, err := feature.All.Metric(e.Name)
		if err != nil {
			p.Add(yamldoc.PlaceOf(e.Key), "%v", err)
			continue
		}
		checks = append(checks, p.bounds(metric, e.Value))
	}
	if checks == nil && p.Count() == earlier {
		p.Add(yamldoc.PlaceOf(n), "%s needs a metric with bounds, such as {sqnr-db: {min: 20}}", what)
	}
	return checks
}

// bound refuses a share such as 95, which the screen would write as 95 %.
func (p *parser) bound(metric lab.Metric, n *yaml.Node, what string) float64 {
	value, _ := p.Number(n, what, math.Inf(-1), math.Inf(1))
	if metric.Unit.IsShare() && math.Abs(value) > 1 && !strings.HasSuffix(yamldoc.Resolved(n).Value, "%") {
		p.Add(yamldoc.PlaceOf(n), "%s is a share, from 0 to 1; did you mean %v%%?", metric.Name, value)
	}
	return value
}

// bounds reads 13, {min: 1, max: 2} or {near: 0.3, within: 0.01}.
func (p *parser) bounds(metric lab.Metric, n *yaml.Node) measure.Check {
	infinity := math.Inf(1)
	c := measure.Check{Metric: metric, Min: -infinity, Max: infinity}
	if yamldoc.Resolved(n).Kind != yaml.MappingNode {
		c.Min = p.bound(metric, n, metric.Name)
		c.Max = c.Min
		return c
	}
	earlier, given := p.Count(), map[string]float64{}
	for _, e := range p.Entries(n, "the bounds", []string{"min", "max", "near", "within"}) {
		given[e.Name] = p.bound(metric, e.Value, e.Name)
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
	case p.Count() > earlier:
	case len(given) == 0 || hasNear != hasWithin || hasNear && len(given) > 2:
		p.Add(yamldoc.PlaceOf(n), "bounds are min, max or both, or else near with within")
	case !(c.Min <= c.Max):
		p.Add(yamldoc.PlaceOf(n), "no value is at least %v and at most %v", c.Min, c.Max)
	}
	return c
}

var quotableNames = sync.OnceValue(func() []string { return append(metricNames(), settingNames()...) })
