package record_test

import (
	"os"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/record"
)

func TestARecordingFindsTheSecondCheckpointFromItsOwnFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("out", 0o700), os.WriteFile("a.json", []byte("[3, 4]"), 0o600), os.WriteFile("out/none", []byte("[3, 3.5]"), 0o600), os.WriteFile("b.json", []byte("[3, 3]"), 0o600))
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "data", Value: "a.json"})
	must(t, err)
	for against, want := range map[string]string{"b.json": "../b.json", "out/none": "./none", "none": "none"} {
		path := "out/" + strings.Repeat("m", len(against)) + ".yaml"
		must(t, command(l, "against "+against), record.SaveMoment(l, path))
		replay(t, path)
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), "against: "+want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}
