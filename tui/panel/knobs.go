package panel

import (
	"slices"

	"github.com/quantscope/quantscope/internal/lab"
)

// KnobsIn returns the settings that the view shows in a state. Those of Also
// join in while they are in play, so that none shapes the picture unseen, and
// while they are selected.
func (v *View) KnobsIn(s *lab.State, selected string) []string {
	names := slices.Clone(v.Knobs)
	for _, name := range v.Also {
		if (s.InPlay(name) || name == selected) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
