package language_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/feature/featuretest"
	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/hub/hubtest"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/quant"
)

func TestNothingIsLoadedUntilTheViewOpens(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	b := open(t, gpu, brief+"view=quantize")
	b.Live("bits 3", "layers mlp", "prompt Once")
	before := mock.Buffers.Load()
	if b.Live("view language"); before > 10 || mock.Buffers.Load() < 40 {
		t.Errorf("%d buffers before the view opens, and %d after", before, mock.Buffers.Load())
	}
}

func TestSlowWorkLeavesTheLastResultOnScreenAsStale(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	b := open(t, gpu, brief+"sensitivity=on layers=down")
	first := b.Settle()
	b.Do("sensitivity off", "bits 3") // so that only the map is left to do
	mock.Gate.Lock()
	s := b.Live("sensitivity on")
	if cell := s.Map.Cells[first.Map.Worst]; !s.Working || !cell.Stale || cell.KL != first.Map.Cells[first.Map.Worst].KL || s.Scores.Stale || strings.Contains(s.Insight, "Alone") {
		t.Errorf("the cell is %v, and the sentence is %s", cell.KL, s.Insight)
	}
	mock.Gate.Unlock()
	b.Live("bits 2")
	near(t, "the worst layer's KL", b.Settle().metric("worst-layer-kl"), open(t, quant.CPU(), brief+"sensitivity=on layers=down bits=2").Do().metric("worst-layer-kl"), 0)

	scored := mock.Launches.Load()
	if again := b.Live("undo", "undo"); again.Working || again.Scores.Totals != first.Scores.Totals || mock.Launches.Load() != scored {
		t.Error("undo measures again")
	}
}

func TestALongTextIsScoredInTheBackground(t *testing.T) {
	b := open(t, quant.CPU(), brief+"windows=40")
	first := b.Settle()
	s := b.Live("bits 3")
	if fresh := !s.Scores.Stale; !s.Working || !fresh && (s.Scores.Totals != first.Scores.Totals || !strings.Contains(s.Insight, "still those of 4-bit")) {
		t.Errorf("working is %v: %s", s.Working, s.Insight)
	}
	if s = b.Settle(); s.Scores.Stale || s.Scores.Partial || s.Scores.Tokens != 600 || s.metric("kl") <= first.metric("kl") {
		t.Errorf("it ends on %s", s.Insight)
	}
}

func TestTheNumbersSurviveAChangeOfDevice(t *testing.T) {
	for name, gpuOf := range map[string]func(testing.TB) *quant.Device{
		"mock": func(testing.TB) *quant.Device { _, gpu := featuretest.NewMockGPU(); return gpu }, "cuda": devicetest.CUDA,
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, gpuOf(t), brief+"sensitivity=on layers=down")
			want := b.Do("pin")
			for _, command := range []string{"backend cpu", "bits 3", "undo", "undo", "redo"} {
				if b.Live(command); command == "bits 3" {
					continue
				}
				s := b.Do()
				for _, metric := range []string{"kl", "perplexity", "worst-layer-kl", "stream-sqnr-db", "token-kl"} {
					near(t, metric+" after "+command, s.metric(metric), want.metric(metric), 1e-3)
				}
				if s.Pinned == nil {
					t.Errorf("%s loses the pin", command)
				}
			}
		})
	}
}

func TestAFailingGPUHandsOverToTheCPU(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	b := open(t, gpu, brief+"backend=auto")
	mock.Broken.Store(true)
	if s := b.Do(); s.Device != quant.CPU() || s.Scores == nil || !strings.Contains(s.Notice, "GPU failed") {
		t.Errorf("%s %s", s.Notice, s.Insight)
	}
}

func TestRandomUseLeaksNothingAndEndsOnTheTrueNumbers(t *testing.T) {
	commands := []string{
		"undo", "undo", "redo", "pin", "unpin", "open-weights", "open-inputs", "view language", "view language", "view language", "model auto",
		"model " + fixtures + "gpt2.gguf", "model " + fixtures + "llama3", "data " + fixtures + "qwen3.gguf", "against " + fixtures + "llama3-q8_0.gguf", "against none",
		"token 20", "layer lm_head", "format q4_0", "format int", "context 4", "context 32", "temperature 0", "turn backend +",
	}
	for _, name := range []string{"bits", "axis", "group", "symmetric", "layers", "activation-bits", "activation-scale", "kv-bits", "seed", "prompt", "sensitivity", "fake-quant"} {
		commands = append(commands, "turn "+name+" +", "turn "+name+" --")
	}
	for seed := range uint64(4) {
		mock, gpu := featuretest.NewMockGPU()
		b, random, done := open(t, gpu, brief+"sensitivity=on model="+fixtures+"llama3"), rand.New(rand.NewPCG(seed, 7)), []string{}
		for range 80 {
			command := commands[random.IntN(len(commands))]
			var usage *lab.UsageError
			done = append(done, command)
			if err := b.Try(command); err != nil && !errors.As(err, &usage) {
				t.Fatalf("%q: %v", done, err)
			}
			if s := b.Live(); s.Insight == "" || strings.Contains(s.Insight, "internal error") {
				t.Fatalf("%q: %s", done, s.Insight)
			}
		}
		got, trail := b.Do("view language"), b.Trail()
		replay, err := feature.All.Open(t.Context(), lab.Options{}, trail.Settings...)
		check(t, err)
		for _, a := range trail.Actions {
			_, err := replay.Apply(t.Context(), a)
			check(t, err)
		}
		if want := (bench{Lab: replay, T: t, See: see}).Do(); got.Insight != want.Insight || got.Scores != nil && got.Scores.Totals != want.Scores.Totals {
			t.Errorf("%q: %s, but afresh: %s", done, got.Insight, want.Insight)
		}
		replay.Close()
		if b.Close(); mock.Buffers.Load() != 0 {
			t.Errorf("%q: %d buffers leaked", done, mock.Buffers.Load())
		}
	}
}

