package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/tensorfile"
	"github.com/quantscope/quantscope/scenarios"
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
	must(t, os.Mkdir("out", 0o700), tensorfile.Save("w: #1.safetensors", []tensorfile.Array{{Name: "a'b", Shape: []int{2, 2}, Data: []float32{1, -2, 3, 0.3}}}))
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "size", Value: "512"}, lab.Assignment{Name: "bits", Value: "4"})
	must(t, err, command(l, "stream 2"), command(l, "symmetric"))
	recorder, err := scenarios.Record(l, "out/demo.yaml")
	must(t, err)
	for i, line := range []string{
		"turn bits +", "turn bits +", "outlier", "stream", "stream", "undo", "view gradients", "learn 3", "turn scale ++", "pin",
		"data w: #1.safetensors:a'b", "axis 0", "turn scale -", "assign nan", "data [1, 2, 3]", "reset", "shift down",
	} {
		must(t, command(l, line), recorder.Update(l))
		moment := filepath.Join("out", strings.Repeat("m", i+1)+".yaml")
		must(t, scenarios.SaveMoment(l, moment))
		_, recorded := replay(t, "out/demo.yaml")
		saved, arrived := replay(t, moment)
		if want := numbers(t, l); recorded != want || arrived != want || len(saved.Steps) != 1 {
			t.Fatalf("after %s: recorded %s, saved %s, want %s", line, recorded, arrived, want)
		}
		if text, _ := os.ReadFile("out/demo.yaml"); line == "pin" && !strings.Contains(string(text), "  - set: {bits: 6}\n  - outlier\n  - stream: 1\n  - view: gradients\n") {
			t.Errorf("not tidy:\n%s", text)
		}
	}
	if _, err := scenarios.Record(l, "out/demo.yaml"); err == nil {
		t.Error("a second recording replaced the first")
	}
}

func TestProgress(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "progress.json")
	must(t, scenarios.MarkLesson(path, "scale", scenarios.Done), scenarios.MarkLesson(path, "scale", scenarios.Started), scenarios.MarkLesson(path, "bits", scenarios.Started))
	if marks, err := scenarios.LoadProgress(path); err != nil || marks["scale"] != scenarios.Done || marks["bits"] != scenarios.Started {
		t.Errorf("%v, %v", marks, err)
	}

	must(t, os.WriteFile(path, []byte(`{"version": 1, "less`), 0o600))
	if marks, err := scenarios.LoadProgress(path); err == nil || len(marks) != 0 {
		t.Errorf("a damaged file gave %v, %v", marks, err)
	}
	must(t, scenarios.MarkLesson(path, "bits", scenarios.Done))
	if kept, _ := os.ReadFile(path + ".damaged"); len(kept) == 0 {
		t.Error("the damaged file was lost")
	}

	const newer = `{"version": 2, "lessons": []}`
	must(t, os.WriteFile(path, []byte(newer), 0o600))
	err := scenarios.MarkLesson(path, "bits", scenarios.Done)
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != newer {
		t.Errorf("a newer file became %s: %v", kept, err)
	}
}

func TestARecordingKeepsWhatCameBeforeAResetOrARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.yaml")
	l, err := feature.All.Open(t.Context(), lab.Options{}, lab.Assignment{Name: "bits", Value: "2"})
	must(t, err)
	recorder, err := scenarios.Record(l, path)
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
	recorder, err := scenarios.Record(l, path)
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
