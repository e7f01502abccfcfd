package panel

import (
	"cmp"

	"charm.land/bubbles/v2/key"

	"github.com/quantscope/quantscope/internal/lab"
)

// Shell is what a view's keys can ask of the app.
type Shell interface {
	// Snapshots returns the numbers on screen, and the settings, which may be ahead of them.
	Snapshots() (shown, preview *lab.Snapshot)
	Do(lab.Action)
	Open(view string)
	Ask(command string) // opens the prompt for its argument
	Notify(text string)
	Choose(direction int) // selects the next knob
	Pause()
	Step(a *Activity, steps int) // pauses, and takes so many
}

// Activity is a command that plays by itself, step after step.
type Activity struct {
	Verb, Label string
	Rate        func(*lab.Snapshot) float64 // steps a second
	Streams     bool                        // a step is a batch, which a live feed may bring
	Done        func(*lab.Snapshot) bool    // if set, it pauses there
}

// Key is a row of the table that drives dispatch, the hints, the help and the reference page.
type Key struct {
	// Where a key has a direction, the binding's keys alternate: down, up.
	key.Binding
	Group string // its heading in the help
	Run   func(sh Shell, direction int)
	Plays *Activity // is started or paused, in place of Run
	// Only limits the key to its view, where it comes before others of its name.
	Only bool
	Hint KeyHint
}

// KeyHint is a key's place on the bottom line, which takes the lowest ranks that fit.
type KeyHint struct {
	Rank        int
	Label, Text string
	Local       bool // shown only in the key's view, and in those that borrow it
	If          func(shown, preview *lab.Snapshot) bool
	// A challenge hides the hint unless it allows Verb, or so many Knobs, and
	// else puts it first. A Minor one comes after those.
	Verb  string
	Knobs int
	Minor bool
}

// Bind makes a key. Without names, the label is its name.
func Bind(label, help string, run func(Shell, int), names ...string) Key {
	if names == nil {
		names = []string{label}
	}
	return Key{Binding: key.NewBinding(key.WithKeys(names...), key.WithHelp(label, help)), Run: run}
}

// Play makes the key that starts and pauses an activity.
func Play(name, help string, a *Activity) Key {
	k := Bind(name, help, nil)
	k.Plays = a
	return k
}

// Hinted gives the key a local hint, under the label that it has in the help.
func (k Key) Hinted(rank int, text string) Key {
	return k.With(KeyHint{Rank: rank, Text: text, Local: true})
}

// With gives the key a hint. Its label defaults to that in the help.
func (k Key) With(h KeyHint) Key {
	k.Hint, k.Hint.Label = h, cmp.Or(h.Label, k.Help().Key)
	return k
}

// Of names the key's verb, so that a challenge that forbids it does not offer the key.
func (k Key) Of(verb string) Key {
	k.Hint.Verb = verb
	return k
}

// Group puts keys under a heading, and with only limits them to their view.
func Group(name string, only bool, keys ...Key) []Key {
	for i := range keys {
		keys[i].Group, keys[i].Only = name, only
	}
	return keys
}

// Doing runs one action.
func Doing(a lab.Action) func(Shell, int) { return func(sh Shell, _ int) { sh.Do(a) } }

// Turning turns a setting in the key's direction.
func Turning(setting string) func(Shell, int) {
	return func(sh Shell, direction int) { sh.Do(lab.TurnAction(setting, direction, false)) }
}

// Stepping takes so many steps of an activity.
func Stepping(a *Activity, steps int) func(Shell, int) {
	return func(sh Shell, _ int) { sh.Step(a, steps) }
}
