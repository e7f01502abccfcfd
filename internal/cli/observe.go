package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/completion"
	"github.com/quantscope/quantscope/internal/cli/host"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/observe"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// builtInBatches is how far a source without an end is followed by default.
const builtInBatches = 100

type observeRun struct {
	*app
	settings          *settingFlags
	state             stateFiles
	batches           int
	plot, json, ascii bool
}

func (a *app) observeCommand() *cobra.Command {
	r := &observeRun{app: a}
	cmd := &cobra.Command{
		Use:         "observe DATA [settings]",
		Annotations: map[string]string{takesData: "true"},
		Short:       "Stream batches through an observer",
		Long: "Streams batches through an observer, and prints its range and parameters after each. " +
			"A file's batches are the slices along its first axis. A live feed is .npy arrays on standard input (-) " +
			"or a named pipe; Ctrl-C ends it as its end would.",
		Example: `quantscope observe activations.npy --preset activation
quantscope observe drifting --batches 200 --averaging 0.1 --plot
quantscope observe activations.npy --observer histogram --save-state observer.safetensors
python train.py | quantscope observe - --json`,
		ValidArgsFunction: completion.DataArgument,
		RunE:              r.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&r.batches, "batches", 0, "Stops after `N` batches. By default: all of a file or a feed, or 100 of a built-in source.")
	flags.BoolVar(&r.json, "json", false, "Prints one JSON object a batch, as it is observed.")
	flags.BoolVar(&r.plot, "plot", false, "Prints the charts at the end instead, as plain text.")
	flags.BoolVar(&r.ascii, "ascii", false, host.ASCIIHelp)
	r.state.addFlags(cmd)
	r.settings = addSettingFlags(cmd, withoutAScreen)
	return cmd
}

func (r *observeRun) run(cmd *cobra.Command, args []string) error {
	if err := r.check(cmd, args); err != nil {
		return err
	}
	data, _ := r.settings.lookUp("data")
	if !r.settings.has("slices") && !slices.Contains(dataset.SourceNames(), data) && !tensorfile.IsFeed(data) {
		r.settings.set("slices", "true")
	}
	if r.plot {
		r.settings.setUnlessGiven("view", observe.View)
	}
	s, err := r.openLab(r.settings, lab.Options{KeepBackend: true, OneTensor: true, StateFile: r.state.load})
	if err != nil {
		return err
	}
	defer s.Close()
	if !r.plot {
		r.warnOfUndrawn(r.settings, false)
	}
	ctx := r.ctx
	if s.feed != nil { // Ctrl-C only ends the feed
		ctx = context.WithoutCancel(ctx)
		r.finishing.Store(true)
	}
	if err := r.follow(ctx, s); err != nil {
		// A feed cannot be played again, so keep what its batches taught.
		if s.feed != nil && r.state.save != "" && r.state.write(s.Lab) == nil {
			r.notef("saved the state of the batches before the failure")
		}
		return err
	}
	r.finishing.Store(true)
	if err := r.state.write(s.Lab); err != nil || !r.plot {
		return err
	}
	shown, measured, err := snapshots(ctx, s.Lab, true)
	if err == nil {
		r.printPlot(shown, r.ascii)
		r.printSummary(measured, shown.Insight, tensor.Arrays{}, r.ascii)
	}
	return err
}

func (r *observeRun) check(cmd *cobra.Command, args []string) error {
	if err := r.settings.requireData(cmd, args); err != nil {
		return err
	}
	if cmd.Flags().Changed("batches") && r.batches < 1 {
		return usageErrorf("batches must be 1 or more, not %d", r.batches)
	}
	if err := host.OneOutputForm(cmd, "json", "plot"); err != nil {
		return err
	}
	knobs, err := feature.All.Resolve(r.settings.given...)
	if err != nil {
		return err
	}
	if knobs.Format != quant.Int {
		return usageErrorf("the format %v takes its scales from each tensor, and has no observer; use quantize", knobs.Format)
	}
	return r.state.check(r.settings, r.state.inputs(tensor.StateOf(knobs).Data))
}

