package lab

import (
	"slices"
	"strconv"
)

// Trail is the way to the present state: replayed on a new lab, it gives the
// same numbers. Undone actions and changes of device are not in it, and a run
// of turns of one knob, or of batches, is one action.
type Trail struct {
	Settings []Assignment
	// Dir is where the paths in Settings and Actions start from.
	Dir, StateFile string
	Actions        []Action
	Remarks        []Remark
	// Live tells that the lab was opened on a feed, which cannot be replayed.
	Live bool
}

// Remark is something that the user said After so many of a trail's actions.
type Remark struct {
	After int
	Text  string
}

// Remark adds to the trail, where it parts a run of turns in two.
func (l *Lab) Remark(text string) {
	s := l.state.Clone()
	s.trail = &trailEntry{remark: text, earlier: s.trail}
	l.state, l.joining = s, false
}

// trailEntry is a list of actions, newest first.
type trailEntry struct {
	action Action
	remark string // in place of an action
	was    string // what the action's one setting showed before
	// lasting tells that it showed a view, or was marked so: see [State.MarkLasting].
	lasting bool
	earlier *trailEntry
}

// Trail returns the way to the present state.
func (l *Lab) Trail() Trail {
	s := l.state
	t := Trail{Settings: withoutBackend(s.Opening), Dir: l.options.Dir, StateFile: l.options.StateFile, Live: s.Fed != nil}
	var entries []*trailEntry
	for e := s.trail; e != nil; e = e.earlier {
		entries = append(entries, e)
	}
	for _, e := range slices.Backward(entries) {
		if e.remark != "" {
			t.Remarks = append(t.Remarks, Remark{len(t.Actions), e.remark})
		} else {
			t.Actions = append(t.Actions, e.action)
		}
	}
	return t
}

func withoutBackend(assignments []Assignment) []Assignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(a Assignment) bool { return a.Name == "backend" })
}

// log adds an action that has succeeded, as it was given and as it was resolved.
func (s *State) log(before *State, given, a Action) {
	const longestValue = 200 // a scale for each of many groups is better said as a turn
	a.Continues, given.Continues, a.Set = false, false, withoutBackend(a.Set)
	switch verb, _ := s.catalog.Verb(a.Verb); {
	case verb.Unrecorded || a.Verb == Set && len(a.Set) == 0:
	case given.Verb == Turn && len(a.Set[0].Value) > longestValue:
		s.trail = &trailEntry{action: given, earlier: s.trail}
	case a.Verb == Set && len(a.Set) == 1 && a.Set[0].Name != "preset":
		s.logTurn(before, a)
	case verb.Kind == Integer:
		s.logSteps(a)
	default:
		s.trail = &trailEntry{action: a, earlier: s.trail}
	}
}

// MarkLasting says that the action in hand did what a later value of the same
// setting need not do, such as ending a run, so the trail may not merge the two.
func (s *State) MarkLasting() { s.lasting = true }

// Imply puts a setting in the trail that the action in hand rests on, such as
// the row that a screen showed as selected.
func (s *State) Imply(name, value string) {
	setting, _ := s.catalog.Setting(name)
	s.trail = &trailEntry{action: SetAction(name, value), was: setting.Show(s), earlier: s.trail}
}

// logTurn merges a run of changes to one setting. A run that ends where it
// began keeps one step away, since leaving may have restarted something.
func (s *State) logTurn(before *State, a Action) {
	setting, _ := s.catalog.Setting(a.Set[0].Name)
	entry, latest := &trailEntry{action: a, was: setting.Show(before), earlier: s.trail}, s.trail
	entry.lasting = setting.Name == "view" || s.lasting
	if entry.lasting {
		s.trail = entry
		return
	}
	for e := s.trail; e != nil && !e.lasting && len(e.action.Set) == 1 && e.action.Set[0].Name == setting.Name; e = e.earlier {
		entry.was, entry.earlier = e.was, e.earlier
	}
	if now := setting.Show(s); entry.earlier != latest && entry.was == now && !setting.Display {
		if setting.Show(before) == now {
			entry.earlier = latest // nothing has changed, so keep the run as it is
		} else {
			entry.earlier = &trailEntry{action: latest.action, was: entry.was, earlier: entry.earlier}
		}
	}
	s.trail = entry
}

func (s *State) logSteps(a Action) {
	count, _ := a.Count()
	if last := s.trail; last != nil && last.action.Verb == a.Verb {
		if earlier, _ := last.action.Count(); earlier+count <= MaxSteps {
			count, s.trail = earlier+count, last.earlier
		}
	}
	a.Arg = strconv.Itoa(count)
	s.trail = &trailEntry{action: a, earlier: s.trail}
}

// logDisplay adds the display settings in which s differs from the state that
// its trail leads to.
func (s *State) logDisplay(replayed *State) {
	a := Action{Verb: Set}
	for _, setting := range s.catalog.Settings {
		if setting.Display && setting.Default != "" && !setting.same(s, replayed) {
			a.Set = append(a.Set, Assignment{setting.Name, setting.Text(s)})
		}
	}
	s.lasting = false
	if len(a.Set) == 1 {
		s.logTurn(replayed, a)
	} else if len(a.Set) > 1 {
		s.trail = &trailEntry{action: a, earlier: s.trail}
	}
}
