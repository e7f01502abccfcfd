package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
)

// fileValue is a flag that names a file. An empty name, as from an unset shell
// variable, is refused: it would read as no flag at all.
type fileValue struct{ path *string }

func addFileFlag(cmd *cobra.Command, path *string, name, help string) {
	cmd.Flags().Var(fileValue{path}, name, help)
}

func (v fileValue) String() string { return *v.path }
func (fileValue) Type() string     { return "FILE" }

func (v fileValue) Set(path string) error {
	if *v.path = path; path == "" {
		return errors.New("the file name is empty")
	}
	return nil
}

// filesOf returns the files that DATA arguments read, shards included. A file
// that does not open is left to whoever reads it.
func filesOf(specs ...string) []string {
	var paths []string
	for _, spec := range specs {
		switch {
		case spec == "" || slices.Contains(dataset.SourceNames(), spec):
		case spec == "-":
			paths = append(paths, "/dev/stdin")
		case tensorfile.IsFeed(spec):
			paths = append(paths, spec)
		default:
			if file, _, err := dataset.Open(spec, ""); err == nil {
				paths = append(paths, file.Paths()...)
				_ = file.Close()
			}
		}
	}
	return paths
}

// checkOutput reports, before any work, why an output could not be written or
// should not be. An empty path is no output.
func checkOutput(flag, path string, inputs []string, extensions ...string) error {
	if path == "" {
		return nil
	}
	if i := slices.IndexFunc(inputs, func(input string) bool { return sameFile(path, input) }); i >= 0 {
		return usageErrorf("--%s %s would replace the input %s; choose another name", flag, path, inputs[i])
	}
	if len(extensions) > 0 && !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return usageErrorf("--%s takes a name that ends in %s, not %q", flag, strings.Join(extensions, " or "), path)
	}
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() && !stat.IsDir() {
		return nil // opening a pipe would wait for its reader
	}
	// A write that is called off leaves nothing behind, and meets every refusal of a real one.
	calledOff := errors.New("only a trial")
	if err := atomicfile.Write(path, func(io.Writer) error { return calledOff }); !errors.Is(err, calledOff) {
		return err
	}
	return nil
}

func sameFile(a, b string) bool {
	statA, errA := os.Stat(a)
	statB, errB := os.Stat(b)
	if errors.Is(errA, fs.ErrNotExist) && errors.Is(errB, fs.ErrNotExist) && filepath.Base(a) == filepath.Base(b) && filepath.Dir(a) != a {
		return sameFile(filepath.Dir(a), filepath.Dir(b))
	}
	return errA == nil && errB == nil && os.SameFile(statA, statB)
}

// stateFiles are the flags that load and save a FakeQuantize module.
type stateFiles struct{ load, save string }

func (f *stateFiles) addFlags(cmd *cobra.Command) {
	addFileFlag(cmd, &f.load, "load-state", loadStateHelp)
	addFileFlag(cmd, &f.save, "save-state", "Saves the observer, the parameters and the switches as such a state_dict.")
}

// check reports what would keep the state from being saved.
func (f *stateFiles) check(settings *settingFlags, inputs []string) error {
	knobs, err := feature.All.Resolve(settings.given...)
	if err != nil || f.save == "" {
		return err
	}
	observer, _ := feature.All.Setting("observer")
	if reason := observer.UnusedIn(knobs); reason != "" {
		return usageErrorf("there is no state to save: %s", reason)
	}
	return checkOutput("save-state", f.save, inputs, ".safetensors")
}

// inputs returns the files that a run on these DATA arguments reads.
func (f *stateFiles) inputs(specs ...string) []string {
	if f.load == "" {
		return filesOf(specs...)
	}
	return append(filesOf(specs...), f.load)
}

func (f *stateFiles) write(l *lab.Lab) error {
	if f.save == "" {
		return nil
	}
	return atomicfile.Write(f.save, func(w io.Writer) error { return tensor.SaveState(l, w) })
}
