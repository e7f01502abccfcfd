package lab

import (
	"context"
	"slices"

	"github.com/quantscope/quantscope/quant"
)

// Snapshot is one moment of a lab, with the numbers that one view shows.
// Nothing in it changes, and nothing in it may be changed.
type Snapshot struct {
	*State
	// View is the view or mode measured, which need not be the open one. State.View is the open tab.
	View string
	// Fallback says why the backend auto is on the CPU.
	Fallback string

	// Charts has a type of the view's own.
	Charts any
	Pinned *Pin
	// Insight is one true sentence about the view's numbers.
	Insight string
	// Working tells that the view is not complete yet: see [Lab.Poll].
	Working bool
}

// Pin is a view's charts, kept for comparison.
type Pin struct {
	Label  string
	Charts any
}

// DropPin is the work of a view's verb unpin.
func DropPin(pin **Pin) error {
	if *pin == nil {
		return UsageErrorf("nothing is pinned")
	}
	*pin = nil
	return nil
}

// Snapshot computes what the open view shows.
func (l *Lab) Snapshot(ctx context.Context) (*Snapshot, error) {
	return l.SnapshotOf(ctx, l.state.OpenView().Name)
}

// SnapshotOf computes what a view would show, without opening it.
func (l *Lab) SnapshotOf(ctx context.Context, view string) (*Snapshot, error) {
	return l.measure(ctx, view, false)
}

// Poll is Snapshot for a live screen. It does not wait for work that takes
// seconds, but leaves it running and sets Working; poll again soon.
func (l *Lab) Poll(ctx context.Context) (*Snapshot, error) {
	return l.measure(ctx, l.state.OpenView().Name, true)
}

// Pause stops the work that Poll left running. The next snapshot takes it up again.
func (l *Lab) Pause(ctx context.Context) error {
	return l.change(ctx, func(env *Env, s *State) error {
		pauseAllBut(env, s, "")
		return nil
	})
}

func pauseAllBut(env *Env, s *State, view string) {
	for _, other := range slices.Concat(s.catalog.Views, s.catalog.Modes) {
		if other.Name != view && other.Pause != nil {
			other.Pause(env)
		}
	}
}

func (l *Lab) measure(ctx context.Context, view string, polling bool) (snapshot *Snapshot, err error) {
	err = l.change(ctx, func(env *Env, s *State) (err error) {
		if env.Polling = polling; polling {
			pauseAllBut(env, s, view)
		}
		snapshot, err = env.Measure(s, view)
		return err
	})
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// Measure computes a view of s.
func (env *Env) Measure(s *State, viewName string) (*Snapshot, error) {
	view, err := s.catalog.View(viewName)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{State: s, View: s.View}
	if viewName != ResultOnly {
		snapshot.View = viewName
	}
	if s.Backend == "auto" && s.Device == quant.CPU() {
		snapshot.Fallback = s.fallback
	}
	return snapshot, view.Measure(env, snapshot)
}

// Preview returns the snapshot with only the settings changed as the action
// will change them, so that a knob can move before the numbers have caught up.
// It computes nothing, so its Charts may be another view's.
func (s *Snapshot) Preview(a Action) *Snapshot {
	var err error
	if a.Verb == Turn {
		a, err = resolveTurn(s.State, a)
	}
	if err != nil || a.Verb != Set {
		return s
	}
	preview := *s
	preview.State = s.Clone()
	given, err := preview.assign(a.Set)
	for _, f := range s.catalog.features {
		if err == nil && f.Preview != nil {
			err = f.Preview(preview.State, given)
		}
	}
	if err != nil {
		return s
	}
	preview.View = preview.OpenView().Name
	return &preview
}
