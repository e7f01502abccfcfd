package tui

import (
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/lab"
)

// modelKeys give the arrows to the table, which is what a hand expects of one.
func modelKeys() []Key {
	const page, all = 10, 1 << 30
	moving := func(rows int) func(*model, int) {
		return func(m *model, direction int) { m.selectTensor(direction * rows) }
	}
	keys := group("Model view", inLab,
		key("↑ ↓  [ ]", "Select a tensor.", moving(1), "up", "down", "[", "]").hinted(0, "↑↓", "tensor"),
		key("pgup pgdn", "Move by ten tensors.", moving(page), "pgup", "pgdown"),
		key("home end", "Go to either end.", moving(all), "home", "end"),
		key("enter", "Open it in the lab; 6 leads back.", plain((*model).openTensor), "enter", "ctrl+j"),
		key("shift+↑ ↓", "Choose a knob.", (*model).choose, "shift+up", "shift+down").hinted(2, "shift+↑↓", "knob"),
		key("/", "Filter by name.", plain(func(m *model) { m.ask("filter") })),
		key("\\", "Drop the filter.", plain(func(m *model) { m.do(lab.SetAction("filter", lab.NoFilter)) })),
		key("s", "Sort by the next column.", plain(func(m *model) { m.do(lab.TurnAction("sort", 1, false)) })).hinted(3, "s", "sort"),
		key("S", "Turn the order round.", turning("reverse")),
		key("w", "Jump to the worst tensor.", plain((*model).selectWorstTensor)).hinted(6, "w", "worst"),
		key("< >", "Use the next smaller or better trade-off.", (*model).useTrade, "<", ">").hinted(4, "< >", "trade"),
		key("{ }", "Use the shoot-out's previous or next choice.", (*model).useChoice, "{", "}"),
		key("v", "Judge by the whole, or by the median row.", turning("judge")),
		key("space", "Stop or resume the survey.", turning("survey")).hinted(5, "space", "stop/go"),
	)
	for i := range keys {
		keys[i] = keys[i].onlyIn(lab.ModelView)
	}
	return keys
}

// selectedRow is ahead of the snapshot while a selection is on its way. It is -1 without a table.
func (m *model) selectedRow() int {
	charts := m.snapshot.Model
	if charts == nil {
		return -1
	}
	if row := slices.IndexFunc(charts.Tensors, func(t *checkpoint.Tensor) bool { return lab.TensorWord(t.Name) == m.preview.Tensor }); row >= 0 {
		return row
	}
	return charts.Selected
}

func (m *model) selectTensor(by int) {
	if row := m.selectedRow(); row >= 0 && !m.snapshot.Model.Single {
		tensors := m.snapshot.Model.Tensors
		m.do(lab.SelectTensor(tensors[min(max(row+by, 0), len(tensors)-1)].Name))
	}
}

func (m *model) selectWorstTensor() {
	if charts := m.snapshot.Model; charts != nil && !charts.Single && charts.Total.Worst != nil {
		m.do(lab.SelectTensor(charts.Total.Worst.Name))
	}
}

func (m *model) openTensor() {
	open := lab.Action{Verb: lab.OpenTensor}
	if row := m.selectedRow(); row >= 0 && !m.snapshot.Model.Single {
		open.Arg = lab.TensorWord(m.snapshot.Model.Tensors[row].Name)
	}
	m.do(open)
}

// holdTensor keeps the selection on the tensor being mended, as the ranking changes.
func (m *model) holdTensor() {
	if row := m.selectedRow(); row >= 0 && !m.snapshot.Model.Single {
		m.do(lab.SelectTensor(m.snapshot.Model.Tensors[row].Name))
	}
}

func (m *model) useTrade(direction int) {
	if trade, ok := m.snapshot.NextTrade(direction); ok {
		m.do(lab.Action{Verb: lab.Use, Arg: trade.String()})
	}
}

func (m *model) useChoice(direction int) {
	if charts := m.snapshot.Model; charts != nil && charts.Shootout.Placed() {
		trials := charts.Shootout.Trials
		m.do(lab.Action{Verb: lab.Use, Arg: trials[min(max(m.snapshot.ShootoutPlace()+direction, 0), len(trials)-1)].String()})
	}
}
