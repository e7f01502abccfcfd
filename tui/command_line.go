package tui

import (
	"iter"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/prompt"
)

// Ask opens the prompt for a command's value, or with "" the command line.
func (m *model) Ask(command string) {
	completer := complete.Completer{
		Commands:  m.Vocabulary,
		Arguments: func(name string) iter.Seq2[string, string] { return m.Summary.Arguments[name] },
	}
	m.Prompt = prompt.New(command, func(text string) []prompt.Completion { return completer.Complete(command, text) })
}

// edit passes a key to the prompt. Backspace on an empty line closes it.
func (m *model) edit(k tea.KeyPressMsg) {
	if m.Prompt.Text() == "" && (k.Code == tea.KeyBackspace || k.Code == 'h' && k.Mod == tea.ModCtrl) {
		m.Prompt = nil
	} else {
		m.Prompt.Edit(k)
	}
}

func (m *model) submit() {
	command, line := m.Prompt.Command, strings.TrimSpace(m.Prompt.Text())
	m.Prompt = nil
	switch {
	case line == "":
	case command != "":
		m.execute(command + " " + line)
	default:
		m.history = append(slices.DeleteFunc(m.history, func(earlier string) bool { return earlier == line }), line)
		m.execute(line)
	}
}
