package screen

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

func (d *Drawing) header(r canvas.Rect) {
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
	if d.Recording != "" {
		var mark canvas.Rect
		mark, r = r.CutRight(len(" o REC"))
		d.TextRight(mark, "● REC", canvas.Bad.Bold())
	}
	d.status(r)
}

// tabs draws them and returns the rest of the row.
func (d *Drawing) tabs(r canvas.Rect) canvas.Rect {
	views := feature.All.Views
	open := slices.IndexFunc(views, func(v lab.View) bool { return v.Name == d.Preview.State.View })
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
		d.onClick(used, func(c Controls) { c.Open(views[i].Name) })
		_, r = r.CutLeft(used.W)
	}
	return r
}

// status says as much as fits of the stream, the device and its time.
func (d *Drawing) status(r canvas.Rect) {
	deviceStyle, search := canvas.Text, ""
	if d.Snapshot.Device.Backend() != "cpu" {
		deviceStyle, search = canvas.Good, OnlyIf(d.Snapshot.Format.IsKQuant(), ", search on cpu")
	}
	var timing []canvas.Span
	percent := OnlyIf(d.Percent > 0, " "+strconv.Itoa(d.Percent)+" %")
	switch {
	case d.Stale:
		timing = []canvas.Span{dot, canvas.Warning.Bold().Span("catching up" + percent)}
	case d.Outdated:
		timing = []canvas.Span{dot, canvas.Warning.Bold().Span("out of date")}
	case d.Took > 0 && !d.Summary.Untimed:
		timing = []canvas.Span{dot, canvas.Muted.Span(fmt.Sprintf("%6s", numfmt.Duration(d.Took)))} // padded, so that nothing jumps
	}
	device := append([]canvas.Span{deviceStyle.Span(safetext.Line(d.Snapshot.Device.String()) + search)}, timing...)
	brief := append([]canvas.Span{deviceStyle.Span(cmp.Or(cardModel(d.Snapshot.Device.String()), d.Snapshot.Device.Backend()) + search)}, timing...)
	backend := []canvas.Span{deviceStyle.Span(d.Snapshot.Device.Backend() + OnlyIf(search != "", "+cpu"))}
	var batch, state []canvas.Span
	if d.Summary.Unit != "" {
		batch, state = []canvas.Span{canvas.Muted.Span(d.progress()), dot}, []canvas.Span{d.activitySpan(), dot}
	}
	variants := [][]canvas.Span{slices.Concat(state, batch, device), slices.Concat(state, batch, brief), slices.Concat(state, brief), device, brief, brief[:1], backend}
	if d.Stale || d.Outdated {
		variants = append(variants[:len(variants)-2], timing[1:])
	}
	if percent != "" {
		variants = append(variants, []canvas.Span{canvas.Warning.Bold().Span("busy" + percent)}, []canvas.Span{canvas.Warning.Bold().Span(percent)})
	}
	if d.Stage != nil && d.Stage.Filmed {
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

func (s Screen) activitySpan() canvas.Span {
	switch a := s.Activity; {
	case a == nil:
		return canvas.Faint.Span(s.Summary.Paused)
	case a.Streams:
		return canvas.Good.Bold().Span("▶ " + a.Label + " " + panel.Number(a.Rate(s.Preview)) + "/s")
	default:
		return canvas.Gradient.Bold().Span("▶ " + a.Label)
	}
}

func (s Screen) progress() string { return s.Summary.Unit + " " + numfmt.Count(s.Summary.Count) }
