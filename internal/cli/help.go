package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/help"
	"github.com/quantscope/quantscope/internal/explain"
)

const takesData = help.TakesData

func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [TOPIC]",
		Short:   "Explain a command, a setting or a term",
		Long:    "Explains a command in full, a setting, a term of the glossary, or one of: " + strings.Join(help.Topics, ", ") + ".",
		Example: "quantscope help settings\nquantscope help SQNR",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			topics := slices.Concat(commandNames(cmd.Root()), help.Topics)
			for _, word := range explain.Words() {
				if typed != "" && strings.HasPrefix(word, typed) && !strings.Contains(word, " ") && !slices.Contains(topics, word) {
					topics = append(topics, word)
				}
			}
			return topics, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := help.On(cmd.Root(), strings.Join(args, " "), a.helpWidth())
			a.printText(text, true)
			return err
		},
	}
}

func (a *app) helpWidth() int { return min(max(a.width(80), 60), 120) }

func (a *app) printHelp(cmd *cobra.Command, _ []string) {
	a.printText(help.Brief(cmd, a.helpWidth()), true)
}

func commandNames(root *cobra.Command) []string {
	var names []string
	for _, command := range root.Commands() {
		if !command.Hidden {
			names = append(names, command.Name())
		}
	}
	return names
}

// noArguments is cobra.NoArgs as a wrong call.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageErrorf("%s takes no arguments, not %q", cmd.Name(), args[0])
	}
	return nil
}
