package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
)

// completion is one way to go on with a prompt.
type completion struct {
	line        string // the prompt's text once it is taken
	label, help string
}

// suggest finds the completions of the prompt's text.
func (m *model) suggest() {
	p := m.prompt
	text := string(p.text)
	name, arg, hasArg := p.parts()
	p.chosen = -1
	if !hasArg {
		p.completions = matching(commandCompletions(), name)
		return
	}
	p.completions = p.values(name, arg)
	if name == "tensor" || name == "open" {
		var tensors []completion
		for _, tensor := range m.snapshot.Input.File.Tensors {
			tensors = append(tensors, completion{line: lab.TensorWord(tensor), label: tensor})
		}
		p.completions = matching(tensors, arg)
	}
	for i := range p.completions {
		p.completions[i].line = text[:len(text)-len(arg)] + p.completions[i].line
	}
}

func (p *prompt) parts() (name, arg string, hasArg bool) {
	if p.command != "" {
		return p.command, string(p.text), true
	}
	return splitCommand(string(p.text))
}

// matching keeps the completions whose label starts with what is typed or, if
// there are none, that hold it.
func matching(all []completion, typed string) (found []completion) {
	typed = strings.ToLower(typed)
	for _, match := range []func(string, string) bool{strings.HasPrefix, strings.Contains} {
		for _, c := range all {
			if match(strings.ToLower(c.label), typed) {
				found = append(found, c)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func commandCompletions() (all []completion) {
	for _, setting := range settings {
		all = append(all, completion{setting.Name + " ", setting.Name, setting.Help})
	}
	for _, verb := range lab.Verbs() {
		if !verb.Internal {
			all = append(all, completion{verb.Name + " ", verb.Name, verb.Help})
		}
	}
	for _, command := range Commands() {
		all = append(all, completion{command.Name + " ", command.Name, command.Help})
	}
	return all
}

func words(choices ...string) (all []completion) {
	for _, choice := range choices {
		all = append(all, completion{line: choice, label: choice})
	}
	return all
}

// values returns the completions of a command's argument.
func (p *prompt) values(name, arg string) []completion {
	var all []completion
	verb, _ := lab.LookUpVerb(name)
	switch setting := settingNamed(name); {
	case name == "data":
		return p.data(arg)
	case verb.Arg == fileArg, slices.ContainsFunc(Commands(), func(c Command) bool { return c.Name == name && strings.Contains(c.Arg, fileArg) }):
		return p.files.paths(arg)
	case name == lab.Turn:
		for _, setting := range settings {
			all = append(all, completion{setting.Name + " ", setting.Name, setting.Help})
		}
	case name == "view":
		for _, view := range lab.Views() {
			all = append(all, completion{view.Name, view.Name, view.Help})
		}
	case setting.Kind == lab.Switch:
		all = words(append([]string{"on", "off"}, setting.Choices...)...)
	default:
		all = words(slices.Concat(setting.Choices, verb.Choices)...)
	}
	return matching(all, arg)
}

func (p *prompt) data(arg string) []completion {
	if strings.ContainsAny(arg, "[(") && lab.IsLiteral(arg) {
		return nil
	}
	for colon, r := range arg {
		if r != ':' {
			continue
		}
		if tensors := p.files.tensors(arg[:colon]); tensors != nil {
			return matching(tensors, arg[colon+1:])
		}
	}
	var all []completion
	for _, source := range lab.BuiltIns() {
		if strings.HasPrefix(source.Name, arg) {
			all = append(all, completion{source.Name, source.Name, source.Help})
		}
	}
	return append(all, p.files.paths(arg)...)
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
				cache[folder] = append(cache[folder], completion{line: folder + name, label: name})
			}
			slices.SortFunc(cache[folder], func(a, b completion) int { return strings.Compare(a.label, b.label) })
		}
	}
	return slices.DeleteFunc(slices.Clone(cache[folder]), func(c completion) bool {
		return !strings.HasPrefix(c.label, start) || start == "" && strings.HasPrefix(c.label, ".")
	})
}

func (cache fileCache) tensors(path string) []completion {
	key := path + ":"
	if known, ok := cache[key]; ok {
		return known
	}
	cache[key] = nil
	file, _, err := lab.OpenData(typedPath(path), "")
	if err != nil {
		return nil
	}
	defer file.Close()
	for _, t := range file.Tensors() {
		cache[key] = append(cache[key], completion{key + lab.TensorWord(t.Name), t.Name, t.DType + " " + numfmt.Shape(t.Shape)})
	}
	return cache[key]
}
