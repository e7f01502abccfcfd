package chart

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/tui/canvas"
)

// starts lists the half columns at which a run of ink begins in a row.
func starts(row string) (at []int) {
	halves := strings.NewReplacer("█", "##", "▌", "# ", "▐", " #", "▘", "# ", "▝", " #", "┴", "# ", "─", "  ", " ", "  ").Replace(row)
	for i := range halves {
		if halves[i] == '#' && (i == 0 || halves[i-1] == ' ') {
			at = append(at, i)
		}
	}
	return at
}

func TestEvenLevelsAreEvenToHalfAColumn(t *testing.T) {
	h := Histogram{X: Axis{Min: -1, Max: 16}}
	for i := range 16 {
		h.Spikes, h.Levels = append(h.Spikes, Spike{Value: float64(i), Count: 100}), append(h.Levels, float64(i))
	}
	for width := 17; width < 6*17; width++ {
		c, f := draw(h, Gutter+width, 8)
		for _, y := range []int{f.Plot.Bottom() - 1, f.Plot.Bottom()} {
			at, uneven := starts(strings.ReplaceAll(plotRow(c, f, y), "┬", " ")), 1
			if y == f.Plot.Bottom() && width >= 2*17 { // teeth on whole columns
				uneven = 2
			}
			var gaps []int
			for i := 1; i < len(at); i++ {
				gaps = append(gaps, at[i]-at[i-1])
			}
			if len(at) != 16 || slices.Max(gaps)-slices.Min(gaps) > uneven {
				t.Fatalf("gaps of %v half columns in\n%s", gaps, c.Plain())
			}
		}
	}
}

func TestLevelsAreTeethOnALineUnlessItWouldJoinThem(t *testing.T) {
	for levels, tooth := range map[int]string{2: "┴", 9: "┴", 11: "┴", 22: "┴", 30: "▘", 45: "┴", 60: "┴", 256: "╨"} {
		h := Histogram{X: Axis{Min: 0, Max: float64(levels)}}
		for i := range levels {
			h.Levels = append(h.Levels, float64(i)+0.5)
		}
		c, f := draw(h, Gutter+44, 8)
		row := plotRow(c, f, f.Plot.Bottom())
		if teeth := strings.Count(strings.ReplaceAll(row, "▝", "▘"), tooth); teeth != min(levels, 44) || strings.Contains(row, " ") != (tooth == "▘") {
			t.Errorf("%d levels are drawn as %q", levels, row)
		}
	}
}

func TestABandRunsOffAnAxisThatDoesNotFitIt(t *testing.T) {
	band := Band{Lo: []float64{-1, -1, -1}, Hi: []float64{1, 100, 1}, Fit: &Range{-1, 1}, Style: canvas.Input}
	c, f := draw(Plot{Bands: []Band{band}}, 40, 12)
	if f.yRange().Hi > 2 {
		t.Errorf("the axis is %v", f.yRange())
	}
	x, _ := f.Column(1)
	for y, _ := f.Row(-0.5); y >= f.Plot.Y; y-- {
		if _, style := c.At(x, y); style != style.On(canvas.Input) {
			t.Errorf("row %d has a hole\n%s", y, c.Plain())
		}
	}
}

func TestFloatingBarsAreWholeAndMeetAtZero(t *testing.T) {
	c := canvas.New(2, 12)
	f := Ranges{Upright: true, Bars: []Bar{{Lo: -0.01, Hi: 0.01}, {Lo: -22, Hi: 37}}}.Draw(c, c.Bounds())
	if y, _ := f.Row(0); plotRow(c, f.Frame, y) != "━█" {
		t.Errorf("at zero the bars are %q\n%s", plotRow(c, f.Frame, y), c.Plain())
	}
	top, _ := f.Row(37)
	foot, _ := f.Row(-22)
	for y := top; y < foot; y++ {
		if glyph := glyphAt(c, 1, y); glyph == ' ' || glyph != '█' && top < y {
			t.Errorf("the bar breaks in row %d\n%s", y, c.Plain())
		}
	}
}

func TestDecadesAreEvenlySpaced(t *testing.T) {
	for _, rows := range []int{9, 10, 13, 14, 17, 20, 30} {
		s := extent{Axis: Axis{Log: true, Min: 1e-3, Max: 10}}.onRows(rows)
		if ticks := s.labelled(s.powers(1, 1), s.label, rows); s.lo > 1e-3 || s.hi < 10 || !evenlySpaced(ticks) {
			t.Errorf("%d rows: %g…%g, ticks %v", rows, s.lo, s.hi, ticks)
		}
	}
}
