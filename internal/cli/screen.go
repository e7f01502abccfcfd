package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/terminal"
	"github.com/quantscope/quantscope/tui/view"
)

var themes = []string{"auto", "dark", "light"}

func (a *app) hasScreen() bool { return isTerminal(a.stdout.to) && os.Getenv("TERM") != "dumb" }

// screenOptions fills in what every screen shares.
func (a *app) screenOptions(o tui.Options) tui.Options {
	a.finishing.Store(true)
	o.Views = view.All
	o.OpenGPU, o.Note = a.openGPU, a.notef
	return o
}

func addLookFlags(cmd *cobra.Command, look *terminal.Look) {
	theme := themeValue{&look.Theme}
	_ = theme.Set(os.Getenv("QUANTSCOPE_THEME")) // anything else is auto
	cmd.Flags().BoolVar(&look.ASCII, "ascii", false, asciiHelp)
	cmd.Flags().Var(theme, "theme", "Colours for a dark or a light background; auto asks the terminal. QUANTSCOPE_THEME sets the default.")
	_ = cmd.RegisterFlagCompletionFunc("theme", cobra.FixedCompletions(themes, cobra.ShellCompDirectiveNoFileComp))
}

type themeValue struct{ theme *terminal.Theme }

func (v themeValue) String() string { return string(*v.theme) }
func (themeValue) Type() string     { return "NAME" }

func (v themeValue) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(themes, name) {
		return usageErrorf("choose auto, dark or light")
	}
	*v.theme = terminal.Theme(name)
	return nil
}
