package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the CPU, the GPU and the terminal",
		Long: "Says what it finds of the CPU, the NVIDIA driver, the GPU and the terminal, runs kernels on each device, " +
			"and says what to do if something is missing. It fails only if a device that is there does not work.",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return a.doctor() },
	}
}

func (a *app) doctor() error {
	fmt.Fprintf(a.stdout, "quantscope %s\n\n", version())
	m := doctor.Machine{ProbeGPU: a.probeGPU, OpenGPU: a.openGPU, Terminal: a.stdout.to}
	m.Width, m.Height = a.terminalSize()
	return m.Report(a.stdout, a.width(100))
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(*cobra.Command, []string) { fmt.Fprintln(a.stdout, "quantscope", version()) },
	}
}

// version is what the Go toolchain stamped: a tag, or a commit's date and hash.
func version() string {
	name := "devel"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		name = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
