package tui

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// choose selects the knob before or after the selected one, going round.
func (m *model) choose(direction int) {
	var names []string
	for _, row := range m.knobRows(showsAllKnobs(m.width, m.height)) {
		if row.setting.Name != "" {
			names = append(names, row.setting.Name)
		}
	}
	if allowed := m.allowedKnobs(); allowed != nil {
		names = allowed
	}
	m.selectKnob(names[(slices.Index(names, m.knob)+direction+len(names))%len(names)])
}

func (m *model) selectKnob(name string) { m.knob, m.explain = name, true }

func (m *model) turn(direction int, coarse bool) { m.do(lab.TurnAction(m.knob, direction, coarse)) }

func (m *model) typeValue() {
	if setting := m.selected(); setting.Kind == lab.Switch && setting.Choices == nil {
		m.turn(1, false)
		return
	}
	m.ask(m.knob)
}

func (m *model) open(view string) {
	if view == lab.TrainView && m.activity != training && !m.onFeed() {
		m.pause()
	}
	if view != m.preview.View {
		m.do(lab.SetAction("view", view))
	}
}

func (m *model) turnPage(direction int) {
	// The views take the page modulo their number, which may not be known yet.
	const commonMultiple = 840
	if m.highlight() != "" {
		m.draw()
		m.page, m.stage.pageTurned = m.layout.page, true
		if m.stage.Alone {
			return // to the page that the panel is on
		}
	}
	m.page = (m.page + direction + commonMultiple) % commonMultiple
}

func (m *model) changeSpeed(direction int) {
	m.do(lab.TurnAction("speed", direction, false))
	m.notify(fmt.Sprintf("The stream plays at %s batches a second.", numfmt.Sig(m.preview.Speed, 3)))
}

func (m *model) shift(direction int) {
	way := "up"
	if direction < 0 {
		way = "down"
	}
	m.do(lab.Action{Verb: lab.Shift, Arg: way})
}

// race also opens the one view where a race can be seen.
func (m *model) race() {
	m.open(lab.ObserveView)
	m.do(lab.TurnAction("race", 1, false))
}

// move selects another value in the Inspect view, and another channel wherever
// channels are what the charts follow.
func (m *model) move(direction int, coarse bool) {
	what := "index"
	if view := m.preview.View; view == lab.ChannelsView || view != lab.InspectView && view != lab.GradientsView && m.snapshot.Sets() > 1 {
		what = "channel"
	}
	m.do(lab.TurnAction(what, direction, coarse))
}

func (m *model) findWorst() {
	what := "worst"
	switch view := m.preview.View; {
	case view == lab.ChannelsView:
		what = "worst-channel"
	case view != lab.GradientsView || m.snapshot.Sets() <= 1: // else the value's set is shown here
		m.open(lab.InspectView)
	}
	m.do(lab.Action{Verb: lab.Find, Arg: what})
}

// paste types into the prompt, or else takes the text for the data.
func (m *model) paste(text string) {
	m.message, text = message{}, strings.TrimSpace(text)
	switch {
	case text == "":
	case m.prompt != nil:
		m.prompt.Edit(tea.PasteMsg{Content: text})
	case lab.IsLiteral(text):
		m.pager = nil
		m.do(lab.SetAction("data", text))
	case strings.ContainsAny(text, "\r\n"):
		m.fail(errors.New("that paste is not data: paste a printed tensor([...]), a list [1, 2, 3], or the path of a file"))
	default:
		m.pager = nil
		m.do(lab.SetAction("data", droppedPath(text)))
	}
}

// droppedPath undoes what a terminal does to the path of a file dropped on it.
func droppedPath(text string) string {
	if address, err := url.Parse(text); err == nil && address.Scheme == "file" {
		return address.Path
	}
	if strings.HasPrefix(text, "/") {
		text = strings.ReplaceAll(text, `\ `, " ")
	}
	return typedPath(text)
}
