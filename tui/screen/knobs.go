package screen

import (
	"math"
	"slices"
	"strconv"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

const AllKnobsKey = "K"

var Settings = feature.All.Settings

// SettingNamed returns the zero Setting if there is none of that name.
func SettingNamed(name string) lab.Setting {
	if i := slices.IndexFunc(Settings, func(s lab.Setting) bool { return s.Name == name }); i >= 0 {
		return Settings[i]
	}
	return lab.Setting{}
}

// KnobRow is a setting, or a section's heading.
type KnobRow struct {
	Setting lab.Setting
	heading string
}

// FewKnobs are a scenario's knobs, and then the view's own.
func (s *Screen) FewKnobs() []string {
	if s.Shown().Knobs != nil {
		return s.TaughtKnobs()
	}
	names := s.FeaturedKnobs(s.Preview.View)
	for _, name := range s.Views.Named(s.Preview.View).KnobsIn(s.Preview.State, s.Knob) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// KnobRows lists the few knobs, and on request all the others by section. The view has its tabs instead.
func (s *Screen) KnobRows() (rows []KnobRow) {
	few := s.FewKnobs()
	if s.AllKnobs { // in an order that holds still while they turn
		own := s.Views.Named(s.Preview.View).Knobs
		few = slices.DeleteFunc(few, func(name string) bool { return !slices.Contains(own, name) && !s.stresses(name) })
	}
	for _, name := range few {
		rows = append(rows, KnobRow{Setting: SettingNamed(name)})
	}
	section := ""
	for _, setting := range Settings {
		if !s.AllKnobs || setting.Name == "view" || slices.Contains(few, setting.Name) {
			continue
		}
		if setting.Section != section {
			section = setting.Section
			rows = append(rows, KnobRow{heading: section})
		}
		rows = append(rows, KnobRow{Setting: setting})
	}
	return rows
}

// knobList draws as many knobs as fit, with the selected one among them.
func (d *Drawing) knobList(r canvas.Rect) {
	rows := d.KnobRows()
	if (len(rows) < r.H || d.AllKnobs) && d.Stage == nil {
		var last canvas.Rect
		last, r = r.CutBottom(1)
		d.knobsKey(last)
	}
	selected := slices.IndexFunc(rows, func(row KnobRow) bool { return row.Setting.Name == d.Knob })
	top := scrolled(d.Screen.KnobTop, selected, r.H, len(rows))
	d.Placement.KnobTop = top

	edge := canvas.Rect{X: r.X, Y: r.Y, W: r.W + 1, H: r.H}
	d.Targets = append(d.Targets, Target{Rect: edge, Wheel: func(c Controls, direction int) { c.Choose(-direction) }})
	d.knobs(r, rows[top:])
	d.ScrollBar(edge, top, len(rows))
}

func (d *Drawing) knobsKey(row canvas.Rect) {
	text := " all settings"
	if d.AllKnobs {
		text = " fewer settings"
	}
	d.Line(row.Inset(1, 0), canvas.Left, canvas.Accent.Span(AllKnobsKey), canvas.Faint.Span(text))
	d.onClick(row, Controls.ToggleKnobs)
}

func (d *Drawing) knobs(r canvas.Rect, rows []KnobRow) {
	for i, row := range rows[:min(len(rows), r.H)] {
		switch line := r.Row(i); {
		case row.heading != "":
			rest := d.Text(line.Inset(1, 0), row.heading+" ", canvas.Faint.Bold())
			d.Fill(rest, '╌', canvas.Border.Dim(0.4))
		case row.Setting.Name != "":
			d.knobLine(line, row.Setting)
		}
	}
}

func (d *Drawing) knobLine(line canvas.Rect, setting lab.Setting) {
	name, value := setting.Name, safetext.Line(setting.Show(d.Preview.State))
	if x, err := strconv.ParseFloat(value, 64); setting.Value != nil && err == nil && math.Abs(x) < 0.001 { // a rate typed as 0.01/677 has 17 digits
		value = numfmt.Sig(x, 4)
	}
	nameStyle, valueStyle := d.knobStyles(setting, value)
	if own := d.Summary.Knobs[name]; own.Text != "" {
		value, valueStyle = own.Text, own.Style
	}
	d.Targets = append(d.Targets, Target{
		Rect:  line,
		Click: func(c Controls, x int) { c.Grab(name, x) },
		Wheel: func(c Controls, direction int) { c.TurnKnob(name, direction) },
	})
	_, room := line.CutLeft(1)
	room = d.Text(room, name, nameStyle)
	if name != d.Knob {
		d.TextRight(room.Inset(1, 0), value, valueStyle)
		return
	}
	arrow := 1
	if canvas.Width(value)+5 <= room.W {
		arrow = 2
	}
	up, room := room.CutRight(arrow)
	shown, room := room.CutRight(min(canvas.Width(value), room.W-arrow))
	down, _ := room.CutRight(arrow)
	d.Text(down, "◀", canvas.Accent)
	d.Text(shown, value, valueStyle)
	d.TextRight(up, "▶", canvas.Accent)
	d.Select(line)
	d.onClick(down, func(c Controls) { c.TurnKnob(name, -1) })
	d.onClick(up, func(c Controls) { c.TurnKnob(name, 1) })
}

func (d *Drawing) knobStyles(setting lab.Setting, shown string) (name, value canvas.Style) {
	selected := setting.Name == d.Knob
	own, coloured := d.Summary.Knobs[setting.Name]
	switch {
	case d.Preview.Unused(setting) != "" && selected:
		return canvas.Muted, canvas.Muted
	case d.forbids(setting.Name) && !setting.Display:
		return canvas.Faint.Dim(0.3), canvas.Faint
	case d.Preview.Unused(setting) != "":
		return canvas.Faint.Dim(0.3), canvas.Faint.Dim(0.3)
	case selected:
		return canvas.Text.Bold(), canvas.Accent.Bold()
	case d.stresses(setting.Name):
		return canvas.Text, canvas.Accent
	case coloured:
		return canvas.Muted, own.Style
	case setting.Kind == lab.Switch && shown == "on":
		return canvas.Muted, canvas.Good
	case shown == "off" || shown == "none":
		return canvas.Muted, canvas.Muted
	}
	return canvas.Muted, canvas.Text
}
