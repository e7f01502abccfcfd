package tui

import (
	"slices"
	"strconv"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/screen"
)

// binding is a row of the key table, with what it does to a model.
type binding struct {
	screen.KeyRow
	run func(m *model, direction int)
}

// keyRows binds a table to this model.
func (m *model) keyRows(table []binding) (rows []screen.KeyRow) {
	for _, k := range table {
		if k.run != nil {
			k.Act = func(direction int) { k.run(m, direction) }
		}
		rows = append(rows, k.KeyRow)
	}
	return rows
}

func bind(label, help string, run func(*model, int), names ...string) binding {
	return binding{screen.KeyRow{Key: panel.Bind(label, help, nil, names...)}, run}
}

func (k binding) with(h panel.KeyHint) binding {
	k.Key = k.With(h)
	return k
}

func (k binding) hinted(rank int, label, text string) binding {
	return k.with(panel.KeyHint{Rank: rank, Label: label, Text: text})
}

func (k binding) hintedBy(rank int, label string, now func(*screen.Drawing) string) binding {
	k.Now = now
	return k.hinted(rank, label, "")
}

func group(name string, modes screen.Mode, keys ...binding) []binding {
	for i := range keys {
		keys[i].Group, keys[i].Modes = name, modes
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
			row := binding{screen.KeyRow{Key: k, View: view.Name, Modes: screen.InLab}, func(m *model, direction int) { k.Run(m, direction) }}
			if k.Plays != nil {
				row.run = plain(func(m *model) { m.toggle(k.Plays) })
			}
			if k.Only {
				row.When = func(s *screen.Screen) bool { return s.Preview.View == view.Name }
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
	return group("Knobs", screen.InLab,
		bind("↑ ↓", "Choose a knob.", (*model).Choose, "up", "down").with(panel.KeyHint{Label: "↑↓", Text: "choose", Knobs: 2}),
		bind("← →", "Turn it by a fine step.", func(m *model, d int) { m.turn(d, false) }, "left", "right").
			with(panel.KeyHint{Label: "←→", Text: "turn", Knobs: 1}),
		bind("shift+← →  , .", "Turn it by a coarse step.", func(m *model, d int) { m.turn(d, true) },
			"shift+left", "shift+right", ",", ".").with(panel.KeyHint{Rank: 7, Label: ", .", Text: "coarse", Knobs: 1, Minor: true}),
		bind("enter", "Type its value, or flip a switch.", plain((*model).typeValue), "enter", "ctrl+j").
			with(panel.KeyHint{Rank: 3, Text: "type", Knobs: 1, Minor: true}),
		bind(screen.AllKnobsKey, "List every setting, or only the view's few.", plain((*model).ToggleKnobs)),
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
	return group("Views", screen.InLab, append(keys,
		bind("tab  shift+tab", "Show the other panels, where not all fit.", (*model).TurnPage, "shift+tab", "tab").
			hintedBy(5, "tab", func(d *screen.Drawing) string { return screen.OnlyIf(d.Pages > 1, "panels") }),
	)...)
}

func resultKeys() []binding {
	return group("Result", screen.InLab,
		bind("p", "Pin the result, to see changes against it.", doing(tensor.Pin)).with(panel.KeyHint{Rank: 4, Text: "pin", Local: true}),
		bind("P", "Drop the pin.", doing(tensor.Unpin)),
		bind("b", "Switch between the CPU and the GPU.", func(m *model, d int) { m.Do(lab.TurnAction("backend", d, false)) }).hinted(6, "b", "backend"),
		bind("c", "Compare the two: times, and values that differ.", doing(tensor.Compare)).with(panel.KeyHint{Rank: 9, Text: "compare", Local: true}),
		bind("*", "Record what you do as a scenario, or stop.", plain(func(m *model) { m.record("") })).
			hintedBy(1, "*", func(d *screen.Drawing) string { return screen.OnlyIf(d.Recording != "", "stop recording") }),
		bind("M", "Save this moment as a scenario.", plain(func(m *model) { m.saveMoment("") })),
		bind("ctrl+s", "Save the screen as an SVG picture.", plain(func(m *model) { m.savePicture("") })),
		bind("y", "Copy as a PyTorch script.", plain((*model).copyPython)).with(panel.KeyHint{Rank: 7, Text: "PyTorch", Local: true}),
	)
}

func appKeys() []binding {
	const name = screen.GeneralKeys
	return slices.Concat(
		group(name, screen.InLab,
			bind(":", "Type a command, such as :bits 4.", plain(func(m *model) { m.Ask("") })).hinted(2, ":", "command"),
			bind("?", "Show this help. :help WORD explains a term, a setting or a command.", plain((*model).showHelp), "?", "f1").hinted(0, "?", "help"),
			bind(screen.CourseKey, "Open the course. Quitting it leads back here.", plain((*model).OpenCourse)).
				hintedBy(4, screen.CourseKey, func(d *screen.Drawing) string { return screen.OnlyIf(d.Stage == nil && !d.Newcomer, "course") }),
			bind("T", "Switch between dark and light colours.", plain(func(m *model) { m.colours.Light = !m.colours.Light })),
			bind("esc", "Stop slow work, or close a message.", plain((*model).stopWork)).
				hintedBy(0, "esc", func(d *screen.Drawing) string {
					return screen.OnlyIf(d.Stale || d.Snapshot.Working && !d.Outdated, "stop")
				}),
			bind("q", "Quit.", plain((*model).quit)).hinted(0, "q", "quit"),
		),
		group(name, screen.InLab|screen.InPrompt|screen.InPager,
			bind("ctrl+c", "Quit, from anywhere.", plain(func(m *model) { m.later(tea.Quit) })),
			bind("ctrl+z", shell.Or("Suspend to the shell.", "Nothing, in a browser."), plain(func(m *model) { m.later(tea.Suspend) })),
			bind("ctrl+l", "Draw the screen again.", plain(func(m *model) { m.later(tea.ClearScreen) })),
		),
	)
}

// promptKeys leaves the keys that have no function to the text input.
func promptKeys() []binding {
	return group("Command line", screen.InPrompt,
		bind("tab  shift+tab", "Take the next or the previous completion.", func(m *model, d int) { m.Prompt.Complete(d) }, "shift+tab", "tab").
			hintedBy(1, "tab", func(d *screen.Drawing) string { return screen.OnlyIf(len(d.Prompt.Completions) > 0, "complete") }),
		bind("↑ ↓", "Recall earlier commands.", func(m *model, d int) { m.Prompt.Recall(m.history, d) }, "up", "down").
			hintedBy(3, "↑↓", func(d *screen.Drawing) string { return screen.OnlyIf(d.Prompt.Command == "", "history") }),
		bind("← →", "Move the cursor.", nil, "left", "right"),
		bind("home end", "Go to either end.", nil, "home", "end", "ctrl+a", "ctrl+e"),
		bind("backspace del", "Delete a character.", nil, "backspace", "delete", "ctrl+h"),
		bind("ctrl+w", "Delete the word before the cursor.", plain(func(m *model) { m.Prompt.EraseWord() })),
		bind("ctrl+u ctrl+k", "Delete to either end.", nil, "ctrl+u", "ctrl+k"),
		bind("enter", "Carry it out.", plain((*model).submit), "enter", "ctrl+j").hinted(2, "enter", "apply"),
		bind("esc", "Cancel.", plain(func(m *model) { m.Prompt = nil })).hinted(0, "esc", "cancel"),
	)
}

func pagerKeys() []binding {
	const all = 1 << 24
	return group("Help, scripts and outlines", screen.InPager,
		bind("↑ ↓", "Scroll by a line.", func(m *model, d int) { m.Pager.Scroll(d) }, "up", "down").hinted(0, "↑↓", "scroll"),
		outlineKey(),
		helpKey(),
		bind("pgup pgdn", "Scroll by a page.", func(m *model, d int) { m.Pager.Page(d) }, "pgup", "pgdown", "b", "space").
			hinted(1, "pgup pgdn", "page"),
		bind("home end", "Go to either end.", func(m *model, d int) { m.Pager.Scroll(d * all) }, "home", "end"),
		bind(":", "Close, and type a command.", plain(func(m *model) { m.Pager = nil; m.Ask("") })).hinted(2, ":", "command"),
		bind("esc  q", "Close.", plain(func(m *model) { m.Pager = nil }), "esc", "q", "?", "enter").hinted(0, "esc", "close"),
	)
}

func (m *model) press(k tea.Key) {
	if k.Mod&tea.ModAlt != 0 && k.Text == "" {
		// A terminal sends esc and a key that follows it at once as alt and that key.
		m.press(tea.Key{Code: tea.KeyEscape})
		m.press(withoutAlt(k))
		return
	}
	m.Message = screen.Message{}
	if m.Blank && k.String() != "ctrl+c" {
		m.Blank = false
	} else if row := m.KeyFor(k.String()); row != nil && row.Act != nil {
		m.Explain = false
		row.Act(max(slices.Index(row.Keys(), k.String()), 0)%2*2 - 1)
	} else if m.Mode() == screen.InPrompt {
		m.edit(tea.KeyPressMsg(k))
	} else if m.Mode() == screen.InLab {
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
