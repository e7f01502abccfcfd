package tui

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

var dot = canvas.Faint.Span(" · ")

func (d *drawing) header(r canvas.Rect) {
	const brand, fullStatus = " quantscope ", 44
	tabs := 0
	for _, view := range feature.All.Views {
		tabs += len(" 1  ") + canvas.Width(view.Title)
	}
	if r.W >= len(brand)+tabs+fullStatus {
		d.Line(r, canvas.Left, canvas.Input.Bold().Span(" quant"), canvas.Output.Bold().Span("scope"))
		_, r = r.CutLeft(len(brand) + 1)
	}
	r = d.tabs(r).Inset(1, 0)
	if d.recording != "" {
		var mark canvas.Rect
		mark, r = r.CutRight(len(" o REC"))
		d.TextRight(mark, "● REC", canvas.Bad.Bold())
	}
	d.status(r)
}

// tabs draws them and returns the rest of the row.
func (d *drawing) tabs(r canvas.Rect) canvas.Rect {
	views := feature.All.Views
	open := slices.IndexFunc(views, func(v lab.View) bool { return v.Name == d.preview.State.View })
	titles := make([]string, len(views))
	for i, view := range views {
		titles[i] = view.Title
	}
	for i, tab := range panel.Tabs(titles, open, r.W) {
		number, title := canvas.Accent.Dim(0.3), canvas.Muted
		if i == open {
			number, title = canvas.Accent.Bold().Reverse(), canvas.Accent.Bold().Reverse()
		}
		if i == open && d.ASCII {
			tab = panel.Tab{Number: "[" + tab.Number[1:], Title: titles[i] + "]"}
		}
		used := d.Line(r, canvas.Left, number.Span(tab.Number), title.Span(tab.Title))
		d.onClick(used, func(m *model) { m.Open(views[i].Name) })
		_, r = r.CutLeft(used.W)
	}
	return r
}

// status says as much as fits of the stream, the device and its time.
func (d *drawing) status(r canvas.Rect) {
	deviceStyle, search := canvas.Text, ""
	if d.snapshot.Device.Backend() != "cpu" {
		deviceStyle, search = canvas.Good, onlyIf(d.snapshot.Format.IsKQuant(), ", search on cpu")
	}
	var timing []canvas.Span
	percent := onlyIf(d.percent > 0, " "+strconv.Itoa(d.percent)+" %")
	switch {
	case d.stale:
		timing = []canvas.Span{dot, canvas.Warning.Bold().Span("catching up" + percent)}
	case d.outdated:
		timing = []canvas.Span{dot, canvas.Warning.Bold().Span("out of date")}
	case d.took > 0 && !d.summary.Untimed:
		timing = []canvas.Span{dot, canvas.Muted.Span(fmt.Sprintf("%6s", numfmt.Duration(d.took)))} // padded, so that nothing jumps
	}
	device := append([]canvas.Span{deviceStyle.Span(safetext.Line(d.snapshot.Device.String()) + search)}, timing...)
	brief := append([]canvas.Span{deviceStyle.Span(cmp.Or(cardModel(d.snapshot.Device.String()), d.snapshot.Device.Backend()) + search)}, timing...)
	backend := []canvas.Span{deviceStyle.Span(d.snapshot.Device.Backend() + onlyIf(search != "", "+cpu"))}
	var batch, state []canvas.Span
	if d.summary.Unit != "" {
		batch, state = []canvas.Span{canvas.Muted.Span(d.progress()), dot}, []canvas.Span{d.activitySpan(), dot}
	}
	variants := [][]canvas.Span{slices.Concat(state, batch, device), slices.Concat(state, batch, brief), slices.Concat(state, brief), device, brief, brief[:1], backend}
	if d.stale || d.outdated {
		variants = append(variants[:len(variants)-2], timing[1:])
	}
	if percent != "" {
		variants = append(variants, []canvas.Span{canvas.Warning.Bold().Span("busy" + percent)}, []canvas.Span{canvas.Warning.Bold().Span(percent)})
	}
	if d.stage != nil && d.stage.filmed {
		variants = [][]canvas.Span{slices.Concat(batch, backend), backend} // the same on any machine
	}
	for i, spans := range variants {
		if canvas.SpansWidth(spans...) <= r.W || i == len(variants)-1 {
			d.Line(r, canvas.Right, spans...)
			return
		}
	}
}

// cardNumber is the first word with a digit in a GPU's name, and the words that belong to it.
var cardNumber = regexp.MustCompile(`^cuda .*?\b((?:[RG]TX )?[A-Z]*\d\w*(?: Ti\b)?)`)

// cardModel shortens "cuda NVIDIA H100 80GB HBM3" to "H100". It is empty if there is no such word.
func cardModel(device string) string {
	if match := cardNumber.FindStringSubmatch(device); match != nil {
		return match[1]
	}
	return ""
}

func (s screen) activitySpan() canvas.Span {
	switch a := s.activity; {
	case a == nil:
		return canvas.Faint.Span(s.summary.Paused)
	case a.Streams:
		return canvas.Good.Bold().Span("▶ " + a.Label + " " + panel.Number(a.Rate(s.preview)) + "/s")
	default:
		return canvas.Gradient.Bold().Span("▶ " + a.Label)
	}
}

func (s screen) progress() string { return s.summary.Unit + " " + numfmt.Count(s.summary.Count) }
