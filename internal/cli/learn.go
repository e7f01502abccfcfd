package cli

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/scenarios"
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
			"A lesson takes about five minutes, and is done once you have solved its challenge.",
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
	progress, _ := scenarios.LoadProgress(scenarios.ProgressPath())
	return len(progress) == 0
}

func (r *learnRun) run(_ *cobra.Command, args []string) (err error) {
	if len(args) > 1 || len(args) == 1 && r.list {
		return usageErrorf("learn takes one LESSON, --list, or neither")
	}
	if r.Lessons, err = scenarios.Course(); err != nil {
		return err
	}
	r.progressPath = scenarios.ProgressPath()
	if r.Progress, err = scenarios.LoadProgress(r.progressPath); err != nil {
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
		if index := (start + i) % len(r.Lessons); r.Progress[r.Lessons[index].Name] != scenarios.Done {
			return index
		}
	}
	return start % len(r.Lessons)
}

// study goes from the list to a lesson and back, until the learner quits.
func (r *learnRun) study(pick bool) (err error) {
	for ; ; pick = true {
		if pick {
			if r.Chosen, err = course.Pick(r.Course); err != nil || r.Chosen < 0 {
				return err
			}
		}
		if goOn, err := r.take(r.Lessons[r.Chosen].Name); err != nil || !goOn {
			return err
		}
		stored, _ := scenarios.LoadProgress(r.progressPath) // another lab may have added marks
		for name, mark := range stored {
			if r.Progress[name] != scenarios.Done {
				r.Progress[name] = mark
			}
		}
		r.Chosen = r.unfinishedFrom(r.Chosen + 1)
	}
}

func (r *learnRun) take(name string) (goOn bool, err error) {
	s, err := scenarios.Embedded(name)
	if err != nil {
		return false, err
	}
	r.Warning = ""
	if err := scenarios.MarkLesson(r.progressPath, name, scenarios.Started); err != nil {
		r.Warning = err.Error()
	}
	r.Progress[name] = cmp.Or(r.Progress[name], scenarios.Started)
	var solved atomic.Bool // the screen's worker tells of it
	goOn, err = r.present(s, r.settings, tui.Show{Warning: r.Warning, Solved: func() error {
		solved.Store(true)
		return scenarios.MarkLesson(r.progressPath, name, scenarios.Done)
	}}, r.Look)
	if solved.Load() {
		r.Progress[name] = scenarios.Done
	}
	return goOn, err
}

func (r *learnRun) printList() error {
	if r.Warning != "" {
		r.notef("warning: %s", r.Warning)
	}
	var rows [][]string
	for _, lesson := range r.Lessons {
		mark := "-"
		if have := r.Progress[lesson.Name]; have == scenarios.Done || have == scenarios.Started {
			mark = string(have)
		}
		rows = append(rows, []string{lesson.Number, mark, lesson.Name, lesson.Title})
	}
	fmt.Fprint(r.stdout, output.Columns(2, 2, output.Left, output.Left, output.Left).Render(rows...))
	if next := r.Lessons[r.Chosen].Name; r.Progress[next] != scenarios.Done {
		fmt.Fprintf(r.stdout, "\nNext: quantscope learn %s\n", next)
	}
	return r.stdout.err
}
