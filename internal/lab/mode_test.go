package lab_test

import (
	"testing"

	"github.com/quantscope/quantscope/internal/lab"
)

func TestAModeTakesOverItsTabWhileItsConditionHolds(t *testing.T) {
	paused := map[string]bool{}
	view := func(name string) lab.View {
		return lab.View{
			Name: name, Pause: func(*lab.Env) { paused[name] = true },
			Measure: func(_ *lab.Env, s *lab.Snapshot) error { s.Charts = name; return nil },
		}
	}
	mode := view("coarse")
	mode.Tab, mode.When = "first", func(s *lab.State) bool { return s.Bits < 4 }
	mode.Turns = map[string]lab.TurnFunc{"bits": func(*lab.State, int, bool) string { return "2" }}
	c := lab.NewCatalog(lab.Feature{Views: []lab.View{view("first"), mode, view("second")}})
	if _, err := c.ParseCommand("view coarse"); err == nil || len(c.Views) != 2 {
		t.Error("the mode has a tab of its own")
	}
	l, err := c.Open(t.Context(), lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	last, _ := l.Snapshot(t.Context())
	for _, step := range []struct{ command, tab, shown string }{
		{"bits 3", "first", "coarse"}, {"turn bits +", "first", "coarse"}, {"view second", "second", "second"},
		{"view first", "first", "coarse"}, {"bits 8", "first", "first"},
	} {
		a, _ := c.ParseCommand(step.command)
		if _, err := l.Apply(t.Context(), a); err != nil {
			t.Fatal(err)
		}
		clear(paused)
		preview := last.Preview(a)
		if last, err = l.Poll(t.Context()); err != nil {
			t.Fatal(err)
		}
		if last.State.View != step.tab || last.View != step.shown || last.Charts != step.shown || preview.View != step.shown || len(paused) != 2 || paused[step.shown] {
			t.Errorf("%s: the tab %s shows %s (%v), after a preview of %s, and pauses %v", step.command, last.State.View, last.View, last.Charts, preview.View, paused)
		}
	}
}
