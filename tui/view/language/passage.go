package language

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// klLevel is 0 to 8, two for each power of ten: 0.01 is 2, and 1 is 6. The scale never moves.
func klLevel(kl float64) int {
	if math.IsNaN(kl) {
		return 8
	}
	return int(min(max(math.Floor(2*math.Log10(kl))+6, 0), 8))
}

var klStyles = [9]canvas.Style{
	canvas.Text, canvas.Text, canvas.Text, canvas.Text, canvas.Warning, canvas.Warning, canvas.Bad, canvas.Bad.Bold(), canvas.Bad.Bold(),
}

// word is a token in its place in the passage. token is -1 for the gap between windows.
type word struct {
	text        string
	token, last int // last differs if a character takes several tokens
	x, line     int
	kl          float64
}

// setPassage breaks the tokens from … to-1 into lines, between words where it can.
func (s *scene) setPassage(from, to, width int) (words []word) {
	c := s.charts
	inWindow := len(c.Tokens) / c.Windows
	for i := from; i < to; i++ {
		if i%inWindow == 0 {
			words = append(words, word{text: " …", token: -1, last: -1})
		}
		w := word{token: i, kl: c.Scores.Each[i].KL}
		for ; c.Tokens[i] == "" && i+1 < to && (i+1)%inWindow > 0; i++ {
			w.kl = max(w.kl, c.Scores.Each[i+1].KL)
		}
		w.text, w.last = s.shown(c.Tokens[i]), i
		words = append(words, w)
	}
	x, line := 0, 0
	for i := range words {
		w, need := &words[i], canvas.Width(words[i].text)
		for j := i + 1; strings.HasPrefix(w.text, " ") && j < len(words) && need < width/2 && !strings.HasPrefix(words[j].text, " "); j++ {
			need += canvas.Width(words[j].text)
		}
		if x > 0 && x+need > width {
			x, line = 0, line+1
		}
		if x == 0 && len(w.text) > 1 {
			w.text = strings.TrimPrefix(w.text, " ")
		}
		w.x, w.line, x = x, line, x+canvas.Width(w.text)
	}
	return words
}

func (s *scene) passagePanel() panel.Block {
	c := s.charts
	p := panel.Panel{
		Name: "passage", Title: "KL by token", Width: 44, Height: 6,
		Hints: []panel.Hint{{Key: "[ ]", Does: "token"}, {Key: "w", Does: "worst"}, {Key: "▂", Does: "0.01 ▄ 0.1 ▆ 1"}},
	}
	if scores := c.Scores; scores != nil {
		mean, tokens := scores.KL().String(), numfmt.Plural(scores.Tokens, "token", "tokens")
		p.Notes = []string{"mean " + mean + " over " + tokens, "mean " + mean + " · " + tokens, mean + " · " + tokens, mean}
	}
	p.Notes = s.notes([]string{language.Fitting, "scoring"}, p.Notes...)
	p.Draw = func(r canvas.Rect) {
		if c.Scores == nil {
			s.sayWaiting(r)
			return
		}
		s.drawPassage(r.Inset(1, 0))
		s.fade(r, c.Scores.Stale)
	}
	return p.Block()
}

// drawPassage stands a bar on each token, and turns a page when the selection leaves it.
func (s *scene) drawPassage(r canvas.Rect) {
	const chunk = 2048 // tokens that are set at once, however long the text
	c, lines := s.charts, max(r.H/2, 1)
	from := c.Token / chunk * chunk
	words := s.setPassage(from, min(from+chunk, len(c.Scores.Each)), r.W)
	selected := slices.IndexFunc(words, func(w word) bool { return w.last >= c.Token })
	top := words[selected].line / lines * lines
	placeOf := func(w word) canvas.Rect {
		return canvas.Rect{X: r.X + w.x, Y: r.Y + 2*(w.line-top) - (2*lines - min(r.H, 2*lines)), W: canvas.Width(w.text), H: 2}
	}
	for i, w := range words {
		if w.line < top || w.line >= top+lines {
			continue
		}
		at, level := placeOf(w), klLevel(w.kl)
		bar, text, style := at.Row(0), at.Row(1), klStyles[level]
		if w.token < 0 {
			style = canvas.Faint
		}
		s.Canvas.Text(text.Intersect(r), w.text, style)
		if len(w.text) > 1 && w.text[0] == ' ' {
			_, bar = bar.CutLeft(1)
			_, text = text.CutLeft(1)
		}
		if style == canvas.Text {
			style = canvas.Faint
		}
		if level > 0 {
			s.Canvas.Fill(bar.Intersect(r), s.Canvas.Block(level), style.Dim(0.3))
		}
		if i == selected {
			s.Canvas.Restyle(text.Intersect(r), canvas.Style.Reverse)
		}
	}
	s.AddListHotspot(r, func(x, y int) (int, bool) {
		i := slices.IndexFunc(words, func(w word) bool { return w.token >= 0 && placeOf(w).Contains(x, y) })
		return words[max(i, 0)].last, i >= 0 && r.Contains(x, y)
	}, c.Token, len(c.Scores.Each), 1, language.SelectToken)
}

