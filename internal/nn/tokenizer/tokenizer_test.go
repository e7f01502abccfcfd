package tokenizer_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/quantscope/quantscope/internal/nn/story"
	"github.com/quantscope/quantscope/internal/nn/tokenizer"
	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded is what scripts/record_tokenizers.py got from tokenizers.
func recorded() (expected struct {
	Texts []string
	IDs   map[string][][]int32
}) {
	must(0, json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &expected))
	return expected
}

// folder returns a fixture, with pairs of old and new text replaced in its files.
func folder(name string, edits ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, entry := range must(os.ReadDir("testdata/" + name)) {
		text := string(must(os.ReadFile("testdata/" + name + "/" + entry.Name())))
		files[entry.Name()] = &fstest.MapFile{Data: []byte(strings.NewReplacer(edits...).Replace(text))}
	}
	return files
}

func checkIDs(t *testing.T, name string, files fstest.MapFS) {
	t.Helper()
	expected, tok := recorded(), must(tokenizer.FromFolder(files))
	for i, text := range expected.Texts {
		if got, want := tok.Encode(text), expected.IDs[name][i]; !slices.Equal(got, want) {
			t.Errorf("%s, %+q:\n got %v\nwant %v", name, text, got, want)
		}
	}
}

func TestIDsEqualThoseOfTokenizers(t *testing.T) {
	for _, name := range []string{"gpt2", "prefix", "digits", "smollm", "llama3", "qwen2", "gpt2-vocab", "qwen2-vocab"} {
		checkIDs(t, name, folder(name))
	}
}

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	files := folder("gpt2-vocab", "\n", "\r\n")
	for _, file := range files {
		file.Data = append([]byte("\ufeff"), file.Data...)
	}
	checkIDs(t, "gpt2-vocab", files)
}

func TestMergesMayBeLines(t *testing.T) {
	files := folder("gpt2")
	var file map[string]any
	must(0, json.Unmarshal(files["tokenizer.json"].Data, &file))
	lines := strings.Split(strings.TrimSpace(string(folder("gpt2-vocab")["merges.txt"].Data)), "\n")
	file["model"].(map[string]any)["merges"] = lines[1:]
	files["tokenizer.json"].Data = must(json.MarshalIndent(file, "", " "))
	checkIDs(t, "gpt2", files)
}

func TestEOSAndFurtherTokensComeFromTheOtherFiles(t *testing.T) {
	for _, c := range []struct{ file, text, eos string }{
		{"README.md", "", ""},
		{"config.json", `{"eos_token_id": [0, 1]}`, "!"},
		{"config.json", `{"eos_token_id": 99999}`, ""},
		{"tokenizer_config.json", `{"bos_token": null, "eos_token": {"content": "<think>"}}`, "<think>"},
		{"tokenizer_config.json", `{"eos_token": "<new>", "added_tokens_decoder": {"700": {"content": "<new>"}}}`, "<new>"},
	} {
		files := folder("gpt2")
		files[c.file] = &fstest.MapFile{Data: []byte(c.text)}
		tok := must(tokenizer.FromFolder(files))
		if tok.Piece(tok.EOS) != c.eos || c.eos != "" && !slices.Equal(tok.Encode(c.eos), []int32{tok.EOS}) || tok.BOS >= 0 {
			t.Errorf("%s: EOS is %q, want %q, and BOS is %d", c.text, tok.Piece(tok.EOS), c.eos, tok.BOS)
		}
	}
}

func TestWhatWouldChangeTheIDsIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ name, from, to, says string }{
		{"gpt2", `"BPE"`, `"Unigram"`, "Unigram"},
		{"gpt2", `"byte_fallback":false`, `"byte_fallback":true`, "SentencePiece"},
		{"gpt2", `"dropout":null`, `"dropout":0.1`, "dropout"},
		{"gpt2", `"end_of_word_suffix":null`, `"end_of_word_suffix":"</w>"`, "end_of_word_suffix"},
		{"gpt2", `"continuing_subword_prefix":null`, `"continuing_subword_prefix":"##"`, "continuing_subword_prefix"},
		{"gpt2", `"ByteLevel"`, `"Metaspace"`, "Metaspace"},
		{"gpt2", `"ByteLevel"`, `"Digits"`, "no ByteLevel"},
		{"gpt2", `"lstrip":false`, `"lstrip":true`, "lstrip"},
		{"gpt2", `"<think>"`, `"` + strings.Repeat("x", 300) + `"`, "256 bytes"},
		{"gpt2", `"!":0`, `"!":2000000000`, "2000000000"},
		{"gpt2", `"merges":[`, `"merges":[["no","such"],`, "no such"},
		{"gpt2", `"merges":[`, `"merges":`, "tokenizer.json"},
		{"smollm", `"unk_token":null`, `"unk_token":"!"`, "unk_token"},
		{"smollm", `"Digits"`, `"ByteLevel"`, "after ByteLevel"},
		{"smollm", `"add_prefix_space":false`, `"add_prefix_space":true`, "add_prefix_space"},
		{"qwen2", `"NFC"`, `"NFKC"`, "NFKC"},
		{"qwen2", `"Isolated"`, `"MergedWithNext"`, "MergedWithNext"},
		{"llama3", `{1,3}`, `{1,4}`, "Split pattern"},
		{"llama3", `"TemplateProcessing"`, `"RobertaProcessing"`, "RobertaProcessing"},
		{"llama3", `"single":[`, `"single":[{"Sequence":{"id":"A"}},`, "post_processor adds"},
		{"gpt2-vocab", "GPT2Tokenizer", "CLIPTokenizer", "CLIPTokenizer"},
		{"gpt2-vocab", `"tokenizer_class"`, `"add_eos_token": true, "tokenizer_class"`, "add_eos_token"},
		{"gpt2-vocab", `"tokenizer_class"`, `"split_special_tokens": true, "tokenizer_class"`, "split_special_tokens"},
	} {
		if _, err := tokenizer.FromFolder(folder(c.name, c.from, c.to)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40s: got %v, want an error with %q", c.to, err, c.says)
		}
	}
	for says, files := range map[string]fstest.MapFS{
		"there is no tokenizer": {}, "tokenizer.model": {"tokenizer.model": {}},
		"add_prefix_space": {
			"tokenizer.json": folder("gpt2")["tokenizer.json"], "tokenizer_config.json": {Data: []byte(`{"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": true}`)},
		},
	} {
		if _, err := tokenizer.FromFolder(files); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}

// Package pretrained reads whole GGUF files.
func TestAGGUFTokenizerIsRefusedByName(t *testing.T) {
	for key, value := range map[string]any{"model": "llama", "pre": "tekken", "add_eos_token": true, "tokens": nil} {
		metadata := gguf.Metadata{"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "qwen2"}
		metadata["tokenizer.ggml."+key] = value
		if _, err := tokenizer.FromGGUF(metadata); err == nil || !strings.Contains(err.Error(), "tokenizer.ggml."+key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

// In quadratic time this would outlast the tests' timeout.
func TestALongWordIsEncoded(t *testing.T) {
	tok := must(tokenizer.FromFolder(folder("qwen2")))
	for _, unit := range []string{"ab", " ", " \n"} {
		if text := strings.Repeat(unit, 200_000) + "."; tok.Decode(tok.Encode(text)) != text {
			t.Errorf("a run of %q does not decode to itself", unit)
		}
	}
}

func FuzzEncode(f *testing.F) {
	for _, text := range recorded().Texts {
		f.Add(text)
	}
	tok := must(tokenizer.FromFolder(folder("llama3")))
	f.Fuzz(func(t *testing.T, text string) {
		if ids := tok.Encode(text); ids[0] != tok.BOS || utf8.ValidString(text) && tok.Decode(ids[1:]) != text {
			t.Errorf("%+q decodes as %+q", text, tok.Decode(ids))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"normalizer":{"type":"NFC"},"pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"Digits"},{"type":"ByteLevel"}]},
		"post_processor":{"type":"TemplateProcessing","single":[{"SpecialToken":{"id":"a"}}],"special_tokens":{"a":{"ids":[0]}}},
		"model":{"vocab":{"a":0,"aa":1},"merges":[["a","a"]]}}`))
	f.Add([]byte(`{"added_tokens":[{"id":3,"content":"c"}],"pre_tokenizer":{"type":"ByteLevel"},"model":{"vocab":{"a":0,"b":1,"ab":2},"merges":["a b"]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		tok, err := tokenizer.Parse(text)
		if err != nil {
			return
		}
		for _, id := range tok.Encode("abc aab 12 <think>") {
			if id < 0 || int(id) >= tok.Len() {
				t.Errorf("the id %d is outside a vocabulary of %d", id, tok.Len())
			}
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	tok := must(tokenizer.FromFolder(story.Folder()))
	for name, text := range map[string]string{"prose": story.Text, "word": strings.Repeat("the", 1<<18)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				tok.Encode(text)
			}
		})
	}
}
