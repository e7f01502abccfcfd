package lab

import (
	"context"
	"slices"
	"strings"
)

// So many steps can be undone, or fewer if their states are large.
const (
	maxUndo, leastUndo = 500, 8
	maxUndoBytes       = 48 << 20
)

// history is the undo and redo stacks. They are replaced, never changed, so
// that checkpoints can share them.
type history struct {
	undo, redo []*State
	// joining is true while repeated turns of one knob share an undo entry.
	joining bool
	undid   bool // the last action was an undo
}

func historyVerbs() []Verb {
	return []Verb{
		{Name: Undo, Unrecorded: true, Help: "Takes back the last change.",
			Apply: func(env *Env, s *State, _ Action) error { return env.travel(s, env.lab.undo, Undo, "Undone") }},
		{Name: Redo, Unrecorded: true, Help: "Makes an undone change again.",
			Apply: func(env *Env, s *State, _ Action) error { return env.travel(s, env.lab.redo, Redo, "Redone") }},
		{Name: Reset, Apply: reset, Help: "Returns to the opening settings and the first batch."},
	}
}

// remember enters an action that has led from before to the present state.
func (l *Lab) remember(before *State, verb Verb, a Action) {
	pushed := func(stack []*State) []*State {
		size, _ := before.size()
		keep := min(len(stack), maxUndo-1, max(maxUndoBytes/size, leastUndo))
		return append(slices.Clip(stack[len(stack)-keep:]), before)
	}
	onlyDisplay := !slices.ContainsFunc(a.Set, func(assignment Assignment) bool {
		setting, _ := before.catalog.Setting(assignment.Name)
		return !setting.Display
	})
	l.undid = false
	switch {
	case a.Verb == Undo:
		l.history = history{undo: l.undo[:len(l.undo)-1], redo: pushed(l.redo), undid: true}
	case a.Verb == Redo:
		l.history = history{undo: pushed(l.undo), redo: l.redo[:len(l.redo)-1]}
	case verb.ClearsUndo:
		l.history = history{}
	case verb.KeepsUndo || a.Verb == Set && (onlyDisplay || before.sameKnobs(l.state)):
		l.joining = l.joining && a.Continues
	case !a.Continues || !l.joining:
		l.history = history{undo: pushed(l.undo), joining: true}
		l.state.changes = before.changes + 1
	}
}

// travel goes to the top of the undo or the redo stack, and keeps the display.
func (env *Env) travel(s *State, stack []*State, verb, done string) error {
	if len(stack) == 0 {
		return UsageErrorf("there is nothing to %s", verb)
	}
	from, top := *s, stack[len(stack)-1]
	*s = *top.Clone()
	s.View, s.Notice = from.View, ""
	for _, f := range s.catalog.features {
		if f.KeepDisplay != nil {
			f.KeepDisplay(s, &from)
		}
	}
	if err := env.resume(s); err != nil {
		return err
	}
	s.logDisplay(top)
	s.Notify("%s%s.", done, from.differences(top))
	return nil
}

// differences says how the target differs, in what the open view shows.
func (s *State) differences(target *State) string {
	var changes []string
	view := s.OpenView()
	for _, setting := range s.catalog.Settings {
		if len(changes) < 3 && view.showsChange(setting, s, target) {
			changes = append(changes, setting.Name+" "+setting.Show(target))
		}
	}
	if view.Changes != nil {
		changes = view.Changes(s, target, changes)
	}
	if changes == nil {
		return ""
	}
	return ". Now " + strings.Join(changes, ", ")
}

func (v View) showsChange(setting Setting, from, to *State) bool {
	switch {
	case setting.Display:
		return false
	case v.Streams:
		return setting.Show(from) != setting.Show(to)
	case setting.Default == "": // it is derived from the stream
		return false
	case v.Unused != nil && v.Unused(from, setting) != "" && v.Unused(to, setting) != "":
		return false
	}
	return !setting.same(from, to)
}

// reset returns to the settings that the lab was opened with, and stays in the view.
func reset(env *Env, s *State, _ Action) error {
	was := *s
	*s = *s.catalog.defaults.Clone()
	s.Opening, s.Fed, s.trail = was.Opening, was.Fed, was.trail
	if err := env.start(s); err != nil {
		return err
	}
	s.View = was.View
	s.Notify("Back to the opening settings.")
	return env.resume(s)
}

// JustUndid reports whether the last action was an undo.
func (l *Lab) JustUndid() bool { return l.undid }

// Checkpoint is a moment that a lab can return to, with its undo history.
type Checkpoint struct {
	state *State
	history
}

// Checkpoint returns the present moment. It holds no tensors.
func (l *Lab) Checkpoint() Checkpoint {
	return Checkpoint{l.state, history{undo: l.undo, redo: l.redo}}
}

// ChangedSince reports whether there is a change to undo that came after c.
func (l *Lab) ChangedSince(c Checkpoint) bool { return l.state.changes > c.state.changes }

// Size is roughly the most bytes that c keeps alive. Neighbouring checkpoints share much of that.
func (c Checkpoint) Size() int {
	_, size := c.state.size()
	for _, s := range slices.Concat(c.undo, c.redo) {
		_, more := s.size()
		size += more
	}
	return size
}

// Restore returns to a checkpoint, display settings included.
func (l *Lab) Restore(ctx context.Context, c Checkpoint) error {
	err := l.change(ctx, func(env *Env, s *State) error {
		*s = *c.state.Clone()
		return env.resume(s)
	})
	if err == nil {
		l.history = c.history
	}
	return err
}
