package tui

import (
	"slices"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

const allKnobsKey = "K"

var settings = feature.All.Settings

// settingNamed returns the zero Setting if there is none of that name.
func settingNamed(name string) lab.Setting {
	if i := slices.IndexFunc(settings, func(s lab.Setting) bool { return s.Name == name }); i >= 0 {
		return settings[i]
	}
	return lab.Setting{}
}

// knobRow is a setting, or a section's heading.
type knobRow struct {
	setting lab.Setting
	heading string
}

// fewKnobs are a scenario's knobs, and then the view's own.
func (s *screen) fewKnobs() []string {
	if s.shown().Knobs != nil {
		return s.taughtKnobs()
	}
	names := s.featuredKnobs(s.preview.View)
	for _, name := range s.views.Named(s.preview.View).KnobsIn(s.preview.State, s.knob) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// knobRows lists the few knobs, and on request all the others by section. The view has its tabs instead.
func (s *screen) knobRows() (rows []knobRow) {
	few := s.fewKnobs()
	if s.allKnobs { // in an order that holds still while they turn
		own := s.views.Named(s.preview.View).Knobs
		few = slices.DeleteFunc(few, func(name string) bool { return !slices.Contains(own, name) && !s.stresses(name) })
	}
	for _, name := range few {
		rows = append(rows, knobRow{setting: settingNamed(name)})
	}
	section := ""
	for _, setting := range settings {
		if !s.allKnobs || setting.Name == "view" || slices.Contains(few, setting.Name) {
			continue
		}
		if setting.Section != section {
			section = setting.Section
			rows = append(rows, knobRow{heading: section})
		}
		rows = append(rows, knobRow{setting: setting})
	}
	return rows
}

// toggleKnobs goes between the view's few knobs and all of them.
func (m *model) toggleKnobs() {
	m.allKnobs, m.knobTop = !m.allKnobs, 0
	if few := m.fewKnobs(); !m.allKnobs && !slices.Contains(few, m.knob) {
		m.knob = append(few, "")[0]
	}
}

// knobList draws as many knobs as fit, with the selected one among them.
func (d *drawing) knobList(r canvas.Rect) {
	rows := d.knobRows()
	if (len(rows) < r.H || d.allKnobs) && d.stage == nil {
		var last canvas.Rect
		last, r = r.CutBottom(1)
		d.knobsKey(last)
	}
	selected := slices.IndexFunc(rows, func(row knobRow) bool { return row.setting.Name == d.knob })
	top := scrolled(d.screen.knobTop, selected, r.H, len(rows))
	d.placement.knobTop = top

	edge := canvas.Rect{X: r.X, Y: r.Y, W: r.W + 1, H: r.H}
	d.targets = append(d.targets, target{Rect: edge, wheel: func(m *model, direction int) { m.Choose(-direction) }})
	d.knobs(r, rows[top:])
	d.ScrollBar(edge, top, len(rows))
}

func (d *drawing) knobsKey(row canvas.Rect) {
	text := " all settings"
	if d.allKnobs {
		text = " fewer settings"
	}
	d.Line(row.Inset(1, 0), canvas.Left, canvas.Accent.Span(allKnobsKey), canvas.Faint.Span(text))
	d.onClick(row, (*model).toggleKnobs)
}

func (d *drawing) knobs(r canvas.Rect, rows []knobRow) {
	for i, row := range rows[:min(len(rows), r.H)] {
		switch line := r.Row(i); {
		case row.heading != "":
			rest := d.Text(line.Inset(1, 0), row.heading+" ", canvas.Faint.Bold())
			d.Fill(rest, '╌', canvas.Border.Dim(0.4))
		case row.setting.Name != "":
			d.knobLine(line, row.setting)
		}
	}
}

func (d *drawing) knobLine(line canvas.Rect, setting lab.Setting) {
	name, value := setting.Name, safetext.Line(setting.Show(d.preview.State))
	nameStyle, valueStyle := d.knobStyles(setting, value)
	if own := d.summary.Knobs[name]; own.Text != "" {
		value, valueStyle = own.Text, own.Style
	}
	d.targets = append(d.targets, target{
		Rect:  line,
		click: func(m *model, x int) { m.selectKnob(name); m.drag = drag{knob: name, x: x} },
		wheel: func(m *model, direction int) { m.knob = name; m.turn(direction, false) },
	})
	_, room := line.CutLeft(1)
	room = d.Text(room, name, nameStyle)
	if name != d.knob {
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
	d.onClick(down, func(m *model) { m.turn(-1, false) })
	d.onClick(up, func(m *model) { m.turn(1, false) })
}

func (d *drawing) knobStyles(setting lab.Setting, shown string) (name, value canvas.Style) {
	selected := setting.Name == d.knob
	own, coloured := d.summary.Knobs[setting.Name]
	switch {
	case d.preview.Unused(setting) != "" && selected:
		return canvas.Muted, canvas.Muted
	case d.forbids(setting.Name) && !setting.Display:
		return canvas.Faint.Dim(0.3), canvas.Faint
	case d.preview.Unused(setting) != "":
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
