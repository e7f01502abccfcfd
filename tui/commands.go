package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/tui/pager"
)

// fileArg is the argument of the commands that take a path.
const fileArg, optionalFileArg = "FILE", "[FILE]"

// Command is something for the command line that is the app's, not the lab's,
// so that no scenario can do it.
type Command struct {
	Name, Arg, Help string // an argument is always a path

	run func(m *model, arg string)
}

// Commands returns what the command line takes besides [lab.Catalog.CommandNames].
func Commands() []Command {
	return []Command{
		{"save-state", fileArg, "Saves the state_dict of a FakeQuantize module as a safetensors file.",
			func(m *model, path string) {
				m.save(path, "the state", func(_ context.Context, l *lab.Lab, w io.Writer) error { return tensor.SaveState(l, w) })
			}},
		{"save-python", fileArg, "Saves a PyTorch script that reproduces the result.", (*model).savePython},
		{"record", optionalFileArg, "Records what you do as a scenario in a new file. Without FILE, it picks a name, or stops a recording.", (*model).record},
		{"save", optionalFileArg, "Saves this moment as a scenario of one step, in a new file.", (*model).saveMoment},
		{"help", "", "Shows the keys.", func(m *model, _ string) { m.showHelp() }},
		{"quit", "", "Leaves the lab.", func(m *model, _ string) { m.quit() }},
	}
}

// splitCommand parts a line into a name, spelt as in the tables, and the rest.
func splitCommand(line string) (name, arg string, hasArg bool) {
	name = strings.TrimLeft(line, " ")
	if cut := strings.IndexAny(name, " ="); cut >= 0 {
		name, arg, hasArg = name[:cut], strings.TrimLeft(name[cut:], " ="), true
	}
	return strings.ReplaceAll(strings.ToLower(name), "_", "-"), arg, hasArg
}

func (m *model) execute(line string) {
	name, arg, _ := splitCommand(line)
	if name == "q" {
		name = "quit"
	}
	names := feature.All.CommandNames()
	for _, command := range Commands() {
		if command.Name == name {
			m.runCommand(command, arg)
			return
		}
		names = append(names, command.Name)
	}
	if meant := safetext.Suggest(name, names); meant != "" && !slices.Contains(names, name) {
		m.fail(fmt.Errorf("there is no command %q: did you mean %s?", name, meant))
		return
	}
	if verb, _ := feature.All.Verb(name); arg != "" && (name == "data" || verb.IsPath) {
		line = name + " " + typedPath(arg)
	}
	a, err := feature.All.ParseCommand(line)
	switch {
	case err != nil:
		m.fail(err)
	case m.playCommand(a):
	default:
		m.do(a)
	}
}

func (m *model) runCommand(command Command, arg string) {
	switch {
	case command.Arg == fileArg && arg == "":
		m.fail(fmt.Errorf("%s needs %s", command.Name, command.Arg))
	case command.Arg == "" && arg != "":
		m.fail(fmt.Errorf("%s takes no value", command.Name))
	default:
		command.run(m, arg)
	}
}

// typedPath does what a shell would with quotes around a path, and a leading ~.
func typedPath(path string) string {
	if last := len(path) - 1; last > 1 && path[0] == path[last] && (path[0] == '"' || path[0] == '\'') {
		path = path[1:last]
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// save writes a file once the actions before it are applied, and never over data.
func (m *model) save(path, what string, write func(context.Context, *lab.Lab, io.Writer) error) {
	path, inputs := typedPath(path), slices.Clone(m.inputs)
	m.enqueue(&task{kind: saving, run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
		err := refuseInputs(path, append(inputs, l.State().Files...))
		if err == nil {
			err = atomicfile.Write(path, func(w io.Writer) error { return write(ctx, l, w) })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", what, err)
		}
		return message{text: fmt.Sprintf("Saved %s to %s.", what, path)}, nil
	}})
}

func refuseInputs(path string, inputs []string) error {
	if tensorfile.IsFeed(path) {
		return fmt.Errorf("%s is not a file", path)
	}
	target, err := os.Stat(path)
	if err != nil {
		return nil // writing will say what is wrong, if anything is
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
			return fmt.Errorf("%s holds the input data; choose another name", path)
		}
	}
	return nil
}

// pythonText is the result of copying as PyTorch.
type pythonText string

func (o Options) python(ctx context.Context, l *lab.Lab) (string, error) {
	if o.Python == nil {
		return "", errors.New("this lab cannot write PyTorch scripts")
	}
	return o.Python(ctx, l)
}

func (m *model) savePython(path string) {
	python := m.options.python
	m.save(path, "the script", func(ctx context.Context, l *lab.Lab, w io.Writer) error {
		text, err := python(ctx, l)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	})
}

func (m *model) copyPython() {
	python := m.options.python
	m.enqueue(&task{run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
		text, err := python(ctx, l)
		if err != nil {
			return nil, err
		}
		return pythonText(text), nil
	}})
}

func (m *model) showScript(text string) {
	m.later(tea.SetClipboard(text))
	m.notify("Sent to the clipboard. If your terminal does not allow that, use :save-python FILE.")
	if m.prompt == nil {
		m.pager = pager.Script("The same in PyTorch", safetext.Paragraphs(strings.TrimRight(text, "\n")))
	}
}
