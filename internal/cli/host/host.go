// Package host is what the command line lends to a command in a package of its own.
package host

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// ASCIIHelp explains the flag --ascii.
const ASCIIHelp = "Draws with ASCII characters only."

// Host serves one command.
type Host struct {
	Ctx            context.Context // cancelled by Ctrl-C
	Stdout, Stderr io.Writer
	Notef          func(format string, args ...any)
	PrintText      func(text string, ascii bool)
	PrintJSON      func(v any) error
	// Columns returns the width to print in, or fallback if it is unknown.
	Columns func(fallback int) int
	// Download passes over all but hf:// addresses.
	Download func(specs ...string) error
	Device   func(backend string) (*quant.Device, error)

	// AddSettings gives the command flags for some of the lab's settings, and Given returns those that were used.
	AddSettings func(cmd *cobra.Command, keep func(lab.Setting) bool)
	Given       func() []lab.Assignment
	// TakeData makes the one argument, if there is one, the setting data.
	TakeData func(args []string) error
	// WarnOfUnused names the given settings that have no effect, apart from some.
	WarnOfUnused func(s *lab.State, except ...string)

	CompleteData, CompleteCheckpoint cobra.CompletionFunc
}

// Has reports whether any of the named settings was given.
func (h Host) Has(names ...string) bool {
	return slices.ContainsFunc(h.Given(), func(a lab.Assignment) bool { return slices.Contains(names, a.Name) })
}

// OneOutputForm refuses two of the named switches, which would share stdout.
func OneOutputForm(cmd *cobra.Command, names ...string) error {
	var given []string
	for _, name := range names {
		if on, _ := cmd.Flags().GetBool(name); on {
			given = append(given, "--"+name)
		}
	}
	if len(given) > 1 {
		return lab.UsageErrorf("%s exclude each other: each is the whole output", strings.Join(given, " and "))
	}
	return nil
}
