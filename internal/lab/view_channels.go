package lab

import (
	"errors"
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

const (
	maxChannels    = 1 << 18
	defaultGroup   = 32
	maxKeptSchemes = 12
	// Groups that cut across the channels are measured on a copy. The scheme in
	// force is worth one of up to maxCopied values, and a rival of up to this many.
	maxCopiedForRival = 1 << 24
)

// ChannelCharts is what the Channels view draws.
type ChannelCharts struct {
	// Unavailable says why there is nothing to draw, or is empty.
	Unavailable string
	Axis        int
	Ranges      []Range // each channel's extremes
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
	Result Result
	Scales int
	// SQNR is each channel's, or nil if that would take too large a copy. It is
	// NaN for a channel that is all zeros.
	SQNR   []float64
	Median float64
	// Wiped is the number of channels that have become all zeros.
	Wiped int
}

// channelLayout sees the tensor as the channels of the axis setting, or as rows.
func (s *state) channelLayout() device.Layout {
	if !s.Axis.Set && len(s.shape) < 2 {
		return device.Whole(s.len())
	}
	layout, _ := compute.Granularity(quant.PerChannel(s.Axis.Value)).Layout(s.shape)
	return layout
}

func chartChannels(m *measuring) error {
	layout := m.state.channelLayout()
	charts := &ChannelCharts{Axis: m.Axis.Value, Selected: layout.SetOf(m.Index)}
	m.Channels = charts
	switch {
	case layout.Channels == 1:
		charts.Unavailable = "This tensor has a single channel. Try the data uneven-channels."
		return nil
	case layout.Channels > maxChannels:
		charts.Unavailable = fmt.Sprintf("This view draws up to %d channels, and the tensor has %d.", maxChannels, layout.Channels)
		return nil
	}
	perChannel := quant.PerChannel(charts.Axis)
	lo, hi, err := m.batch.extremes(perChannel)
	if err != nil {
		return err
	}
	for channel := range lo {
		charts.Ranges = append(charts.Ranges, rangeOf(lo, hi, channel))
	}
	// A block format has no granularity to choose, so it meets integers of its own width.
	choice, group := m.Choice(), m.Group.Or(defaultGroup)
	labels := []string{"per tensor", "per channel", quant.PerGroup(group).String()}
	if bits := m.Params.Grid.Bits(); m.Format.Block() > 0 {
		choice = checkpoint.Candidate{Bits: bits}.Choice(m.Rules())
		for i, r := range []checkpoint.Candidate{{Bits: bits}, {Bits: bits, Channel: true}, {Bits: bits, Group: group}} {
			labels[i] = r.String()
		}
	}
	for i, g := range []quant.Granularity{quant.PerTensor(), perChannel, quant.PerGroup(group)} {
		var scheme Scheme
		if g == m.Granularity() && m.Format.Block() == 0 {
			charts.Current = i
			scheme, err = m.batch.measureScheme(schemeKey{choice.Per(g), charts.Axis}, m.Params, maxCopied)
		} else {
			scheme, err = m.batch.calibratedScheme(schemeKey{choice.Per(g), charts.Axis}, maxCopiedForRival)
		}
		if err != nil {
			return err
		}
		scheme.Label = labels[i]
		charts.Schemes = append(charts.Schemes, scheme)
	}
	if m.Format.Block() > 0 {
		scheme, err := m.batch.calibratedScheme(schemeKey{m.Choice(), charts.Axis}, maxCopied)
		if err != nil {
			return err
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
	return nil
}

// schemeKey is all that a scheme calibrated on a batch depends on.
type schemeKey struct {
	choice checkpoint.Choice
	axis   int
}

func (b *batch) calibratedScheme(key schemeKey, copyLimit int) (Scheme, error) {
	if known, ok := b.schemes[key]; ok {
		return known, nil
	}
	p, err := key.choice.Params(b.tensor)
	if err != nil {
		return Scheme{}, err
	}
	scheme, err := b.measureScheme(key, p, copyLimit)
	if err != nil {
		return Scheme{}, err
	}
	if b.schemes == nil || len(b.schemes) >= maxKeptSchemes {
		b.schemes = map[schemeKey]Scheme{}
	}
	b.schemes[key] = scheme
	return scheme, nil
}

func (b *batch) measureScheme(key schemeKey, p quant.Params, copyLimit int) (Scheme, error) {
	x := b.tensor
	totals, channels, err := checkpoint.Totals(x, p, key.axis)
	if err == nil && channels == nil && x.Len() <= copyLimit {
		if channels, err = checkpoint.TotalsOnHost(x, p, key.axis); errors.Is(err, device.ErrOutOfMemory) {
			err = nil
		}
	}
	if err != nil {
		return Scheme{}, err
	}
	scheme := Scheme{Scales: len(p.Scale), Result: resultOf(totals, x.Len())}
	scheme.Result.BitsPerValue = key.choice.BitsPerValue(x.Shape())
	scheme.SQNR, scheme.Median, scheme.Wiped = checkpoint.ChannelQuality(channels)
	return scheme, nil
}
