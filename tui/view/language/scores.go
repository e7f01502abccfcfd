package language

import (
	"strings"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

var scoreNames = []string{"perplexity", "KL", "top-1 same", "size"}

// othersWidth is what the names, the float side, the gaps and the margins take.
const othersWidth = 26

func scoreCells(s *language.Scores) []string {
	return []string{
		s.Perplexity().String(), s.KL().String(), s.Agreement().Percent().String() + " %", numfmt.Bytes(s.Bytes),
	}
}

func (s *scene) scoresPanel() panel.Block {
	scores := s.charts.Scores
	p := panel.Panel{Name: "scores", Title: "Scores", Width: 42, Height: len(scoreNames) + 3, Text: true}
	if scores != nil {
		tokens := numfmt.Plural(scores.Tokens, "token", "tokens")
		p.Notes = []string{tokens + " · ± the error of the mean", tokens}
	}
	if s.Pinned != nil {
		p.Notes = append([]string{"pinned: " + s.Pinned.Label}, p.Notes...)
	}
	p.Notes = s.notes([]string{language.Fitting, "scoring"}, p.Notes...)
	p.Draw = func(r canvas.Rect) {
		if scores == nil {
			s.sayWaiting(r)
			return
		}
		columns := []canvas.Column{{Width: 10}, panel.Figures("float", 10, 1), panel.Figures("quantized", 13, 0)}
		cells := [][]string{scoreNames, {scores.FloatPerplexity().String(), "", "", numfmt.Bytes(scores.FloatBytes)}, scoreCells(scores)}
		if kl := &cells[2][1]; canvas.Width(s.Spelled(*kl)) > r.W-othersWidth {
			*kl, _, _ = strings.Cut(*kl, " ±") // rather than lose the float side; the passage's note has it whole
		}
		if s.Pinned != nil {
			drop := 0
			if r.W < 48 { // it has no room beside the quantized side, and the side panel compares with it
				drop = 2
			}
			columns, cells = append(columns, panel.Figures("pinned", 15, drop)), append(cells, scoreCells(s.Pinned.Charts.(*language.Charts).Scores))
		}
		for i, column := range cells {
			for j := range column {
				columns[i].Width = max(columns[i].Width, canvas.Width(s.Spelled(column[j])))
			}
		}
		styles := []canvas.Style{canvas.Muted, sideStyles[0], sideStyles[1], canvas.Muted}
		wide := canvas.Rect{X: r.X - 1, Y: r.Y, W: r.W + 2, H: r.H} // it needs no room for a pointer or a scroll bar
		s.Canvas.Table(wide, canvas.Table{Columns: columns, Rows: len(scoreNames), Selected: -1,
			Cell: func(row, column int) canvas.Span { return styles[column].Span(s.Spelled(cells[column][row])) }})
		s.fade(r, scores.Stale)
	}
	return p.Block()
}
