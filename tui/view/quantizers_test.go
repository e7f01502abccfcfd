package view_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/quantscope/quantscope/tui/panel"
	"github.com/quantscope/quantscope/tui/view"
)

func TestAQuantizersFiguresSayWhatTheyAreOf(t *testing.T) {
	const folder = "../../internal/checkpoint/qat/testdata/"
	file, err := os.ReadFile(folder + "modules.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	stored := func(v float32) []byte { return binary.LittleEndian.AppendUint32(nil, math.Float32bits(v)) }
	longScale := filepath.Join(t.TempDir(), "long.safetensors")
	if err := os.WriteFile(longScale, bytes.ReplaceAll(file, stored(-0.3), stored(-0.00269)), 0o600); err != nil {
		t.Fatal(err)
	}
	for commands, want := range map[string]string{
		longScale + ";filter clamped":                                   `clamped .* -0\.00269 .*negative`,
		folder + "learned.safetensors;quantizer conv.weight_fake_quant": `best 0\.\d+\?`,
		folder + "learned.safetensors;quantizer fc.weight_fake_quant":   `result +[\d.]+ dB\?`,
		folder + "eager.pt;quantizer conv.weight_fake_quant":            `best 0\.\d+ \(ch\. \d+\)`,
	} {
		f := &panel.Frame{Views: view.All, Snapshot: snapshot(t, open(t, "data "+commands))}
		if text := draw(f, 52, 20); !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("%s: no %s in\n%s", commands, want, text)
		}
	}
}
