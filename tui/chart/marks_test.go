package chart

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Each point is a capital letter, and its label that letter in small.
func TestALabelTouchesOnlyItsOwnMarker(t *testing.T) {
	const width = 5
	random, labels := rand.New(rand.NewPCG(5, 6)), 0
	for range 300 {
		plot := Plot{X: Axis{Max: 1}, Y: Axis{Max: 1}}
		for i := range 1 + random.Int32N(26) {
			plot.Points = append(plot.Points, Point{X: random.Float64(), Y: random.Float64(), Glyph: 'A' + i, Label: strings.Repeat(string('a'+i), width)})
		}
		c, f := draw(plot, Gutter+40, 10)
		markersBy := func(x, y, reach int) (markers string) {
			for row := y - 1; row <= y+1; row++ {
				beyond := reach - max(row-y, y-row)
				for column := x - beyond; column < x+width+beyond; column++ {
					if glyph := glyphAt(c, column, row); 'A' <= glyph && glyph <= 'Z' {
						markers += string(glyph)
					}
				}
			}
			return markers
		}
		for _, p := range plot.Points {
			for y := f.Plot.Y; y < f.Plot.Bottom(); y++ {
				before, _, found := strings.Cut(plotRow(c, f, y), p.Label)
				if !found {
					continue
				}
				labels++
				x := f.Plot.X + len(before)
				nearest := markersBy(x, y, 2)
				if nearest == "" {
					nearest = markersBy(x, y, 3)
				}
				if nearest != string(p.Glyph) {
					t.Fatalf("%s is by the markers %q in\n%s", p.Label, nearest, c.Plain())
				}
			}
		}
	}
	if labels < 1000 {
		t.Errorf("only %d labels were drawn", labels)
	}
}

func TestALabelOffItsRowIsNotInLineWithAnotherMarker(t *testing.T) {
	// The left end of its row and its neighbour leave the label only the rows above and below.
	at := func(column, row float64) Point { return Point{X: column + 0.5, Y: row} }
	points := []Point{at(2, 0), at(5, 0), at(7, 1), at(7, -1)}
	points[0].Label = "own"
	for n, want := range map[int]bool{2: true, 4: false} {
		c, _ := draw(Plot{X: Axis{Max: 40}, Y: Axis{Min: -1.5, Max: 1.5}, Marks: Marks{Points: points[:n]}}, Gutter+40, 5)
		if strings.Contains(c.Plain(), "own") != want {
			t.Errorf("the label should show: %v\n%s", want, c.Plain())
		}
	}
}
