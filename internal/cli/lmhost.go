package cli

import (
	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/lmcmd"
	"github.com/quantscope/quantscope/internal/lab"
)

// onModel lends the app to one of the commands that run a language model.
func onModel(command func(lmcmd.Host) *cobra.Command) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		var flags *settingFlags
		return command(lmcmd.Host{
			Ctx: a.ctx, Stderr: a.stderr, Notef: a.notef, PrintText: a.printText, PrintJSON: a.printJSON, Download: a.download, Device: a.device,
			AddSettings:  func(cmd *cobra.Command, keep func(lab.Setting) bool) { flags = addSettingFlags(cmd, keep) },
			Given:        func() []lab.Assignment { return flags.given },
			WarnOfUnused: func(s *lab.State) { a.warnOfUnused(flags, s) },
		})
	}
}
