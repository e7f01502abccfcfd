package model

import (
	"slices"
	"testing"
)

func TestNamesInAColumnLoseTheSameParts(t *testing.T) {
	column, names := []string{"model.layers.0.self_attn.v_proj.weight", "model.layers.1.mlp.up.weight", "model.norm.weight"}, Names{}
	for _, name := range column {
		names.Add(name)
	}
	for width, want := range map[int][]string{
		38: column,
		33: {"…layers.0.self_attn.v_proj", "…layers.1.mlp.up", "model.norm.weight"},
		30: {"…0.self_attn.v_proj", "…1.mlp.up", "model.norm.weight"},
		12: {"…0.self_att…", "…1.mlp.up", "…norm"},
	} {
		var got []string
		for _, name := range column {
			got = append(got, names.Shortened(name, width))
		}
		if !slices.Equal(got, want) {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
}
