package pretrained_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/devicetest"
	"github.com/quantscope/quantscope/internal/nn/pretrained"
	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/transformer"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/quant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, name string) *pretrained.Model {
	t.Helper()
	m, err := pretrained.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// edited copies the fixtures, with some bytes of one file replaced, and returns that file's path.
func edited(t *testing.T, name, from, to string) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata")))
	path := filepath.Join(dir, name)
	must(0, os.WriteFile(path, bytes.ReplaceAll(must(os.ReadFile(path)), []byte(from), []byte(to)), 0o600))
	return path
}

func checkError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error with %q", err, says)
	}
}

func lastLogits(t *testing.T, m *transformer.Model, tokens []int32) []float32 {
	p := must(m.NewPass(len(tokens), len(tokens)))
	defer p.Free()
	stream, onDevice, logits := p.Matrix(len(tokens), m.Width), p.Matrix(1, m.Vocabulary), make([]float32, m.Vocabulary)
	must(0, p.Run(t.Context(), transformer.Stream{Matrix: stream, Sequences: 1}, tokens))
	must(0, p.Logits(onDevice, stream.Window(len(tokens)-1, 1, 0, m.Width)))
	return must(logits, compute.KernelsOf(m.Device).Download(device.Bytes(logits), onDevice.Data))
}

func TestTokensAndLogitsEqualThoseOfTransformers(t *testing.T) {
	expected := must(tensorfile.Open("testdata/expected.safetensors"))
	defer expected.Close()
	text := must(pretrained.ReadText("testdata/text.txt"))
	files := map[string]string{"llama3": "llama3", "llama3/model.safetensors": "llama3", "llama3/tokenizer.json": "llama3"}
	for _, name := range []string{"gpt2", "llama", "llama3", "qwen2", "qwen3"} {
		files[name+".gguf"], files[name+"-q8_0.gguf"] = name, name+"-q8_0"
	}
	devicetest.Each(t, func(t *testing.T, d *quant.Device) {
		for file, name := range files {
			m := open(t, "testdata/"+file)
			tokens, want := m.Tokenizer.Encode(text), must(expected.Read(nil, strings.TrimSuffix(name, "-q8_0")+".tokens"))
			if !slices.EqualFunc(tokens, want, func(a int32, b float32) bool { return float32(a) == b }) || m.Tokenizer.EOS != tokens[len(tokens)-1] {
				t.Fatalf("%s: the tokens are %v, want %v, and EOS is %d", file, tokens, want, m.Tokenizer.EOS)
			}
			loaded := must(m.Load(t.Context(), d))
			want = must(expected.Read(nil, name+".logits"))
			for i, v := range lastLogits(t, loaded, tokens) {
				if !(math.Abs(float64(v-want[i])) < 2e-5) {
					t.Fatalf("%s: logit %d is %v, want %v", file, i, v, want[i])
				}
			}
			loaded.Free()
		}
	})
}

