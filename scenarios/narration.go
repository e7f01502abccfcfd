package scenarios

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// quotation matches {name}, and {{name}}, which stands for the text {name}.
var quotation = regexp.MustCompile(`\{\{[a-z][a-z0-9._-]*\}\}|\{[a-z][a-z0-9._-]*\}`)

func quotedNames(text string) []string {
	var names []string
	for _, match := range quotation.FindAllString(text, -1) {
		if !strings.HasPrefix(match, "{{") {
			names = append(names, strings.Trim(match, "{}"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var quotableNames = sync.OnceValue(func() []string { return append(metricNames(), settingNames()...) })

// reading computes each view of one moment at most once.
type reading struct {
	ctx       context.Context
	lab       *lab.Lab
	snapshots map[string]*lab.Snapshot
	err       error
}

func newReading(ctx context.Context, l *lab.Lab) *reading {
	return &reading{ctx: ctx, lab: l, snapshots: map[string]*lab.Snapshot{}}
}

func (r *reading) snapshot(view string) (*lab.Snapshot, bool) {
	if r.snapshots[view] == nil && r.err == nil {
		r.snapshots[view], r.err = r.lab.SnapshotOf(r.ctx, view)
	}
	return r.snapshots[view], r.err == nil
}

func (r *reading) verdicts(step *Step) ([]Verdict, error) {
	var verdicts []Verdict
	for _, c := range step.Checks {
		if s, ok := r.snapshot(c.Metric.View); ok {
			verdicts = append(verdicts, Verdict{c, c.Metric.Of(s), step.Line()})
		}
	}
	return verdicts, r.err
}

// narrate puts the present numbers into a text.
func (r *reading) narrate(text string) (string, error) {
	var out strings.Builder
	done := 0
	for _, at := range quotation.FindAllStringIndex(text, -1) {
		out.WriteString(text[done:at[0]] + r.quote(text[at[0]+1:at[1]-1], text[at[1]:]))
		done = at[1]
	}
	return out.String() + text[done:], r.err
}

func (r *reading) quote(name, rest string) string {
	if metric, err := feature.All.Metric(name); err == nil {
		if s, ok := r.snapshot(metric.View); ok {
			return metric.Quote(metric.Of(s), rest)
		}
	} else if setting, err := feature.All.Setting(name); err == nil {
		if s, ok := r.snapshot(lab.ResultOnly); ok {
			return safetext.Line(setting.Show(s.State))
		}
	}
	return name
}
