package tui

import (
	"cmp"
	"slices"
	"strconv"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/panel"
)

// mode is who has the keyboard.
type mode uint8

const (
	inLab mode = 1 << iota
	inPrompt
	inPager
)

// binding is a row of the key table: a view's key, or one of the shell's own.
type binding struct {
	panel.Key
	view  string // whose key it is
	modes mode
	run   func(m *model, direction int)
	// when, if set, limits the key to some screens, where it comes before others of its name.
	when func(*screen) bool
	// now, if set, gives the hint's text, which is empty while the key is of no use.
	now    func(*drawing) string
	staged bool // it belongs to scenarios
}

func bind(label, help string, run func(*model, int), names ...string) binding {
	return binding{Key: panel.Bind(label, help, nil, names...), run: run}
}

func (k binding) with(h panel.KeyHint) binding {
	k.Key = k.With(h)
	return k
}

func (k binding) hinted(rank int, label, text string) binding {
	return k.with(panel.KeyHint{Rank: rank, Label: label, Text: text})
}

func (k binding) hintedBy(rank int, label string, now func(*drawing) string) binding {
	k.now = now
	return k.hinted(rank, label, "")
}

func onlyIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// keyFor returns the row of the table that a key means on this screen, or nil.
func (s *screen) keyFor(name string) (general *binding) {
	plays := s.stage != nil && s.mode() == inLab && name == playKey
	if plays {
		name = "space"
	}
	for i := range s.keyTable {
		switch k := &s.keyTable[i]; {
		case k.modes&s.mode() == 0 || plays && k.staged || !slices.Contains(k.Keys(), name) || s.mutes(k):
		case k.when == nil:
			general = cmp.Or(general, k)
		case k.when(s):
			return k
		}
	}
	return general
}

func group(name string, modes mode, keys ...binding) []binding {
	for i := range keys {
		keys[i].Group, keys[i].modes = name, modes
	}
	return keys
}

// Keys returns the table of keys, group by group.
func Keys(views panel.Views) (keys []panel.Key) {
	for _, k := range keyTableOf(views) {
		keys = append(keys, k.Key)
	}
	return keys
}

func keyTableOf(views panel.Views) []binding {
	table := slices.Concat(questionKeys(), scenarioKeys(), challengeKeys(), clickerKeys(), knobKeys(), tabKeys())
	for _, view := range views {
		for _, k := range view.Keys {
			row := binding{Key: k, view: view.Name, modes: inLab, run: func(m *model, direction int) { k.Run(m, direction) }}
			if k.Plays != nil {
				row.run = plain(func(m *model) { m.toggle(k.Plays) })
			}
			if k.Only {
				row.when = func(s *screen) bool { return s.preview.View == view.Name }
			}
			table = append(table, row)
		}
	}
	return slices.Concat(table, resultKeys(), appKeys(), promptKeys(), pagerKeys())
}

func plain(run func(*model)) func(*model, int) { return func(m *model, _ int) { run(m) } }

func doing(verb string) func(*model, int) {
	return func(m *model, _ int) { m.Do(lab.Action{Verb: verb}) }
}

func knobKeys() []binding {
	return group("Knobs", inLab,
		bind("↑ ↓", "Choose a knob.", (*model).Choose, "up", "down").with(panel.KeyHint{Label: "↑↓", Text: "choose", Knobs: 2}),
		bind("← →", "Turn it by a fine step.", func(m *model, d int) { m.turn(d, false) }, "left", "right").
			with(panel.KeyHint{Label: "←→", Text: "turn", Knobs: 1}),
		bind("shift+← →  , .", "Turn it by a coarse step.", func(m *model, d int) { m.turn(d, true) },
			"shift+left", "shift+right", ",", ".").with(panel.KeyHint{Rank: 7, Label: ", .", Text: "coarse", Knobs: 1, Minor: true}),
		bind("enter", "Type its value, or flip a switch.", plain((*model).typeValue), "enter", "ctrl+j").
			with(panel.KeyHint{Rank: 3, Text: "type", Knobs: 1, Minor: true}),
		bind(allKnobsKey, "List every setting, or only the view's few.", plain((*model).toggleKnobs)),
		bind("u", "Undo.", doing(lab.Undo)).hinted(5, "u", "undo"),
		bind("U  ctrl+r", "Redo.", doing(lab.Redo), "U", "ctrl+r"),
		bind("r", "Return to the opening settings.", doing(lab.Reset)).hinted(8, "r", "reset"),
	)
}

func tabKeys() []binding {
	var keys []binding
	for i, view := range feature.All.Views {
		keys = append(keys, bind(strconv.Itoa(i+1), view.Title+". "+view.Help, plain(func(m *model) { m.Open(view.Name) })))
	}
	return group("Views", inLab, append(keys,
		bind("tab  shift+tab", "Show the other panels, where not all fit.", (*model).turnPage, "shift+tab", "tab").
			hintedBy(5, "tab", func(d *drawing) string { return onlyIf(d.pages > 1, "panels") }),
	)...)
}

