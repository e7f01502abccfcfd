package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/explain"
	"github.com/quantscope/quantscope/internal/glossary"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/terminal"
)

// mouseHelp stands in the help beside the keys.
var mouseHelp = group("Mouse and paste", 0,
	bind("click", "Choose a knob, an arrow, a tab, a hint or a point in a chart.", nil),
	bind("drag  wheel", "Turn the knob under the pointer.", nil),
	bind("paste", "Open a printed tensor([...]), or the path of a file.", nil),
)

// helpKey turns from one page of the help to the other.
func helpKey() binding {
	k := bind("tab", "Go between the keys and the glossary.", plain(func(m *model) { m.Pager = m.Pager.Other }), "tab", "shift+tab").
		hintedBy(0, "tab", func(d *screen.Drawing) string { return strings.ToLower(d.Pager.Other.Title()) })
	k.When = func(s *screen.Screen) bool { return s.Pager.Other != nil }
	return k
}

// showHelp opens the keys, with the glossary behind them.
func (m *model) showHelp() {
	m.Pager, m.drawn = nil, false
	m.draw()
	m.drawn = false
	onScreen := slices.DeleteFunc(glossary.In(m.canvas.Plain()), func(t *glossary.Term) bool { return t.Assumed })
	keys := pager.Help("Keys", m.keyEntries())
	words := pager.Help("Glossary", slices.Concat(explain.Terms("On this screen", onScreen), explain.Glossary()))
	m.Pager, keys.Other, words.Other = keys, words, keys
}

// keyEntries puts first the keys that are of use now, and last those of other views and of no open scenario.
func (m *model) keyEntries() (entries []explain.Entry) {
	place := func(k screen.KeyRow) int {
		switch {
		case k.Only && k.View == m.Preview.View, k.Staged && m.Stage != nil:
			return 0
		case k.Only, k.Staged:
			return 2
		}
		return 1
	}
	keys := slices.Concat(m.KeyTable, m.keyRows(mouseHelp))
	slices.SortStableFunc(keys, func(a, b screen.KeyRow) int { return cmp.Compare(place(a), place(b)) })
	for _, k := range keys {
		entries = append(entries, explain.Entry{Group: k.Group, Name: terminal.KeyLabel(k.Help().Key, m.options.ASCII), Text: k.Help().Desc})
	}
	return entries
}

// helpOn answers :help.
func (m *model) helpOn(word string) {
	switch strings.ToLower(word) {
	case "", "keys":
		m.showHelp()
	case "glossary":
		m.showHelp()
		m.Pager = m.Pager.Other
	case "settings":
		m.Pager = pager.Help("Settings", explain.Settings())
	default:
		if found, err := explain.Word(word, commandEntries()...); err != nil {
			m.fail(err)
		} else {
			m.Pager = pager.Help("Help", found)
		}
	}
}

func commandEntries() (entries []explain.Entry) {
	for _, c := range Commands() {
		entries = append(entries, explain.Entry{Group: "Command in the lab", Name: c.Name, Text: c.Help})
	}
	return entries
}
