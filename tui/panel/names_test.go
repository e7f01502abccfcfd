package panel

import "testing"

func TestAShortNameKeepsWhatTellsItApart(t *testing.T) {
	for _, c := range []struct {
		name  string
		width int
		want  string
	}{
		{"model.layers.12.mlp.up.weight", 29, "model.layers.12.mlp.up.weight"},
		{"model.layers.12.mlp.up.bias", 17, "…12.mlp.up.bias"},
		{"model.layers.12.mlp.up.weight", 17, "…12.mlp.up"},
		{"model.layers.12.mlp.up.weight", 16, "…12.mlp.up"},
		{"model.layers.12.mlp.up.weight", 8, "…12.mlp…"},
		{"model.layers.12.mlp.up.bias", 14, "…12.mlp.up.bi…"},
		{"model.embed_tokens.weight", 19, "…embed_tokens"},
		{"post_attention_norm.weight", 19, "post_attention_norm"},
		{"model.final_norm.bias", 12, "…final_norm…"},
	} {
		if got := Shortened(c.name, c.width); got != c.want {
			t.Errorf("%s in %d columns is %s, want %s", c.name, c.width, got, c.want)
		}
	}
}
