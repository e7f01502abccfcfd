package course

import (
	"strings"
	"testing"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/progress"
	"github.com/quantscope/quantscope/tui/canvas"
)

func TestTheListHasChaptersAndOffersWhatWasMissed(t *testing.T) {
	p := newPicker(Course{
		Lessons: []scenarios.Lesson{
			{Number: "12", Name: "a", Chapter: "One", Title: "First"},
			{Number: "12a", Name: "b", Chapter: "Two", Title: "Second", Exercises: []scenarios.Exercise{{Text: "Why?"}, {Text: "How?"}}},
		},
		Progress: progress.Course{"b": {Mark: progress.Done, Place: 2, Results: map[string]progress.Result{"Why?": progress.Wrong, "How?": progress.Right, "Reworded": progress.Wrong}}},
	})
	if p.press("r"); p.opened {
		t.Fatal("r opened a lesson in which nothing was missed")
	}
	p.press("down")
	c := &canvas.Canvas{}
	c.Reset(80, 24)
	p.draw(c)
	screen := strings.Join(strings.Fields(c.Plain()), " ")
	for _, want := range []string{"One ╌", "12 First", "Two ╌", "▸ 12a Second ✗ 1 missed ✓ done", "wrong Why?", "go on where you left", "r retry"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in\n%s", want, c.Plain())
		}
	}
	if p.press("r"); !p.opened || !p.retry {
		t.Error("r did not open the retry")
	}
}
