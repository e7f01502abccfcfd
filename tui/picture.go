package tui

import (
	"context"
	"fmt"
	"io"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/svg"
	"github.com/quantscope/quantscope/tui/worker"
)

// savePicture saves the screen as it is now, in a new SVG file.
func (m *model) savePicture(path string) {
	m.measure()
	picture, path := svg.Encode(m.canvas, m.colours.Theme), complete.Path(path)
	m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(context.Context, *lab.Lab) (tea.Msg, error) {
		path = orFreeName(path, "screen-%d.svg")
		err := atomicfile.RefuseExisting(path)
		if err == nil {
			err = atomicfile.Write(path, func(w io.Writer) error { _, err := io.WriteString(w, picture); return err })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot save the screen: %w", err)
		}
		return screen.Message{Text: fmt.Sprintf("Saved the screen to %s.", path)}, nil
	}})
}
