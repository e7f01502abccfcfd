package tensor

import (
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
)

// These settings read or step through more of the state than their own field.

// paramSetting is the scale or the zero point: one number a set, of which the
// selected set's is shown to so many digits, unless a format has its own.
func paramSetting(d lab.Setting, digits int, fields func(State) (inForce []float32, typed *[]float32)) lab.Setting {
	d.Kind, d.Same = lab.Numbers, sameParams
	d.Parse = func(s *lab.State, text string) (err error) {
		_, typed := fields(StateOf(s))
		*typed, err = d.Numbers(text)
		return err
	}
	d.Text = func(s *lab.State) string {
		inForce, _ := fields(StateOf(s))
		return numbersText(inForce)
	}
	d.Value = func(shared *lab.State) float64 {
		s := StateOf(shared)
		if s.Format != quant.Int {
			return math.NaN()
		}
		inForce, _ := fields(s)
		return numfmt.Rounded(float64(inForce[s.SelectedSet(s.IntParams.Granularity)]), digits)
	}
	d.Effective = func(s *lab.State) string {
		if s.Format != quant.Int {
			return string(Fitted)
		}
		return numfmt.Sig(d.Value(s), digits)
	}
	return d
}

func scaleSetting(d lab.Setting) lab.Setting {
	d = paramSetting(d, 4, func(s State) ([]float32, *[]float32) { return s.IntParams.Scale, &s.typedScale })
	d.Turn = func(shared *lab.State, direction int, coarse bool) string {
		s := StateOf(shared)
		ratio := 1.02
		if coarse {
			ratio = 1.25
		}
		scales := slices.Clone(s.IntParams.Scale)
		for set, scale := range scales {
			turned := lab.Significant(float64(scale)*math.Pow(ratio, float64(direction)), 3)
			scales[set] = float32(min(max(turned, d.Min), d.Max))
		}
		return numbersText(scales)
	}
	return d
}

func zeroPointSetting(d lab.Setting) lab.Setting {
	d = paramSetting(d, 5, func(s State) ([]float32, *[]float32) { return s.IntParams.ZeroPoint, &s.typedZeroPoint })
	d.Turn = func(shared *lab.State, direction int, coarse bool) string {
		s := StateOf(shared)
		grid := s.IntParams.Grid
		step := float32(direction * lab.Stride(coarse, max(grid.Levels()/8, 2)))
		zeroPoints := slices.Clone(s.IntParams.ZeroPoint)
		for set := range zeroPoints {
			if zeroPoints[set] += step; !s.FloatZeroPoint {
				zeroPoints[set] = min(max(zeroPoints[set], float32(grid.Min)), float32(grid.Max))
			}
		}
		return numbersText(zeroPoints)
	}
	return d
}

func channelSetting(d lab.Setting) lab.Setting {
	d.Parse = func(s *lab.State, text string) error {
		channel, err := d.Number(text)
		StateOf(s).channel = lab.Some(int(channel))
		return err
	}
	d.Value = func(s *lab.State) float64 { return float64(StateOf(s).ChannelLayout().SetOf(StateOf(s).Index)) }
	d.Text = func(s *lab.State) string { return lab.NumberText(d.Value(s)) }
	d.Turn = func(shared *lab.State, direction int, coarse bool) string {
		s := StateOf(shared)
		layout := s.ChannelLayout()
		return lab.NumberText(min(max(layout.SetOf(s.Index)+direction*lab.Stride(coarse, 8), 0), layout.Channels-1))
	}
	return d
}

func probeSetting(d lab.Setting) lab.Setting {
	d.Parse = func(shared *lab.State, text string) error {
		s := StateOf(shared)
		if strings.EqualFold(text, "none") {
			s.Probe = lab.Optional[float64]{}
			return nil
		}
		value, err := lab.ParseFloat32(d.Name, text)
		s.Probe = lab.Some(float64(value))
		return err
	}
	d.Text = func(shared *lab.State) string {
		s := StateOf(shared)
		if !s.Probe.Set {
			return "none"
		}
		return numfmt.Float32(float32(s.Probe.Value))
	}
	d.Value = func(s *lab.State) float64 { return numfmt.Widened(float32(StateOf(s).Probe.Or(math.NaN()))) }
	// Setting the index clears the value, so the two differ whenever their indexes do.
	d.Same = func(a, b *lab.State) bool {
		return d.Text(a) == d.Text(b) && (!StateOf(a).Probe.Set || StateOf(a).Index == StateOf(b).Index)
	}
	d.Turn = func(shared *lab.State, direction int, coarse bool) string {
		s := StateOf(shared)
		from := s.Probe.Value
		if !numfmt.Finite(from) {
			from = 0
		}
		step := float64(direction*lab.Stride(coarse, 10)) * s.SelectedScale() / 10
		return d.Limited(lab.Significant(from+step, 6))
	}
	return d
}

func numbersText(values []float32) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = numfmt.Float32(value)
	}
	return strings.Join(texts, ",")
}

func sameParams(first, second *lab.State) bool {
	a, b := StateOf(first), StateOf(second)
	return a.origin == b.origin && slices.Equal(a.IntParams.Scale, b.IntParams.Scale) && slices.Equal(a.IntParams.ZeroPoint, b.IntParams.ZeroPoint)
}

// TurnIndex moves the selection by values.
func TurnIndex(shared *lab.State, direction int, coarse bool) string {
	s := StateOf(shared)
	return lab.NumberText(max(min(s.Index+direction*lab.Stride(coarse, 16), s.Len()-1), 0))
}

// TurnAxis steps through the axes that the data has.
func TurnAxis(s *lab.State, direction int, _ bool) string {
	return lab.TurnAxis(s, direction, len(StateOf(s).WidestShape()))
}
