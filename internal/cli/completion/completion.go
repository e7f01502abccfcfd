// Package completion answers a shell's tab key.
package completion

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/tui/complete"
)

var scripts = map[string]func(*cobra.Command, io.Writer) error{
	"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
	"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
	"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
	"zsh":        (*cobra.Command).GenZshCompletion,
}

// Command prints a shell's script.
func Command(h host.Host) *cobra.Command {
	shells := slices.Sorted(maps.Keys(scripts))
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print a shell's completion script",
		Long:  "Prints a script that makes a shell complete commands, settings, their values, files and tensor names.",
		Example: `source <(quantscope completion bash)     # in ~/.bashrc, after bash-completion
source <(quantscope completion zsh)      # in ~/.zshrc, after compinit
quantscope completion fish > ~/.config/fish/completions/quantscope.fish
quantscope completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || scripts[args[0]] == nil {
				return lab.UsageErrorf("completion takes one shell: %s", strings.Join(shells, ", "))
			}
			return scripts[args[0]](cmd.Root(), h.Stdout)
		},
	}
}

// Setting returns what completes a setting's value.
func Setting(s lab.Setting) cobra.CompletionFunc {
	switch s.Name {
	case "data":
		return completeData
	case "against":
		return Checkpoint
	case "tensor":
		return completeTensorFlag
	}
	var words []string
	switch {
	case s.Kind == lab.Switch:
		words = []string{"true", "false"}
	case s.Kind == lab.Integer && s.Max-s.Min < 20:
		for n := int(s.Min); n <= int(s.Max); n++ {
			words = append(words, strconv.Itoa(n))
		}
	}
	return cobra.FixedCompletions(append(words, s.Choices...), cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
}

// DataArgument completes a command's one argument, DATA.
func DataArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeData(cmd, args, typed)
}

// completeData offers built-in data, files and tensors.
func completeData(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var words []cobra.Completion
	for _, source := range dataset.BuiltIns() {
		if strings.HasPrefix(source.Name, typed) {
			words = append(words, cobra.CompletionWithDesc(source.Name, source.Help))
		}
	}
	isCommand := func(c *cobra.Command) bool { return !c.Hidden && strings.HasPrefix(c.Name(), typed) }
	if words == nil && !slices.ContainsFunc(cmd.Commands(), isCommand) {
		return Tensor(cmd, args, typed)
	}
	return withFiles(words, typed)
}

// Scenario offers the lessons, the tour and files.
func Scenario(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := slices.DeleteFunc(append(scenarios.LessonNames(), scenarios.Tour), func(name string) bool { return !strings.HasPrefix(name, typed) })
	switch {
	case len(args) > 0:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case len(names) == 0:
		return nil, cobra.ShellCompDirectiveDefault
	}
	return withFiles(names, typed)
}

// withFiles adds the present folder's: a shell does so only when nothing else is offered.
func withFiles(words []cobra.Completion, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	entries, _ := os.ReadDir(".")
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, typed) && name[0] != '.' && isPrintable(name) {
			if entry.IsDir() {
				name += string(filepath.Separator)
			}
			words = append(words, name)
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

// Tensor offers the tensors after "FILE:", and otherwise leaves files to the shell.
func Tensor(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	typed = unescaped(typed)
	path, prefix := tensorfile.SplitSpec(typed)
	if path == typed {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return tensorsOf(path, prefix, path+":")
}

// completeTensorFlag offers the tensors of the data that the call has named so far.
func completeTensorFlag(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if data := cmd.Flag("data"); data != nil && data.Changed {
		args = []string{data.Value.String()}
	}
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return tensorsOf(unescaped(args[0]), unescaped(typed), "")
}

// unescaped undoes the escapes that fish leaves on spaces.
func unescaped(word string) string { return strings.ReplaceAll(word, `\ `, " ") }

// tensorsOf offers the names that start with prefix, each after lead.
func tensorsOf(data, prefix, lead string) ([]cobra.Completion, cobra.ShellCompDirective) {
	file, _, err := dataset.Open(complete.FromHome(data), "") // fish leaves ~ unexpanded
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	defer file.Close()
	var words []cobra.Completion
	for _, t := range file.Tensors() {
		if word := dataset.TensorWord(t.Name); strings.HasPrefix(word, prefix) && isPrintable(word) {
			words = append(words, cobra.CompletionWithDesc(lead+word, numfmt.Shape(t.Shape)+" "+t.DType))
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// isPrintable keeps out of a shell the names that it would not take as text:
// bash's completion expands the words that it is offered.
func isPrintable(name string) bool {
	return safetext.Line(name) == name && !strings.ContainsAny(name, "$`<>")
}

// Checkpoint offers the built-in checkpoints, files and tensors.
func Checkpoint(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	words, directive := completeData(cmd, args, typed)
	return slices.DeleteFunc(words, func(word cobra.Completion) bool {
		return slices.ContainsFunc(dataset.Sources(), func(s dataset.Source) bool { return word == cobra.CompletionWithDesc(s.Name, s.Help) })
	}), directive
}
