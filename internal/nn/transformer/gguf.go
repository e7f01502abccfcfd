package transformer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/internal/tensorfile/gguf"
)

// ropeFactors is where the converter puts Llama 3's rope scaling: a divisor for each frequency.
const ropeFactors = "rope_freqs.weight"

// ConfigOfGGUF reads a GGUF file's metadata. It refuses any key of the architecture's that it does not know.
func ConfigOfGGUF(file *tensorfile.File) (Config, error) {
	metadata := file.GGUF()
	architecture, err := metadata.String("general.architecture")
	if err := cmp.Or(err, checkArchitecture(architecture)); err != nil {
		return Config{}, err
	}
	unread := maps.Clone(metadata)
	number := func(key string, fallback float64) float64 {
		delete(unread, architecture+"."+key)
		value, failure := metadata.Float(architecture + "." + key)
		if errors.Is(failure, gguf.ErrNoKey) {
			return fallback
		}
		err = cmp.Or(err, failure)
		return value
	}
	size := func(key string) int { return int(number(key, 0)) }
	c := Config{
		Architecture: architecture, Tied: true, MaxContext: size("context_length"), Vocabulary: size("vocab_size"),
		Blocks: size("block_count"), Width: size("embedding_length"), MLPWidth: size("feed_forward_length"),
		Heads: size("attention.head_count"), KVHeads: size("attention.head_count_kv"), HeadSize: size("attention.key_length"),
		Epsilon: float32(number("attention.layer_norm_rms_epsilon", number("attention.layer_norm_epsilon", 1e-5))),
	}
	if embedding, err := file.Find("token_embd.weight"); err == nil && len(embedding.Shape) == 2 {
		c.Vocabulary = embedding.Shape[0]
	}
	if theta := number("rope.freq_base", 10000); err == nil {
		err = c.complete(theta)
	}
	if err != nil {
		return Config{}, err
	}
	harmless := map[string]any{
		"attention.value_length": c.HeadSize, "rope.dimension_count": c.HeadSize, "attention.causal": true,
		"rope.scaling.type": "none", "expert_count": 0, "expert_used_count": 0,
	}
	for _, key := range slices.Sorted(maps.Keys(unread)) {
		own, isOwn := strings.CutPrefix(key, architecture+".")
		if value := fmt.Sprint(unread[key]); isOwn && value != fmt.Sprint(harmless[own]) {
			return Config{}, unsupported(safetext.Line(safetext.Brief(key)), value)
		}
	}
	if info, err := file.Find(ropeFactors); err == nil {
		factors, err := file.Read(nil, ropeFactors)
		if err != nil || len(factors) != len(c.Frequencies) {
			return Config{}, cmp.Or(err, fmt.Errorf("%s has the shape %v, but there are %d frequencies", ropeFactors, info.Shape, len(c.Frequencies)))
		}
		for i, factor := range factors {
			if !(factor > 0) {
				return Config{}, fmt.Errorf("%s holds %v, but a factor must be positive", ropeFactors, factor)
			}
			c.Frequencies[i] /= factor
		}
	}
	return c, nil
}
