package cli

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/bench"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// benchBudget is the time spent on each operator and size.
const benchBudget = 100 * time.Millisecond

type benchReport struct {
	Backend string          `json:"backend"`
	Device  string          `json:"device"`
	Detail  string          `json:"detail"`
	Results []bench.Result  `json:"results"`
	Skipped []bench.Skipped `json:"skipped"`
}

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time each operator beside a plain copy",
		Long: "Times each operator on random data: the median of a call and its wait. GB/s counts the bytes that the operator " +
			"must move, and is compared with a copy of the same size. Without --size it takes a small and a large size, " +
			"and sweeps per-channel quantization from 2^10 to 2^23 rows of 32.",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addSettingFlags(cmd, isBackend)
	size, _ := feature.All.Setting("size")
	size.Default = ""
	cmd.Flags().Var(plainValue{&settingValue{size, flags}}, "size", "Times every operator on `N` values, rounded down to whole rows.")
	names := cmd.Flags().StringSlice("operator", nil, "Times only these `NAMES`, with commas between: "+strings.Join(bench.Operators(), ", ")+".")
	_ = cmd.RegisterFlagCompletionFunc("operator", cobra.FixedCompletions(bench.Operators(), cobra.ShellCompDirectiveNoFileComp))
	asJSON := cmd.Flags().Bool("json", false, "Prints one JSON object.")
	cmd.RunE = func(*cobra.Command, []string) error { return a.bench(flags, *names, *asJSON) }
	return cmd
}

// plainValue reads as a setting does, but is not described as one in the help.
type plainValue struct{ *settingValue }

func (a *app) bench(flags *settingFlags, names []string, asJSON bool) error {
	knobs, err := feature.All.Resolve(flags.given...)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !slices.Contains(bench.Operators(), name) {
			return usageErrorf("there is no operator %q; the operators are %s", name, strings.Join(bench.Operators(), ", "))
		}
	}
	dev, err := a.device(knobs.Backend)
	if err != nil {
		return err
	}
	size := 0
	if flags.has("size") {
		size = tensor.StateOf(knobs).Size
	}
	info := compute.KernelsOf(dev).Info()
	report := benchReport{Backend: info.Backend, Device: info.Name, Detail: info.Detail, Skipped: []bench.Skipped{}}
	runner := bench.Runner{Device: dev, Budget: benchBudget}
	for _, trial := range bench.Plan(info.Backend, size, names) {
		runtime.GC() // now, and not while the clock runs
		result, skipped, err := runner.Run(trial)
		switch {
		case err != nil:
			return err
		case skipped != nil && size > 0:
			return fmt.Errorf("%s values do not fit: %s", numfmt.Count(size), skipped.Reason)
		case skipped != nil:
			a.notef("skipping %s on %s values: %s", skipped.Operator, sizeText(skipped.Values), skipped.Reason)
			report.Skipped = append(report.Skipped, *skipped)
			continue
		}
		if report.Results = append(report.Results, result); !asJSON {
			a.printLatestResult(&report)
		}
		if a.stdout.err != nil {
			return a.stdout.err
		}
	}
	if asJSON {
		return a.printJSON(report)
	}
	return nil
}

func (a *app) printLatestResult(report *benchReport) {
	columns := output.Columns(1, -20, 13, 13, 9, 9)
	if len(report.Results) == 1 {
		fmt.Fprintln(a.stdout, safetext.Line(report.Backend+" "+report.Device+", "+report.Detail))
		fmt.Fprint(a.stdout, "\n", columns.Row("operator", "values", "microseconds", "GB/s", "of copy"))
	}
	r := report.Results[len(report.Results)-1]
	fmt.Fprint(a.stdout, columns.Row(r.Operator, sizeText(r.Values),
		fmt.Sprintf("%.1f", r.Microseconds), fmt.Sprintf("%.1f", r.GBPerSecond), fmt.Sprintf("%.0f %%", 100*r.CopyShare)))
}

func sizeText(n int) string {
	if n >= 1<<10 && n&(n-1) == 0 {
		return fmt.Sprint("2^", bits.TrailingZeros(uint(n)))
	}
	return numfmt.Count(n)
}
