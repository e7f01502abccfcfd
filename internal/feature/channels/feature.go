// Package channels compares a scale for the tensor, for each channel and for each group.
package channels

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// View names the view.
const View = "channels"

// Feature returns the Channels view.
func Feature() lab.Feature {
	return lab.Feature{
		Views: []lab.View{tensor.NewView(lab.View{Name: View, Title: "Channels", Help: "Each channel's range and error, per tensor, per channel and per group."}, nil, chart, insight)},
		Metrics: []lab.Metric{
			tensor.NewMetric(View, "median-channel-db", "median channel", lab.Decibels, "The median of the channels' SQNR.",
				ofScheme(func(_ *Charts, s *Scheme) float64 { return s.Median })),
			tensor.NewMetric(View, "worst-channel-db", "worst channel", lab.Decibels, "The least of the channels' SQNR.",
				ofScheme(func(c *Charts, s *Scheme) float64 { return s.SQNR[c.Worst] })),
			tensor.NewMetric(View, "wiped-channels", "wiped out", lab.Whole, "The number of channels that become all zeros.",
				ofScheme(func(_ *Charts, s *Scheme) float64 { return float64(s.Wiped) })),
		},
	}
}

func ofScheme(of func(*Charts, *Scheme) float64) func(*Charts) float64 {
	return func(c *Charts) float64 {
		if c.Unavailable != "" || c.Schemes[c.Current].SQNR == nil {
			return math.NaN()
		}
		return of(c, &c.Schemes[c.Current])
	}
}

// insight speaks first of the scheme in force, and then of the plainer ones.
func insight(s *tensor.Snapshot, charts *Charts) string {
	if charts.Unavailable != "" || s.Result.MSE == 0 || s.Limit() != "" {
		return ""
	}
	current, whole, perChannel := charts.Schemes[charts.Current], charts.Schemes[0], charts.Schemes[1]
	if math.IsNaN(current.Median) {
		return ""
	}
	names := []string{"one scale for all", "a scale for each channel", fmt.Sprintf("groups of %d", s.Group.Or(defaultGroup))}
	if s.Format.Block() > 0 {
		names = []string{whole.Label, perChannel.Label, "", current.Label}
	} else if s.Format != quant.Int {
		names[charts.Current] = fmt.Sprintf("%v and %s", s.Format, names[charts.Current])
	}
	median := func(scheme int) string {
		if sqnr := charts.Schemes[scheme].Median; !math.IsInf(sqnr, 1) {
			return numfmt.Decibels(sqnr)
		}
		return "no error"
	}
	sentence := fmt.Sprintf("With %s, the median channel has %s", names[charts.Current], median(charts.Current))
	if current.Wiped > 0 {
		sentence += fmt.Sprintf(", and %s all zeros.", numfmt.Plural(current.Wiped, "channel becomes", "channels become"))
		if perChannel.Wiped == 0 {
			sentence += fmt.Sprintf(" With %s, none does.", names[1])
		}
		return sentence
	}
	var others []string
	for _, scheme := range []int{1, 0} {
		if scheme != charts.Current {
			others = append(others, median(scheme)+" with "+names[scheme])
		}
	}
	return fmt.Sprintf("%s, against %s.", sentence, numfmt.Listed(others, "and"))
}
