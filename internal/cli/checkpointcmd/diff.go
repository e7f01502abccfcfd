package checkpointcmd

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

type diffRun struct {
	host.Host
	json, ascii bool
}

// comparison is a finished diff.
type comparison struct {
	diff.Files
	*diff.Matching
	names   [2]string    // of the files
	lines   []*diff.Line // those that were measured; the others are added to Unread
	samples inputs.Request
	outputs checkpoint.Outputs

	unmatched error // set if it is the filter that leaves nothing to compare
}

// Diff returns the command.
func Diff(h host.Host) *cobra.Command {
	r := &diffRun{Host: h}
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Show what B's quantization did to A",
		Long: "Compares a checkpoint with a quantized copy of it: each tensor's stored format, true bits, SQNR and worst rows, and what only one of them has. " +
			"It matches Hugging Face's and GGUF's names and layouts, and folds BatchNorm where B did. " + diff.Caveat +
			" With --inputs or a language model, it ranks by that output.",
		Example: `quantscope diff model-folder model-Q4_K_M.gguf
quantscope diff float.pt int8.onnx --json
quantscope diff toy-model toy-model-q4    # built in, and synthetic
quantscope model-folder --against model-Q4_K_M.gguf    # the same in the lab`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 1 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return h.CompleteCheckpoint(cmd, args, typed)
		},
		RunE: r.run,
	}
	cmd.Flags().BoolVar(&r.json, "json", false, "Prints one JSON object, with the tensors in A's order unless --sort is given.")
	cmd.Flags().BoolVar(&r.ascii, "ascii", false, host.ASCIIHelp)
	r.AddSettings(cmd, func(s lab.Setting) bool {
		return slices.Contains(sampleSettings, s.Name) || slices.Contains([]string{"filter", "sort", "reverse"}, s.Name)
	})
	return cmd
}

func (r *diffRun) run(_ *cobra.Command, args []string) error {
	if len(args) != 2 {
		return lab.UsageErrorf("diff takes a checkpoint and its quantized copy, as in: quantscope diff %s %s", dataset.ToyModel, dataset.QuantizedToyModel)
	}
	resolved, err := feature.All.Resolve(r.Given()...)
	if err != nil {
		return err
	}
	display := model.DisplayOf(resolved)
	if !diff.SortsBy(display.Sort) {
		return lab.UsageErrorf("diff sorts by output, median, sqnr, wiped, size, name or file, not by %s", display.Sort)
	}
	if err := r.Download(args...); err != nil {
		return err
	}
	var files [2]*tensorfile.File
	var named [2]string
	for i, spec := range args {
		if dataset.IsSource(spec) || tensorfile.IsFeed(spec) {
			return lab.UsageErrorf("diff takes two files, and %s is none", shell.Word(spec))
		}
		if files[i], named[i], err = dataset.Open(spec, ""); err != nil {
			return err
		}
		defer files[i].Close()
	}
	c := &comparison{Files: diff.Files{First: files[0], Second: files[1]}, names: [2]string{shownName(args[0], files[0]), shownName(args[1], files[1])}}
	if c.samples, err = Request(resolved, r.Given(), args[0], c.First, r.Notef); err != nil {
		return err
	}
	if c.samples.Any() {
		if c.Samples, err = c.samples.Open(quant.CPU(), c.First); err != nil {
			return err
		}
		defer c.Samples.Close()
	}
	if err := r.compare(c, named[0], named[1], display); err != nil {
		return err
	}
	c.outputs = diff.Sum(c.lines).Outputs
	if r.json && !r.Has("sort") {
		display.Sort = checkpoint.ByFile
	}
	if diff.Sort(c.lines, display.Sort, display.Reverse); r.json {
		err = r.PrintJSON(c.asJSON())
	} else {
		r.PrintText(c.asText(r.Columns(math.MaxInt)), r.ascii)
	}
	if err == nil && len(c.lines) == 0 {
		err = cmp.Or(c.unmatched, fmt.Errorf("no tensor of %s could be compared with one of %s", args[0], args[1]))
	}
	return cmp.Or(err, checkOutputs(c.samples, c.outputs))
}

// compare takes the names that follow the two files' colons, if any.
func (r *diffRun) compare(c *comparison, first, second string, display model.Display) (err error) {
	progress := output.NewProgress(r.Stderr)
	defer progress.Clear()
	if second != "" || first != "" && len(c.Second.Tensors()) == 1 {
		c.Matching, err = diff.MatchTensors(c.Files, first, second)
	} else if _, err = c.First.Find(first); err == nil || first == "" {
		c.Matching, err = diff.Match(job.WithProgress(r.Ctx, func(done, total int) {
			progress.Show(float64(done)/float64(max(total, 1)), 100*done/max(total, 1), 100, "steps of pairing")
		}), c.Files)
	}
	if err != nil {
		return err
	}
	if len(c.Pairs) > 0 && !slices.ContainsFunc(c.Pairs, func(p diff.Pair) bool { return display.Shows(p.Name) }) {
		c.unmatched = fmt.Errorf("no tensor that both files have matches %s; one is named %s", display.Narrowing(), safetext.Line(c.Pairs[len(c.Pairs)/2].Name))
	}
	c.Keep(func(name string) bool { return display.Shows(name) && name == cmp.Or(first, name) })
	var done, values, allValues int
	for i := range c.Pairs {
		allValues += c.Pairs[i].Len()
	}
	order, pairs := diff.InRunningOrder(c.Pairs, c.samples.Model != "")
	lines := make([]diff.Line, len(pairs))
	err = diff.Measure(r.Ctx, c.Files, pairs, func(l diff.Line) {
		lines[order[done]] = l
		done, values = done+1, values+l.Len()
		progress.Show(float64(values)/float64(max(allValues, 1)), done, len(c.Pairs), "tensors")
	})
	for _, l := range lines {
		if l.Measured {
			c.lines = append(c.lines, &l)
		} else {
			c.Unread = append(c.Unread, tensorfile.Skipped{Name: l.Name, Reason: l.Skipped})
		}
	}
	return err
}
