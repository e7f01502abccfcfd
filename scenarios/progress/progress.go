// Package progress keeps how far a learner has come in the course, and what was missed.
package progress

import (
	"cmp"
	"maps"
	"slices"

	"github.com/quantscope/quantscope/scenarios"
)

// Mark is how far a learner has come in a lesson.
type Mark string

// The marks. One that is done stays done.
const (
	NotStarted Mark = ""
	Started    Mark = "started"
	Done       Mark = "done"
)

// Result is how a question or a challenge last went.
type Result string

// The results. All but Right are offered again.
const (
	Right   Result = "right"
	Helped  Result = "helped" // passed after seeing the answer, or after many tries
	Wrong   Result = "wrong"
	Skipped Result = "skipped"
)

// Lesson is the progress in one lesson.
type Lesson struct {
	Mark Mark `json:"mark"`
	// Place is the stop at which the lesson opens.
	Place int `json:"place,omitempty"`
	// Results are by the exercise's wording, which outlasts a change to the lesson's other steps.
	Results map[string]Result `json:"results,omitempty"`
}

// Course is the progress in each lesson, by its name.
type Course map[string]Lesson

// After returns the progress once a player of the lesson has reached now. A
// lesson is done when the learner has passed all its challenges.
func (l Lesson) After(exercises []scenarios.Exercise, now scenarios.Status) Lesson {
	results, unsolved := map[string]Result{}, false
	maps.Copy(results, l.Results)
	for _, e := range exercises {
		switch score := now.Scores[e.Stop]; {
		case score.Unaided():
			results[e.Text] = Right
		case score.Passed:
			results[e.Text] = Helped
		case score.Tries > 0:
			results[e.Text] = Wrong
		case results[e.Text] == "" && (score.Shown || e.Stop < now.Stop && l.Mark != Done):
			results[e.Text] = Skipped
		}
		unsolved = unsolved || e.Challenge && results[e.Text] != Right && results[e.Text] != Helped
	}
	l.Mark, l.Place, l.Results = cmp.Or(l.Mark, Started), max(now.Stop, 0), results
	if !unsolved {
		l.Mark = Done
	}
	switch answered := now.Attempt.Answered() || now.Question != nil && now.Question.Closed; {
	case now.Finished() && (answered || now.Attempt == nil && now.Question == nil):
		l.Place = 0
	case answered:
		l.Place++ // asking again what was just answered would prove nothing
	}
	return l
}

// Missed returns those of a lesson's exercises that are worth another try.
func (l Lesson) Missed(exercises []scenarios.Exercise) []scenarios.Exercise {
	return slices.DeleteFunc(slices.Clone(exercises), func(e scenarios.Exercise) bool {
		return l.Results[e.Text] == "" || l.Results[e.Text] == Right
	})
}