func TestAKnobScoresEachBatchOnce(t *testing.T) {
	mock, gpu := featuretest.NewMockGPU()
	text := filepath.Join(t.TempDir(), "long.txt") // more than one of a GPU's batches
	check(t, os.WriteFile(text, []byte(strings.Repeat(story.Text, 2)), 0o600))
	b := open(t, gpu, brief+"windows=300 model="+fixtures+"llama3", lab.Assignment{Name: "text", Value: text})
	b.Do()
	before := mock.Launches.Load()
	s := b.Do("bits 3")
	withPredictions := mock.Launches.Load() - before
	before = mock.Launches.Load()
	b.Run("bits 5", "pin") // a pin takes the scores alone
	if alone := mock.Launches.Load() - before; s.Prediction == nil || withPredictions != alone {
		t.Errorf("%d launches with the predictions, and %d without", withPredictions, alone)
	}
}

func TestOneQuantizedSideIsHeldAtATime(t *testing.T) {
	const against = "against " + fixtures + "llama3-q8_0.gguf"
	buffers := func(commands ...string) int {
		mock, gpu := featuretest.NewMockGPU()
		b := open(t, gpu, brief+"model="+fixtures+"llama3")
		for _, command := range commands {
			b.Do(command)
		}
		return int(mock.Buffers.Load())
	}
	if got, want := buffers("bits 3", against), buffers(against); got != want {
		t.Errorf("a stored copy takes %d buffers after the knobs, and %d alone", got, want)
	}
	if got, want := buffers(against, "against none"), buffers("bits 4"); got != want {
		t.Errorf("the knobs take %d buffers after a stored copy, and %d alone", got, want)
	}
}

func TestANewerCommitOrAnEditedConfigurationIsRun(t *testing.T) {
	h := hubtest.New(t, map[string][]byte{})
	for _, name := range []string{"config.json", "tokenizer.json", "model.safetensors"} {
		h.Files[name], _ = fs.ReadFile(story.Folder(), name)
	}
	const address = "hf://owner/name"
	config := h.Files["config.json"]
	check(t, hub.Download(t.Context(), address, hub.Notes{}))
	for view, metric := range map[string]string{"language": "float-perplexity", "layer": "layer-output-db"} {
		settings := brief + "view=" + view + " model=" + address
		b := open(t, quant.CPU(), settings)
		last := b.Do().metric(metric)
		follows := func(change string) {
			got, want := b.Do().metric(metric), open(t, quant.CPU(), settings).Do().metric(metric)
			if got != want || got == last {
				t.Errorf("after %s, %s goes from %v to %v, but is %v afresh", change, metric, last, got, want)
			}
			last = got
		}
		h.Commit, h.Files["config.json"] = strings.Repeat(fmt.Sprint(len(view)), 40), bytes.Replace(config, []byte(`"rms_norm_eps"`), []byte(`"rms_norm_eps": 0.1, "`+view+`"`), 1)
		check(t, hub.Download(t.Context(), address, hub.Notes{}))
		follows("a commit")
		folder, _, err := hub.Locate(address)
		check(t, err, os.WriteFile(filepath.Join(folder, "config.json"), config, 0o600))
		follows("an edit")
	}
}

func storyCopy(t testing.TB) (m *pretrained.Model, dir string) {
	dir = t.TempDir()
	check(t, os.CopyFS(dir, story.Folder()))
	m, err := pretrained.Open(dir)
	check(t, err)
	t.Cleanup(func() { _ = m.Close() })
	return m, dir
}

func TestOnlyAModelsOwnFilesChangeItsVersion(t *testing.T) {
	m, dir := storyCopy(t)
	for name, want := range map[string]bool{"quantize_config.json": true, "vocab.json": true, "notes.txt": false} {
		before := language.VersionOf(m, dir, "")
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("{}"), 0o600))
		if changed := language.VersionOf(m, dir, "") != before; changed != want {
			t.Errorf("a new %s changes it: %v", name, changed)
		}
	}
}

func BenchmarkVersionOf(b *testing.B) {
	m, dir := storyCopy(b)
	for b.Loop() {
		language.VersionOf(m, dir, "")
	}
}
