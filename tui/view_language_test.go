package tui

import (
	"testing"
	"time"

	"github.com/quantscope/quantscope/internal/feature/language"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
)

// briefLanguage keeps the Language view quick.
var briefLanguage = []lab.Assignment{{Name: "context", Value: "32"}, {Name: "windows", Value: "1"}, {Name: "new-tokens", Value: "8"}}

func TestEscStopsTheWorkBehindAView(t *testing.T) {
	r := newRig(t, Options{}, briefLanguage...)
	r.keys(":algorithm gptq", "enter", "8")
	r.want("esc stop")
	r.keys("esc")
	r.want("Stopped", "out of date")
	r.Update(poll{})
	equal(t, "tasks after a poll", len(r.pending), 0)
	for r.keys("right"); r.Snapshot.Working; r.work() {
		time.Sleep(time.Millisecond)
		r.Update(poll{})
	}
	r.lacks("out of date")
}

func TestLanguageKeys(t *testing.T) {
	r := newRig(t, Options{}, briefLanguage...)
	r.keys("8", "i", "The old fox", "enter", ":token 3", "enter")
	r.want("The old fox", "token 3,")
	r.keys("]", "]", "[")
	r.want("token 4,")
	r.keys("pgdown")
	r.want("token 14,")
	for r.keys("tab"); r.Snapshot.Working; r.work() {
		time.Sleep(time.Millisecond)
		r.Update(poll{})
	}
	r.want("costs the most")
	r.keys(":layer layers.0.mlp.down_proj", "enter", "}", ">", ">", ">")
	r.want("block 3's q: KL")
	r.keys("enter")
	equal(t, "data", tensor.StateOf(r.Snapshot.State).Data, "story-model:model.layers.3.self_attn.q_proj.weight")
	r.keys("8")
	r.keys("{", "X")
	r.want("32×512 · slice 1/8", "What block 2's down reads")
	r.keys("n")
	r.want("batch 1")
	r.keys("8")
	equal(t, "layer", language.DisplayOf(r.Snapshot.State).Layer, "layers.2.mlp.down_proj")
}
