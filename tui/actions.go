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
	"github.com/quantscope/quantscope/tui/screen"
)

// The model's exported methods, beyond Bubble Tea's, are what a view's keys and the mouse can ask of it.
var (
	_ panel.Shell     = (*model)(nil)
	_ screen.Controls = (*model)(nil)
)

func (m *model) Snapshots() (shown, preview *lab.Snapshot) { return m.Snapshot, m.Preview }

func (m *model) Step(a *panel.Activity, steps int) {
	m.Pause()
	m.step(a, steps, false)
}

// Choose selects the knob before or after the selected one, going round.
func (m *model) Choose(direction int) {
	var names []string
	for _, row := range m.KnobRows() {
		if row.Setting.Name != "" {
			names = append(names, row.Setting.Name)
		}
	}
	if allowed := m.AllowedKnobs(); allowed != nil {
		names = allowed
	}
	if len(names) > 0 {
		m.selectKnob(names[(slices.Index(names, m.Knob)+direction+len(names))%len(names)])
	}
}

func (m *model) selectKnob(name string) { m.Knob, m.Explain = name, true }

func (m *model) turn(direction int, coarse bool) {
	if m.Knob != "" {
		m.Do(lab.TurnAction(m.Knob, direction, coarse))
	}
}

func (m *model) typeValue() {
	if setting := m.Selected(); setting.Kind == lab.Switch && setting.Choices == nil {
		m.turn(1, false)
		return
	}
	if m.Knob != "" {
		m.Ask(m.Knob)
	}
}

func (m *model) Open(view string) {
	if keeps := m.Views.Named(view).Keeps; keeps != nil && m.Activity != keeps && !m.onFeed() {
		m.Pause()
	}
	if view != m.Preview.State.View {
		m.Do(lab.SetAction("view", view))
	}
}

func (m *model) TurnPage(direction int) {
	// The views take the page modulo their number, which may not be known yet.
	const commonMultiple = 840
	if m.Sealed() {
		m.Notify("The other panels open once you submit.")
		return
	}
	if m.Highlight() != "" {
		m.draw()
		m.Page, m.Stage.PageTurned = m.placement.Page, true
		if m.Stage.Alone {
			return // to the page that the panel is on
		}
	}
	m.Page = (m.Page + direction + commonMultiple) % commonMultiple
}

// paste types into the prompt, or else takes the text for the data.
func (m *model) paste(text string) {
	m.Message, text = screen.Message{}, strings.TrimSpace(text)
	switch {
	case text == "":
	case m.Prompt != nil:
		m.Prompt.Edit(tea.PasteMsg{Content: text})
	case m.Question() != nil:
		if m.Question().Choices == nil {
			for _, r := range text {
				m.typeReply(string(r))
			}
		}
	case dataset.IsLiteral(text):
		m.Pager = nil
		m.Do(lab.SetAction("data", text))
	case strings.ContainsAny(text, "\r\n"):
		m.fail(errors.New("that paste is not data: paste a printed tensor([...]), a list [1, 2, 3], or the path of a file"))
	default:
		m.Pager = nil
		m.Do(lab.SetAction("data", complete.Path(text)))
	}
}

// ToggleKnobs goes between the view's few knobs and all of them.
func (m *model) ToggleKnobs() {
	m.AllKnobs, m.KnobTop = !m.AllKnobs, 0
	if few := m.FewKnobs(); !m.AllKnobs && !slices.Contains(few, m.Knob) {
		m.Knob = append(few, "")[0]
	}
}
