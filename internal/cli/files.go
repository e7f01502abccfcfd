package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/cli/paths"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// stateFiles are the flags that load and save a FakeQuantize module.
type stateFiles struct{ load, save string }

func (f *stateFiles) addFlags(cmd *cobra.Command) {
	paths.AddFlag(cmd, &f.load, "load-state", loadStateHelp)
	paths.AddFlag(cmd, &f.save, "save-state", "Saves the observer, the parameters and the switches as such a state_dict.")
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
	return paths.CheckOutput("save-state", f.save, inputs, ".safetensors")
}

// inputs returns the files that a run on these DATA arguments reads.
func (f *stateFiles) inputs(specs ...string) []string {
	if f.load == "" {
		return paths.Of(specs...)
	}
	return append(paths.Of(specs...), f.load)
}

func (f *stateFiles) write(l *lab.Lab) error {
	if f.save == "" {
		return nil
	}
	return atomicfile.Write(f.save, func(w io.Writer) error { return tensor.SaveState(l, w) })
}
