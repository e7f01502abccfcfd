// Package complete finds the ways to go on with a command line: names, values, paths and tensors.
package complete

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/explain"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/prompt"
)

type completion = prompt.Completion

// Command is a name that a line can start with.
type Command struct {
	Name, Arg, Help string
	IsPath          bool // its argument is one
}

// Completer serves one prompt.
type Completer struct {
	Commands []Command
	// Arguments returns a command's completions that come from the data, as typed and as shown, or nil.
	Arguments func(command string) iter.Seq2[string, string]

	// listings holds the folders and files read so far, so that none is read at every key.
	listings map[string][]completion
}

// Complete returns the completions of a prompt's text. With a command, the text is its argument.
func (c *Completer) Complete(command, text string) (found []completion) {
	if c.listings == nil {
		c.listings = map[string][]completion{}
	}
	name, arg, hasArg := command, text, true
	if command == "" {
		name, arg, hasArg = Split(text)
	}
	if !hasArg {
		for _, each := range c.Commands {
			found = append(found, completion{Line: each.Name + " ", Label: each.Name, Help: each.Help})
		}
		return matching(found, name)
	}
	found = c.values(name, arg)
	for i := range found {
		found[i].Line = text[:len(text)-len(arg)] + found[i].Line
	}
	return found
}

// Split parts a line into a name, spelt as in the tables, and the rest.
func Split(line string) (name, arg string, hasArg bool) {
	name = strings.TrimLeft(line, " ")
	if cut := strings.IndexAny(name, " ="); cut >= 0 {
		name, arg, hasArg = name[:cut], strings.TrimLeft(name[cut:], " ="), true
	}
	return strings.ReplaceAll(strings.ToLower(name), "_", "-"), arg, hasArg
}

// matching keeps the completions whose label starts with what is typed or, if
// there are none, that hold it.
func matching(all []completion, typed string) (found []completion) {
	typed = strings.ToLower(typed)
	for _, match := range []func(string, string) bool{strings.HasPrefix, strings.Contains} {
		for _, c := range all {
			if match(strings.ToLower(c.Label), typed) {
				found = append(found, c)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func words(choices ...string) (all []completion) {
	for _, choice := range choices {
		all = append(all, completion{Line: choice, Label: choice})
	}
	return all
}

// values returns the completions of a command's argument.
func (c *Completer) values(name, arg string) []completion {
	var all []completion
	verb, _ := feature.All.Verb(name)
	switch setting, _ := feature.All.Setting(name); {
	case name == "data":
		return c.data(arg)
	case setting.IsPath: // a checkpoint
		return append(matching(words(setting.Choices...), arg), slices.DeleteFunc(c.data(arg), func(each completion) bool { return dataset.IsSource(each.Line) })...)
	case c.Arguments(name) != nil:
		for word, label := range c.Arguments(name) {
			all = append(all, completion{Line: word, Label: label})
		}
	case slices.ContainsFunc(c.Commands, func(each Command) bool { return each.Name == name && each.IsPath }):
		return c.paths(arg)
	case name == "help":
		all = words(append([]string{"keys", "glossary", "settings"}, explain.Words()...)...)
	case name == lab.Turn:
		for _, setting := range feature.All.Settings {
			all = append(all, completion{Line: setting.Name + " ", Label: setting.Name, Help: setting.Help})
		}
	case name == "view":
		for _, view := range feature.All.Views {
			all = append(all, completion{Line: view.Name, Label: view.Name, Help: view.Help})
		}
	case setting.Kind == lab.Switch:
		all = words(append([]string{"on", "off"}, setting.Choices...)...)
	default:
		all = words(slices.Concat(setting.Choices, verb.Choices)...)
	}
	return matching(all, arg)
}

func (c *Completer) data(arg string) []completion {
	if strings.ContainsAny(arg, "[(") && dataset.IsLiteral(arg) {
		return nil
	}
	for colon, r := range arg {
		if r != ':' {
			continue
		}
		if tensors := c.tensors(arg[:colon]); tensors != nil {
			return matching(tensors, arg[colon+1:])
		}
	}
	var all []completion
	for _, source := range dataset.BuiltIns() {
		if strings.HasPrefix(source.Name, arg) {
			all = append(all, completion{Line: source.Name, Label: source.Name, Help: source.Help})
		}
	}
	return append(all, c.paths(arg)...)
}

func (c *Completer) paths(typed string) []completion {
	const mostEntries = 4096
	folder, start := filepath.Split(typed)
	start = Path(start)
	if _, known := c.listings[folder]; !known {
		c.listings[folder] = nil
		if dir, err := os.Open(filepath.Clean(Path(folder)) + string(filepath.Separator)); err == nil {
			entries, _ := dir.ReadDir(mostEntries)
			dir.Close()
			for _, entry := range entries {
				name := entry.Name()
				if entry.IsDir() {
					name += "/"
				}
				c.listings[folder] = append(c.listings[folder], completion{Line: folder + name, Label: name})
			}
			slices.SortFunc(c.listings[folder], func(a, b completion) int { return strings.Compare(a.Label, b.Label) })
		}
	}
	return slices.DeleteFunc(slices.Clone(c.listings[folder]), func(entry completion) bool {
		return !strings.HasPrefix(entry.Label, start) || start == "" && strings.HasPrefix(entry.Label, ".")
	})
}

func (c *Completer) tensors(path string) []completion {
	key := path + ":"
	if known, ok := c.listings[key]; ok {
		return known
	}
	c.listings[key] = nil
	file, _, err := dataset.Open(Path(path), "")
	if err != nil {
		return nil
	}
	defer file.Close()
	for _, t := range file.Tensors() {
		c.listings[key] = append(c.listings[key], completion{Line: key + dataset.TensorWord(t.Name), Label: t.Name, Help: t.DType + " " + numfmt.Shape(t.Shape)})
	}
	return c.listings[key]
}
