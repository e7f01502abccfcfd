package diff

import (
	"context"

	"github.com/quantscope/quantscope/internal/checkpoint/diff"
	"github.com/quantscope/quantscope/internal/checkpoint/inputs"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/job"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

// checkpointKey is one of the two checkpoints. Its spec is empty if the data is none.
type checkpointKey struct{ spec, version, tensor string }

// key is all that a comparison depends on. Only histograms have a line.
type key struct {
	first, second checkpointKey
	line          string
	samples       inputs.Request // for the lines alone
}

func firstOf(s *lab.State) checkpointKey {
	data := tensor.StateOf(s)
	first := checkpointKey{data.Data, data.Source.Version, data.Source.File.Tensor}
	if data.Source.Listing != nil {
		first.spec = data.Source.Listing.File
	} else if data.Source.File.Format == "" {
		first.spec = ""
	}
	return first
}

// keyOf is false if there is nothing to compare.
func keyOf(s *lab.State) (k key, ok bool) {
	if _, ok := Against(s); !ok {
		return k, false
	}
	second := partOf(s).second
	if k.first, k.second = firstOf(s), (checkpointKey{second.spec, second.version, second.tensor}); second.tensor == "" {
		k.first.tensor = "" // the whole files are compared, whichever tensor is open
	}
	return k, k.first.spec != ""
}

// withFiles lends both checkpoints. A job opens them anew, so that the lab holds no file open.
func (k key) withFiles(dir string, use func(diff.Files) error) error {
	first, err := dataset.Reopen("data", k.first.spec, dir, k.first.version)
	if err != nil {
		return err
	}
	defer first.Close()
	second, err := dataset.Reopen("against", k.second.spec, dir, k.second.version)
	if err != nil {
		return err
	}
	defer second.Close()
	return use(diff.Files{First: first, Second: second})
}

type cache struct {
	matchings  job.Runner[key, *diff.Matching]
	lines      job.Runner[key, diff.Line]
	histograms job.Runner[key, diff.Histograms]
	samples    inputs.Keeper
	sampled    checkpointKey // whose samples it keeps
}

func (c *cache) pause() {
	c.matchings.Pause()
	c.lines.Pause()
	c.histograms.Pause()
}

func (c *cache) Close() {
	c.pause()
	c.samples.Close()
}

// matching is nil until it is known.
func (k key) matching(env *lab.Env, mode job.Mode) (*diff.Matching, error) {
	found, _, err := lab.Cache[cache](env).matchings.Run(env.Ctx, k, mode, 1, func(ctx context.Context, _ int, emit func(*diff.Matching)) error {
		return k.withFiles(env.Dir, func(files diff.Files) (err error) {
			var m *diff.Matching
			if k.second.tensor == "" {
				m, err = diff.Match(ctx, files)
			} else {
				m, err = diff.MatchTensors(files, k.first.tensor, k.second.tensor)
			}
			if err == nil {
				emit(m)
			}
			return err
		})
	})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// lines has one for each pair, which is nil until it is known.
func (k key) lines(env *lab.Env, mode job.Mode, all []diff.Pair, samples inputs.Request) ([]*diff.Line, error) {
	c := lab.Cache[cache](env)
	if k.samples = samples; c.sampled != k.first {
		c.lines.Pause()
		c.samples.Close()
		c.sampled = k.first
	}
	order, pairs := diff.InRunningOrder(all, samples.Model != "")
	measured, _, err := c.lines.Run(env.Ctx, k, mode, len(pairs), func(ctx context.Context, from int, emit func(diff.Line)) error {
		return k.withFiles(env.Dir, func(files diff.Files) error {
			return c.samples.Lend(ctx, samples, quant.CPU(), files.First, func(source *inputs.Source) error {
				files.Samples = source
				return diff.Measure(ctx, files, pairs[from:], emit)
			})
		})
	})
	lines := make([]*diff.Line, len(all))
	for i := range measured {
		lines[order[i]] = &measured[i]
	}
	return lines, err
}

// histograms is nil until they are known.
func (k key) histograms(env *lab.Env, mode job.Mode, p diff.Pair) (*diff.Histograms, error) {
	k.line = p.Name
	found, _, err := lab.Cache[cache](env).histograms.Run(env.Ctx, k, mode, 1, func(ctx context.Context, _ int, emit func(diff.Histograms)) error {
		return k.withFiles(env.Dir, func(files diff.Files) error {
			h, err := diff.HistogramsOf(ctx, files, p)
			if err == nil {
				emit(h)
			}
			return err
		})
	})
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}
