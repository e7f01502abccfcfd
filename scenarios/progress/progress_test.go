package progress

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"sync"
	"testing"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/scenariotest"
)

var must = scenariotest.Must

func done(l Lesson) Lesson { l.Mark = Done; return l }

func TestMarksMadeAtOnceAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "progress.json")
	var labs sync.WaitGroup
	for lesson := range 16 {
		labs.Go(func() {
			if err := Update(path, strconv.Itoa(lesson), done); err != nil {
				t.Error(err)
			}
		})
	}
	labs.Wait()
	if course, err := Load(path); err != nil || len(course) != 16 {
		t.Errorf("%v, %v", course, err)
	}
}

func TestVersion1OpensWholeAndIsKeptThroughAnUpdate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "progress.json")
	must(t, os.WriteFile(path, []byte(`{"version": 1, "lessons": {"bits": "done", "clipping": "started", "gone": "done"}}`), 0o600))
	want := Course{"bits": {Mark: Done}, "clipping": {Mark: Started}, "gone": {Mark: Done}}
	if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%v, %v", got, err)
	}
	want["scale"] = Lesson{Started, 4, map[string]Result{"Why?": Wrong}}
	must(t, Update(path, "scale", func(Lesson) Lesson { return want["scale"] }))
	if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestADamagedFileIsSetAsideAndANewerOneLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "progress.json")
	must(t, os.WriteFile(path, []byte(`{"version": 1, "less`), 0o600))
	if course, err := Load(path); err == nil || len(course) != 0 {
		t.Errorf("a damaged file gave %v, %v", course, err)
	}
	must(t, Update(path, "bits", done))
	if kept, _ := os.ReadFile(path + ".damaged"); len(kept) == 0 {
		t.Error("the damaged file was lost")
	}

	const newer = `{"version": 3, "lessons": []}`
	must(t, os.WriteFile(path, []byte(newer), 0o600))
	err := Update(path, "bits", done)
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != newer {
		t.Errorf("a newer file became %s: %v", kept, err)
	}
}

func TestWhatWasMissed(t *testing.T) {
	type scores = map[int]scenarios.Score
	type results = map[string]Result
	exercises := []scenarios.Exercise{{Stop: 1, Text: "q"}, {Stop: 2, Challenge: true, Text: "a"}, {Stop: 3, Challenge: true, Text: "b"}}
	right, wrong := scenarios.Score{Passed: true, Tries: 1}, scenarios.Score{Tries: 1}
	for name, c := range map[string]struct {
		before Lesson
		stop   int
		scores scores
		want   Lesson
		missed int
	}{
		"at a question":        {Lesson{}, 1, nil, Lesson{Started, 1, results{}}, 0},
		"wrong, then skipped":  {Lesson{}, 3, scores{1: wrong}, Lesson{Started, 3, results{"q": Wrong, "a": Skipped}}, 2},
		"one challenge of two": {Lesson{}, 4, scores{1: right, 3: right}, Lesson{Started, 0, results{"q": Right, "a": Skipped, "b": Right}}, 1},
		"helped": {Lesson{}, 3, scores{1: right, 2: {Passed: true, Tries: 4}, 3: {Passed: true, Shown: true}},
			Lesson{Done, 3, results{"q": Right, "a": Helped, "b": Helped}}, 2},
		"made good later": {Lesson{Started, 3, results{"q": Right, "a": Wrong, "b": Right}}, 2, scores{2: right},
			Lesson{Done, 2, results{"q": Right, "a": Right, "b": Right}}, 0},
		"done in version 1, and leafed through": {Lesson{Mark: Done}, 4, nil, Lesson{Done, 0, results{}}, 0},
	} {
		got := c.before.After(exercises, scenarios.Status{Stop: c.stop, Stops: 5, Scores: c.scores})
		if !reflect.DeepEqual(got, c.want) || len(got.Missed(exercises)) != c.missed {
			t.Errorf("%s: %v, want %v with %d missed", name, got, c.want, c.missed)
		}
	}
}

func TestThePlaceIsPastAnAnsweredQuestion(t *testing.T) {
	for closed, want := range map[bool]int{false: 1, true: 2} {
		if got := (Lesson{}).After(nil, scenarios.Status{Stop: 1, Stops: 5, Question: &scenarios.Question{Closed: closed}}); got.Place != want {
			t.Errorf("closed %v: the place is %d, want %d", closed, got.Place, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"version": 1, "lessons": {"bits": "done"}}`))
	f.Add([]byte(`{"version": 2, "lessons": {"bits": {"mark": "done", "place": -3, "results": {"a": "wrong"}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if course, err := decode(data); err == nil && course == nil {
			t.Error("no course and no error")
		}
	})
}
