package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/cli/paths"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

// session is a lab opened from the command line.
type session struct {
	*lab.Lab
	// feed returns the next batch of a live feed, or io.EOF. It is nil for other data.
	feed      func() (*lab.Batch, error)
	closeFeed func() error
}

// Close releases the lab and its feed.
func (s *session) Close() {
	if s.Lab != nil {
		s.Lab.Close()
	}
	if s.closeFeed != nil {
		_ = s.closeFeed()
	}
}

// openLab opens a lab on the given settings, and warns of those that have no
// effect. It fills in the options' GPU, clock and first batch. The backend cuda
// is an error if it cannot be had.
func (a *app) openLab(flags *settingFlags, options lab.Options) (*session, error) {
	knobs, err := feature.All.Resolve(flags.given...)
	if err != nil {
		return nil, err
	}
	s := &session{}
	options.OpenGPU, options.Now = a.openGPU, time.Now
	if knobs.Backend == "cuda" {
		if _, err := a.device(knobs.Backend); err != nil {
			return nil, err
		}
	}
	if err := a.download(flags.data()...); err != nil {
		return nil, err
	}
	if tensorfile.IsFeed(tensor.StateOf(knobs).Data) {
		options.FirstBatch, err = a.openFeed(s, tensor.StateOf(knobs).Data)
	}
	if err == nil {
		s.Lab, err = feature.All.Open(a.ctx, options, flags.given...)
	}
	if err != nil {
		s.Close()
		if errors.Is(err, tensorfile.ErrSeveralTensors) {
			err = usageError{err}
		}
		return nil, err
	}
	a.warnOfUnused(flags, knobs)
	return s, nil
}

// download brings those of the specs that are on the Hugging Face Hub into its cache.
func (a *app) download(specs ...string) error {
	for _, spec := range specs {
		if err := paths.MistakenAddress(spec); err != nil {
			return err
		}
		if !hub.IsAddress(spec) {
			continue
		}
		progress := output.NewProgress(a.stderr)
		err := hub.Download(job.WithProgress(a.ctx, func(done, total int) {
			progress.Show(float64(done)/float64(max(total, 1)), done/1000, total/1000, "MB")
		}), spec, hub.Notes{
			Start: func(bytes int64, cache string) {
				a.notef("downloading %s of %s into %s", numfmt.Bytes(bytes), spec, cache)
			},
			Stale: func(why string) { a.notef("warning: %s", why) },
		})
		if progress.Clear(); err != nil {
			return err
		}
	}
	return nil
}

// device returns the device that a backend stands for. The backend cpu leaves the GPU shut.
func (a *app) device(backend string) (*quant.Device, error) {
	if backend == "cpu" {
		return quant.CPU(), nil
	}
	gpu, err := a.openGPU()
	switch {
	case err == nil:
		return gpu, nil
	case backend == "cuda":
		return nil, fmt.Errorf("the backend cuda cannot be used: %w", err)
	}
	a.noteFallback(err.Error())
	return quant.CPU(), nil
}

func (a *app) warnOfUnused(flags *settingFlags, knobs *lab.State) {
	for _, given := range flags.given {
		setting, _ := feature.All.Setting(given.Name)
		if reason := knobs.Unused(setting); reason != "" {
			a.notef("warning: --%s has no effect: %s", given.Name, reason)
		}
	}
	if flags.has("qmin") && flags.has("qmax") && knobs.QMin.Set && knobs.QMax.Set {
		for _, name := range []string{"bits", "signed", "reduce-range"} {
			if flags.has(name) {
				a.notef("warning: --%s has no effect: qmin and qmax set the grid", name)
			}
		}
	}
}

// openFeed connects s to standard input or a named pipe, and waits for the first batch.
func (a *app) openFeed(s *session, path string) (*lab.Batch, error) {
	name, source := "standard input", a.stdin
	if path != "-" {
		name = path
	} else if output.IsTerminal(source) {
		return nil, usageErrorf("- reads .npy arrays from a pipe, but standard input is a terminal")
	}
	waiting := time.AfterFunc(200*time.Millisecond, func() { a.notef("waiting for the first batch on %s", name) })
	defer waiting.Stop()
	if path != "-" {
		pipe, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		source, s.closeFeed = pipe, pipe.Close
	}
	feed := tensorfile.NewFeed(source)
	s.feed = func() (*lab.Batch, error) {
		values, shape, err := feed.Next()
		if err != nil {
			return nil, err
		}
		return &lab.Batch{Values: values, Shape: shape}, nil
	}
	first, err := s.feed()
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s ended before its first batch", name)
	}
	return first, err
}

// noteBackend says why the backend auto is on the CPU, and passes on the lab's notice.
func (a *app) noteBackend(s *lab.Snapshot) {
	if s.Fallback != "" {
		a.noteFallback(s.Fallback)
	}
	if s.Notice != "" {
		a.notef("%s", s.Notice)
	}
}

func (a *app) noteFallback(reason string) {
	cause, _, _ := strings.Cut(reason, ";") // the advice that follows is doctor's to give
	a.notef("using the CPU: %s", cause)
}
