package lab

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/numfmt"
)

func channelsInsight(s *Snapshot) string {
	charts := s.Channels
	if charts.Unavailable != "" {
		return ""
	}
	current, whole, perChannel := charts.Schemes[charts.Current], charts.Schemes[0], charts.Schemes[1]
	switch {
	case current.Wiped > 0 && perChannel.Wiped == 0:
		return fmt.Sprintf("%s of %d become all zeros. With a scale for each, none does.", plural(current.Wiped, "channel", "channels"), len(charts.Ranges))
	case !numfmt.Finite(whole.Median) || !numfmt.Finite(perChannel.Median):
		return ""
	}
	return fmt.Sprintf("The median channel has %s with one scale for all, and %s with a scale of its own.", decibels(whole.Median), decibels(perChannel.Median))
}
