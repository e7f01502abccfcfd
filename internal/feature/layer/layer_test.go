package layer_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature/layer"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

const (
	out, in, hot = 24, 64, 5
	tiny         = "bits=4 context=32 model=../../nn/pretrained/testdata/"
)

// made is a layer whose channels share a factor, and whose channel hot is 30 times as large as the others.
type made struct {
	in   int
	w, x []float32
}

func makeLayer(samples int) made { return makeLayerOf(out, in, samples) }

func makeLayerOf(out, in, samples int) made {
	m := made{in: in}
	random := rand.New(rand.NewPCG(1, 2))
	for range out * in {
		m.w = append(m.w, float32(random.NormFloat64()))
	}
	for i := range samples {
		shared := random.NormFloat64()
		for range in {
			m.x = append(m.x, float32(shared+0.5*random.NormFloat64()))
		}
		m.x[i*in+hot] = float32(30 * random.NormFloat64())
	}
	return m
}

func (m made) open(t *testing.T, d *quant.Device, settings string) bench {
	t.Helper()
	var files []lab.Assignment
	for name, array := range map[string]tensorfile.Array{
		"data": {Name: "fc.weight", Shape: []int{len(m.w) / m.in, m.in}, Data: m.w}, "inputs": {Name: "fc.input", Shape: []int{len(m.x) / m.in, m.in}, Data: m.x},
	} {
		files = append(files, lab.Assignment{Name: name, Value: filepath.Join(t.TempDir(), name+".safetensors")})
		if err := tensorfile.Save(files[len(files)-1].Value, []tensorfile.Array{array}); err != nil {
			t.Fatal(err)
		}
	}
	return open(t, d, "bits=4 "+settings, files...)
}

// rounded is symmetric 4-bit rounding, with the scale that observed gives.
func rounded(values, observed []float32) (y []float64) {
	scale := max(slices.Max(observed), -slices.Min(observed)) / 7.5
	for _, v := range values {
		y = append(y, float64(scale)*min(max(math.RoundToEven(float64(v*(1/scale))), -8), 7))
	}
	return y
}

func TestTheFiguresAreThoseOfTheDefinitions(t *testing.T) {
	const samples, fitting, heldOut = 256, 176, 192 // as inputs.Split has it
	m := makeLayer(samples)
	w := rounded(m.w, m.w)
	inputs := map[string]func(row []float32) []float64{
		"activation-bits none":    floats,
		"activation-bits 4":       func(row []float32) []float64 { return rounded(row, row) },
		"activation-scale static": func(row []float32) []float64 { return rounded(row, m.x[:fitting*in]) },
	}
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := m.open(t, d, "symmetric=true")
		for _, command := range []string{"activation-bits none", "activation-bits 4", "activation-scale static"} {
			var signal, noise, weights, weightNoise float64
			blame := make([]float64, in)
			for row := range slices.Chunk(m.x[heldOut*in:], in) {
				x := inputs[command](row)
				for i := range out {
					var y, e float64
					parts := make([]float64, in)
					for j := range in {
						term := float64(row[j]) * float64(m.w[i*in+j])
						parts[j] = x[j]*w[i*in+j] - term
						y, e = y+term, e+parts[j]
					}
					signal, noise = signal+y*y, noise+e*e
					for j := range in {
						blame[j] += e * parts[j]
					}
				}
			}
			for i, v := range floats(m.w) {
				weights, weightNoise = weights+v*v, weightNoise+(w[i]-v)*(w[i]-v)
			}
			s := b.Do(command)
			near(t, command+": the output's SQNR", s.metric("layer-output-db"), 10*math.Log10(signal/noise), 1e-3)
			near(t, command+": the weight's SQNR", s.metric("layer-weight-db"), 10*math.Log10(weights/weightNoise), 1e-3)
			for j := range in {
				near(t, command+": a channel's blame", s.Now.Blame[j], blame[j]/signal, 1e-4*noise/signal)
			}
		}
	})
}

func floats(values []float32) (y []float64) {
	for _, v := range values {
		y = append(y, float64(v))
	}
	return y
}

func TestEachRemedyDoesWhatItsRowSays(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := makeLayer(1024).open(t, d, "axis=0 activation-bits=8")
		rows := b.Do().ShootOut.Rows
		for i, row := range rows {
			if _, err := b.Apply(t.Context(), row.Use); err != nil {
				t.Fatal(err)
			}
			s, blame := b.Do(), 0.0
			for _, part := range s.Now.Blame {
				blame += part
			}
			near(t, row.Name+": the output's SQNR", s.metric("layer-output-db"), row.OutputSQNR, 0)
			near(t, row.Name+": the channels' blame", -10*math.Log10(blame), row.OutputSQNR, 0.01)
			switch row.Name {
			case "one more bit":
				near(t, "its gain in the weights", row.WeightSQNR-rows[0].WeightSQNR, 20*math.Log10(31.0/15), 0.4)
				near(t, "its cost", row.Bits, 1, 0.02)
			case "AWQ", "GPTQ":
				if !s.ShootOut.Rows[i].InForce || row.Gain < 0.3 || row.Bits != 0 {
					t.Errorf("%s gains %v dB for %v bits", row.Name, row.Gain, row.Bits)
				}
			}
			b.Do("reset")
		}
	})
}

