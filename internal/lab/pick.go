package lab

import (
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

var findTargets = []string{"worst", "largest", "tie", "worst-channel"}

func (l *Lab) find(s *state, a Action) error {
	switch a.Arg {
	case "tie":
		return s.findTie()
	case "worst-channel":
		return l.findWorstChannel(s)
	}
	b, err := l.batch(s)
	if err != nil {
		return err
	}
	q, p, err := s.quantizer(b)
	if err != nil {
		return err
	}
	q.Free()
	layout, _ := compute.Granularity(p.Granularity).Layout(s.shape)
	const chunk = 1 << 20
	most := -1.0
	for from := 0; from < s.len(); from += chunk {
		values, err := b.values(from, min(chunk, s.len()-from))
		if err != nil {
			return err
		}
		for i, x := range values {
			size := float64(x)
			if a.Arg == "worst" {
				scalar := p.Scalar(layout.SetOf(from + i))
				size -= float64(scalar.Quantize(x).Output)
			}
			if numfmt.Finite(size) && math.Abs(size) > most {
				most, s.Index = math.Abs(size), from+i
			}
		}
	}
	s.Probe = Optional[float64]{}
	return nil
}

// findTie looks among the floats around each rounding threshold, from zero
// outward, for one on which the order of the arithmetic matters.
func (s *state) findTie() error {
	if s.Format != quant.Int || s.params.Format != quant.Int {
		return usageErrorf("near-ties are shown for the plain integer formula only")
	}
	grid, set := s.params.Grid, s.selectedSet(s.params.Granularity)
	scale, zeroPoint := s.selectedScale(), int(s.selectedZeroPoint())
	found := 0
	for i := range min(grid.Levels()-1, 512) {
		code := grid.Min + (zeroPoint-grid.Min+i)%(grid.Levels()-1)
		tie := float32((float64(code-zeroPoint) + 0.5) * scale)
		for _, x := range []float32{tie, math.Nextafter32(tie, 0), math.Nextafter32(tie, 2*tie)} {
			differing := slices.DeleteFunc(alternatives(s.params, set, x), func(a Alternative) bool { return !a.Differs })
			if len(differing)+1 > found {
				found, s.Probe = len(differing)+1, some(float64(x))
			}
		}
	}
	return nil
}

func (l *Lab) findWorstChannel(s *state) error {
	snapshot, err := l.snapshot(s, ChannelsView)
	if err != nil {
		return err
	}
	if reason := snapshot.Channels.Unavailable; reason != "" {
		return usageErrorf("%s", reason)
	}
	s.Index, s.Probe = s.channelLayout().IndexOf(snapshot.Channels.Worst, 0), Optional[float64]{}
	return nil
}

// assign writes a float into the batch. As with a stored tensor, what can be
// read back is its code's level.
func (l *Lab) assign(s *state, a Action) error {
	value, err := parseFloat32(a.Verb, a.Arg)
	if err != nil {
		return err
	}
	s.edits, s.Probe = &edit{index: s.Index, value: value, earlier: s.edits}, Optional[float64]{}
	snapshot, err := l.snapshot(s, InspectView)
	if err != nil {
		return err
	}
	s.window = s.window.following(snapshot.Input.Range)
	row := snapshot.Inspect.Row
	s.notify("Stored %s as code %d, which reads back as %s.", numfmt.Float32(value), row.Code, numfmt.Float32(row.Output))
	return nil
}
