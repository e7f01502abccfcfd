package observe

import (
	"fmt"
	"math"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/chart"
	"github.com/quantscope/quantscope/tui/panel"
)

func (s *scene) racePanel() panel.Block {
	if len(s.charts.Race) == 0 {
		return panel.Block{}
	}
	title := "Race"
	if since := s.charts.Race[0].Since; since > 0 { // the lab's own observer may have seen more, and then differs
		title += fmt.Sprintf(" from batch %d", since)
	}
	if s.Sets() > 1 { // the racers have one range each, whatever the lab has
		title += " · per tensor"
	}
	return panel.Panel{
		Name: "race", Title: title, Notes: []string{"SQNR in dB, ★ the best", "SQNR in dB"}, Hints: []panel.Hint{{Key: "R", Does: "ends it"}},
		Width: 56, Height: max(len(s.charts.Race), 2) + 5, Text: true, Draw: s.drawRace,
	}.Block()
}

func (s *scene) drawRace(r canvas.Rect) {
	const scoreWidth = 9
	racers := s.charts.Race
	if slices.ContainsFunc(racers, func(at tensor.Racer) bool { return !math.IsNaN(at.HeldOut) }) {
		var heldOut canvas.Rect
		heldOut, r = r.CutRight(scoreWidth)
		s.drawScores(heldOut, "held-out", func(at tensor.Racer) float64 { return at.HeldOut })
	}
	current, r := r.CutRight(scoreWidth - 1)
	s.drawScores(current, "batch", func(at tensor.Racer) float64 { return at.SQNR })

	header, r := r.CutTop(1)
	s.Canvas.Text(header, " observer and its range of x", canvas.Muted.Bold())
	ranges := chart.Ranges{Axis: raceAxis(racers), Rules: []chart.Rule{{At: 0, Style: canvas.Faint}}}
	for _, racer := range racers {
		bar := chart.Bar{Lo: racer.Range.Lo, Hi: racer.Range.Hi, Label: racer.Method.String(), Style: canvas.Series(int(racer.Method))}
		switch axis := ranges.Axis; {
		case racer.Range.Empty():
			bar.Lo, bar.Hi = math.NaN(), math.NaN()
		case r.W >= 54:
			bar.Note = fmt.Sprintf("%7s to %-6s", panel.Number(bar.Lo), panel.Number(bar.Hi))
		case axis.Min == axis.Max:
		case bar.Hi > axis.Max:
			bar.Note = panel.Number(bar.Hi)
		case bar.Lo < axis.Min:
			bar.Note = panel.Number(bar.Lo)
		}
		ranges.Bars = append(ranges.Bars, bar)
	}
	ranges.Draw(s.Canvas, r)
}

// raceAxis lets the ranges that an outlier has stretched run off its end, since
// the others would shrink to dots beside them.
func raceAxis(racers []tensor.Racer) chart.Axis {
	const stretched = 8 // times the shortest
	shortest := math.Inf(1)
	for _, racer := range racers {
		if length := racer.Range.Hi - racer.Range.Lo; length > 0 {
			shortest = min(shortest, length)
		}
	}
	var lo, hi float64
	cut := false
	for _, racer := range racers {
		switch r := racer.Range; {
		case r.Empty():
		case r.Hi-r.Lo > stretched*shortest:
			cut = true
		default:
			lo, hi = min(lo, r.Lo), max(hi, r.Hi)
		}
	}
	if !cut {
		return chart.Axis{Zero: true}
	}
	return chart.Axis{Min: lo - (hi-lo)/5, Max: hi + (hi-lo)/5}
}

// drawScores writes a column of SQNRs. Those that read the same as the best share the win.
func (s *scene) drawScores(r canvas.Rect, title string, of func(tensor.Racer) float64) {
	best := math.Inf(-1)
	for _, racer := range s.charts.Race {
		if of(racer) > best {
			best = of(racer)
		}
	}
	_, r = r.CutRight(1)
	s.Canvas.TextRight(r, title, canvas.Muted.Bold())
	for i, racer := range s.charts.Race {
		score := canvas.Text.Span(panel.Decibels(of(racer)))
		if score.Text == panel.Decibels(best) {
			score = canvas.Good.Bold().Span("★ " + score.Text)
		}
		s.Canvas.Line(r.Row(i+1), canvas.Right, score)
	}
}
