package channels

import (
	"errors"
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

const (
	maxChannels    = 1 << 18
	defaultGroup   = 32
	maxKeptSchemes = 12
	// Groups that cut across the channels are measured on a copy. The scheme in
	// force is worth one of up to maxCopied values, and any other of up to this many.
	maxCopied         = 1 << 27
	maxCopiedForOther = 1 << 24
)

// Charts is what the Channels view draws.
type Charts struct {
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	Axis        int
	Ranges      []lab.Range // each channel's extremes
	// Schemes are per tensor, per channel and per group, and a block format's
	// own. Current is the one in force; the others are calibrated on this batch.
	Schemes []Scheme
	Current int
	// Worst is the channel with the least SQNR under the current scheme.
	Selected, Worst int
}

// Scheme is one granularity's result.
type Scheme struct {
	Label  string
	Result tensor.Result
	Scales int
	// SQNR is each channel's, or nil if that would take too large a copy. It is
	// NaN for a channel that is all zeros.
	SQNR   []float64
	Median float64
	// Wiped is the number of channels that have become all zeros.
	Wiped int
}

func chart(m *tensor.Measuring) (_ *Charts, err error) {
	layout := m.ChannelLayout()
	charts := &Charts{Axis: m.ChannelAxis(), Selected: layout.SetOf(m.Index)}
	switch {
	case layout.Channels == 1:
		charts.Unavailable = "This tensor has a single channel. Try the data uneven-channels."
		return charts, nil
	case layout.Channels > maxChannels:
		charts.Unavailable = fmt.Sprintf("This view draws up to %d channels, and the tensor has %d.", maxChannels, layout.Channels)
		return charts, nil
	}
	perChannel := quant.PerChannel(charts.Axis)
	lo, hi, err := m.Batch.Extremes(perChannel)
	if err != nil {
		return nil, err
	}
	for channel := range lo {
		charts.Ranges = append(charts.Ranges, lab.RangeOf(lo, hi, channel))
	}
	// A block format has no granularity to choose, so it meets integers of its own width.
	choice, group := tensor.ChoiceOf(m.Knobs), m.Group.Or(defaultGroup)
	labels := []string{"per tensor", "per channel", quant.PerGroup(group).String()}
	if bits := m.Params.Grid.Bits(); m.Format.Block() > 0 {
		choice = checkpoint.Candidate{Bits: bits}.Choice(tensor.BaseChoice(m.Knobs))
		for i, r := range []checkpoint.Candidate{{Bits: bits}, {Bits: bits, Channel: true}, {Bits: bits, Group: group}} {
			labels[i] = r.String()
		}
	}
	for i, g := range []quant.Granularity{quant.PerTensor(), perChannel, quant.PerGroup(group)} {
		var scheme Scheme
		if g == m.Granularity() && m.Format.Block() == 0 {
			charts.Current = i
			scheme, err = measureScheme(m.Batch.Tensor, schemeKey{choice.Per(g), charts.Axis}, m.Params, maxCopied)
		} else {
			scheme, err = calibratedScheme(m, schemeKey{choice.Per(g), charts.Axis}, maxCopiedForOther)
		}
		if err != nil {
			return nil, err
		}
		scheme.Label = labels[i]
		charts.Schemes = append(charts.Schemes, scheme)
	}
	if m.Format.Block() > 0 {
		scheme, err := calibratedScheme(m, schemeKey{tensor.ChoiceOf(m.Knobs), charts.Axis}, maxCopied)
		if err != nil {
			return nil, err
		}
		scheme.Label = m.Format.String()
		charts.Current, charts.Schemes = len(charts.Schemes), append(charts.Schemes, scheme)
	}
	least := math.Inf(1)
	for channel, sqnr := range charts.Schemes[charts.Current].SQNR {
		if sqnr < least {
			least, charts.Worst = sqnr, channel
		}
	}
	return charts, nil
}

// schemeKey is all that a scheme calibrated on a batch depends on.
type schemeKey struct {
	choice checkpoint.Choice
	axis   int
}

// cache keeps the schemes that were calibrated on one batch.
type cache struct {
	batch   uint64
	schemes map[schemeKey]Scheme
}

func calibratedScheme(m *tensor.Measuring, key schemeKey, copyLimit int) (Scheme, error) {
	kept := lab.Cache[cache](m.Env)
	if kept.batch != m.Batch.ID || len(kept.schemes) > maxKeptSchemes {
		*kept = cache{m.Batch.ID, map[schemeKey]Scheme{}}
	}
	if known, ok := kept.schemes[key]; ok {
		return known, nil
	}
	p, err := key.choice.Params(m.Batch.Tensor)
	if err != nil {
		return Scheme{}, err
	}
	scheme, err := measureScheme(m.Batch.Tensor, key, p, copyLimit)
	if err != nil {
		return Scheme{}, err
	}
	kept.schemes[key] = scheme
	return scheme, nil
}

func measureScheme(x *quant.Tensor, key schemeKey, p quant.Params, copyLimit int) (Scheme, error) {
	totals, channels, err := checkpoint.Totals(x, p, key.axis)
	if err == nil && channels == nil && x.Len() <= copyLimit {
		if channels, err = checkpoint.TotalsOnHost(x, p, key.axis); errors.Is(err, device.ErrOutOfMemory) {
			err = nil
		}
	}
	if err != nil {
		return Scheme{}, err
	}
	scheme := Scheme{Scales: len(p.Scale), Result: tensor.ResultOf(totals, x.Len())}
	scheme.Result.BitsPerValue = key.choice.BitsPerValue(x.Shape())
	scheme.SQNR, scheme.Median, scheme.Wiped = checkpoint.ChannelQuality(channels)
	return scheme, nil
}