func TestAConfigurationMayHoldPythonsInfinityAndNaN(t *testing.T) {
	m := open(t, edited(t, "llama3/config.json", `"vocab_size"`, `"limits": [-Infinity, Infinity], "loss": NaN, "vocab_size"`))
	if want := open(t, "testdata/llama3").Config; !reflect.DeepEqual(m.Config, want) {
		t.Errorf("got %+v, want %+v", m.Config, want)
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	const bf16, retired = "\x1e\x00\x00\x00", "\x04\x00\x00\x00"
	const head = "output.weight\x02\x00\x00\x00\x20\x00\x00\x00\x00\x00\x00\x00\x30\x01\x00\x00\x00\x00\x00\x00"
	for _, c := range []struct{ file, from, to, says string }{
		{"llama3/config.json", `"llama"`, `"gemma"`, `config.json: the architecture "gemma"`},
		{"llama3/config.json", `"vocab_size": 304`, `"vocab_size": 256`, "but the model only 256"},
		{"llama3/config.json", `"vocab_size"`, `"partial_rotary_factor": NaN, "vocab_size"`, `partial_rotary_factor is "NaN"`},
		{"llama3/config.json", `"factor": 8`, `"factor": Infinity, "was": 8`, "factor holds Infinity, where a number belongs"},
		{"llama3/tokenizer.json", `"BPE"`, `"WordPiece"`, "WordPiece"},
		{"qwen2.gguf", "qwen2", "mamba", `the architecture "mamba"`},
		{"llama.gguf", "smollm", "tekken", `tokenizer.ggml.pre is "tekken"`},
		{"llama.gguf", "llama.rope.freq_base", "llama.sliding_window", "llama.sliding_window"},
		{"llama3.gguf", head + bf16, head + retired, `"output.weight" cannot be read`},
	} {
		_, err := pretrained.Open(edited(t, c.file, c.from, c.to))
		checkError(t, err, c.says)
	}
	_, err := pretrained.Open("testdata/expected.safetensors")
	checkError(t, err, "no config.json")
}

func TestAModelThatCannotFitIsRefusedBeforeLoading(t *testing.T) {
	m := open(t, "testdata/llama.gguf")
	m.Outline.Parameters = 1 << 50
	m.Close() // so that any read would fail in another way
	_, err := m.Load(t.Context(), quant.CPU())
	checkError(t, err, "does not fit")
}

func TestAStoppedLoadCanBeTriedAgain(t *testing.T) {
	m := open(t, story.Name)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := m.Load(ctx, quant.CPU()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it stopped", err)
	}
	must(m.Load(t.Context(), quant.CPU())).Free()
}

func TestOnlyTheSameModelIsACopy(t *testing.T) {
	original := open(t, "testdata/llama3")
	if err := original.CheckCopy(open(t, "testdata/llama3-q8_0.gguf")); err != nil {
		t.Error(err)
	}
	for says, other := range map[string]string{
		"its architecture is qwen2, not llama": "testdata/qwen2.gguf",
		"its number of blocks is 4, not 1":     story.Name,
		"its rope":                             edited(t, "llama3/config.json", `"factor": 8`, `"factor": 4`),
		`its tokenizer has "<ponder>"`:         edited(t, "llama3/tokenizer.json", `"<think>"`, `"<ponder>"`),
	} {
		checkError(t, original.CheckCopy(open(t, other)), says)
	}
}

func TestCutKeepsToTheModelsLimitAndStartsWindowsWithBOS(t *testing.T) {
	m := open(t, "testdata/llama3.gguf")
	if text := must(m.Cut(story.Text, 0, 2)); text.Context != 64 || text.Windows() != 2 || text.Tokens[64] != m.Tokenizer.BOS {
		t.Errorf("got %v", text)
	}
	_, err := m.Cut(story.Text, 65, 0)
	checkError(t, err, "at most 64")
	_, err = m.Cut(story.Text, 0, -1)
	checkError(t, err, "windows")
	if m.MaxContext = 4096; must(m.Cut(story.Text, 0, 0)).Context != 512 {
		t.Error("the default context is not 512")
	}
}

func TestTheStoryModelSpellsItsPassages(t *testing.T) {
	tok := open(t, story.Name).Tokenizer
	for _, text := range []string{story.Text, story.Calibration, story.Prompt} {
		if tok.Decode(tok.Encode(text)) != text || strings.ContainsFunc(text, func(r rune) bool { return r == '\r' || r > '~' }) {
			t.Errorf("%.30q… is not plain text that decodes to itself", text)
		}
	}
	if tok.BOS >= 0 || tok.Piece(tok.EOS) != "<|endoftext|>" {
		t.Errorf("BOS is %d and EOS %d", tok.BOS, tok.EOS)
	}
}

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text.txt")
	for _, saved := range []string{"é\nb", "\ufeffé\r\nb", "\xe9\r\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00"} {
		must(0, os.WriteFile(path, []byte(saved), 0o600))
		if text := must(pretrained.ReadText(path)); text != "é\nb" {
			t.Errorf("%q reads as %q", saved, text)
		}
	}
	must(0, os.Truncate(path, pretrained.MaxTextSize+1))
	for name, says := range map[string]string{
		path: "the limit is", "testdata": "not a regular file", "testdata/gpt2.gguf": "is not text", "testdata/none": "testdata/none: ",
	} {
		_, err := pretrained.ReadText(name)
		checkError(t, err, says)
	}
}
