package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"github.com/quantscope/quantscope/tui/canvas"
)

type drawer interface {
	Draw(*canvas.Canvas, canvas.Rect) Frame
}

func draw(d drawer, w, h int) (*canvas.Canvas, Frame) {
	c := canvas.New(w, h)
	return c, d.Draw(c, c.Bounds())
}

func glyphAt(c *canvas.Canvas, x, y int) rune {
	glyph, _ := c.At(x, y)
	return glyph
}

func plotRow(c *canvas.Canvas, f Frame, y int) string {
	var row []rune
	for x := f.Plot.X; x < f.Plot.Right(); x++ {
		row = append(row, glyphAt(c, x, y))
	}
	return string(row)
}

func wantText(t *testing.T, c *canvas.Canvas, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(c.Plain(), text) {
			t.Errorf("no %q in\n%s", text, c.Plain())
		}
	}
}

// awkward makes charts out of the numbers that break arithmetic.
type awkward struct{ *rand.Rand }

func (a awkward) number() float64 {
	special := []float64{0, 1, 1 + 1e-15, 1 + 1e-9, math.NaN(), math.Inf(1), 1e38, 1e-40, math.MaxFloat64, 5e-324}
	if a.IntN(2) == 0 {
		return a.NormFloat64() * 5
	}
	return special[a.IntN(len(special))] * float64(1-2*a.IntN(2))
}

func (a awkward) numbers() []float64 {
	var values []float64
	for range a.IntN(7) {
		values = append(values, a.number())
	}
	return values
}

func (a awkward) flip() bool { return a.IntN(2) == 0 }

func (a awkward) axis() Axis {
	axis := Axis{Name: []string{"", "x", "a long name 日本語"}[a.IntN(3)], Log: a.flip(), Zero: a.flip(), Integer: a.flip()}
	if a.flip() {
		axis.Min, axis.Max = a.number(), a.number()
	}
	return axis
}

func (a awkward) keep() *Range {
	if a.flip() {
		return nil
	}
	return &Range{a.number(), a.number()}
}

func (a awkward) marks() Marks {
	rules := []Rule{{At: a.number(), Label: "rule"}}
	return Marks{
		Points: []Point{{X: a.number(), Y: a.number(), Label: "point"}}, Vertical: rules, Horizontal: rules,
		Shades: []Shade{{Lo: a.number(), Hi: a.number(), Label: "shade", Style: canvas.Clipped}},
		Events: []Event{{At: a.number()}},
	}
}

func (a awkward) data() Data {
	d := Data{Counts: a.numbers(), Lo: a.number(), Hi: a.number()}
	for _, v := range a.numbers() {
		d.Spikes = append(d.Spikes, Spike{v, a.number(), a.number()})
	}
	return d
}

func (a awkward) drawAll(c *canvas.Canvas, r canvas.Rect) {
	plot := Plot{X: a.axis(), Y: a.axis(), Marks: a.marks(), Bands: []Band{{"band", a.numbers(), a.numbers(), a.numbers(), canvas.Grid, a.keep()}}}
	ranges := Ranges{Axis: a.axis(), Upright: a.flip(), Index: "channel", Rules: a.marks().Vertical}
	for _, v := range a.numbers() {
		plot.Series = append(plot.Series, Series{
			Name: "series", X: a.numbers(), Y: a.numbers(), Stroke: Stroke(a.IntN(6)), Steps: a.flip(), Jump: v, Keep: a.keep(), Wash: a.flip(),
		})
		ranges.Bars = append(ranges.Bars, Bar{v, a.number(), "a label", "a note", canvas.Input, a.flip()})
	}
	plot.Draw(c, r)
	ranges.Draw(c, r).BarAt(a.IntN(50), a.IntN(24))
	Trend{X: a.axis(), Y: a.axis(), Values: a.numbers(), At: a.numbers(), Marks: a.marks()}.Draw(c, r)
	Histogram{
		X: a.axis(), Y: a.axis(), Data: a.data(), Ghost: a.data(), Keep: a.keep(), Levels: a.numbers(),
		Vertical: a.marks().Vertical, Below: a.number(), Above: a.number(),
	}.Draw(c, r)
}

func TestAnyInputStaysInsideAnyRect(t *testing.T) {
	a := awkward{rand.New(rand.NewPCG(1, 2))}
	c := canvas.New(50, 24)
	for i := range 3000 {
		c.ASCII = i%4 == 0
		r := canvas.Rect{X: 3, Y: 2, W: a.IntN(45), H: a.IntN(1 + a.IntN(21))}
		c.Reset(50, 24)
		a.drawAll(c, r)
		for y := range 24 {
			for x := range 50 {
				if glyph, style := c.At(x, y); !r.Contains(x, y) && (glyph != ' ' || style != canvas.Text) {
					t.Fatalf("case %d: drew at %d,%d outside %v\n%s", i, x, y, r, c.Plain())
				}
			}
		}
	}
}

