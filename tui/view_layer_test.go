package tui

import (
	"testing"
	"time"
)

func TestThePeaksFiguresStandOnlyBesideTheirCharts(t *testing.T) {
	r := newRig(t, Options{}, briefLanguage...)
	r.keys("9")
	r.want("RMS, × the median's", "salient error")
	r.lacks(" peak")
	r.keys(":activation-bits 8", "enter")
	r.want("peak, × the median's", "input peak", "column peak")
}

func TestLayerKeys(t *testing.T) {
	r := newRig(t, Options{}, briefLanguage...)
	r.keys("8", ":layer layers.0.self_attn.k_proj", "enter", "O")
	r.want("Input channels", "0 k")
	r.keys("]", "n", "n")
	r.want("0 v", "rounded 2 of 128 columns")
	r.keys("x", "N", "space")
	for range 40 {
		r.Update(tick{r.playback.id, r.playback.last.Add(time.Second)})
		r.work()
	}
	if r.want("GPTQ gains"); r.Activity != nil {
		t.Error("GPTQ plays on past the last column")
	}
	r.keys("u")
	r.want("Now columns 100")
}
