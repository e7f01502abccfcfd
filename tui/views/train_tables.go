package views

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/network"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/tui/canvas"
)

func siteKind(site network.Site) string {
	if site.IsWeights() {
		return "weights"
	}
	return "input"
}

func siteStyle(site network.Site) canvas.Style { return canvas.Series(int(site) - 1) }

// firstSite skips the pixels, which are never quantized.
var firstSite = network.Weights(0)

func (s *scene) layersPanel() block {
	notes := []string{"post-training → trained"}
	if len(s.Train.PTQ.Params[firstSite].Scale) > 1 {
		notes = []string{"mean scales · " + notes[0], "mean scales"}
	}
	return panel{name: "layers", title: "Layers", notes: notes, width: 53, height: 8, text: true, draw: s.drawLayers}.block()
}

func (s *scene) drawLayers(r canvas.Rect) {
	t := s.Train
	// pair shows a number after post-training quantization, and now.
	pair := func(width int, of func(*lab.NetworkResult, network.Site) string) func(canvas.Rect, int) {
		return func(cell canvas.Rect, row int) {
			site := firstSite + network.Site(row)
			if t.PTQ.Params[site].Scale == nil {
				return
			}
			spans := []canvas.Span{ptqStyle.Span(of(&t.PTQ, site))}
			if t.Steps > 0 {
				spans = append(spans, canvas.Faint.Span(" → "), qatStyle.Span(fmt.Sprintf("%*s", width, of(&t.QAT, site))))
			}
			s.c.Line(cell, canvas.Right, spans...)
		}
	}
	s.c.Table(r, canvas.Table{
		Columns: []canvas.Column{
			{Width: 9}, {Title: "bits", Align: canvas.Right, Grow: true},
			{Title: "scale", Width: 13, Align: canvas.Right, Grow: true, Drop: 1, Draw: pair(5, func(n *lab.NetworkResult, site network.Site) string {
				return scaleText(float64(network.MeanScale(n.Params[site])))
			})},
			{Title: "SQNR dB", Width: 11, Align: canvas.Right, Grow: true, Draw: pair(4, func(n *lab.NetworkResult, site network.Site) string {
				return decibels(n.Measured[site].SQNR)
			})},
			{Title: "osc.", Width: 6, Align: canvas.Right, Grow: true, Drop: 2},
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
	t := s.Train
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

func (s *scene) sensitivityPanel() block {
	return panel{
		name: "sensitivity", title: "Sensitivity", width: 53, height: 6, text: true, draw: s.drawSensitivity,
		notes: []string{"% right with one layer quantized, untrained", "% right, one layer quantized"},
	}.block()
}

func (s *scene) drawSensitivity(r canvas.Rect) {
	const fixed = 2 // the columns before those of the widths
	t, widths := s.Train, lab.SensitivityBits[:]
	columns := []canvas.Column{{Title: "layer"}, {Title: "weights", Align: canvas.Right, Grow: true, Drop: 1}}
	if s.Format != quant.Int {
		widths = nil
		columns = append(columns, canvas.Column{Title: s.Format.String(), Width: 7, Align: canvas.Right, Grow: true})
	}
	for _, bits := range widths {
		columns = append(columns, canvas.Column{Title: fmt.Sprintf("%d bits", bits), Width: 6, Align: canvas.Right, Grow: true})
	}
	frame := s.c.Table(r, canvas.Table{Columns: columns, Rows: network.Layers, Selected: -1, Cell: func(layer, column int) canvas.Span {
		outputs, inputs := network.Shape(layer)
		switch {
		case column == 0:
			return canvas.Text.Span(strconv.Itoa(layer + 1))
		case column == 1:
			return canvas.Muted.Span(numfmt.Count(outputs * inputs))
		case widths == nil:
			return s.accuracyCell(t.Layers[layer].Alone, false)
		}
		inForce := widths[column-fixed] == s.LayerBits[layer].Or(s.Bits) && (s.LayerBits[layer].Set || !s.QMin.Set && !s.QMax.Set)
		return s.accuracyCell(t.Layers[layer].AloneAt[column-fixed], inForce)
	}})
	for i, bits := range widths {
		header := frame.Headers[fixed+i]
		s.addHotspot(Hotspot{
			Rect: canvas.Rect{X: header.X, Y: frame.Body.Y, W: header.W, H: frame.Body.H}.Intersect(frame.Body),
			Click: func(x, y int) (lab.Action, bool) {
				layer, ok := frame.RowAt(x, y)
				return lab.SetAction(lab.LayerBitsSetting(layer), strconv.Itoa(bits)), ok
			},
		})
	}
}

// accuracyCell is coloured by what it loses, and marks the width in force.
func (s *scene) accuracyCell(accuracy float64, inForce bool) canvas.Span {
	style, text := canvas.Muted, strings.TrimSuffix(accuracyText(accuracy), " %")
	switch lost := s.Train.Float.Accuracy - accuracy; {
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
