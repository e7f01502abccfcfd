package record_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/record"
	"github.com/quantscope/quantscope/scenarios/scenariotest"
)

var (
	must       = scenariotest.Must
	command    = scenariotest.Command
	numbers    = scenariotest.Numbers
	newPlayer  = scenariotest.NewPlayer
	transcript = scenariotest.Transcript
)

func replay(t *testing.T, path string) (*scenarios.Scenario, string) {
	t.Helper()
	s, err := scenarios.Load(path, nil)
	must(t, err)
	p := newPlayer(t, s)
	if text, failures := transcript(t, p); failures != 0 {
		t.Fatal(text)
	}
	return s, numbers(t, p.Lab())
}

func TestARecordingReplaysToTheSameNumbersAtEveryMoment(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("out", 0o700), tensorfile.Save("w #1.safetensors", []tensorfile.Array{{Name: "a'b", Shape: []int{2, 2}, Data: []float32{1, -2, 3, 0.3}}}))
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "size", Value: "512"}, lab.Assignment{Name: "bits", Value: "4"})
	must(t, err, command(l, "stream 2"), command(l, "symmetric"))
	recorder, err := record.Start(l, "out/demo.yaml")
	must(t, err)
	for i, line := range []string{
		"turn bits +", "turn bits +", "outlier", "stream", "stream", "undo", "view gradients", "learn 3", "turn scale ++", "pin",
		"data w #1.safetensors:a'b", "axis 0", "turn scale -", "assign nan", "data [1, 2, 3]", "reset", "shift down",
	} {
		must(t, command(l, line), recorder.Update(l))
		moment := filepath.Join("out", strings.Repeat("m", i+1)+".yaml")
		must(t, record.SaveMoment(l, moment))
		_, recorded := replay(t, "out/demo.yaml")
		saved, arrived := replay(t, moment)
		if want := numbers(t, l); recorded != want || arrived != want || len(saved.Steps) != 1 {
			t.Fatalf("after %s: recorded %s, saved %s, want %s", line, recorded, arrived, want)
		}
		if text, _ := os.ReadFile("out/demo.yaml"); line == "pin" && !strings.Contains(string(text), "  - set: {bits: 6}\n  - outlier\n  - stream: 1\n  - view: gradients\n") {
			t.Errorf("not tidy:\n%s", text)
		}
	}
	if _, err := record.Start(l, "out/demo.yaml"); err == nil {
		t.Error("a second recording replaced the first")
	}
}

func TestANarrationStandsWhereItWasSaid(t *testing.T) {
	t.Chdir(t.TempDir())
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "bits", Value: "4"})
	must(t, err)
	r, err := record.Start(l, "demo.yaml")
	must(t, err, r.Say(l, "First: {levels} levels"), command(l, "turn bits +"), r.Say(l, "true"), command(l, "turn bits +"), command(l, "turn bits +"))
	must(t, r.Say(l, "Now {levels}."), command(l, "outlier"), r.Say(l, "Undone."), command(l, "undo"))
	if err := r.Say(l, "{levls}"); err == nil || !strings.Contains(err.Error(), "did you mean levels?") {
		t.Errorf("a misspelt quotation: %v", err)
	}
	must(t, r.Update(l))
	s, _ := replay(t, "demo.yaml")
	const want = "1 say First: 16 levels []\n2 set bits 5 []\n3 say true []\n4 set bits 7 []\n5 say Now 128. []\n6 expect"
	if text, _ := transcript(t, newPlayer(t, s)); !strings.HasPrefix(text, want) {
		t.Errorf("got\n%s", text)
	}
	_, err = record.Start(l, "next.yaml")
	if text, _ := os.ReadFile("next.yaml"); err != nil || strings.Contains(string(text), "say") {
		t.Errorf("the next recording has the last one's words: %v\n%s", err, text)
	}
}

func TestARecordingKeepsWhatCameBeforeAResetOrARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.yaml")
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "bits", Value: "2"})
	must(t, err)
	recorder, err := record.Start(l, path)
	must(t, err)
	for _, line := range []string{"stream 7", "reset", "view observe", "view train", "train 3", "layer-1-bits 3", "layer-1-bits 2", "train 2"} {
		must(t, command(l, line), recorder.Update(l))
	}
	replay(t, path)
	text, _ := os.ReadFile(path)
	for _, want := range []string{"- stream: 7\n  - reset\n  - view: observe\n", "{train-steps: 2, qat-accuracy:"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestARecordingChecksEachPinAndFailsIfTrainingDoesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.yaml")
	l, err := feature.All.Open(t.Context(), lab.Options{})
	must(t, err)
	recorder, err := record.Start(l, path)
	must(t, err)
	for _, line := range []string{"pin", "view train", "bits 2", "train 5", "pin", "undo", "train 35", "pin", "bits 3", "train 100"} {
		must(t, command(l, line))
		recorder.Note(l)
	}
	must(t, recorder.Update(l))
	replay(t, path)
	text, _ := os.ReadFile(path)
	for _, want := range []string{"- pin\n  - expect: {batch: 0, sqnr-db:", "- train: 40\n  - pin\n  - expect: {train-steps: 40, qat-accuracy:"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}

	idle := strings.Replace(string(text), "steps:\n", "steps:\n  - set: {train-rate: 0, learning-rate: 1e-9, zero-point-rate: 1e-9}\n", 1)
	must(t, os.WriteFile(path, []byte(idle), 0o600))
	s, err := scenarios.Load(path, nil)
	must(t, err)
	if played, failures := transcript(t, newPlayer(t, s)); failures != 2 {
		t.Errorf("with no learning, the checks of both runs should fail:\n%s", played)
	}
}
