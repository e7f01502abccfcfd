package course

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/quantscope/quantscope/internal/shell"
	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/progress"
	"github.com/quantscope/quantscope/tui"
)

// Presenter gives a show its player and plays it. It reports whether the learner went on from its end.
type Presenter func(*scenarios.Scenario, tui.Show) (goOn bool, err error)

// IsNewcomer reports whether no lesson has been opened yet.
func IsNewcomer() bool {
	stored, _ := progress.Load(progress.Path())
	return len(stored) == 0
}

// Load reads the lessons and the stored progress, and offers the first lesson that is not done.
func (c *Course) Load() (err error) {
	if c.Lessons, err = scenarios.Course(); err != nil {
		return err
	}
	if c.Progress, err = progress.Load(progress.Path()); err != nil {
		c.Warning = err.Error()
	}
	c.Chosen = c.unfinishedFrom(0)
	return nil
}

// Choose offers a lesson by its name or number.
func (c *Course) Choose(name string) error {
	s, err := scenarios.Embedded(name)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(c.Lessons, func(l scenarios.Lesson) bool { return l.Name == s.Name })
	if index < 0 {
		return errors.New("the tour is no lesson; " + shell.Or("run: quantscope play tour", "its link ends in #play=tour"))
	}
	c.Chosen = index
	return nil
}

// unfinishedFrom returns the next lesson that is not done, going round.
func (c *Course) unfinishedFrom(start int) int {
	for i := range c.Lessons {
		if index := (start + i) % len(c.Lessons); c.Progress[c.Lessons[index].Name].Mark != progress.Done {
			return index
		}
	}
	return start % len(c.Lessons)
}

// Study goes from the list to a lesson and back, until the learner quits.
func (c *Course) Study(listFirst bool, present Presenter) (err error) {
	for list := listFirst; ; list = true {
		retry := false
		if list {
			if c.Chosen, retry, err = pick(*c); err != nil || c.Chosen < 0 {
				return err
			}
		}
		if goOn, err := c.take(c.Lessons[c.Chosen], retry, present); err != nil || !goOn {
			return err
		}
		if stored, _ := progress.Load(progress.Path()); c.Warning == "" { // another lab may have added to it
			maps.Copy(c.Progress, stored)
		}
		c.Chosen = c.unfinishedFrom(c.Chosen + 1)
	}
}

// take opens a lesson where it was left, or goes through what was missed in it.
func (c *Course) take(lesson scenarios.Lesson, retry bool, present Presenter) (goOn bool, err error) {
	s, err := scenarios.Embedded(lesson.Name)
	if err != nil {
		return false, err
	}
	var mu sync.Mutex // the screen's worker keeps the progress
	own, warning := c.Progress[lesson.Name], ""
	keep := func(now scenarios.Status) error {
		mu.Lock()
		defer mu.Unlock()
		change := func(l progress.Lesson) progress.Lesson {
			after := l.After(lesson.Exercises, now)
			if retry || now.Stop < 0 {
				after.Place = l.Place
			}
			return after
		}
		own = change(own)
		if err := progress.Update(progress.Path(), lesson.Name, change); err != nil && warning == "" {
			warning = err.Error() // once is enough
			return err
		}
		return nil
	}
	_ = keep(scenarios.Status{Stop: -1})
	show := tui.Show{Warning: warning, Lesson: &tui.Lesson{Place: own.Place, Keep: keep}}
	if retry {
		for _, missed := range own.Missed(lesson.Exercises) {
			show.Lesson.Retry = append(show.Lesson.Retry, missed.Stop)
		}
	}
	goOn, err = present(s, show)
	mu.Lock()
	defer mu.Unlock()
	c.Progress[lesson.Name], c.Warning = own, warning
	return goOn, err
}
