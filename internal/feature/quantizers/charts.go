package quantizers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/qat"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// A checkpoint of fewer values is measured before a screen could show the progress.
const briefWork = 1 << 20

// Charts is what the list draws.
type Charts struct {
	Label, Filter string
	// Findings pass the filter, and are sorted. Selected is -1 if there are none.
	Findings []*qat.Finding
	Selected int
	// Done of the file's Listed quantizers have been looked at.
	Done, Listed int
}

// Selection returns the selected quantizer, or nil.
func (c *Charts) Selection() *qat.Finding {
	if c.Selected < 0 {
		return nil
	}
	return c.Findings[c.Selected]
}

// cache is the work on one version of one file.
type cache struct {
	of         *dataset.Listing
	checkpoint *qat.Checkpoint // which only the running job uses
	surveys    job.Runner[qat.Given, qat.Finding]
}

func (c *cache) Close() { c.surveys.Forget() }

func measure(env *lab.Env, out *lab.Snapshot) error {
	charts, err := stateOf(out.State).chart(env)
	if err == nil {
		out.Charts, out.Working, out.Insight = charts, charts.Done < charts.Listed, insight(charts)
	}
	return err
}

func (s state) chart(env *lab.Env) (*Charts, error) {
	display := model.DisplayOf(s.State)
	charts := &Charts{Filter: display.Filter, Selected: -1, Listed: len(s.labels)}
	if s.labels == nil {
		return charts, nil
	}
	findings, err := s.survey(env)
	if err != nil {
		return nil, err
	}
	charts.Label, charts.Done = s.listing.Label, len(findings)
	for i := range findings {
		if f := &findings[i]; display.Shows(f.Name) {
			charts.Findings = append(charts.Findings, f)
		}
	}
	qat.Sort(charts.Findings)
	if len(charts.Findings) > 0 {
		charts.Selected = max(slices.IndexFunc(charts.Findings, func(f *qat.Finding) bool { return f.Label() == s.Quantizer }), 0)
	}
	return charts, nil
}

func (s state) survey(env *lab.Env) ([]qat.Finding, error) {
	jobs, list, given := lab.Cache[cache](env), s.listing, s.given
	if !sameFile(jobs.of, list) || jobs.of.Version != list.Version {
		jobs.Close()
		jobs.of, jobs.checkpoint = list, s.checkpoint()
	}
	mode, c := job.Wait, jobs.checkpoint
	if env.Polling && list.Values > briefWork {
		mode = job.Poll
	}
	findings, _, err := jobs.surveys.Run(env.Ctx, given, mode, len(c.Names()), func(ctx context.Context, from int, emit func(qat.Finding)) error {
		return list.Read(func(source checkpoint.Source) error {
			c.Source = source
			return c.Survey(ctx, c.Names()[from:], given, emit)
		})
	})
	return findings, err
}

func insight(c *Charts) string {
	switch f := c.Selection(); {
	case f != nil:
		return f.Naming(f.Verdict())
	case c.Done < c.Listed:
		return fmt.Sprintf("%s of %s measured.", numfmt.Count(c.Done), numfmt.Plural(c.Listed, "quantizer", "quantizers"))
	case c.Listed == 0:
		return "The data is no checkpoint with quantizers in it."
	}
	return fmt.Sprintf("No quantizer's name matches the filter %s.", safetext.Quoted(c.Filter))
}

func metrics() []lab.Metric {
	ofAll := func(name, label string, unit lab.Unit, help string, of func(qat.Total) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 { return of(qat.Sum(c.Findings)) })
	}
	ofMeasured := func(name, label string, unit lab.Unit, help string, of func(*qat.Finding) float64) lab.Metric {
		return lab.NewMetric(View, name, label, unit, help, func(c *Charts) float64 {
			if c.Selected < 0 || !c.Selection().Measured {
				return math.NaN()
			}
			return of(c.Selection())
		})
	}
	sqnr := func(f *qat.Finding) float64 { return f.SQNR }
	return []lab.Metric{
		ofAll("quantizers", "quantizers", lab.Whole, "The number of a QAT checkpoint's quantizers that pass the filter.",
			func(t qat.Total) float64 { return float64(t.Quantizers) }),
		ofAll("flagged", "flagged", lab.Whole, "The number of them with a fault.", func(t qat.Total) float64 { return float64(t.Flagged) }),
		ofAll("weights-measured", "weights measured", lab.Whole, "The number of them that could be measured on a weight.",
			func(t qat.Total) float64 { return float64(t.Measured) }),
		ofAll("worst-stored-db", "worst SQNR", lab.Decibels, "The least SQNR of those weights, under the stored parameters.",
			func(t qat.Total) float64 { return lab.IfPresent(t.Worst, sqnr) }),
		lab.NewMetric(View, "stored-scale", "its scale", lab.Plain, "The selected quantizer's stored scale, in the channel that the list shows.",
			func(c *Charts) float64 { return lab.IfPresent(c.Selection(), (*qat.Finding).ShownScale) }),
		ofMeasured("stored-best-scale", "best scale", lab.Plain, "The scale with the least error in that channel.", func(f *qat.Finding) float64 { return float64(f.Best[f.Set]) }),
		ofMeasured("stored-sqnr-db", "its SQNR", lab.Decibels, "The SQNR of its weight, folded where PyTorch folds, under the stored parameters.", sqnr),
		ofMeasured("stored-best-db", "at best", lab.Decibels, "The same under each channel's best scale.", func(f *qat.Finding) float64 { return f.BestSQNR }),
		ofMeasured("stored-clipped", "clipped", lab.Fraction, "The share of the weight that the stored parameters clip.", func(f *qat.Finding) float64 { return f.Clipped }),
		ofMeasured("stored-flushed", "flushed", lab.Fraction, "The share that they turn into zero.", func(f *qat.Finding) float64 { return f.Flushed }),
	}
}