func TestTicksAreTrueAndApart(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1500 {
		size := math.Pow(10, random.Float64()*78-40)
		axis := Axis{Min: size * random.NormFloat64()}
		axis.Max = axis.Min + size*math.Pow(10, 1-6*random.Float64())
		if random.IntN(3) == 0 {
			axis = Axis{Log: true, Min: size, Max: size * math.Pow(10, 0.1+12*random.Float64())}
		}
		s := extent{Axis: axis}.scale()
		for _, r := range []ruler{xRuler(30 + random.IntN(150)), yRuler(6 + random.IntN(40))} {
			ticks, note := s.ticks(r)
			base, unit := 0.0, 1.0
			if number, ok := strings.CutPrefix(note, "from "); ok {
				base, _ = strconv.ParseFloat(number, 64)
			} else if number, ok := strings.CutPrefix(note, "×"); ok {
				unit, _ = strconv.ParseFloat(number, 64)
			}
			if len(ticks) == 0 || !r.fits(ticks) {
				t.Fatalf("%g…%g in %d: ticks %v", s.lo, s.hi, r.slots, ticks)
			}
			for _, tick := range ticks {
				v, err := strconv.ParseFloat(tick.label, 64)
				if at := s.position(base+v*unit) * float64(r.slots); err != nil || math.Abs(at-float64(tick.slot)-0.5) > 0.501 {
					t.Fatalf("%g…%g: %v %s belongs at %g", s.lo, s.hi, tick, note, at)
				}
			}
		}
	}
}

func TestFittedAxesHoldTheDataAndTickEvenly(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		var e extent
		e.add(random.NormFloat64()*10, random.NormFloat64()*10)
		rows := 6 + random.IntN(40)
		s := e.onRows(rows)
		if ticks, _ := s.ticks(yRuler(rows)); s.lo > e.lo || s.hi < e.hi || len(ticks) < 2 || !evenlySpaced(ticks) {
			t.Fatalf("%g…%g on %d rows: range %g…%g, ticks %v", e.lo, e.hi, rows, s.lo, s.hi, ticks)
		}
	}
}

func TestShortenedLabelsAlwaysShowTheirNote(t *testing.T) {
	for _, name := range []string{"", "scale"} {
		c, _ := draw(Trend{Y: Axis{Name: name}, Values: []float64{1000.001, 1000.002}}, 50, 12)
		wantText(t, c, "from 1000.00")
		c, _ = draw(Trend{Y: Axis{Name: name}, Values: []float64{-1.2e-40, -1.6e-40}}, 50, 12)
		wantText(t, c, "×1e-40", "-1.4┤")
	}
}

func TestFramesLineUpAndMapBothWays(t *testing.T) {
	x := Axis{Min: -4, Max: 4}
	_, f := draw(Histogram{X: x, Data: Data{Counts: []float64{1e9}, Hi: 1}}, 61, 12)
	_, other := draw(Plot{X: x, Y: Axis{Log: true, Min: 1e-30, Max: 1}}, 61, 12)
	if f.Plot != other.Plot || f.Plot.X != Gutter {
		t.Errorf("plots at %v and %v", f.Plot, other.Plot)
	}
	for column := f.Plot.X; column < f.Plot.Right(); column++ {
		if back, ok := f.Column(f.XAt(column)); back != column || !ok {
			t.Errorf("column %d maps back to %d", column, back)
		}
	}
	for row := other.Plot.Y; row < other.Plot.Bottom(); row++ {
		if back, ok := other.Row(other.yAt(row)); back != row || !ok {
			t.Errorf("row %d maps back to %d", row, back)
		}
	}
	if _, ok := f.Column(4.1); ok {
		t.Error("4.1 is on an axis that ends at 4")
	}
}

func TestFlatDataDrawsFlat(t *testing.T) {
	bins := Data{Counts: slices.Repeat([]float64{100}, 2048), Hi: 1}
	var spikes Data
	for i := range 256 {
		spikes.Spikes = append(spikes.Spikes, Spike{Value: float64(i) / 255, Count: 100})
	}
	for width := 1; width < 200; width++ {
		for _, d := range []Data{bins, spikes, {Counts: []float64{5, 5, 5}, Hi: 1}} {
			bars := d.columns(newScale(Axis{}, 0, 1), width, nil, nil).bars
			for i, b := range bars {
				if b.count == 0 || math.Abs(b.count/bars[0].count-1) > 1e-6 {
					t.Fatalf("width %d: column %d holds %g, column 0 %g", width, i, b.count, bars[0].count)
				}
			}
		}
	}
}

