package tui

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/panel"
)

// The model's exported methods, beyond Bubble Tea's, are what a view's keys can ask of it.
var _ panel.Shell = (*model)(nil)

func (m *model) Snapshots() (shown, preview *lab.Snapshot) { return m.snapshot, m.preview }

func (m *model) Step(a *panel.Activity, steps int) {
	m.Pause()
	m.step(a, steps, false)
}

// Choose selects the knob before or after the selected one, going round.
func (m *model) Choose(direction int) {
	var names []string
	for _, row := range m.knobRows() {
		if row.setting.Name != "" {
			names = append(names, row.setting.Name)
		}
	}
	if allowed := m.allowedKnobs(); allowed != nil {
		names = allowed
	}
	if len(names) > 0 {
		m.selectKnob(names[(slices.Index(names, m.knob)+direction+len(names))%len(names)])
	}
}

func (m *model) selectKnob(name string) { m.knob, m.explain = name, true }

func (m *model) turn(direction int, coarse bool) {
	if m.knob != "" {
		m.Do(lab.TurnAction(m.knob, direction, coarse))
	}
}

func (m *model) typeValue() {
	if setting := m.selected(); setting.Kind == lab.Switch && setting.Choices == nil {
		m.turn(1, false)
		return
	}
	if m.knob != "" {
		m.Ask(m.knob)
	}
}

func (m *model) Open(view string) {
	if keeps := m.views.Named(view).Keeps; keeps != nil && m.activity != keeps && !m.onFeed() {
		m.Pause()
	}
	if view != m.preview.State.View {
		m.Do(lab.SetAction("view", view))
	}
}

func (m *model) turnPage(direction int) {
	// The views take the page modulo their number, which may not be known yet.
	const commonMultiple = 840
	if m.sealed() {
		m.Notify("The other panels open once you submit.")
		return
	}
	if m.highlight() != "" {
		m.draw()
		m.page, m.stage.pageTurned = m.placement.page, true
		if m.stage.Alone {
			return // to the page that the panel is on
		}
	}
	m.page = (m.page + direction + commonMultiple) % commonMultiple
}

// paste types into the prompt, or else takes the text for the data.
func (m *model) paste(text string) {
	m.message, text = message{}, strings.TrimSpace(text)
	switch {
	case text == "":
	case m.prompt != nil:
		m.prompt.Edit(tea.PasteMsg{Content: text})
	case m.question() != nil:
		if m.question().Choices == nil {
			for _, r := range text {
				m.typeReply(string(r))
			}
		}
	case dataset.IsLiteral(text):
		m.pager = nil
		m.Do(lab.SetAction("data", text))
	case strings.ContainsAny(text, "\r\n"):
		m.fail(errors.New("that paste is not data: paste a printed tensor([...]), a list [1, 2, 3], or the path of a file"))
	default:
		m.pager = nil
		m.Do(lab.SetAction("data", complete.Path(text)))
	}
}