// piece shows one token alone. Most start a word, so it is the others that are marked.
func (s *scene) piece(text string) string {
	word, starts := strings.CutPrefix(text, " ")
	switch {
	case strings.Trim(text, " ") == "":
		return strings.Repeat("␣", len(text))
	case !starts && strings.ContainsFunc(text[:1], func(r rune) bool { return r >= 'a' && r <= 'z' }):
		word = "…" + word
	}
	return s.shown(word)
}

func chance(p float64) string {
	switch {
	case math.IsNaN(p):
		return "nan"
	case p < 0.001:
		return "<0.1%"
	case p < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*p)
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

// leadUp returns the whole words before a token in its window, as many as fit.
func (s *scene) leadUp(token, width int) (fitting string) {
	c, text := s.charts, ""
	for i := token - 1; i >= token-token%(len(c.Tokens)/c.Windows); i-- {
		text = c.Tokens[i] + text
		words, starts := strings.CutPrefix(text, " ")
		if words = s.shown(words) + s.Spelled(" …"); canvas.Width(words) > width {
			break
		} else if starts {
			fitting = words
		}
	}
	return fitting
}

// predictionsOf returns the panel that both forms share.
func (s *scene) predictionsOf(width, height int, draw func(canvas.Rect, *language.Prediction)) panel.Panel {
	p, found := panel.Panel{Name: "predictions", Title: "Predictions", Width: width, Height: height}, s.charts.Prediction
	if found != nil {
		kl, actual := "KL "+numfmt.Padded(found.KL, 2), "for “"+s.piece(found.Actual.Piece)+"”"
		p.Notes = []string{fmt.Sprintf("token %d, %s · %s", found.Token, actual, kl), actual + " · " + kl, kl}
	}
	p.Draw = func(r canvas.Rect) {
		if found == nil {
			s.sayWaiting(r)
			return
		}
		draw(r.Inset(1, 0), found)
		s.fade(r, found.Stale)
	}
	return p
}

var sideNames = [2]string{"float", "quantized"}

// briefPredictionsPanel has a row for each side.
func (s *scene) briefPredictionsPanel() panel.Block {
	p := s.predictionsOf(44, 4, func(r canvas.Rect, found *language.Prediction) {
		const cellWidth, barsHeight = 13, 6
		if r.H >= barsHeight { // alone on its page
			s.drawPredictions(r, found)
			return
		}
		for side, top := range found.Top {
			label, row := r.Row(side).CutLeft(10)
			s.Canvas.Text(label, sideNames[side], sideStyles[side])
			n := min(max(row.W/cellWidth, 1), len(top))
			for i, cell := range row.Columns(slices.Repeat([]int{1}, n)...) {
				number := " " + chance(top[i].Probability[side])
				_, name := cell.CutRight(len(number) + 1)
				used := s.Canvas.Line(name, canvas.Left, candidateStyle(top[i], found).Span(s.piece(top[i].Piece)))
				_, rest := cell.CutLeft(used.W)
				s.Canvas.Text(rest, number, sideStyles[side])
			}
		}
	})
	p.Text = true
	return p.Block()
}

func candidateStyle(c language.Candidate, found *language.Prediction) canvas.Style {
	if c.ID == found.Actual.ID {
		return canvas.Text.Bold()
	}
	return canvas.Text
}

// predictionsPanel sets both sides' likeliest tokens against each other.
func (s *scene) predictionsPanel() panel.Block {
	return s.predictionsOf(40, 8, s.drawPredictions).Block()
}

func (s *scene) drawPredictions(r canvas.Rect, found *language.Prediction) {
	var rows []language.Candidate
	add := func(c language.Candidate) {
		if len(rows) < r.H-1 && !slices.ContainsFunc(rows, func(other language.Candidate) bool { return other.ID == c.ID }) {
			rows = append(rows, c)
		}
	}
	for i := range found.Top[0] {
		add(found.Top[0][i])
		add(found.Top[1][i])
		add(found.Actual)
	}
	slices.SortStableFunc(rows, func(a, b language.Candidate) int { return cmp.Compare(b.Probability[0], a.Probability[0]) })
	names, bars := r.CutLeft(min(r.W/3, 14))
	s.Canvas.Text(names.Row(0), s.leadUp(found.Token, names.W), canvas.Muted)
	for side, column := range bars.Columns(1, 1) {
		_, column = column.CutLeft(1)
		s.Canvas.Text(column.Row(0), sideNames[side], sideStyles[side])
		for i, c := range rows {
			number, bar := column.Row(i + 1).CutLeft(5)
			s.Canvas.TextRight(number, chance(c.Probability[side]), sideStyles[side])
			_, bar = bar.CutLeft(1)
			s.Canvas.Meter(bar, c.Probability[side], sideStyles[side])
		}
	}
	for i, c := range rows {
		name := s.piece(c.Piece)
		if c.ID == found.Actual.ID {
			name += " ✓"
		}
		s.Canvas.Text(names.Row(i+1), name, candidateStyle(c, found))
	}
}
