package lab

import (
	"context"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/quant"
)

// Snapshot computes what the open view shows.
func (l *Lab) Snapshot(ctx context.Context) (*Snapshot, error) {
	return l.SnapshotOf(ctx, l.state.View)
}

// Poll is Snapshot for a live screen. It does not wait for work that takes
// seconds, but leaves it running and sets Working; poll again soon.
func (l *Lab) Poll(ctx context.Context) (*Snapshot, error) {
	if l.state.View != ModelView {
		l.survey.rest()
	}
	l.polling = true
	defer func() { l.polling = false }()
	return l.Snapshot(ctx)
}

// SnapshotOf computes what a view would show, without opening it. The view
// [ResultOnly] computes the result and no charts.
func (l *Lab) SnapshotOf(ctx context.Context, view string) (snapshot *Snapshot, err error) {
	notice := l.state.notice
	err = l.change(ctx, func(s *state) (err error) {
		s.notice = notice
		snapshot, err = l.snapshot(s, view)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The work may have moved to the CPU on the way.
	final := l.state
	snapshot.Backend, snapshot.Notice, snapshot.state = final.Backend, final.notice, &final
	return snapshot, nil
}

// measuring is a snapshot in the making, with what its view computes from.
type measuring struct {
	*Snapshot
	lab       *Lab
	batch     *batch
	quantizer *quant.Quantizer
	scalar    *quant.Scalar // of the selected set

	// A view's prepare adds to the request, and its chart reads the answer there.
	request device.Summary
	totals  device.Totals
}

func (l *Lab) snapshot(s *state, viewName string) (*Snapshot, error) {
	v, err := lookUpView(viewName)
	if err != nil {
		return nil, err
	}
	b, err := l.batch(s)
	if err != nil {
		return nil, err
	}
	m := measuring{lab: l, batch: b, Snapshot: &Snapshot{
		Settings: s.Settings, Device: s.device.String(), DeviceBackend: s.device.Backend(),
		Origin: s.origin, Window: s.zoomed(s.window), Pinned: s.pinned, state: s,
	}}
	if viewName != ResultOnly {
		m.View = viewName
	}
	if s.Backend == "auto" && s.device == quant.CPU() {
		m.Fallback = s.fallback
	}
	if m.Input, err = s.describeData(b); err != nil {
		return nil, err
	}
	// These two are polled again and again, and ask nothing of the batch.
	aside := viewName == ModelView || viewName == TrainView
	known := aside && b.measured != nil && b.measured.state.sameKnobs(s)
	if known {
		m.Params, m.Result = b.measured.params, b.measured.result
	} else {
		if m.quantizer, m.Params, err = s.quantizer(b); err != nil {
			return nil, err
		}
		defer m.quantizer.Free()
	}
	m.Set = s.selectedSet(m.Params.Granularity)
	m.scalar, m.Range = m.Params.Scalar(m.Set), rangeOf(s.rangeLo, s.rangeHi, s.selectedSet(s.params.Granularity))
	if s.Format != quant.Int {
		m.Origin = Fitted
	}
	if v.prepare != nil {
		v.prepare(&m)
	}
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	if !known {
		if err := m.measureResult(); err != nil {
			return nil, err
		}
	}
	if aside {
		b.measured = &measured{*s, m.Params, m.Result}
	}
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	if v.chart != nil {
		if err := v.chart(&m); err != nil {
			return nil, err
		}
	}
	m.Insight = m.explain(v)
	return m.Snapshot, nil
}

func (s *state) describeData(b *batch) (info DataInfo, err error) {
	data := b.key.data
	info = DataInfo{
		Label: dataLabel(s.Data), Kind: data.kind, File: data.file, Shape: slices.Clone(s.shape), Len: s.len(),
		Batch: s.batch, Offset: s.offset, Replaced: s.replaced(s.len()),
	}
	switch data.kind {
	case Seeded:
		info.Recipe = data.source.recipe(s.Size, s.Seed, s.batch, false)
	case SlicedFile:
		info.Slices = data.Shape[0]
	}
	info.Range, err = b.dataRange()
	return info, err
}

// rangeOf returns one set's range, which is empty if there are no ranges yet.
func rangeOf(lo, hi []float32, set int) Range {
	if set >= len(lo) {
		return Range{math.Inf(1), math.Inf(-1)}
	}
	return Range{float64(lo[set]), float64(hi[set])}
}
