package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// So many steps can be undone, or fewer if they have very many scales.
const (
	maxUndo, leastUndo = 500, 8
	maxUndoSets        = 1 << 20
)

// memory is the undo history. Its lists are replaced, never changed, so that
// checkpoints can share them.
type memory struct {
	undo, redo []*state
	// joining tells that the top of undo began the run that Continues goes on with.
	joining bool
	undid   bool // the last action was an undo
}

// remember enters an action that has led from before to the present state.
func (l *Lab) remember(before *state, verb Verb, a Action) {
	pushed := func(stack []*state) []*state {
		keep := min(len(stack), maxUndo-1, max(maxUndoSets/len(before.params.Scale), leastUndo))
		return append(slices.Clip(stack[len(stack)-keep:]), before)
	}
	l.undid = false
	switch {
	case a.Verb == Undo:
		l.memory = memory{undo: l.undo[:len(l.undo)-1], redo: pushed(l.redo), undid: true}
	case a.Verb == Redo:
		l.memory = memory{undo: pushed(l.undo), redo: l.redo[:len(l.redo)-1]}
	case a.Verb == Feed:
		l.memory = memory{} // a live feed does not rewind
	case verb.keepsUndo || a.onlyDisplay() || a.Verb == Set && before.sameKnobs(&l.state):
		l.joining = l.joining && a.Continues
	case !a.Continues || !l.joining:
		l.memory = memory{undo: pushed(l.undo), joining: true}
		l.state.changes = before.changes + 1
	}
}

// travel goes to the top of the undo or the redo stack, and keeps the display.
func (l *Lab) travel(s *state, stack []*state, verb, done string) error {
	if len(stack) == 0 {
		return usageErrorf("there is nothing to %s", verb)
	}
	top := stack[len(stack)-1]
	target := *top
	if target.dataKey() == s.dataKey() && slices.Equal(target.shape, s.shape) {
		target.Display = s.Display
	} else {
		target.keepView(s.View)
	}
	target.logDisplay(top)
	target.notice = ""
	target.notify("%s%s.", done, s.differences(top))
	return l.returnTo(s, target)
}

// differences says how the target differs, in what the open view shows.
func (s *state) differences(target *state) string {
	var changes []string
	if s.showsBatch() && s.batch != target.batch {
		changes = append(changes, fmt.Sprintf("batch %d", target.batch))
	}
	for _, setting := range AllSettings() {
		if len(changes) < 3 && s.showsChangeOf(setting, target) {
			changes = append(changes, setting.Name+" "+setting.show(target))
		}
	}
	if s.View == TrainView {
		changes = append(changes, s.runDifferences(target)...)
	}
	if changes == nil {
		return ""
	}
	return ". Now " + strings.Join(changes, ", ")
}

func (s *state) showsBatch() bool { return s.View != TrainView && s.View != ModelView }

func (s *state) showsChangeOf(setting Setting, target *state) bool {
	switch {
	case setting.Display:
		return false
	case s.showsBatch():
		return setting.show(target) != setting.show(s)
	case setting.Name == "scale", setting.Name == "zero-point",
		s.View == TrainView && s.unusedByNetwork(setting) != "" && target.unusedByNetwork(setting) != "":
		return false
	}
	return setting.text(target) != setting.text(s)
}

func (s *state) runDifferences(target *state) (changes []string) {
	if steps := target.trainingSteps(); steps != s.trainingSteps() {
		changes = append(changes, fmt.Sprintf("the network is at step %d", steps))
	}
	switch pin := target.pinnedRun; pin {
	case s.pinnedRun:
	case nil:
		changes = append(changes, "no run is pinned")
	default:
		changes = append(changes, "the pin is "+pin.Label)
	}
	return changes
}

// JustUndid reports whether the last action was an undo.
func (l *Lab) JustUndid() bool { return l.undid }

func (l *Lab) returnTo(s *state, earlier state) error {
	earlier.forcedToCPU = s.forcedToCPU
	*s = earlier
	if err := l.moveToDevice(s); err != nil {
		return err
	}
	// A state holds no tensor, so its file may have been read again.
	if shape := l.loaded.tensor.Shape(); !slices.Equal(shape, s.shape) {
		return &dataError{fmt.Errorf("%s has changed since then: its shape was %v, and is %v", dataLabel(s.Data), s.shape, shape)}
	}
	return nil
}

// Checkpoint is a moment that a lab can return to, with its undo history.
type Checkpoint struct {
	state state
	memory
}

// Checkpoint returns the present moment. It holds no tensors.
func (l *Lab) Checkpoint() Checkpoint { return Checkpoint{l.state, memory{undo: l.undo, redo: l.redo}} }

// Size is roughly the most bytes that c keeps alive. Neighbouring checkpoints share much of that.
func (c Checkpoint) Size() int {
	size := c.state.size()
	for _, s := range slices.Concat(c.undo, c.redo) {
		size += s.size()
	}
	return size
}

// size counts the slices that hold one float32 a set, and a flat amount for a histogram and a network.
func (s *state) size() int {
	const fixed, perNetwork = 16 << 10, 256 << 10
	perSet := 6*(1+len(s.history)) + 2*len(s.racers)
	if s.learning != nil {
		perSet += 12 + 2*len(s.learning.trail)
	}
	size := fixed + 4*perSet*len(s.params.Scale)
	if s.training != nil {
		size += perNetwork
	}
	return size
}

// ChangedSince reports whether there is a change to undo that came after c.
func (l *Lab) ChangedSince(c Checkpoint) bool { return l.state.changes > c.state.changes }

// Restore returns to a checkpoint, display settings included.
func (l *Lab) Restore(ctx context.Context, c Checkpoint) error {
	err := l.change(ctx, func(s *state) error { return l.returnTo(s, c.state) })
	if err == nil {
		l.memory = c.memory
	}
	return err
}
