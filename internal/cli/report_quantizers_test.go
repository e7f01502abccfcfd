package cli

import (
	"encoding/json"
	"strings"
	"testing"
)

const learnedCheckpoint = "../checkpoint/qat/testdata/learned.safetensors"

func TestAWholeCheckpointIsQuantizedAtItsQuantizersWeight(t *testing.T) {
	state := []string{"--json", "--load-state", learnedCheckpoint + ":fc.weight_fake_quant"}
	whole := succeed(t, nil, append([]string{"quantize", learnedCheckpoint}, state...)...)
	if named := succeed(t, nil, append([]string{"quantize", learnedCheckpoint + ":fc.weight"}, state...)...); string(whole) != string(named) {
		t.Errorf("got %s, want %s", whole, named)
	}
}

func TestAReportListsQuantizers(t *testing.T) {
	text := string(succeed(t, nil, "report", learnedCheckpoint))
	for _, want := range []string{"7 quantizers", "-8…7?", "mix.weight_fake_quant: its scale is 100", "measured folded"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	var report struct {
		Quantizers []struct {
			Name, Weight string
			Grid         struct{ Basis string }
			SQNR         *float64 `json:"sqnr_db"`
			Flags        []struct{ Fault string }
		}
	}
	if err := json.Unmarshal(succeed(t, nil, "report", learnedCheckpoint, "--json", "--bits", "4", "--filter", "fc"), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Quantizers) != 2 {
		t.Fatalf("the filter leaves %+v", report.Quantizers)
	}
	if q := report.Quantizers[0]; q.SQNR != nil || q.Grid.Basis != "assumed" || len(q.Flags) != 1 || q.Flags[0].Fault != "negative" {
		t.Errorf("the activations' is %+v", q)
	}
	if q := report.Quantizers[1]; q.SQNR == nil || q.Grid.Basis != "set" || q.Weight != "fc.weight" {
		t.Errorf("the weight's is %+v", q)
	}
}