func TestScalesAndARotationMoveTheOutlier(t *testing.T) {
	b := makeLayer(1024).open(t, quant.CPU(), "axis=0 activation-bits=6")
	s := b.Do()
	if says(t, s, "The 3 largest of 64 input channels"); s.metric("input-outlier") < 15 || s.metric("weight-outlier") > 3 {
		t.Errorf("the outliers are %v and %v", s.metric("input-outlier"), s.metric("weight-outlier"))
	}
	near(t, "the weights' outlier at α = 0", b.Do("smooth 0").metric("weight-outlier"), 1, 1e-5)
	if s = b.Do("smooth 1"); s.metric("input-outlier") > 2 || s.Now.Weight.Peak[hot] < 10 {
		t.Errorf("at α = 1 the outliers are %v and %v", s.metric("input-outlier"), s.Now.Weight.Peak[hot])
	}
	near(t, "the curve at α = 1", s.Smoothing[10], layer.Noise(s.metric("layer-output-db")), 0)
	near(t, "the rotated input's outlier", b.Do("smooth none", "rotate").metric("input-outlier"), 1, 0.5)

	s = b.Do("rotate", "algorithm awq")
	near(t, "AWQ's α", s.Now.Alpha, s.metric("best-alpha"), 0)
	s = b.Do("awq-alpha 0")
	near(t, "the gain at α = 0", s.metric("layer-gain-db"), 0, 0)
	says(t, s, "AWQ does not help here")
}

func TestGPTQGoesColumnByColumn(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		b := makeLayer(1024).open(t, d, "algorithm=gptq")
		whole := b.Do().metric("layer-output-db")
		if s := b.Do("columns 0"); !math.IsInf(s.metric("layer-output-db"), 1) || !math.IsNaN(s.metric("layer-gain-db")) {
			t.Errorf("before the first step: %s", s.Insight)
		}
		if s := b.Do("round-columns"); s.Now.Order[0] != hot || s.Now.Rounded[hot] != s.Plain.Rounded[hot] {
			t.Errorf("the first step takes column %d to %v", s.Now.Order[0], s.Now.Rounded[hot])
		}
		// The other channels move together, so together they take most of an error, and no more than all of it.
		s, taken := b.Do("round-columns"), 0.0
		says(t, s, "rounded 2 of 64 columns")
		for _, j := range s.Now.Order[2:] {
			taken += float64(s.Now.Rounded[j] - s.Before.Rounded[j])
		}
		second := s.Now.Order[1]
		near(t, "the share that is made up for", taken/float64(s.Before.Rounded[second]-s.Now.Rounded[second]), 1, 0.1)
		near(t, "the last step's SQNR", b.Do("round-columns 100").metric("layer-output-db"), whole, 0)
		near(t, "the columns of the next run", b.Do("round-columns 3").metric("columns-rounded"), 3, 0)

		replay := makeLayer(1024).open(t, d, "algorithm=gptq")
		for _, a := range b.Trail().Actions {
			replay.Do(a.String())
		}
		near(t, "the columns of a replay", replay.Do().metric("columns-rounded"), 3, 0)
	})
}

func TestWhatLimitsAMethodIsSaid(t *testing.T) {
	dead := makeLayer(512)
	for i := range 512 {
		dead.x[i*in+9] = 0
	}
	for _, algorithm := range []string{"gptq", "awq"} {
		s := dead.open(t, quant.CPU(), "algorithm="+algorithm).Do()
		if says(t, s, "1 channel is dead"); !(s.metric("layer-gain-db") > 0) {
			t.Error(s.Insight)
		}
	}
	says(t, makeLayer(16).open(t, quant.CPU(), "algorithm=gptq").Do(), "too few samples to do its best: 11 for 64 channels")
	says(t, makeLayer(8).open(t, quant.CPU(), "").Do(), "fc.weight: it has 8 samples, and needs at least 16")
	says(t, made{in, make([]float32, out*in), dead.x}.open(t, quant.CPU(), "").Do(), "has no value")
	says(t, makeLayer(512).open(t, quant.CPU(), "smooth=1").Do(), "set activation-bits")
	says(t, open(t, quant.CPU(), tiny+"gpt2.gguf algorithm=awq").Do("turn layer +", "turn layer +", "turn layer +"), "takes no scales")
}

func TestAKQuantUsesTheSamplesOnlyWhenAsked(t *testing.T) {
	b := makeLayerOf(8, 256, 256).open(t, quant.CPU(), "format=q3_k")
	says(t, b.Do("imatrix"), "The importance matrix gains")
}

func TestTheLayerKnob(t *testing.T) {
	b := open(t, quant.CPU(), tiny+"llama3")
	for _, step := range [][2]string{{"bits 3", "layers.0.self_attn.v_proj"}, {"turn layer +", "layers.0.self_attn.o_proj"}, {"layer model.layers.0.mlp.up_proj.weight", "layers.0.mlp.up_proj"}} {
		if s := b.Do(step[0]); s.Name != step[1] || s.Picture == nil {
			t.Errorf("%s leads to %s: %s", step[0], s.Name, s.Insight)
		}
	}
	for command, want := range map[string]string{"layer lm_head": "inside the blocks", "layer layers.0.mlp.up_prj": "up_proj"} {
		if err := b.Try(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", command, err)
		}
	}
	if b.Do("pin", "algorithm gptq").Pinned == nil || b.Do("turn layer +").Pinned != nil {
		t.Error("a pin is compared on its own layer, and on no other")
	}
}
