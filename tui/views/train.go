package views

import (
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Each version of the network has one colour in every panel.
const (
	floatStyle = canvas.Input
	ptqStyle   = canvas.Clipped
	qatStyle   = canvas.Output
	pinStyle   = canvas.Muted
)

func trainLayouts(s *scene) []layout {
	if s.Train == nil {
		return nil
	}
	if why := s.Train.Unavailable; why != "" {
		waiting := panel{name: "networks", title: "Network", width: 30, height: 5, draw: func(r canvas.Rect) { s.say(r, s.spelled(why)) }}
		return []layout{pages(waiting.block())}
	}
	const low, tall = 8, 13 // two runs need the room to lie apart, and a legend
	if s.Pinned != nil {
		return append(s.trainLayoutsWith(s.accuracyPanel(tall)), s.trainLayoutsWith(s.accuracyPanel(low))...)
	}
	return s.trainLayoutsWith(s.accuracyPanel(low))
}

func (s *scene) trainLayoutsWith(accuracy block) []layout {
	networks, mistakes := s.networksPanel(), s.mistakesPanel(smallDigit)
	layers, sensitivity := s.layersPanel(), s.sensitivityPanel()
	loss, scales, oscillating := s.trainingLossPanel(), s.scalesPanel(), s.oscillatingPanel()
	whole := func(mistakes block) layout {
		return pages(above(
			beside(above(networks, accuracy.times(3), loss.times(2)).times(3), above(layers, sensitivity, scales.times(2), oscillating)),
			mistakes))
	}
	return []layout{
		whole(s.mistakesPanel(largeDigit)),
		whole(mistakes),
		pages(above(networks, accuracy, sensitivity, mistakes), above(layers, loss, beside(scales, oscillating))),
		pages(above(networks, accuracy, mistakes), above(networks, layers, sensitivity), above(loss, scales, oscillating)),
		pages(above(networks, accuracy, mistakes), above(networks, layers, sensitivity), above(loss, oscillating), above(layers, scales)),
		pages(above(networks, accuracy), above(networks, sensitivity, mistakes), above(layers, scales), above(loss, oscillating)),
		pages(above(networks, accuracy), above(networks, mistakes.times(1)), above(networks, sensitivity.times(1)),
			above(layers, scales), above(loss, oscillating)),
	}
}

func (s *scene) networksPanel() block {
	notes := []string{"64-64-32-10 · quantizers and matrix products on the CPU", "matrix products on the CPU", "on the CPU"}
	if s.DeviceBackend != "cpu" {
		notes = []string{"64-64-32-10 · quantizers on the GPU, matrix products on the CPU", "matrix products on the CPU", "products on the CPU"}
	}
	return panel{name: "networks", title: "Reading digits", notes: notes, width: 50, height: len(s.networkRows()) + 2, text: true, draw: s.drawNetworks}.block()
}

// networkRow is one version of the network. Its names are choices, the longest first.
type networkRow struct {
	names []string
	how   string
	style canvas.Style
	lab.NetworkResult
}

func (s *scene) networkRows() []networkRow {
	t := s.Train
	rows := []networkRow{
		{[]string{"float"}, "32 bits", floatStyle, t.Float},
		{[]string{"post-training"}, s.Calibration(), ptqStyle, t.PTQ},
		{[]string{"trained"}, s.Rule().String(), qatStyle, t.QAT},
	}
	if pin := s.Pinned; pin != nil {
		bare := strings.TrimSuffix(pin.Widths, " bits")
		rows = append(rows, networkRow{[]string{"pinned " + pin.Widths, "pinned " + bare, "pin " + bare}, pin.Method, pinStyle, pin.Run.Latest()})
	}
	return rows
}

func (s *scene) drawNetworks(r canvas.Rect) {
	t := s.Train
	for i, row := range s.networkRows() {
		name, rest := r.Row(i).Inset(1, 0).CutLeft(14)
		s.c.Text(name, s.firstFitting(name.W-1, row.names), row.style)
		if r.W >= 66 {
			var how canvas.Rect
			how, rest = rest.CutLeft(15)
			s.c.Text(how, row.how, canvas.Muted)
		}
		size, rest := rest.CutRight(9)
		value, meter := rest.CutRight(8)
		s.c.TextRight(size, numfmt.Bytes(row.Bytes), canvas.Muted)
		if row.style == qatStyle && t.Steps == 0 {
			s.c.Text(rest, s.firstFitting(rest.W, []string{"no step taken yet", "not yet"}), canvas.Faint)
			continue
		}
		s.c.Meter(meter, row.Accuracy, row.style)
		s.c.TextRight(value, accuracyText(row.Accuracy), row.style.Bold())
	}
}

func accuracyText(share float64) string {
	if !numfmt.Finite(share) {
		return "–"
	}
	return lab.Metric{Unit: lab.Accuracy}.Format(share)
}
