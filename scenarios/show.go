package scenarios

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
)

// Shown is the knobs and the metrics that a screen shows. A nil list stands for all.
type Shown struct {
	Knobs, Metrics []string
	// Withheld are the metrics of a blind challenge, until it is judged.
	Withheld []string
}

// Knob reports whether a setting is shown.
func (s Shown) Knob(name string) bool { return s.Knobs == nil || slices.Contains(s.Knobs, name) }

// Metric reports whether a metric is shown.
func (s Shown) Metric(name string) bool {
	return (s.Metrics == nil || slices.Contains(s.Metrics, name)) && !slices.Contains(s.Withheld, name)
}

func parseShow(p *parser, s *Step, n *yaml.Node) { s.show = p.shown(n) }

func (p *parser) shown(n *yaml.Node) (s Shown) {
	if yamldoc.Resolved(n).Value == "all" {
		return s
	}
	entries := p.Entries(n, "show", []string{"knobs", "metrics"})
	if yamldoc.Resolved(n).Kind == yaml.MappingNode && len(yamldoc.Resolved(n).Content) == 0 {
		p.Add(yamldoc.PlaceOf(n), "show takes knobs, metrics or both, or the word all")
	}
	for _, e := range entries {
		if e.Name == "knobs" {
			s.Knobs = p.names(e.Value, "setting", settingNames())
		} else {
			s.Metrics = p.names(e.Value, "metric", metricNames())
		}
	}
	return s
}

// names reads a list of known words. The result is not nil.
func (p *parser) names(n *yaml.Node, what string, known []string) []string {
	names := []string{}
	for _, item := range yamldoc.Items(n) {
		name, ok := p.Scalar(item, "a "+what)
		if ok && !p.Full() && !slices.Contains(known, name) {
			p.Add(yamldoc.PlaceOf(item), "%s", yamldoc.UnknownWord(what, name, known))
		}
		names = append(names, name)
	}
	return names
}

func settingNames() (names []string) {
	for _, setting := range feature.All.Settings {
		names = append(names, setting.Name)
	}
	return names
}

func metricNames() (names []string) {
	for _, metric := range feature.All.Metrics {
		names = append(names, metric.Name)
	}
	return names
}

// with returns what is shown after a show step.
func (s Shown) with(more Shown) Shown {
	if more.Knobs == nil && more.Metrics == nil {
		return Shown{}
	}
	return Shown{Knobs: union(s.Knobs, more.Knobs), Metrics: union(s.Metrics, more.Metrics)}
}

func union(names, more []string) []string {
	if names == nil {
		return more
	}
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(slices.Clip(names), name)
		}
	}
	return names
}

// shown adds the knobs that an open challenge allows, and withholds what a blind one measures.
func (p *Player) shown() Shown {
	s, step := p.now.shown, p.challenge()
	if step == nil {
		return s
	}
	if s.Knobs != nil {
		if s.Knobs = union(s.Knobs, step.Allow); step.Allow == nil {
			s.Knobs = nil
		}
	}
	if step.blind && !p.now.attempt.Judged {
		for _, c := range step.Checks {
			s.Withheld = append(s.Withheld, c.Metric.Name)
		}
	}
	return s
}
