package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/tui/canvas"
)

// helpColumn is where the explanations start.
const helpColumn = 26

// takesData annotates the commands whose help explains the DATA argument.
const takesData = "takes-data"

func (a *app) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Explain a command and its settings",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return commandNames(cmd.Root()), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil || len(rest) > 0 {
				return usageErrorf("there is no command %q; choose from %s", strings.Join(args, " "), strings.Join(commandNames(cmd.Root()), ", "))
			}
			return topic.Help()
		},
	}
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

// helpPage lays out one command's help.
type helpPage struct {
	io.Writer
	width int
}

func (a *app) printHelp(cmd *cobra.Command, _ []string) {
	var b strings.Builder
	page := helpPage{&b, min(max(a.width(100), 60), 120)}
	fmt.Fprintln(page, canvas.WrapText(page.width, cmp.Or(cmd.Long, cmd.Short+".")))
	page.heading("Usage")
	if cmd.HasParent() {
		fmt.Fprintf(page, "  %s %s\n", cmd.Parent().CommandPath(), cmd.Use)
	} else {
		fmt.Fprintf(page, "  %s\n  quantscope COMMAND ...\n", cmd.Use)
		page.heading("Commands")
		for _, command := range cmd.Commands() {
			if !command.Hidden {
				page.entry(command.Name(), command.Short)
			}
		}
	}
	if cmd.Example != "" {
		page.heading("Examples")
		fmt.Fprintln(page, "  "+strings.ReplaceAll(cmd.Example, "\n", "\n  "))
	}
	if cmd.Annotations[takesData] != "" {
		page.heading("DATA")
		page.entry("FILE, FILE:TENSOR", "safetensors, .npy, .npz, PyTorch, GGUF, CSV or a model's folder")
		page.entry("a built-in source", strings.Join(dataset.SourceNames(), ", "))
		page.entry(dataset.ToyModel, "a small synthetic checkpoint, built in; "+dataset.QuantizedToyModel+" is its quantized copy")
		page.entry(story.Name, "a small trained language model, built in")
		page.entry("'[1, 2.5, -3]'", "the numbers themselves")
		page.entry("- or a named pipe", "a live feed of .npy arrays")
	}
	page.flags(cmd)
	a.printText(b.String(), true)
}

func (p helpPage) heading(title string) { fmt.Fprintf(p, "\n%s:\n", title) }

func (p helpPage) entry(name, explanation string) {
	if name = "  " + name; len(name) >= helpColumn-1 {
		fmt.Fprintln(p, name)
		name = ""
	}
	fmt.Fprint(p, output.Columns(0, -helpColumn, output.Left).Row(name, canvas.WrapText(p.width-helpColumn, canvas.Spell(explanation))))
}

// flags lists the command's own flags, and then the settings by section.
func (p helpPage) flags(cmd *cobra.Command) {
	sections, flagsIn := []string{"Options"}, map[string][]*pflag.Flag{}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		section := "Options"
		if value, ok := flag.Value.(*settingValue); ok {
			section = value.setting.Section + " settings"
		}
		if !slices.Contains(sections, section) {
			sections = append(sections, section)
		}
		if !flag.Hidden && flag.Name != "help" {
			flagsIn[section] = append(flagsIn[section], flag)
		}
	})
	for _, section := range sections {
		if len(flagsIn[section]) > 0 {
			p.heading(section)
		}
		for _, flag := range flagsIn[section] {
			placeholder, help := pflag.UnquoteUsage(flag)
			if value, ok := flag.Value.(*settingValue); ok {
				help += valuesHelp(value.setting)
			}
			p.entry(strings.TrimSpace("--"+flag.Name+" "+placeholder), help)
		}
	}
}

func valuesHelp(s lab.Setting) string {
	var facts []string
	switch {
	case s.Kind == lab.Switch && s.Default == "false", s.Name == "data":
	case s.Kind == lab.Switch:
		return fmt.Sprintf(" [--%s=false turns it off]", s.Name)
	case s.Kind == lab.Choice, s.Kind != lab.Text && s.Max <= 100 && s.Min >= -100:
		facts = append(facts, s.Values())
		fallthrough
	case s.Default != "":
		facts = append(facts, "default "+s.Default)
	}
	if facts == nil {
		return ""
	}
	return " [" + strings.Join(facts, "; ") + "]"
}
