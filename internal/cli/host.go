package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/lmcmd"
	"github.com/quantscope/quantscope/internal/lab"
)

// hosted lends the app to a command in another package.
func hosted(command func(host.Host) *cobra.Command) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		var flags *settingFlags
		return command(host.Host{
			Ctx: a.ctx, Stdout: a.stdout, Stderr: a.stderr, Notef: a.notef, PrintText: a.printText, PrintJSON: a.printJSON, Columns: a.width,
			Download: a.download, Device: a.device, CompleteData: completion.DataArgument, CompleteCheckpoint: completion.Checkpoint,
			AddSettings: func(cmd *cobra.Command, keep func(lab.Setting) bool) { flags = addSettingFlags(cmd, keep) },
			Given:       func() []lab.Assignment { return flags.given },
			TakeData:    func(args []string) error { return flags.takeData(args) },
			WarnOfUnused: func(s *lab.State, except ...string) {
				heeded := slices.DeleteFunc(slices.Clone(flags.given), func(a lab.Assignment) bool { return slices.Contains(except, a.Name) })
				a.warnOfUnused(&settingFlags{heeded}, s)
			},
		})
	}
}

// onModel is for the commands that run a language model.
func onModel(command func(lmcmd.Host) *cobra.Command) func(*app) *cobra.Command {
	return hosted(func(h host.Host) *cobra.Command { return command(lmcmd.Host{Host: h}) })
}
