package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

func TestReportEqualsQuantize(t *testing.T) {
	for _, settings := range []string{
		"", "--bits 4 --symmetric --axis 0", "--bits 3 --group 48 --float-zero-point", "--bits 4 --observer mse", "--preset histogram",
		"--bits 4 --gradient lsq --observer fused", "--scale 0.01", "--observe=false", "--format fp8-e4m3 --axis -1", "--format nf4", "--format nvfp4",
	} {
		run := func(into any, args ...string) {
			if err := json.Unmarshal(succeed(t, nil, append(args, strings.Fields(settings+" --json")...)...), into); err != nil {
				t.Fatal(err)
			}
		}
		var whole struct{ Tensors []map[string]any }
		if run(&whole, "report", "toy-model", "--filter", "conv"); len(whole.Tensors) != 2 {
			t.Fatalf("%s: %v", settings, whole)
		}
		for _, line := range whole.Tensors {
			var alone map[string]any
			run(&alone, "quantize", "toy-model:"+line["name"].(string))
			for _, field := range []string{"mse", "sqnr_db", "clipped", "flushed", "bits_per_value"} {
				if line[field] != alone[field] {
					t.Errorf("%s, %s: %s is %v, but %v by quantize", settings, line["name"], field, line[field], alone[field])
				}
			}
		}
	}
}

func TestReportKeepsNamesAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	err := tensorfile.Save(path, []tensorfile.Array{
		{Name: "=1+1,\"x\"", Shape: []int{2}, Data: []float32{1, 2}}, {Name: "red\x1b[31m", Data: []float32{3}},
		{Name: "@empty\x1b", Shape: []int{0}, Data: []float32{}},
	})
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(succeed(t, nil, "report", path, "--csv", "--axis", "1", "--min-sqnr", "10"))).ReadAll()
	if err != nil || len(records) != 4 || records[3][slices.Index(records[0], "note")] != "skipped: it is empty" {
		t.Fatal(records, err)
	}
	for _, record := range records {
		if strings.ContainsAny(record[0][:1], "=@") || strings.Contains(record[0], "\x1b") {
			t.Errorf("the cell %q is not plain text", record[0])
		}
	}
	if text := succeed(t, nil, "report", path, "--axis", "1"); bytes.Contains(text, []byte("\x1b")) || !bytes.Contains(text, []byte("it is empty")) {
		t.Errorf("%q", text)
	}
}
