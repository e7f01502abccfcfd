package train

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/feature/train"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
	"github.com/quantscope/quantscope/tui/panel"
)

// Each version of the network has one colour in every panel.
const (
	floatStyle = canvas.Input
	ptqStyle   = canvas.Clipped
	qatStyle   = canvas.Output
	pinStyle   = canvas.Muted
)

func (s *scene) networksPanel() panel.Block {
	notes := []string{"64-64-32-10 · quantizers and matrix products on the CPU", "matrix products on the CPU", "on the CPU"}
	if s.Device.Backend() != "cpu" {
		notes = []string{"64-64-32-10 · quantizers on the GPU, matrix products on the CPU", "matrix products on the CPU", "products on the CPU"}
	}
	return panel.Panel{Name: "networks", Title: "Reading digits", Notes: notes, Width: 50, Height: len(s.networkRows()) + 2, Text: true, Draw: s.drawNetworks}.Block()
}

// networkRow is one version of the network. Its names are choices, the longest first.
type networkRow struct {
	names []string
	how   string
	style canvas.Style
	train.NetworkResult
}

func (s *scene) networkRows() []networkRow {
	t := s.charts
	rows := []networkRow{
		{[]string{"float"}, "32 bits", floatStyle, t.Float},
		{[]string{"post-training"}, s.charts.Calibration, ptqStyle, t.PTQ},
		{[]string{"trained"}, s.Rule().String(), qatStyle, t.QAT},
	}
	if pin := s.pinned; pin != nil {
		bare := strings.TrimSuffix(pin.Widths, " bits")
		rows = append(rows, networkRow{[]string{"pinned " + pin.Widths, "pinned " + bare, "pin " + bare}, pin.Method(), pinStyle, pin.Latest()})
	}
	return rows
}

func (s *scene) drawNetworks(r canvas.Rect) {
	t := s.charts
	for i, row := range s.networkRows() {
		name, rest := r.Row(i).Inset(1, 0).CutLeft(14)
		s.Canvas.Text(name, s.FirstFitting(name.W-1, row.names), row.style)
		if r.W >= 66 {
			var how canvas.Rect
			how, rest = rest.CutLeft(15)
			if row.style != qatStyle || t.Steps > 0 {
				s.Canvas.Text(how, row.how, canvas.Muted)
			}
		}
		size, rest := rest.CutRight(9)
		value, meter := rest.CutRight(8)
		s.Canvas.TextRight(size, numfmt.Bytes(row.Bytes), canvas.Muted)
		if row.style == qatStyle && t.Steps == 0 {
			s.Canvas.Text(rest, s.FirstFitting(rest.W, []string{"no step taken yet", "not yet"}), canvas.Faint)
			continue
		}
		s.Canvas.Meter(meter, row.Accuracy, row.style)
		s.Canvas.TextRight(value, accuracyText(row.Accuracy), row.style.Bold())
	}
}

func accuracyText(share float64) string {
	if !numfmt.Finite(share) {
		return "–"
	}
	return lab.Metric{Unit: lab.Accuracy}.Format(share)
}

func siteKind(site network.Site) string {
	if site.IsWeights() {
		return "weights"
	}
	return "input"
}

func siteStyle(site network.Site) canvas.Style { return canvas.Series(int(site) - 1) }

// firstSite skips the pixels, which are never quantized.
var firstSite = network.Weights(0)

func (s *scene) layersPanel() panel.Block {
	notes := []string{"post-training → trained"}
	if len(s.charts.PTQ.Params[firstSite].Scale) > 1 {
		notes = []string{"mean scales · " + notes[0], "mean scales"}
	}
	return panel.Panel{Name: "layers", Title: "Layers", Notes: notes, Width: 53, Height: 8, Text: true, Draw: s.drawLayers}.Block()
}

func (s *scene) drawLayers(r canvas.Rect) {
	t := s.charts
	// pair shows a number after post-training quantization, and now.
	pair := func(width int, of func(*train.NetworkResult, network.Site) string) func(canvas.Rect, int) {
		return func(cell canvas.Rect, row int) {
			site := firstSite + network.Site(row)
			if t.PTQ.Params[site].Scale == nil {
				return
			}
			spans := []canvas.Span{ptqStyle.Span(of(&t.PTQ, site))}
			if t.Steps > 0 {
				spans = append(spans, canvas.Faint.Span(" → "), qatStyle.Span(fmt.Sprintf("%*s", width, of(&t.QAT, site))))
			}
			s.Canvas.Line(cell, canvas.Right, spans...)
		}
	}
	s.Canvas.Table(r, canvas.Table{
		Columns: []canvas.Column{
			{Width: 9}, panel.Figures("bits", 0, 0),
			{Title: "scale", Width: 13, Align: canvas.Right, Grow: true, Drop: 1, Draw: pair(5, func(n *train.NetworkResult, site network.Site) string {
				return scaleText(float64(network.MeanScale(n.Params[site])))
			})},
			{Title: "SQNR dB", Width: 11, Align: canvas.Right, Grow: true, Draw: pair(4, func(n *train.NetworkResult, site network.Site) string {
				return panel.Decibels(n.Measured[site].SQNR)
			})},
			panel.Figures("osc.", 6, 2),
		},
		Rows: int(network.Sites - firstSite), Selected: -1,
		Cell: func(row, column int) canvas.Span { return s.layerCell(firstSite+network.Site(row), column) },
	})
}

