// Package help writes the command line's help: one screen for --help, and the
// whole of a command or a topic for the help command.
package help

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quantscope/quantscope/internal/explain"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/tui/canvas"
)

// TakesData annotates the commands whose help explains the DATA argument.
const TakesData = "takes-data"

// screenRows leaves the last of 24 for the shell's prompt.
const screenRows = 23

// SettingFlag is the value of a flag that is one of the lab's settings.
type SettingFlag interface{ Setting() lab.Setting }

// Topics are what the help command takes besides commands and single words.
var Topics = []string{"lab", "settings", "data", "glossary"}

// TopicOf names a command for the help command.
func TopicOf(cmd *cobra.Command) string {
	if !cmd.HasParent() {
		return "lab"
	}
	return cmd.Name()
}

// minorCommands share a line of the overview.
var minorCommands = []string{"bench", "doctor", "version", "completion"}

// Brief returns a command's help, cut to one screen if it can be.
func Brief(cmd *cobra.Command, width int) string {
	if !cmd.HasParent() {
		return overview(cmd, width)
	}
	if whole := Whole(cmd, width); fits(whole, width) {
		return whole
	}
	options, settings := flagsOf(cmd)
	examples := examplesWithin(cmd, width-2)
	about, rest := cmp.Or(cmd.Long, cmd.Short+"."), "the rest"
	if len(settings) > 1 {
		rest = "the rest, with its settings"
	}
	for cuts := 0; ; cuts++ {
		p := &page{width: width}
		p.paragraph(about)
		p.lines("Usage: "+cmd.Parent().CommandPath()+" "+cmd.Use, examples...)
		p.entries(options)
		p.lines(fmt.Sprintf("%s help %s has %s.", cmd.Root().Name(), cmd.Name(), rest))
		if fits(p.String(), width) {
			return p.String()
		}
		switch cuts {
		case 0:
			examples = examples[:min(2, len(examples))]
		case 1:
			for i := range options {
				options[i].Text = firstClause(options[i].Text)
			}
		case 2:
			about = cmd.Short + "."
		case 3:
			examples = examples[:min(1, len(examples))]
		default:
			return p.String()
		}
	}
}

func fits(text string, width int) bool {
	return lipgloss.Height(text)-1 <= screenRows && lipgloss.Width(text) <= width
}

// examplesWithin drops the comment of an example that is too wide, or else the example.
func examplesWithin(cmd *cobra.Command, width int) (examples []string) {
	for line := range strings.Lines(cmd.Example) {
		if line = strings.TrimSpace(line); len(line) > width {
			line, _, _ = strings.Cut(line, "  ")
		}
		if len(line) <= width {
			examples = append(examples, line)
		}
	}
	return examples
}

func firstClause(text string) string {
	for _, end := range []string{". ", "; "} {
		if before, _, found := strings.Cut(text, end); found {
			text = before + "."
		}
	}
	return text
}

func overview(root *cobra.Command, width int) string {
	p := &page{width: width}
	p.paragraph(root.Short + ": turn a knob, and see why.")
	p.lines("Usage: "+root.Use+"      opens the lab, as in:", strings.Split(root.Example, "\n")[:2]...)
	var commands []string
	for _, c := range root.Commands() {
		if !c.Hidden && c.Name() != "help" && !slices.Contains(minorCommands, c.Name()) {
			commands = append(commands, fmt.Sprintf("%-10s %s", c.Name(), c.Short))
		}
	}
	p.lines("Commands, each with its own --help:", append(commands, strings.Join(minorCommands, ", "))...)
	p.lines("quantscope help TOPIC has the rest. A topic is a command, a word such as SQNR,\nor one of: " + strings.Join(Topics, ", ") + ".")
	return p.String()
}

// Whole returns all that there is to say of a command.
func Whole(cmd *cobra.Command, width int) string {
	p := &page{width: width}
	p.paragraph(cmp.Or(cmd.Long, cmd.Short+"."))
	usage := cmd.Use
	if cmd.HasParent() {
		usage = cmd.Parent().CommandPath() + " " + usage
	}
	p.lines("Usage: "+usage, examplesWithin(cmd, math.MaxInt)...)
	if cmd.Annotations[TakesData] != "" {
		p.entries(data())
	}
	p.entries(slices.Concat(flagsOf(cmd)))
	return p.String()
}

