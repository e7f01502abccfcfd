package tui

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/gradients"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/pyscript"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios/record"
	"github.com/quantscope/quantscope/tui/complete"
	"github.com/quantscope/quantscope/tui/pager"
	"github.com/quantscope/quantscope/tui/screen"
	"github.com/quantscope/quantscope/tui/worker"
)

// fileArg is the argument of the commands that take a path.
const fileArg, optionalFileArg = "FILE", "[FILE]"

const textArg = "TEXT"

// playing is the way to play a scenario's file.
var playing = shell.Or("quantscope play", "A drop on this page")

// Command is something for the command line that is the app's, not the lab's,
// so that no scenario can do it.
type Command struct {
	Name, Arg, Help string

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
		{"save-svg", optionalFileArg, "Saves the screen as an SVG picture, in a new file.", (*model).savePicture},
		{"record", optionalFileArg, "Records what you do as a scenario in a new file. Without FILE, it picks a name, or stops a recording.", (*model).record},
		{"say", textArg, "Adds a narration to the recording. {name} quotes a metric or a setting.", (*model).say},
		{"save", optionalFileArg, "Saves this moment as a scenario of one step, in a new file.", (*model).saveMoment},
		{"help", "[WORD]", "Shows the keys, or explains a term, a setting or a command. help glossary and help settings list them.", (*model).helpOn},
		{"course", "", "Opens the course.", func(m *model, _ string) { m.OpenCourse() }},
		{"quit", "", "Leaves the lab.", func(m *model, _ string) { m.quit() }},
	}
}

// allCommands lists what a command line can start with: the settings, the lab's verbs, and the app's own.
func allCommands() (all []complete.Command) {
	for _, setting := range feature.All.Settings {
		all = append(all, complete.Command{Name: setting.Name, Help: setting.Help})
	}
	for _, verb := range feature.All.Verbs {
		if !verb.Internal {
			all = append(all, complete.Command{Name: verb.Name, Arg: verb.Arg, Help: verb.Help, IsPath: verb.IsPath})
		}
	}
	for _, command := range Commands() {
		all = append(all, complete.Command{Name: command.Name, Arg: command.Arg, Help: command.Help, IsPath: strings.Contains(command.Arg, fileArg)})
	}
	return all
}

func (m *model) execute(line string) {
	name, arg, _ := complete.Split(line)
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
	if verb, _ := feature.All.Verb(name); arg != "" && (screen.SettingNamed(name).IsPath || verb.IsPath) {
		line = name + " " + complete.Path(arg)
	}
	a, err := feature.All.ParseCommand(line)
	switch learns := name == gradients.Learn && m.Stage == nil; {
	case err != nil && learns:
		m.fail(fmt.Errorf("%w.%s", err, m.courseAdvice()))
	case err != nil:
		m.fail(err)
	case !m.playCommand(a):
		if m.Do(a); learns {
			m.reportLearning(a)
		} else if len(a.Set) == 1 && m.Stage == nil {
			m.reportIfUnused(screen.SettingNamed(a.Set[0].Name))
		}
	}
}

// advice is a message that gives way to any other.
type advice string

// reportIfUnused follows the change of a setting, which may not be on screen to say so itself.
func (m *model) reportIfUnused(setting lab.Setting) {
	change := m.pending[len(m.pending)-1]
	m.enqueue(&worker.Task{Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		off := slices.Contains([]string{"none", "false"}, setting.Text(l.State()))
		if reason := l.State().Unused(setting); reason != "" && change.Err == nil && !off {
			return advice(fmt.Sprintf("%s has no effect now: %s.", setting.Name, reason)), nil
		}
		return nil, nil
	}})
}

func (m *model) runCommand(command Command, arg string) {
	switch {
	case (command.Arg == fileArg || command.Arg == textArg) && arg == "":
		m.fail(fmt.Errorf("%s needs %s", command.Name, command.Arg))
	case command.Arg == "" && arg != "":
		m.fail(fmt.Errorf("%s takes no value", command.Name))
	default:
		command.run(m, arg)
	}
}

// save writes a file once the actions before it are applied, and never over data.
func (m *model) save(path, what string, write func(context.Context, *lab.Lab, io.Writer) error) {
	path, inputs := complete.Path(path), slices.Clone(m.inputs)
	m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
		err := refuseInputs(path, append(inputs, l.State().Files...))
		if err == nil {
			err = atomicfile.Write(path, func(w io.Writer) error { return write(ctx, l, w) })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot save %s: %w", what, err)
		}
		return screen.Message{Text: fmt.Sprintf("Saved %s to %s.", what, path)}, nil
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

func (m *model) savePython(path string) {
	m.save(path, "the script", func(ctx context.Context, l *lab.Lab, w io.Writer) error {
		text, err := pyscript.Script(ctx, l)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		return err
	})
}

func (m *model) copyPython() {
	m.enqueue(&worker.Task{Run: func(ctx context.Context, l *lab.Lab) (tea.Msg, error) {
		text, err := pyscript.Script(ctx, l)
		if err != nil {
			return nil, err
		}
		return pythonText(text), nil
	}})
}

func (m *model) showScript(text string) {
	m.later(tea.SetClipboard(text))
	m.Notify("Sent to the clipboard. If your terminal does not allow that, use :save-python FILE.")
	if m.Prompt == nil {
		m.Pager = pager.Script("The same in PyTorch", safetext.Paragraphs(strings.TrimRight(text, "\n")))
	}
}

// record starts a recording, or without a path ends the one that runs.
func (m *model) record(path string) {
	r, path := &m.worker.Recorder, complete.Path(path)
	m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		switch running := r.Path(); {
		case running == "":
		case path == "" || path == running:
			return worker.Recording{Notice: fmt.Sprintf("Recorded to %s. %s replays it.", running, playing)}, r.End(l)
		default:
			return nil, fmt.Errorf("%s is being recorded; stop that first, with * or :record", running)
		}
		path = orFreeName(path, "recording-%d.yaml")
		if err := r.Start(l, path); err != nil {
			return nil, err
		}
		return worker.Recording{Path: path, Notice: fmt.Sprintf("Recording to %s. * or :record stops.", path)}, nil
	}})
}

func (m *model) say(text string) {
	m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		return screen.Message{Text: "Recorded: " + text}, m.worker.Recorder.Say(l, text)
	}})
}

func (m *model) saveMoment(path string) {
	path = complete.Path(path)
	m.enqueue(&worker.Task{Kind: worker.Saving, Run: func(_ context.Context, l *lab.Lab) (tea.Msg, error) {
		path = orFreeName(path, "moment-%d.yaml")
		if err := record.SaveMoment(l, path); err != nil {
			return nil, fmt.Errorf("cannot save the moment: %w", err)
		}
		return screen.Message{Text: fmt.Sprintf("Saved this moment to %s. %s returns to it.", path, playing)}, nil
	}})
}

// orFreeName returns path, or if that is empty the first name of a numbered pattern that is not taken.
func orFreeName(path, pattern string) string {
	for n := 1; path == ""; n++ {
		name := fmt.Sprintf(pattern, n)
		if _, err := os.Lstat(name); err != nil {
			path = name
		}
	}
	return path
}