// scaleText takes five cells for all likely scales.
func scaleText(scale float64) string {
	switch {
	case scale >= 0.01 && scale < 9.9995:
		return strconv.FormatFloat(scale, 'f', 3, 64)
	case scale >= 0.001 && scale < 0.01:
		return strconv.FormatFloat(scale, 'f', 4, 64)[1:]
	case scale < 0.001:
		return numfmt.Sig(scale, 1)
	}
	return numfmt.Sig(scale, 3)
}

func (s *scene) layerCell(site network.Site, column int) canvas.Span {
	t := s.charts
	switch params := t.PTQ.Params[site]; {
	case column == 0:
		return siteStyle(site).Span(fmt.Sprintf("%-7s %d", siteKind(site), site.Layer()+1))
	case column == 1 && params.Scale == nil:
		return canvas.Faint.Span("32")
	case column == 1:
		return canvas.Text.Bold().Span(strconv.Itoa(params.Grid.Bits()))
	case column == 4 && site.IsWeights() && t.Steps > 0:
		return canvas.Rounding.Span(numfmt.Percent(t.Layers[site.Layer()].Oscillating))
	}
	return canvas.Span{}
}

func (s *scene) sensitivityPanel() panel.Block {
	return panel.Panel{
		Name: "sensitivity", Title: "Sensitivity", Width: 53, Height: 6, Text: true, Draw: s.drawSensitivity,
		Notes: []string{"% right with one layer quantized, untrained", "% right, one layer quantized"},
	}.Block()
}

func (s *scene) drawSensitivity(r canvas.Rect) {
	const fixed = 2 // the columns before those of the widths
	t, widths := s.charts, train.SensitivityBits[:]
	columns := []canvas.Column{{Title: "layer"}, panel.Figures("weights", 0, 1)}
	if s.Format != quant.Int {
		widths = nil
		columns = append(columns, panel.Figures(s.Format.String(), 7, 0))
	}
	for _, bits := range widths {
		columns = append(columns, panel.Figures(fmt.Sprintf("%d bits", bits), 6, 0))
	}
	frame := s.Canvas.Table(r, canvas.Table{Columns: columns, Rows: network.Layers, Selected: -1, Cell: func(layer, column int) canvas.Span {
		outputs, inputs := network.Shape(layer)
		switch {
		case column == 0:
			return canvas.Text.Span(strconv.Itoa(layer + 1))
		case column == 1:
			return canvas.Muted.Span(numfmt.Count(outputs * inputs))
		case widths == nil:
			return s.accuracyCell(t.Layers[layer].Alone, false)
		}
		inForce := widths[column-fixed] == s.charts.LayerBits[layer].Or(s.Bits) && (s.charts.LayerBits[layer].Set || !s.QMin.Set && !s.QMax.Set)
		return s.accuracyCell(t.Layers[layer].AloneAt[column-fixed], inForce)
	}})
	for i, bits := range widths {
		header := frame.Headers[fixed+i]
		s.AddHotspot(panel.Hotspot{
			Rect: canvas.Rect{X: header.X, Y: frame.Body.Y, W: header.W, H: frame.Body.H}.Intersect(frame.Body),
			Click: func(x, y int) (lab.Action, bool) {
				layer, ok := frame.RowAt(x, y)
				return lab.SetAction(train.LayerBitsSetting(layer), strconv.Itoa(bits)), ok
			},
		})
	}
}

// accuracyCell is coloured by what it loses, and marks the width in force.
func (s *scene) accuracyCell(accuracy float64, inForce bool) canvas.Span {
	style, text := canvas.Muted, strings.TrimSuffix(accuracyText(accuracy), " %")
	switch lost := s.charts.Float.Accuracy - accuracy; {
	case lost >= 0.05:
		style = canvas.Bad
	case lost >= 0.015:
		style = canvas.Warning
	}
	if inForce {
		return style.Bold().On(canvas.Selection).Span("▸ " + text)
	}
	return style.Span(text)
}
