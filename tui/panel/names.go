package panel

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/tui/canvas"
)

// Shortened fits a tensor's name to a width. It drops leading parts such as
// "model.layers." and ".weight" first, and then the end, so that the layer's number stays.
func Shortened(name string, width int) string {
	name, cut := safetext.Line(name), ""
	for canvas.Width(cut+name) > width {
		head, rest, found := strings.Cut(name, ".")
		if !found || rest == "weight" || rest == "bias" || strings.ContainsAny(head, "0123456789") {
			break
		}
		name, cut = rest, "…"
	}
	if cut != "" || canvas.Width(name) > width {
		name = strings.TrimSuffix(name, ".weight")
	}
	return ansi.Truncate(cut+name, width, "…")
}