// follow prints each batch, from the one that the lab opened on.
func (r *observeRun) follow(ctx context.Context, s *session) error {
	snapshot, err := s.SnapshotOf(ctx, lab.ResultOnly)
	if err != nil {
		return err
	}
	r.noteBackend(snapshot)
	if s.feed != nil { // a script's background job starts with SIGINT ignored, which Main respects
		var stop func()
		r.ctx, stop = signal.NotifyContext(r.ctx, os.Interrupt)
		defer stop()
	}
	warned := false
	for remaining := r.count(tensor.Of(snapshot).Input) - 1; ; remaining-- {
		if s := tensor.Of(snapshot); !warned && s.Limit() != "" {
			r.notef("warning: batch %d: %s", s.Input.Batch, s.Limit())
			warned = true
		}
		// A reader that has had enough need not cost the state file.
		if err := r.printBatch(tensor.Of(snapshot)); err != nil && (r.state.save == "" || !isClosedPipe(err)) {
			return err
		}
		if remaining == 0 {
			return nil
		}
		action, err := r.nextBatch(s)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := s.Apply(ctx, action); err != nil {
			return failedRun(err) // the call was right, whatever this batch is like
		}
		if snapshot, err = s.SnapshotOf(ctx, lab.ResultOnly); err != nil {
			return err
		}
		if snapshot.Notice != "" {
			r.notef("%s", snapshot.Notice)
		}
	}
}

func (r *observeRun) count(in tensor.DataInfo) int {
	switch {
	case r.batches > 0:
		if in.Kind == dataset.SlicedFile && r.batches > in.Slices {
			r.notef("warning: the data ends after %d slices, so the batches start over from there", in.Slices)
		}
		return r.batches
	case in.Kind == dataset.SlicedFile:
		return in.Slices
	case in.Kind == dataset.WholeFile:
		return 1
	case in.Kind == dataset.LiveFeed:
		return math.MaxInt
	}
	return builtInBatches
}

// nextBatch returns the action that brings the next batch. An interrupt ends
// a live feed as its end does, since many have no other.
func (r *observeRun) nextBatch(s *session) (lab.Action, error) {
	if s.feed == nil {
		return lab.Action{Verb: tensor.Stream, Continues: true}, nil
	}
	var batch *lab.Batch
	arrived := make(chan error, 1)
	go func() {
		var err error
		batch, err = s.feed()
		arrived <- err
	}()
	select {
	case err := <-arrived:
		if r.ctx.Err() == nil { // else the writer was cut off too
			return lab.Action{Verb: tensor.Feed, Batch: batch}, err
		}
	case <-r.ctx.Done():
	}
	return lab.Action{}, io.EOF
}

type batchJSON struct {
	Batch     int             `json:"batch"`
	Min       output.Float32s `json:"min"`
	Max       output.Float32s `json:"max"`
	Scale     output.Float32s `json:"scale"`
	ZeroPoint output.Float32s `json:"zero_point"`
	MSE       output.Float64  `json:"mse"`
	SQNR      output.Float64  `json:"sqnr_db"`
	Clipped   output.Float64  `json:"clipped"`
	NonFinite int             `json:"non_finite"`
}

func (r *observeRun) printBatch(s *tensor.Snapshot) error {
	lo, hi := s.RangeLo, s.RangeHi
	if len(lo) == 0 {
		infinity := float32(math.Inf(1))
		lo, hi = slices.Repeat([]float32{infinity}, s.Sets()), slices.Repeat([]float32{-infinity}, s.Sets())
	}
	switch {
	case r.json:
		return r.printJSON(batchJSON{
			Batch: s.Input.Batch, Min: lo, Max: hi, Scale: s.Params.Scale, ZeroPoint: s.Params.ZeroPoint,
			MSE: output.Float64(s.Result.MSE), SQNR: output.Float64(s.Result.SQNR),
			Clipped: output.Float64(s.Result.Clipped), NonFinite: s.Result.NonFinite,
		})
	case !r.plot:
		r.printRow(s, slices.Min(lo), slices.Max(hi))
	}
	return r.stdout.err
}

// printRow has fixed columns, since a live feed's later rows cannot be waited for.
func (r *observeRun) printRow(s *tensor.Snapshot, lo, hi float32) {
	width := 11
	if s.Sets() > 1 {
		width = 19
	}
	columns := output.Columns(1, 5, 11, 11, width, max(width-6, 10), 9, 8)
	row := func(cells ...string) { fmt.Fprint(r.stdout, columns.Row(cells...)) }
	if s.Input.Batch == 0 {
		row("batch", "min", "max", "scale", "zero point", "SQNR", "clipped")
	}
	ends := [2]string{"none", "none"}
	if lo <= hi {
		ends = [2]string{numfmt.Sig(float64(lo), 6), numfmt.Sig(float64(hi), 6)}
	}
	sqnr, _ := feature.All.Metric("sqnr-db")
	row(fmt.Sprint(s.Input.Batch), ends[0], ends[1], span(s.Params.Scale), span(s.Params.ZeroPoint),
		sqnr.Format(s.Result.SQNR), numfmt.Percent(s.Result.Clipped))
}
