// Package hook holds the Python module that brings a PyTorch model's activations to quantscope.
package hook

import (
	_ "embed"
	"io"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/lab"
)

//go:embed quantscope_hook.py
var module string

// Command prints the module.
func Command(h host.Host) *cobra.Command {
	return &cobra.Command{
		Use:   "hook",
		Short: "Print the Python module that captures layers' inputs",
		Long: "Prints a small module for a PyTorch program. Its capture saves samples of every linear and convolution layer's input, for --inputs. " +
			"Its watch sends one layer's output to the lab, as a live feed.",
		Example:           "quantscope hook > quantscope_hook.py",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return lab.UsageErrorf("hook takes no argument; save what it prints, as in: quantscope hook > quantscope_hook.py")
			}
			_, err := io.WriteString(h.Stdout, module)
			return err
		},
	}
}
