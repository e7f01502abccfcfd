package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/quantscope/quantscope/scenarios"
	"github.com/quantscope/quantscope/scenarios/progress"
	"github.com/quantscope/quantscope/tui"
	"github.com/quantscope/quantscope/tui/course"
)

type learnRun struct {
	*app
	course.Course
	settings *settingFlags
	list     bool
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

func (r *learnRun) run(_ *cobra.Command, args []string) error {
	if len(args) > 1 || len(args) == 1 && r.list {
		return usageErrorf("learn takes one LESSON, --list, or neither")
	}
	if err := r.Load(); err != nil {
		return err
	}
	if len(args) == 0 && (r.list || !r.hasScreen()) {
		return r.printList()
	}
	if len(args) == 1 {
		if err := r.Choose(args[0]); err != nil {
			return usageError{err}
		}
	}
	if !r.hasScreen() {
		return usageErrorf("a lesson needs a terminal; to read it, run: quantscope play %s --headless", r.Lessons[r.Chosen].Name)
	}
	return r.Study(len(args) == 0, func(s *scenarios.Scenario, show tui.Show) (bool, error) {
		return r.present(s, r.settings, show, r.Look)
	})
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