func TestOneOutlierInAMillionShows(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		w, h, at := 20+random.IntN(150), 5+random.IntN(30), 1000+random.IntN(1048)
		counts := make([]float64, 2048)
		counts[0], counts[at] = 1e6, 1
		c, f := draw(Histogram{Data: Data{Counts: counts, Hi: 2048}}, w, h)
		if x, _ := f.Column(float64(at) + 0.5); glyphAt(c, x, f.Plot.Bottom()-1) != '▁' {
			t.Fatalf("histogram lost bin %d\n%s", at, c.Plain())
		}

		values := make([]float64, 2048)
		values[at], values[at-1] = 9, -9
		for _, d := range []drawer{Trend{Values: values}, Plot{Series: []Series{{Y: values, Stroke: Dotted}}}} {
			c, f := draw(d, w, h+4)
			for _, i := range []int{at, at - 1} {
				x, _ := f.Column(float64(i))
				if y, _ := f.Row(values[i]); glyphAt(c, x, y) == ' ' {
					t.Fatalf("%T lost the spike at %d\n%s", d, i, c.Plain())
				}
			}
		}
	}
}

func TestHistogramSaysWhatIsClippedOrOutOfView(t *testing.T) {
	c, _ := draw(Histogram{
		X: Axis{Min: -2, Max: 2}, Data: Data{Counts: slices.Repeat([]float64{10}, 80), Lo: -4, Hi: 4},
		Y: Axis{Max: 20}, Above: 50, Keep: &Range{-1, 9}, Levels: []float64{-1, 0, 1, 3},
	}, Gutter+40, 10)
	wantText(t, c, "◀ 200", "250 ▶", strings.Repeat("▓", 10)+"█", strings.Repeat("×", 10)+"┴─────────┴", "─▶")
}

func TestCloseSpikesStayApart(t *testing.T) {
	h := Histogram{X: Axis{Min: -1, Max: 16}}
	for i := range 16 {
		h.Spikes = append(h.Spikes, Spike{Value: float64(i), Count: 100})
	}
	c, f := draw(h, Gutter+23, 8)
	if row := plotRow(c, f, f.Plot.Bottom()-1); strings.Count(row, "▌")+strings.Count(row, "▐") != 16 || strings.Contains(row, "▐▌") {
		t.Errorf("16 spikes drawn as %q", row)
	}
}

func TestGapsAndJumpsAreNotJoined(t *testing.T) {
	c, f := draw(Plot{Series: []Series{{Y: []float64{0, 0, math.NaN(), 0, 0}}}}, 47, 8)
	x, _ := f.Column(2)
	if y, _ := f.Row(0); glyphAt(c, x, y) != ' ' || glyphAt(c, f.Plot.X, y) == ' ' {
		t.Errorf("no gap at NaN\n%s", c.Plain())
	}
	c, f = draw(Plot{Series: []Series{{Y: []float64{0, 0, 8, 8}, Jump: 5}}}, 47, 12)
	if y, _ := f.Row(4); strings.TrimSpace(plotRow(c, f, y)) != "" {
		t.Errorf("a jump is joined\n%s", c.Plain())
	}
}

func TestStaircaseIsClippedOutsideKeep(t *testing.T) {
	c, f := draw(Plot{Series: []Series{{
		X: []float64{-4, 0, 4}, Y: []float64{0, 1, 1}, Steps: true, Keep: &Range{-2, 2}, Style: canvas.Output,
	}}}, 47, 12)
	for _, p := range []Point{{X: -3.7, Style: canvas.Clipped}, {X: -1, Style: canvas.Output}, {X: 0, Y: 0.5, Style: canvas.Output}, {X: 3.9, Y: 1, Style: canvas.Clipped}} {
		x, _ := f.Column(p.X)
		y, _ := f.Row(p.Y)
		if _, style := c.At(x, y); style.Role() != p.Style {
			t.Errorf("at %g, %g: role %d, want %d\n%s", p.X, p.Y, style.Role(), p.Style, c.Plain())
		}
	}
}

func TestSeriesDifferWithoutColour(t *testing.T) {
	var p Plot
	for i := range 7 {
		p.Series = append(p.Series, Series{Name: "s", Y: []float64{float64(i), float64(i)}})
	}
	for _, ascii := range []bool{false, true} {
		samples := map[string]bool{}
		for _, k := range p.legend(&canvas.Canvas{ASCII: ascii}, p.seriesMarks()) {
			samples[k.sample] = true
		}
		if len(samples) != 7 {
			t.Errorf("ascii %v: samples %v", ascii, samples)
		}
	}
	c, f := draw(p, 60, 20)
	if y, _ := f.Row(1); !strings.Contains(plotRow(c, f, y), "◆") {
		t.Errorf("the second series has no tag\n%s", c.Plain())
	}
}