// On returns the help on a command, a topic or a word.
func On(root *cobra.Command, topic string, width int) (string, error) {
	p := &page{width: width}
	var commands []explain.Entry
	for _, c := range root.Commands() {
		if c.Name() == topic {
			return Whole(c, width), nil
		}
		commands = append(commands, explain.Entry{Group: "Command", Name: c.Name(), Text: c.Short})
	}
	switch strings.ToLower(topic) {
	case "":
		return overview(root, width), nil
	case "lab":
		return Whole(root, width), nil
	case "settings":
		p.paragraph("Each setting is a flag (--bits 4), a command in the lab (:bits 4) and a key in a scenario (bits: 4). " +
			"quantscope help COMMAND lists those that one command takes.")
		_, settings := flagsOf(root)
		p.entries(settings)
	case "data":
		p.entries(data())
	case "glossary":
		p.entries(explain.Glossary())
	default:
		for _, name := range Topics { // so that they are suggested
			commands = append(commands, explain.Entry{Name: name})
		}
		found, err := explain.Word(topic, commands...)
		if err != nil {
			return "", err
		}
		p.entries(found)
	}
	return p.String(), nil
}

func data() (entries []explain.Entry) {
	for _, row := range [][2]string{
		{"FILE, FILE:TENSOR", "safetensors, .npy, .npz, PyTorch, GGUF, CSV or a model's folder"},
		{"hf://OWNER/NAME", "a model on the Hugging Face hub"},
		{"a built-in source", strings.Join(dataset.SourceNames(), ", ")},
		{dataset.ToyModel, "a small synthetic checkpoint, built in; " + dataset.QuantizedToyModel + " is its quantized copy"},
		{story.Name, "a small trained language model, built in"},
		{`"[1, 2.5, -3]"`, "the numbers themselves"},
		{"- or a named pipe", "a live feed of .npy arrays"},
	} {
		entries = append(entries, explain.Entry{Group: "DATA", Name: row[0], Text: row[1]})
	}
	return entries
}

// flagsOf returns a command's own flags, and the settings that it takes, by section.
func flagsOf(cmd *cobra.Command) (options, settings []explain.Entry) {
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, text := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + placeholder)
		switch value, isSetting := flag.Value.(SettingFlag); {
		case flag.Hidden || flag.Name == "help":
		case isSetting:
			setting := value.Setting()
			setting.Help = text // a command may word it for itself
			settings = append(settings, explain.Entry{Group: setting.Section + " settings", Name: name, Text: explain.Setting(setting)})
		default:
			options = append(options, explain.Entry{Group: "Options", Name: name, Text: text})
		}
	})
	return options, settings
}

// page is text with a blank line between its parts.
type page struct {
	strings.Builder
	width int
}

func (p *page) paragraph(text string) { p.lines(canvas.WrapText(p.width, text)) }

// lines starts a part with a heading, and indents the rest.
func (p *page) lines(heading string, rest ...string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(strings.Join(append([]string{heading}, rest...), "\n  ") + "\n")
}

// entries lays out names and their texts in two columns, group by group.
func (p *page) entries(entries []explain.Entry) {
	const longestName = 22
	column := 0
	for _, e := range entries {
		column = max(column, min(len(e.Name), longestName)+4)
	}
	margin := "\n" + strings.Repeat(" ", column)
	for i, e := range entries {
		if i == 0 || e.Group != entries[i-1].Group {
			p.lines(e.Group + ":")
		}
		name := fmt.Sprintf("  %-*s", column-2, e.Name)
		if len(e.Name) > longestName {
			name = "  " + e.Name + margin
		}
		p.WriteString(name + strings.ReplaceAll(canvas.WrapText(p.width-column, canvas.Spell(e.Text)), "\n", margin) + "\n")
	}
}
