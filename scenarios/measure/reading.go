// Package measure reads the lab for a scenario: metrics against their bounds, and the numbers that a narration quotes.
package measure

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// Quotation matches {name}, and {{name}}, which stands for the text {name}.
var Quotation = regexp.MustCompile(`\{\{[a-z][a-z0-9._-]*\}\}|\{[a-z][a-z0-9._-]*\}`)

func QuotedNames(text string) []string {
	var names []string
	for _, match := range Quotation.FindAllString(text, -1) {
		if !strings.HasPrefix(match, "{{") {
			names = append(names, strings.Trim(match, "{}"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Reading computes each view of one moment at most once.
type Reading struct {
	ctx       context.Context
	lab       *lab.Lab
	snapshots map[string]*lab.Snapshot
	Err       error
}

func NewReading(ctx context.Context, l *lab.Lab) *Reading {
	return &Reading{ctx: ctx, lab: l, snapshots: map[string]*lab.Snapshot{}}
}

func (r *Reading) Snapshot(view string) (*lab.Snapshot, bool) {
	if r.snapshots[view] == nil && r.Err == nil {
		r.snapshots[view], r.Err = r.lab.SnapshotOf(r.ctx, view)
	}
	return r.snapshots[view], r.Err == nil
}

func (r *Reading) Verdicts(checks []Check, line int) ([]Verdict, error) {
	var verdicts []Verdict
	for _, c := range checks {
		if s, ok := r.Snapshot(c.Metric.View); ok {
			verdicts = append(verdicts, Verdict{c, c.Metric.Of(s), line})
		}
	}
	return verdicts, r.Err
}

// Narrate puts the present numbers into a text.
func (r *Reading) Narrate(text string) (string, error) {
	var out strings.Builder
	done := 0
	for _, at := range Quotation.FindAllStringIndex(text, -1) {
		out.WriteString(text[done:at[0]] + r.quote(text[at[0]+1:at[1]-1], text[at[1]:]))
		done = at[1]
	}
	return out.String() + text[done:], r.Err
}

func (r *Reading) quote(name, rest string) string {
	if metric, err := feature.All.Metric(name); err == nil {
		if s, ok := r.Snapshot(metric.View); ok {
			return metric.Quote(metric.Of(s), rest)
		}
	} else if setting, err := feature.All.Setting(name); err == nil {
		if s, ok := r.Snapshot(lab.ResultOnly); ok {
			return safetext.Line(setting.Show(s.State))
		}
	}
	return name
}