func TestRangesShowAndFindTheSelectedBar(t *testing.T) {
	g := Ranges{Bars: make([]Bar, 500)}
	for i := range g.Bars {
		g.Bars[i] = Bar{Lo: -1, Hi: 1, Label: strconv.Itoa(i)}
	}
	g.Bars[321].Hi, g.Bars[321].Selected = 10, true
	for _, g.Upright = range []bool{false, true} {
		c := canvas.New(60, 12)
		f, found := g.Draw(c, c.Bounds()), 0
		for y := range 12 {
			for x := range 60 {
				switch glyphAt(c, x, y) {
				case '▸':
					found, _ = f.BarAt(x, y)
				case '▲':
					found, _ = f.BarAt(x, y-1)
				}
			}
		}
		if found != 321 {
			t.Errorf("the pointer is at bar %d\n%s", found, c.Plain())
		}
	}
}

// BenchmarkScreen draws and renders four charts on a 200×50 screen.
func BenchmarkScreen(b *testing.B) {
	bell, wave := make([]float64, 2048), make([]float64, 512)
	for i := range bell {
		bell[i] = 1000 * math.Exp(-math.Pow(float64(i-1024)/300, 2))
		wave[i/4] = math.Sin(float64(i) / 80)
	}
	histogram := Histogram{Data: Data{Counts: bell, Lo: -4, Hi: 4}, Keep: &Range{-2, 2}, Style: canvas.Input}
	c := canvas.New(200, 50)
	halves := c.Bounds().Columns(1, 1)
	left, right := halves[0].Rows(1, 1), halves[1].Rows(1, 1)
	b.ReportAllocs()
	for b.Loop() {
		c.Reset(200, 50)
		histogram.Draw(c, c.Box(left[0], canvas.Box{Title: "Input"}))
		histogram.Draw(c, c.Box(left[1], canvas.Box{Title: "Output"}))
		Plot{Series: []Series{{Y: wave}}}.Draw(c, c.Box(right[0], canvas.Box{Title: "Plot"}))
		Trend{Values: wave}.Draw(c, c.Box(right[1], canvas.Box{Title: "Trend"}))
		c.ANSI(canvas.Theme{Profile: colorprofile.TrueColor})
	}
}

func TestAHeldAxisMovesOnlyWhenItMust(t *testing.T) {
	held := new(Range)
	drawn := func(top float64) Range {
		c := canvas.New(40, 12)
		return Plot{Y: Axis{Held: held}, Series: []Series{{Y: []float64{0, top}}}}.Draw(c, c.Bounds()).yRange()
	}
	first := drawn(10)
	if got := drawn(5); got != first {
		t.Errorf("data half as tall moved the axis from %v to %v", first, got)
	}
	if got := drawn(100); got.Hi < 100 {
		t.Errorf("the axis %v does not hold 100", got)
	}
	if got := drawn(1); got.Hi > 4 {
		t.Errorf("1 is lost on the axis %v", got)
	}
}

func TestGivenTicksAreTheOnlyOnes(t *testing.T) {
	c := canvas.New(30, 12)
	Plot{Y: Axis{Min: 0, Max: 10, Ticks: []float64{7, 7.01, 2, 99}}}.Draw(c, c.Bounds())
	if text := c.Plain(); strings.Count(text, "┤") != 2 || !strings.Contains(text, " 7┤") || !strings.Contains(text, " 2┤") {
		t.Errorf("want ticks at 7 and 2:\n%s", text)
	}
}

func TestThePointerIsUnderTheSelectedBar(t *testing.T) {
	for _, n := range []int{3, 20, 33, 100, 1000} {
		for selected := range n {
			bars := make([]Bar, n)
			bars[selected] = Bar{Hi: 1, Selected: true}
			c := canvas.New(40, 8)
			f := Ranges{Bars: bars, Upright: true}.Draw(c, c.Bounds())
			x := f.BarColumn(selected)
			pointer, _ := c.At(x, f.Plot.Bottom())
			if at, _ := f.BarAt(x, f.Plot.Y); at != selected || pointer != '▲' {
				t.Fatalf("bar %d of %d: column %d has bar %d and %q", selected, n, x, at, pointer)
			}
		}
	}
}

// yAt is the value in the middle of a screen row.
func (f Frame) yAt(row int) float64 {
	return f.y.value((float64(f.Plot.Bottom()-row) - 0.5) / float64(max(f.Plot.H, 1)))
}

// yRange is the range of the y axis, as fixed or fitted.
func (f Frame) yRange() Range { return Range{f.y.lo, f.y.hi} }
