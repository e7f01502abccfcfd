package cli

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/progress"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/course"
)

type learnRun struct {
	*app
	course.Course
	settings     *settingFlags
	list         bool
	progressPath string
}

func (a *app) learnCommand() *cobra.Command {
	r := &learnRun{app: a}
	cmd := &cobra.Command{
		Use:   "learn [LESSON]",
		Short: "Take the course: short lessons, each with a challenge",
		Long: "Lists the lessons with your progress, or opens one by its name or number. " +
			"A lesson takes about five minutes, opens where you left it, and is done once you have solved its challenges.",
		Example: `quantscope learn             # choose a lesson, or go on with the next
quantscope learn clipping
quantscope learn 3`,
		ValidArgsFunction: cobra.FixedCompletions(scenarios.LessonNames(), cobra.ShellCompDirectiveNoFileComp),
		RunE:              r.run,
	}
	cmd.Flags().BoolVar(&r.list, "list", false, "Prints the lessons as plain text, as it does into a pipe.")
	addLookFlags(cmd, &r.Look)
	r.settings = addSettingFlags(cmd, isBackend)
	return cmd
}

// isNewcomer reports whether no lesson has been opened yet.
func isNewcomer() bool {
	stored, _ := progress.Load(progress.Path())
	return len(stored) == 0
}

func (r *learnRun) run(_ *cobra.Command, args []string) (err error) {
	if len(args) > 1 || len(args) == 1 && r.list {
		return usageErrorf("learn takes one LESSON, --list, or neither")
	}
	if r.Lessons, err = scenarios.Course(); err != nil {
		return err
	}
	r.progressPath = progress.Path()
	if r.Progress, err = progress.Load(r.progressPath); err != nil {
		r.Warning = err.Error()
	}
	r.Chosen = r.unfinishedFrom(0)
	if len(args) == 0 && (r.list || !r.hasScreen()) {
		return r.printList()
	}
	if len(args) == 1 {
		if r.Chosen, err = r.find(args[0]); err != nil {
			return err
		}
	}
	if !r.hasScreen() {
		return usageErrorf("a lesson needs a terminal; to read it, run: quantscope play %s --headless", r.Lessons[r.Chosen].Name)
	}
	return r.study(len(args) == 0)
}

func (r *learnRun) find(name string) (int, error) {
	s, err := scenarios.Embedded(name)
	if err != nil {
		return 0, usageError{err}
	}
	index := slices.IndexFunc(r.Lessons, func(l scenarios.Lesson) bool { return l.Name == s.Name })
	if index < 0 {
		return 0, usageErrorf("the tour is no lesson; run: quantscope play tour")
	}
	return index, nil
}

// unfinishedFrom returns the next lesson that is not done, going round.
func (r *learnRun) unfinishedFrom(start int) int {
	for i := range r.Lessons {
		if index := (start + i) % len(r.Lessons); r.Progress[r.Lessons[index].Name].Mark != progress.Done {
			return index
		}
	}
	return start % len(r.Lessons)
}

// study goes from the list to a lesson and back, until the learner quits.
func (r *learnRun) study(pick bool) (err error) {
	for ; ; pick = true {
		retry := false
		if pick {
			if r.Chosen, retry, err = course.Pick(r.Course); err != nil || r.Chosen < 0 {
				return err
			}
		}
		if goOn, err := r.take(r.Lessons[r.Chosen], retry); err != nil || !goOn {
			return err
		}
		if stored, _ := progress.Load(r.progressPath); r.Warning == "" { // another lab may have added to it
			maps.Copy(r.Progress, stored)
		}
		r.Chosen = r.unfinishedFrom(r.Chosen + 1)
	}
}

// take opens a lesson where it was left, or goes through what was missed in it.
func (r *learnRun) take(lesson scenarios.Lesson, retry bool) (goOn bool, err error) {
	s, err := scenarios.Embedded(lesson.Name)
	if err != nil {
		return false, err
	}
	var mu sync.Mutex // the screen's worker keeps the progress
	own, warning := r.Progress[lesson.Name], ""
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
		if err := progress.Update(r.progressPath, lesson.Name, change); err != nil && warning == "" {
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
	goOn, err = r.present(s, r.settings, show, r.Look)
	mu.Lock()
	defer mu.Unlock()
	r.Progress[lesson.Name], r.Warning = own, warning
	return goOn, err
}

func (r *learnRun) printList() error {
	if r.Warning != "" {
		r.notef("warning: %s", r.Warning)
	}
	for i, lesson := range r.Lessons {
		if i == 0 || lesson.Chapter != r.Lessons[i-1].Chapter {
			fmt.Fprintln(r.stdout, lesson.Chapter)
		}
		own, title := r.Progress[lesson.Name], lesson.Title
		if missed := len(own.Missed(lesson.Exercises)); missed > 0 {
			title += fmt.Sprintf(" (%d missed)", missed)
		}
		mark := "-"
		if own.Mark == progress.Done || own.Mark == progress.Started {
			mark = string(own.Mark)
		}
		fmt.Fprintf(r.stdout, "  %s  %-7s  %-*s  %s\n", course.Number(lesson), mark, r.NameWidth(), lesson.Name, title)
	}
	if next := r.Lessons[r.Chosen].Name; r.Progress[next].Mark != progress.Done {
		fmt.Fprintf(r.stdout, "\nNext: quantscope learn %s\n", next)
	}
	return r.stdout.err
}