func resultKeys() []binding {
	return group("Result", inLab,
		bind("p", "Pin the result, to see changes against it.", doing(tensor.Pin)).with(panel.KeyHint{Rank: 4, Text: "pin", Local: true}),
		bind("P", "Drop the pin.", doing(tensor.Unpin)),
		bind("b", "Switch between the CPU and the GPU.", func(m *model, d int) { m.Do(lab.TurnAction("backend", d, false)) }).hinted(6, "b", "backend"),
		bind("c", "Compare the two: times, and values that differ.", doing(tensor.Compare)).with(panel.KeyHint{Rank: 9, Text: "compare", Local: true}),
		bind("*", "Record what you do as a scenario, or stop.", plain(func(m *model) { m.record("") })).
			hintedBy(1, "*", func(d *drawing) string { return onlyIf(d.recording != "", "stop recording") }),
		bind("M", "Save this moment as a scenario.", plain(func(m *model) { m.saveMoment("") })),
		bind("ctrl+s", "Save the screen as an SVG picture.", plain(func(m *model) { m.savePicture("") })),
		bind("y", "Copy as a PyTorch script.", plain((*model).copyPython)).with(panel.KeyHint{Rank: 7, Text: "PyTorch", Local: true}),
	)
}

const generalKeys = "General"

func appKeys() []binding {
	const name = generalKeys
	return slices.Concat(
		group(name, inLab,
			bind(":", "Type a command, such as :bits 4.", plain(func(m *model) { m.Ask("") })).hinted(2, ":", "command"),
			bind("?", "Show this help. :help WORD explains a term, a setting or a command.", plain((*model).showHelp), "?", "f1").hinted(0, "?", "help"),
			bind(courseKey, "Open the course. Quitting it leads back here.", plain((*model).openCourse)).
				hintedBy(4, courseKey, func(d *drawing) string { return onlyIf(d.stage == nil && !d.newcomer, "course") }),
			bind("T", "Switch between dark and light colours.", plain(func(m *model) { m.colours.Light = !m.colours.Light })),
			bind("esc", "Stop slow work, or close a message.", plain((*model).stopWork)).
				hintedBy(0, "esc", func(d *drawing) string { return onlyIf(d.stale, "stop") }),
			bind("q", "Quit.", plain((*model).quit)).hinted(0, "q", "quit"),
		),
		group(name, inLab|inPrompt|inPager,
			bind("ctrl+c", "Quit, from anywhere.", plain(func(m *model) { m.later(tea.Quit) })),
			bind("ctrl+z", "Suspend to the shell.", plain(func(m *model) { m.later(tea.Suspend) })),
			bind("ctrl+l", "Draw the screen again.", plain(func(m *model) { m.later(tea.ClearScreen) })),
		),
	)
}

// promptKeys leaves the keys that have no function to the text input.
func promptKeys() []binding {
	return group("Command line", inPrompt,
		bind("tab  shift+tab", "Take the next or the previous completion.", func(m *model, d int) { m.prompt.Complete(d) }, "shift+tab", "tab").
			hintedBy(1, "tab", func(d *drawing) string { return onlyIf(len(d.prompt.Completions) > 0, "complete") }),
		bind("↑ ↓", "Recall earlier commands.", func(m *model, d int) { m.prompt.Recall(m.history, d) }, "up", "down").
			hintedBy(3, "↑↓", func(d *drawing) string { return onlyIf(d.prompt.Command == "", "history") }),
		bind("← →", "Move the cursor.", nil, "left", "right"),
		bind("home end", "Go to either end.", nil, "home", "end", "ctrl+a", "ctrl+e"),
		bind("backspace del", "Delete a character.", nil, "backspace", "delete", "ctrl+h"),
		bind("ctrl+w", "Delete the word before the cursor.", plain(func(m *model) { m.prompt.EraseWord() })),
		bind("ctrl+u ctrl+k", "Delete to either end.", nil, "ctrl+u", "ctrl+k"),
		bind("enter", "Carry it out.", plain((*model).submit), "enter", "ctrl+j").hinted(2, "enter", "apply"),
		bind("esc", "Cancel.", plain(func(m *model) { m.prompt = nil })).hinted(0, "esc", "cancel"),
	)
}

func pagerKeys() []binding {
	const all = 1 << 24
	return group("Help, scripts and outlines", inPager,
		bind("↑ ↓", "Scroll by a line.", func(m *model, d int) { m.pager.Scroll(d) }, "up", "down").hinted(0, "↑↓", "scroll"),
		outlineKey(),
		helpKey(),
		bind("pgup pgdn", "Scroll by a page.", func(m *model, d int) { m.pager.Page(d) }, "pgup", "pgdown", "b", "space").
			hinted(1, "pgup pgdn", "page"),
		bind("home end", "Go to either end.", func(m *model, d int) { m.pager.Scroll(d * all) }, "home", "end"),
		bind(":", "Close, and type a command.", plain(func(m *model) { m.pager = nil; m.Ask("") })).hinted(2, ":", "command"),
		bind("esc  q", "Close.", plain(func(m *model) { m.pager = nil }), "esc", "q", "?", "enter").hinted(0, "esc", "close"),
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
	if m.blank && k.String() != "ctrl+c" {
		m.blank = false
	} else if row := m.keyFor(k.String()); row != nil && row.run != nil {
		m.explain = false
		row.run(m, max(slices.Index(row.Keys(), k.String()), 0)%2*2-1)
	} else if m.mode() == inPrompt {
		m.edit(tea.KeyPressMsg(k))
	} else if m.mode() == inLab {
		m.typeReply(k.String())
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
