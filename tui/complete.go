package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/tui/prompt"
)

type completion = prompt.Completion

// completions finds the ways to go on with a prompt's text.
func (m *model) completions(command, text string, files fileCache) []completion {
	name, arg, hasArg := promptParts(command, text)
	if !hasArg {
		return matching(commandCompletions(), name)
	}
	found := m.values(name, arg, files)
	for i := range found {
		found[i].Line = text[:len(text)-len(arg)] + found[i].Line
	}
	return found
}

func promptParts(command, text string) (name, arg string, hasArg bool) {
	if command != "" {
		return command, text, true
	}
	return splitCommand(text)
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

// commandCompletions lists the settings first.
func commandCompletions() (all []completion) {
	for _, setting := range settings {
		all = append(all, completion{Line: setting.Name + " ", Label: setting.Name, Help: setting.Help})
	}
	for _, verb := range feature.All.Verbs {
		if !verb.Internal {
			all = append(all, completion{Line: verb.Name + " ", Label: verb.Name, Help: verb.Help})
		}
	}
	for _, command := range Commands() {
		all = append(all, completion{Line: command.Name + " ", Label: command.Name, Help: command.Help})
	}
	return all
}

func words(choices ...string) (all []completion) {
	for _, choice := range choices {
		all = append(all, completion{Line: choice, Label: choice})
	}
	return all
}

// values returns the completions of a command's argument.
func (m *model) values(name, arg string, files fileCache) []completion {
	var all []completion
	verb, _ := feature.All.Verb(name)
	switch setting := settingNamed(name); {
	case name == "data":
		return files.data(arg)
	case m.summary.Arguments[name] != nil:
		for word, label := range m.summary.Arguments[name] {
			all = append(all, completion{Line: word, Label: label})
		}
	case verb.IsPath, slices.ContainsFunc(Commands(), func(c Command) bool { return c.Name == name && c.Arg != "" }):
		return files.paths(arg)
	case name == lab.Turn:
		all = commandCompletions()[:len(settings)]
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

func (cache fileCache) data(arg string) []completion {
	if strings.ContainsAny(arg, "[(") && dataset.IsLiteral(arg) {
		return nil
	}
	for colon, r := range arg {
		if r != ':' {
			continue
		}
		if tensors := cache.tensors(arg[:colon]); tensors != nil {
			return matching(tensors, arg[colon+1:])
		}
	}
	var all []completion
	for _, source := range dataset.BuiltIns() {
		if strings.HasPrefix(source.Name, arg) {
			all = append(all, completion{Line: source.Name, Label: source.Name, Help: source.Help})
		}
	}
	return append(all, cache.paths(arg)...)
}

// fileCache holds what one prompt has read of folders and files, so that each
// is read once and not at every key.
type fileCache map[string][]completion

func (cache fileCache) paths(typed string) []completion {
	const mostEntries = 4096
	folder, start := filepath.Split(typed)
	if _, known := cache[folder]; !known {
		cache[folder] = nil
		if dir, err := os.Open(filepath.Clean(typedPath(folder)) + string(filepath.Separator)); err == nil {
			entries, _ := dir.ReadDir(mostEntries)
			dir.Close()
			for _, entry := range entries {
				name := entry.Name()
				if entry.IsDir() {
					name += "/"
				}
				cache[folder] = append(cache[folder], completion{Line: folder + name, Label: name})
			}
			slices.SortFunc(cache[folder], func(a, b completion) int { return strings.Compare(a.Label, b.Label) })
		}
	}
	return slices.DeleteFunc(slices.Clone(cache[folder]), func(c completion) bool {
		return !strings.HasPrefix(c.Label, start) || start == "" && strings.HasPrefix(c.Label, ".")
	})
}

func (cache fileCache) tensors(path string) []completion {
	key := path + ":"
	if known, ok := cache[key]; ok {
		return known
	}
	cache[key] = nil
	file, _, err := dataset.Open(typedPath(path), "")
	if err != nil {
		return nil
	}
	defer file.Close()
	for _, t := range file.Tensors() {
		cache[key] = append(cache[key], completion{Line: key + dataset.TensorWord(t.Name), Label: t.Name, Help: t.DType + " " + numfmt.Shape(t.Shape)})
	}
	return cache[key]
}
