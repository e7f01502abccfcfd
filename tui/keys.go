package tui

import (
	"slices"
	"strconv"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
)

// mode is who has the keyboard.
type mode uint8

const (
	inLab mode = 1 << iota
	inPrompt
	inPager
)

// Key is one row of the table from which dispatch, the hints, the help overlay
// and the reference page are made.
type Key struct {
	Group string
	Label string // the keys, as a user knows them
	Help  string

	// names are Bubble Tea's. Where a key has a direction they alternate: down, up.
	names []string
	run   func(m *model, direction int)
	modes mode
	hint  hint
	// when, if set, limits the key to some screens, where it comes before others of its name.
	when func(*screen) bool
}

// hint is a key's place on the bottom line, which takes the lowest ranks that fit.
type hint struct {
	label, text string
	rank        int
	views       []string // nil for all
	// now, if set, gives the text, which is empty while the key is of no use.
	now func(*drawing) string
}

func key(label, help string, run func(*model, int), names ...string) Key {
	if names == nil {
		names = []string{label}
	}
	return Key{Label: label, Help: help, run: run, names: names}
}

func (k Key) hinted(rank int, label, text string, views ...string) Key {
	k.hint = hint{label: label, text: text, rank: rank, views: views}
	return k
}

func (k Key) hintedBy(rank int, label string, now func(*drawing) string) Key {
	k.hint = hint{label: label, rank: rank, now: now}
	return k
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// onlyIn gives a key a meaning of its own in one view.
func (k Key) onlyIn(view string) Key {
	k.when = func(s *screen) bool { return s.preview.View == view }
	return k
}

// keyFor returns the row of the table that a key means on this screen, or -1.
func (s *screen) keyFor(name string) int {
	general, passOver := -1, ""
	if s.stage != nil && s.mode() == inLab && name == playKey {
		name, passOver = "space", scenarioGroup
	}
	for i := range keyTable {
		switch k := &keyTable[i]; {
		case k.modes&s.mode() == 0 || k.Group == passOver || !slices.Contains(k.names, name):
		case k.when == nil && general < 0:
			general = i
		case k.when != nil && k.when(s):
			return i
		}
	}
	return general
}

func group(name string, modes mode, keys ...Key) []Key {
	for i := range keys {
		keys[i].Group, keys[i].modes = name, modes
	}
	return keys
}

// Keys returns the table of keys, group by group.
func Keys() []Key { return slices.Clone(keyTable) }

var keyTable []Key

// The help key shows the table, so an initializer would refer to itself.
func init() {
	keyTable = slices.Concat(scenarioKeys(), challengeKeys(), knobKeys(), viewKeys(), streamKeys(), learnKeys(), valueKeys(),
		modelKeys(), trainKeys(), resultKeys(), appKeys(), promptKeys(), pagerKeys())
}

func plain(run func(*model)) func(*model, int) { return func(m *model, _ int) { run(m) } }

func doing(verb string) func(*model, int) {
	return func(m *model, _ int) { m.do(lab.Action{Verb: verb}) }
}

func turning(setting string) func(*model, int) {
	return func(m *model, direction int) { m.do(lab.TurnAction(setting, direction, false)) }
}

func knobKeys() []Key {
	return group("Knobs", inLab,
		key("↑ ↓", "Choose a knob.", (*model).choose, "up", "down").hinted(0, "↑↓", "choose"),
		key("← →", "Turn it by a fine step.", func(m *model, d int) { m.turn(d, false) }, "left", "right").hinted(0, "←→", "turn"),
		key("shift+← →  , .", "Turn it by a coarse step.", func(m *model, d int) { m.turn(d, true) },
			"shift+left", "shift+right", ",", ".").hinted(7, ", .", "coarse"),
		key("enter", "Type its value, or flip a switch.", plain((*model).typeValue), "enter", "ctrl+j").hinted(3, "enter", "type"),
		key("u", "Undo.", doing(lab.Undo)).hinted(5, "u", "undo"),
		key("U  ctrl+r", "Redo.", doing(lab.Redo), "U", "ctrl+r"),
		key("r", "Return to the opening settings.", doing(lab.Reset)).hinted(8, "r", "reset"),
	)
}

func viewKeys() []Key {
	var keys []Key
	for i, view := range lab.Views() {
		keys = append(keys, key(strconv.Itoa(i+1), view.Title+". "+view.Help, plain(func(m *model) { m.open(view.Name) })))
	}
	return group("Views", inLab, append(keys,
		key("tab  shift+tab", "Show the other panels, where not all fit.", (*model).turnPage, "shift+tab", "tab").hinted(5, "tab", pageHint),
		key("+ -", "Zoom in or out.", turning("zoom"), "-", "+", "_").hinted(5, "+ -", "zoom", lab.QuantizeView, lab.GradientsView),
		key("{ }", "Move the centre of the zoom.", turning("center"), "{", "}"),
		key("g", "Draw counts on a logarithmic axis.", turning("log-counts")).hinted(6, "g", "log", lab.QuantizeView),
	)...)
}

func streamKeys() []Key {
	stepping := func(batches int) func(*model, int) {
		return plain(func(m *model) { m.pause(); m.stream(batches, false) })
	}
	return group("Stream", inLab,
		key("space", "Play or pause the stream.", plain(func(m *model) { m.toggle(streaming) })).
			hinted(2, "space", streamHint, lab.QuantizeView, lab.ObserveView),
		key("n", "Step one batch.", stepping(1)).hinted(5, "n", "step", lab.ObserveView),
		key("N", "Skip 100 batches ahead.", stepping(100)).hinted(7, "N", "skip", lab.ObserveView),
		key("< >", "Play slower or faster.", (*model).changeSpeed, "<", ">").hinted(6, "< >", "speed", lab.ObserveView),
		key("o", "Inject an outlier.", doing(lab.Outlier)).hinted(2, "o", outlierHint, lab.ObserveView),
		key("s S", "Shift the distribution up or down.", (*model).shift, "S", "s").hinted(4, "s S", shiftHint, lab.ObserveView),
		key("x", "Reset the observer.", doing(lab.ResetObserver)).hinted(6, "x", "restart", lab.ObserveView),
		key("R", "Race the observers, or end the race.", plain((*model).race)).hinted(3, "R", "race", lab.ObserveView),
	)
}

func learnKeys() []Key {
	return group("Learning", inLab,
		key("L", "Learn the scale and the zero point, or pause.", plain(func(m *model) { m.toggle(learning) })).
			hinted(2, "L", learnHint, lab.GradientsView),
		key("l", "Take one learning step.", plain(func(m *model) { m.pause(); m.do(lab.Action{Verb: lab.Learn}) })).
			hinted(4, "l", "step", lab.GradientsView),
		key("I", "Start from LSQ's initial scale.", doing(lab.InitialStep)),
		key("v", "Overlay the gradient rules.", turning("overlay")).hinted(2, "v", "overlay", lab.GradientsView),
	)
}

func valueKeys() []Key {
	return group("Values and channels", inLab,
		key("[ ]", "Select the previous or the next.", func(m *model, d int) { m.move(d, false) }, "[", "]").
			hintedBy(2, "[ ]", func(d *drawing) string {
				view := d.preview.View
				return onlyIf(view == lab.InspectView || view == lab.ChannelsView || view == lab.GradientsView && d.snapshot.Sets() > 1, "select")
			}),
		key("pgup pgdn", "Move the selection by a page.", func(m *model, d int) { m.move(d, true) }, "pgup", "pgdown"),
		key("w", "Jump to the worst value or channel.", plain((*model).findWorst)).hinted(2, "w", "worst", lab.InspectView, lab.ChannelsView),
		key("t", "Inspect a near-tie.", plain(func(m *model) { m.open(lab.InspectView); m.do(lab.Action{Verb: lab.Find, Arg: "tie"}) })).
			hinted(3, "t", "tie", lab.InspectView),
		key("i", "Type a value to inspect.", plain(func(m *model) { m.open(lab.InspectView); m.ask("value") })).
			hinted(3, "i", "value", lab.InspectView),
		key("=", "Assign a float to the selected cell.", plain(func(m *model) { m.open(lab.InspectView); m.ask(lab.Assign) })).
			hinted(3, "=", "assign", lab.InspectView),
	)
}

// tensorViews are those about the current batch.
var tensorViews = []string{lab.QuantizeView, lab.ObserveView, lab.GradientsView, lab.InspectView, lab.ChannelsView}

func resultKeys() []Key {
	return group("Result", inLab,
		key("p", "Pin the result, to see changes against it.", doing(lab.PinResult)).hinted(4, "p", "pin", lab.QuantizeView, lab.ChannelsView, lab.TrainView),
		key("P", "Drop the pin.", doing(lab.Unpin)),
		key("b", "Switch between the CPU and the GPU.", turning("backend")).hinted(6, "b", "backend"),
		key("c", "Compare the two: times, and values that differ.", doing(lab.Compare)).hinted(9, "c", "compare", tensorViews...),
		key("*", "Record what you do as a scenario, or stop.", plain(func(m *model) { m.record("") })).
			hintedBy(1, "*", func(d *drawing) string { return onlyIf(d.recording != "", "stop recording") }),
		key("M", "Save this moment as a scenario.", plain(func(m *model) { m.saveMoment("") })),
		key("y", "Copy as a PyTorch script.", plain((*model).copyPython)).hinted(7, "y", "PyTorch", tensorViews...),
	)
}

func appKeys() []Key {
	const name = "General"
	quit := plain(func(m *model) { m.later(tea.Quit) })
	return slices.Concat(
		group(name, inLab,
			key(":", "Type a command, such as :bits 4.", plain(func(m *model) { m.ask("") })).hinted(2, ":", "command"),
			key("?", "Show this help.", plain((*model).showHelp), "?", "f1").hinted(0, "?", "help"),
			key("T", "Switch between dark and light colours.", plain(func(m *model) { m.colours.Light = !m.colours.Light })),
			key("esc", "Close an overlay, a prompt or a message.", plain(func(*model) {})),
			key("q", "Quit.", quit).hinted(0, "q", "quit"),
		),
		group(name, inLab|inPrompt|inPager,
			key("ctrl+c", "Quit, from anywhere.", quit),
			key("ctrl+z", "Suspend to the shell.", plain(func(m *model) { m.later(tea.Suspend) })),
			key("ctrl+l", "Draw the screen again.", plain(func(m *model) { m.later(tea.ClearScreen) })),
		),
	)
}

// promptKeys leaves the keys that have no function to the text input.
func promptKeys() []Key {
	return group("Command line", inPrompt,
		key("tab  shift+tab", "Take the next or the previous completion.", func(m *model, d int) { m.prompt.Complete(d) }, "shift+tab", "tab").hinted(1, "tab", completeHint),
		key("↑ ↓", "Recall earlier commands.", func(m *model, d int) { m.prompt.Recall(m.history, d) }, "up", "down").hinted(3, "↑↓", historyHint),
		key("← →", "Move the cursor.", nil, "left", "right"),
		key("home end", "Go to either end.", nil, "home", "end", "ctrl+a", "ctrl+e"),
		key("backspace del", "Delete a character.", nil, "backspace", "delete", "ctrl+h"),
		key("ctrl+w", "Delete the word before the cursor.", plain(func(m *model) { m.prompt.EraseWord() })),
		key("ctrl+u ctrl+k", "Delete to either end.", nil, "ctrl+u", "ctrl+k"),
		key("enter", "Carry it out.", plain((*model).submit), "enter", "ctrl+j").hinted(2, "enter", "apply"),
		key("esc", "Cancel.", plain(func(m *model) { m.prompt = nil })).hinted(0, "esc", "cancel"),
	)
}

func pagerKeys() []Key {
	const all = 1 << 24
	return group("Help, scripts and outlines", inPager,
		key("↑ ↓", "Scroll by a line.", func(m *model, d int) { m.pager.Scroll(d) }, "up", "down").hinted(0, "↑↓", "scroll"),
		outlineKey(),
		key("pgup pgdn", "Scroll by a page.", func(m *model, d int) { m.pager.Page(d) }, "pgup", "pgdown", "b", "space").
			hinted(1, "pgup pgdn", "page"),
		key("home end", "Go to either end.", func(m *model, d int) { m.pager.Scroll(d * all) }, "home", "end"),
		key(":", "Close, and type a command.", plain(func(m *model) { m.pager = nil; m.ask("") })).hinted(2, ":", "command"),
		key("esc  q", "Close.", plain(func(m *model) { m.pager = nil }), "esc", "q", "?", "enter").hinted(0, "esc", "close"),
	)
}

func (m *model) press(k tea.Key) {
	if k.Mod&tea.ModAlt != 0 && k.Text == "" {
		// A terminal sends esc and a key that follows it at once as alt and that key.
		m.press(tea.Key{Code: tea.KeyEscape})
		m.press(withoutAlt(k))
		return
	}
	m.message = message{}
	if row := m.keyFor(k.String()); row >= 0 && keyTable[row].run != nil {
		m.explain = false
		keyTable[row].run(m, max(slices.Index(keyTable[row].names, k.String()), 0)%2*2-1)
	} else if m.mode() == inPrompt {
		m.edit(tea.KeyPressMsg(k))
	}
}

func withoutAlt(k tea.Key) tea.Key {
	k.Mod &^= tea.ModAlt
	if k.Mod&^tea.ModShift == 0 && unicode.IsPrint(k.Code) {
		k.Text = string(k.Code)
		if k.Mod != 0 {
			k.Text = string(unicode.ToUpper(k.Code))
		}
	}
	return k
}
