// Package hook holds the Python module that brings a PyTorch model's activations to quantscope.
package hook

import (
	_ "embed"
	"io"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/lab"
)

//go:embed quantscope_hook.py
var module string

// Command prints the module.
func Command(h host.Host) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Print the Python module that captures layers' inputs",
		Long: "Prints a small module for a PyTorch program. Its capture saves samples of every linear and convolution layer's input, for --inputs. " +
			"Its watch sends one layer's output to the lab, as a live feed.",
		Example:           "quantscope hook --out quantscope_hook.py",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return lab.UsageErrorf("hook takes no argument; save what it prints, as in: quantscope hook --out quantscope_hook.py")
			}
			if out != "" { // Windows PowerShell's > would write UTF-16, which Python cannot read
				if err := atomicfile.RefuseExisting(out); err != nil {
					return err
				}
				return atomicfile.WriteBytes(out, []byte(module))
			}
			_, err := io.WriteString(h.Stdout, module)
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "Saves it in a new `FILE`.")
	return cmd
}
