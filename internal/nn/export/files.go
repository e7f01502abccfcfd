package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/quantscope/quantscope/internal/atomicfile"
	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/hub"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/textfile"
)

type object = map[string]any

// shards writes tensors as they come, in safetensors files of about limit bytes.
type shards struct {
	folder             string
	limit, held, total int64
	metadata           map[string]string
	waiting            []tensorfile.Array
	written            [][]string // each file's tensors
}

func (s *shards) add(arrays []tensorfile.Array) error {
	if s.held >= s.limit {
		if err := s.flush(); err != nil {
			return err
		}
	}
	for _, a := range arrays {
		s.waiting, s.held = append(s.waiting, a), s.held+a.Bytes()
	}
	return nil
}

// unnamed is a file's path until their number is known.
func (s *shards) unnamed(i int) string { return filepath.Join(s.folder, fmt.Sprint("shard", i)) }

func (s *shards) flush() error {
	err := atomicfile.Write(s.unnamed(len(s.written)), func(w io.Writer) error {
		return tensorfile.WriteSafetensors(w, s.waiting, s.metadata)
	})
	var inFile []string
	for _, a := range s.waiting {
		inFile = append(inFile, a.Name)
	}
	s.written, s.total, s.waiting, s.held = append(s.written, inFile), s.total+s.held, nil, 0
	return err
}

func (s *shards) finish() error {
	if err := s.flush(); err != nil {
		return err
	}
	if len(s.written) == 1 {
		return robustio.Rename(s.unnamed(0), filepath.Join(s.folder, "model.safetensors"))
	}
	homes := map[string]string{}
	for i, inFile := range s.written {
		file := fmt.Sprintf("model-%05d-of-%05d.safetensors", i+1, len(s.written))
		if err := robustio.Rename(s.unnamed(i), filepath.Join(s.folder, file)); err != nil {
			return err
		}
		for _, name := range inFile {
			homes[name] = file
		}
	}
	return writeJSON(s.folder, "model.safetensors.index.json", object{"metadata": object{"total_size": s.total}, "weight_map": homes})
}

func writeJSON(folder, name string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(folder, name), append(textfile.UnquoteNonFinite(text), '\n'))
}

func (e *Export) writeConfig(folder string) error {
	text, err := textfile.Read(e.source.Folder, "config.json", 16<<20)
	var config object
	decoder := json.NewDecoder(bytes.NewReader(textfile.QuoteNonFinite([]byte(text))))
	decoder.UseNumber() // transformers tells 10000.0 from 10000
	if err := cmp.Or(err, decoder.Decode(&config)); err != nil {
		return err
	}
	delete(config, "compression_config")
	maps.Copy(config, object{"dtype": e.dtype, "torch_dtype": e.dtype, "tie_word_embeddings": e.tied, "quantization_config": e.quantizationConfig()})
	if m := e.source; e.asOPT {
		// GPT-2's own keys stay, and its defaults where OPT has others.
		given := config
		config = object{"activation_function": "gelu_new", "bos_token_id": 50256, "eos_token_id": 50256, "pad_token_id": nil}
		maps.Copy(config, given)
		maps.Copy(config, object{
			"model_type": "opt", "architectures": []string{"OPTForCausalLM"}, names.ConvertedFrom: "gpt2", "do_layer_norm_before": true,
			"hidden_size": m.Width, "word_embed_proj_dim": m.Width, "ffn_dim": m.MLPWidth, "num_hidden_layers": m.Blocks,
			"num_attention_heads": m.Heads, "max_position_embeddings": m.MaxContext, "vocab_size": m.Vocabulary,
		})
	}
	return writeJSON(folder, "config.json", config)
}

// quantizationConfig has a group for each scheme, which names its layers.
func (e *Export) quantizationConfig() object {
	type group struct {
		scheme
		Targets []string `json:"targets"`
	}
	byScheme, groups, format := map[scheme]*group{}, map[string]*group{}, ""
	ignore := []string{}
	for _, l := range e.source.Outline.Layers {
		s, quantized := e.schemes[l.Index]
		if !quantized {
			if l.Index > 0 { // the embedding is no Linear
				ignore = append(ignore, e.modules(l)...)
			}
			continue
		}
		if byScheme[s] == nil {
			byScheme[s] = &group{scheme: s}
			groups[fmt.Sprint("group_", len(groups))] = byScheme[s]
		}
		byScheme[s].Targets = append(byScheme[s].Targets, e.modules(l)...)
		if format = cmp.Or(format, s.Format); format != s.Format {
			format = "mixed-precision"
		}
	}
	if _, embedding := e.schemes[0]; len(groups) == 1 && !embedding { // the form that every runtime knows
		groups["group_0"].Targets = []string{"Linear"}
	}
	return object{"quant_method": "compressed-tensors", "quantization_status": "compressed", "format": format, "config_groups": groups, "ignore": ignore}
}

func (e *Export) copyCompanions(folder string) error {
	var copied []string
	for _, name := range hub.Companions {
		contents, err := fs.ReadFile(e.source.Folder, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil {
			err = atomicfile.WriteBytes(filepath.Join(folder, name), contents)
		}
		if copied = append(copied, name); err != nil {
			return err
		}
	}
	if slices.Contains(copied, "tokenizer_config.json") || !slices.Contains(copied, "tokenizer.json") {
		return nil
	}
	// Or transformers would take the architecture's usual tokenizer, whatever tokenizer.json says.
	return writeJSON(folder, "tokenizer_config.json", object{"tokenizer_class": "PreTrainedTokenizerFast"})
}
