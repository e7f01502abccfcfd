package feature_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func trainingCheckpoint(t *testing.T) string {
	var arrays []tensorfile.Array
	add := func(name string, shape ...int) {
		values := make([]float32, tensorfile.Info{Shape: shape}.Len())
		for i := range values {
			values[i] = float32(math.Sin(float64(i * i)))
		}
		arrays = append(arrays, tensorfile.Array{Name: name, Shape: shape, Data: values})
	}
	add("embed.weight", 8, 43)
	add("head.weight", 8, 43)
	add("experts.up_proj", 2, 4, 64)
	add("optimizer.state.0.exp_avg", 8, 43)
	path := filepath.Join(t.TempDir(), "last.safetensors")
	if err := tensorfile.Save(path, arrays); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheViewRanksTheModel(t *testing.T) {
	b := open(t, "bits=4 sort=name data="+trainingCheckpoint(t))
	for _, step := range []struct {
		command, names    string
		counted, measured int
	}{
		{"roles model", "embed experts", 2, 3}, {"roles all", "embed experts head optimizer", 3, 4}, {"roles optimizer", "optimizer", 1, 1},
		{"roles ema", "", 0, 0}, {"roles model", "embed experts", 2, 3}, {"tensor optimizer.state.0.exp_avg", "embed experts optimizer", 2, 4},
	} {
		m, names := b.do(step.command).Model, []string{}
		for _, line := range m.Tensors {
			first, _, _ := strings.Cut(line.Name, ".")
			names = append(names, first)
		}
		if strings.Join(names, " ") != step.names || m.Total.Tensors != step.counted || m.Done != step.measured {
			t.Errorf("%s: %v, of which %d count; %d are measured", step.command, names, m.Total.Tensors, m.Done)
		}
	}
}

func TestTheShootoutMarksWhatNoFileCanHold(t *testing.T) {
	b := open(t, "bits=4 symmetric=true data="+trainingCheckpoint(t))
	for name, fits := range map[string]bool{"embed.weight": false, "experts.up_proj": true} {
		shootout := b.do("tensor " + name).Model.Shootout
		for i, trial := range shootout.Trials {
			inGGUF := slices.Contains([]quant.Format{quant.Q4_0, quant.Q8_0, quant.MXFP4, quant.NVFP4}, trial.Format)
			if trial.Impossible != (inGGUF && !fits) || trial.Impossible && shootout.Best[i] || trial.Rows != 8 {
				t.Errorf("%s, %v: impossible %v, best %v, %d rows", name, trial.Candidate, trial.Impossible, shootout.Best[i], trial.Rows)
			}
		}
	}
}

func TestOpenedExpertsHaveAScaleForEachRow(t *testing.T) {
	b := open(t, "data="+trainingCheckpoint(t))
	for _, step := range []struct {
		command string
		scales  int
	}{{"open experts.up_proj", 1}, {"axis 0", 8}, {"axis -3", 2}, {"axis 2", 64}, {"undo", 2}, {"axis 0", 8}, {"view channels", 8}} {
		if s := b.do(step.command); s.Sets() != step.scales {
			t.Errorf("%s: %d scales, want %d", step.command, s.Sets(), step.scales)
		}
	}
	checkReplay(t, b, b.do())
	if b.do("view model", "open experts.up_proj"); strings.Count(b.Notice(), "2 stacked experts") != 1 {
		t.Errorf("the notice is %q", b.Notice())
	}
}
