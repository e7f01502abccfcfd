package lab

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/quantscope/quantscope/quant"
)

// State is all that an action can change: the shared knobs, and a part for each
// feature. It is small and on the host. What it and its parts point to is never
// modified, so a clone is a checkpoint.
type State struct {
	Knobs
	View   string
	Device *quant.Device
	// Opening is the settings that the lab was opened with.
	Opening []Assignment
	// Fed is the latest batch of a live feed, if the lab was opened on one.
	Fed *Batch
	// Files are those that the data is read from, which nothing may write over.
	Files []string
	// Notice tells of the last action's side effects, or is empty.
	Notice string

	catalog  *Catalog
	parts    []any
	fallback string // why the backend auto is on the CPU
	changes  int    // that undo could take back, if it remembered all
	trail    *trailEntry
	lasting  bool // see MarkLasting
}

// Batch is one array of values.
type Batch struct {
	Values []float32
	Shape  []int
}

// Part returns the part of s that a feature declared as its [Feature.State].
func Part[T any](s *State) *T {
	for _, part := range s.parts {
		if own, ok := part.(*T); ok {
			return own
		}
	}
	panic(fmt.Sprintf("no feature has the state %T", new(T)))
}

// Clone returns a copy that can be changed.
func (s *State) Clone() *State {
	clone := *s
	clone.parts = make([]any, len(s.parts))
	for i, part := range s.parts {
		value := reflect.ValueOf(part).Elem()
		copied := reflect.New(value.Type())
		copied.Elem().Set(value)
		clone.parts[i] = copied.Interface()
	}
	return &clone
}

// Notify adds a sentence to the notice.
func (s *State) Notify(format string, args ...any) {
	s.Notice = strings.TrimSpace(s.Notice + " " + fmt.Sprintf(format, args...))
}

// OpenView returns the row of the view that is open, or of the mode that has taken it over.
func (s *State) OpenView() View {
	for _, mode := range s.catalog.Modes {
		if mode.Tab == s.View && mode.When(s) {
			return mode
		}
	}
	view, _ := s.catalog.View(s.View)
	return view
}

// Unused says why a setting has no effect with these knobs and in this view, or is empty.
func (s *State) Unused(setting Setting) string {
	if unused := s.OpenView().Unused; unused != nil {
		return unused(s, setting)
	}
	return setting.UnusedIn(s)
}

// InPlay reports whether a setting has an effect that someone asked for: it is
// off its default, or another has called for it, as an observer does for percentile.
func (s *State) InPlay(name string) bool {
	setting, err := s.catalog.Setting(name)
	defaults := s.catalog.defaults
	return err == nil && s.Unused(setting) == "" && (!setting.same(s, defaults) || setting.UnusedIn(defaults) != "")
}

// sameKnobs reports whether two states differ only in what is shown.
func (s *State) sameKnobs(other *State) bool {
	for _, setting := range s.catalog.Settings {
		if !setting.Display && !setting.same(s, other) {
			return false
		}
	}
	return true
}

func (s *State) size() (own, all int) {
	own, all = 1, 16<<10
	for _, f := range s.catalog.features {
		if f.Size != nil {
			its, shared := f.Size(s)
			own, all = own+its, all+its+shared
		}
	}
	return own, all
}
