package scenarios

import (
	"embed"
	"errors"
	"github.com/quantscope/quantscope/scenarios/yamldoc"
	"io/fs"
	"slices"
	"strings"
)

// A lesson is one file, lessons/NUMBER-name.yaml. Users type its number or its
// name, so neither ever changes: a lesson between 12 and 13 is 12a.
//
//go:embed lessons/*.yaml tour.yaml
var embedded embed.FS

// Tour is the name of the self-running demo.
const Tour = "tour"

// chapters gives each chapter's first number, as file names spell it.
var chapters = []struct{ from, title string }{
	{"00", "The grid"},
	{"05", "Choosing the range"},
	{"09", "Gradients"},
	{"12", "Integers and formats"},
	{"15", "Whole models"},
	{"19", "Language models"},
	{"22", "Better than rounding"},
}

// Lesson is one entry of the course.
type Lesson struct {
	Number, Name, Chapter, Title, Description string
	Exercises                                 []Exercise
}

func lessonFiles() (names, paths []string) {
	paths, _ = fs.Glob(embedded, "lessons/*.yaml")
	for _, path := range paths {
		names = append(names, lessonAt(path).Name)
	}
	return names, paths
}

// lessonAt returns what a lesson's path says of it.
func lessonAt(path string) Lesson {
	number, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path, "lessons/"), ".yaml"), "-")
	lesson := Lesson{Number: strings.TrimPrefix(number, "0"), Name: name}
	for _, chapter := range chapters {
		if number >= chapter.from {
			lesson.Chapter = chapter.title
		}
	}
	return lesson
}

// LessonNames returns the lessons' names, in order.
func LessonNames() []string {
	names, _ := lessonFiles()
	return names
}

// Course returns the lessons, in order.
func Course() ([]Lesson, error) {
	var lessons []Lesson
	_, paths := lessonFiles()
	for _, path := range paths {
		lesson := lessonAt(path)
		s, err := Embedded(lesson.Name)
		if err != nil {
			return nil, err
		}
		lesson.Title, lesson.Description, lesson.Exercises = s.Title, s.Description, s.Exercises()
		lessons = append(lessons, lesson)
	}
	return lessons, nil
}

// Embedded returns the tour, or a lesson by name or number. Tests rehearse
// these, so they open without.
func Embedded(name string) (*Scenario, error) {
	names, paths := lessonFiles()
	for _, path := range paths {
		if lesson := lessonAt(path); name != "" && strings.TrimLeft(name, "0") == strings.TrimLeft(lesson.Number, "0") {
			name = lesson.Name
		}
	}
	names, paths = append(names, Tour), append(paths, Tour+".yaml")
	index := slices.Index(names, name)
	if index < 0 {
		return nil, errors.New(yamldoc.UnknownWord("lesson", name, names))
	}
	data, err := embedded.ReadFile(paths[index])
	if err != nil {
		return nil, err
	}
	p, s := read(data, name, nil)
	if p.Count() > 0 {
		return nil, &p.Mistakes
	}
	s.Name = name
	return s, nil
}
