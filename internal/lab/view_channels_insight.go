package lab

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/quant"
)

// channelsInsight speaks first of the scheme in force, and then of the plainer ones.
func channelsInsight(s *Snapshot) string {
	charts := s.Channels
	if charts.Unavailable != "" || s.Result.MSE == 0 {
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
			return decibels(sqnr)
		}
		return "no error"
	}
	sentence := fmt.Sprintf("With %s, the median channel has %s", names[charts.Current], median(charts.Current))
	if current.Wiped > 0 {
		sentence += fmt.Sprintf(", and %s all zeros.", plural(current.Wiped, "channel becomes", "channels become"))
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
	return fmt.Sprintf("%s, against %s.", sentence, listed(others, "and"))
}
