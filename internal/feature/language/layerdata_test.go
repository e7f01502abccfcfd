package language_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/quant"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/record"
)

func batch(b bench) ([]float32, []int) {
	b.T.Helper()
	values, err := tensor.Values(b.T.Context(), b.Lab)
	check(b.T, err)
	return values, tensor.StateOf(b.State()).Shape
}

func TestInputsOpenByChannelAndTheWeightsKeepTheirAxis(t *testing.T) {
	const inputs = "open-inputs layers.1.mlp.up_proj"
	b := open(t, quant.CPU(), brief+"axis=0")
	if b.Run(inputs); tensor.StateOf(b.State()).ChannelAxis() != 1 {
		t.Error("a bar is a token")
	}
	for _, c := range []struct {
		commands []string
		want     string
	}{
		{[]string{"view quantize", inputs}, "none"},
		{[]string{"view language"}, "0"},
		{[]string{"undo"}, "none"},
		{[]string{inputs, "open-weights"}, "0"},
		{[]string{inputs, "axis 1", "view language"}, "1"},
		{[]string{"axis 0", inputs, "group 32", "view language"}, "none"},
	} {
		b.Run(c.commands...)
		if axis, _ := feature.All.Setting("axis"); axis.Text(b.State()) != c.want {
			t.Errorf("after %q the axis is %s, want %s", c.commands, axis.Text(b.State()), c.want)
		}
	}
}

func TestWeightsOpenAsTheMapQuantizedThem(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		for model, layer := range map[string]string{"llama3": "layers.0.mlp.up_proj", "llama3.gguf": "layers.0.self_attn.k_proj", "gpt2.gguf": "h.0.attn.c_attn"} {
			b := open(t, d, brief+"axis=0 sensitivity=on model="+fixtures+model)
			before := b.Do("layer " + layer)
			cell, s := before.Map.Cells[before.Map.Selected], b.Do("open-weights")
			if _, shape := batch(b); s.View != tensor.QuantizeView || !slices.Equal(shape, cell.Shape) {
				t.Errorf("%s opens in %s as %v, want %v", model, s.View, shape, cell.Shape)
			}
			near(t, model+"'s SQNR", s.metric("sqnr-db"), cell.SQNR, 1e-4)
			near(t, model+"'s KL afterwards", b.Do("view language").metric("kl"), before.metric("kl"), 0)
		}
	})
}

// The first block reads the RMS norm of the embedding, which can be worked out from the file.
func TestInputsAreTheLayersOwn(t *testing.T) {
	m, err := pretrained.Open(story.Name)
	check(t, err)
	embedding, err := m.File.Read(nil, "model.embed_tokens.weight")
	check(t, err)
	gain, err := m.File.Read(nil, "model.layers.0.input_layernorm.weight")
	check(t, err)
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := open(t, d, brief)
		b.Run("open-inputs layers.0.self_attn.v_proj", "stream 2")
		for _, context := range []int{32, 16} {
			text, err := m.Cut(story.Calibration, context, 0)
			check(t, err)
			values, shape := batch(b)
			if !slices.Equal(shape, []int{context, m.Width}) || tensor.StateOf(b.State()).ChannelAxis() != 1 {
				t.Fatalf("the batch is %v", shape)
			}
			for row, id := range text.Slice(2, 3).Tokens {
				x, squares := embedding[int(id)*m.Width:][:m.Width], 0.0
				for _, v := range x {
					squares += float64(v * v)
				}
				for i, v := range x {
					near(t, fmt.Sprint("value ", row, i), float64(values[row*m.Width+i]), float64(v*gain[i])/math.Sqrt(squares/float64(m.Width)+float64(m.Epsilon)), 1e-4)
				}
			}
			b.Run("context 16", "stream 2")
		}
	})
}

func TestARecordingOfAVisitToALayerReplays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "visit.yaml")
	model, err := filepath.Abs(fixtures + "llama3.gguf")
	check(t, err)
	for _, name := range []string{story.Name, model} {
		b := open(t, quant.CPU(), brief+"model="+name)
		path += ".yaml"
		recorder, err := record.Start(b.Lab, path)
		check(t, err)
		for _, command := range []string{`prompt "No": #1, [she] said`, "pin", "sensitivity on", "open-weights", "view language", "open-inputs", "stream 3"} {
			b.Run(command)
			check(t, recorder.Update(b.Lab))
		}
		want, _ := batch(b)
		scenario, err := scenarios.Load(path, nil)
		check(t, err)
		replay, err := feature.All.Open(t.Context(), lab.Options{Dir: scenario.Dir}, scenario.Settings...)
		check(t, err)
		defer replay.Close()
		for _, step := range scenario.Steps {
			for _, a := range step.Actions {
				_, err := replay.Apply(t.Context(), a)
				check(t, err)
			}
		}
		if got, _ := batch(bench{Lab: replay, T: t}); !slices.Equal(got, want) || language.DisplayOf(replay.State()) != language.DisplayOf(b.State()) {
			t.Errorf("%s: the replay ends on other values", name)
		}
	}
}
