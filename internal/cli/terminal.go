package cli

import (
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/quantscope/quantscope/internal/safetext"
)

// terminalSize returns zeros if stdout is not a terminal.
func (a *app) terminalSize() (width, height int) {
	if file, ok := a.stdout.to.(*os.File); ok {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

// width returns the columns to print in: the terminal's, or COLUMNS, or fallback.
func (a *app) width(fallback int) int {
	if width, _ := a.terminalSize(); width > 0 {
		return width
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		return columns
	}
	return fallback
}

// printJSON writes v as one line.
func (a *app) printJSON(v any) error { return safetext.WriteJSON(a.stdout, v) }
