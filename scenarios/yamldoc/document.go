// Package yamldoc reads values from a scenario's YAML, within limits, and
// gathers the mistakes with their places. It knows no step.
package yamldoc

import (
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxAliases = 100     // uses of YAML aliases
	maxNodes   = 200_000 // once the aliases are expanded
)

// Reader reads one file, and goes on after a mistake.
type Reader struct{ Mistakes }

// Document returns the file's one YAML document, or nil after a mistake.
func (r *Reader) Document(name, text string) *yaml.Node {
	r.name, r.lines = name, strings.Split(text, "\n")
	for i, line := range r.lines {
		if at := strings.IndexFunc(line, func(c rune) bool { return unicode.IsControl(c) && c != '\t' }); at >= 0 {
			r.Add(Place{i + 1, utf8.RuneCountInString(line[:at]) + 1}, "a scenario is plain text, and cannot hold this control character")
			return nil
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root, second yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		r.Add(Place{1, 1}, "the file is empty; a scenario starts with its version, and has steps")
		return nil
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil && !IsNull(second.Content[0]) {
			r.Add(PlaceOf(&second), "a file holds one scenario, and a second starts here")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		r.syntaxMistake(err)
		return nil
	}
	nodes, aliases := 0, 0
	if !r.withinLimits(&root, 0, &nodes, &aliases) {
		return nil
	}
	return root.Content[0]
}

var (
	syntaxLine    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	unquotedProse = regexp.MustCompile(`^\s*-?\s*(?:say|title|description|task|question|why|notes|low|high|[0-9.]+): +([{\[*%@` + "`" + `].*|[^"'|>].*: .*)$`)
	// unquotedQuestion finds text with a question mark between braces or brackets.
	unquotedQuestion = regexp.MustCompile(`^\s*-?\s*[\w-]+: +[{\[](?:"[^"]*"|'[^']*'|[^"'#])*?([^\s"'#{\[,:][^"#{\[,:]*\?)`)
)

// syntaxMistake adds to the parser's message the usual cause, where it sees one.
// The parser often names the line where the enclosing block began.
func (r *Reader) syntaxMistake(err error) {
	match := syntaxLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	if strings.Contains(err.Error(), "did not find expected") && !strings.Contains(err.Error(), "':'") && line > 0 {
		line++ // these messages alone count lines from 0
	}
	line = min(max(line, 1), len(r.lines))
	for i := line - 1; i < len(r.lines); i++ {
		text := r.lines[i]
		if prose := unquotedProse.FindStringSubmatchIndex(text); prose != nil {
			r.Add(Place{i + 1, prose[2] + 1}, "put this text in quotes: YAML gives a leading brace, or a colon and a space, a meaning")
			return
		}
		if prose := unquotedQuestion.FindStringSubmatchIndex(text); prose != nil {
			r.Add(Place{i + 1, prose[2] + 1}, "put this text in quotes: between braces or brackets, YAML gives a question mark a meaning")
			return
		}
		if tab := strings.IndexByte(text, '\t'); tab >= 0 && strings.TrimSpace(text[:tab]) == "" && strings.TrimSpace(text) != "" {
			r.Add(Place{i + 1, tab + 1}, "YAML is indented with spaces, not tabs")
			return
		}
	}
	text := r.lines[line-1]
	r.Add(Place{line, len(text) - len(strings.TrimLeft(text, " ")) + 1}, "this is not valid YAML, here or just below: %s", err.Error()[len(match[0]):])
}

// withinLimits walks the document as its aliases expand it, and stops early.
func (r *Reader) withinLimits(n *yaml.Node, depth int, nodes, aliases *int) bool {
	const maxDepth = 32
	if *nodes++; n.Kind == yaml.AliasNode {
		*aliases++
	}
	switch {
	case *aliases > maxAliases:
		r.Add(PlaceOf(n), "the file uses aliases more than %d times", maxAliases)
	case *nodes > maxNodes:
		r.Add(PlaceOf(n), "the file has more than %d values, with its aliases expanded", maxNodes)
	case depth > maxDepth:
		r.Add(PlaceOf(n), "the file is nested more than %d deep, or an alias holds itself", maxDepth)
	default:
		return !slices.ContainsFunc(Resolved(n).Content, func(child *yaml.Node) bool { return !r.withinLimits(child, depth+1, nodes, aliases) })
	}
	return false
}

// Resolved follows an alias.
func Resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// PlaceOf returns where a node starts.
func PlaceOf(n *yaml.Node) Place { return Place{max(n.Line, 1), max(n.Column, 1)} }

// IsNull reports whether a value is missing.
func IsNull(n *yaml.Node) bool { return n == nil || Resolved(n).ShortTag() == "!!null" }

// Entry is a pair of a mapping.
type Entry struct {
	Name       string
	Key, Value *yaml.Node
}

// Entries reads a mapping, with those that << merges into it. If known is not
// nil, other keys are mistakes.
func (r *Reader) Entries(n *yaml.Node, what string, known []string) []Entry {
	if IsNull(n) {
		return nil
	}
	mapping := Resolved(n)
	if mapping.Kind != yaml.MappingNode {
		r.Add(PlaceOf(n), "%s takes pairs of name: value", what)
		return nil
	}
	var own, merged []Entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := Entry{Resolved(pair[0]).Value, pair[0], pair[1]}
		switch {
		case e.Key.ShortTag() == "!!merge":
			merged = append(merged, r.Entries(e.Value, what, known)...)
		case seen[e.Name]:
			r.Add(PlaceOf(e.Key), "%s is given twice", e.Name)
		case known != nil && !slices.Contains(known, e.Name):
			r.Add(PlaceOf(e.Key), "%s", UnknownWord("key in "+what+" called", e.Name, known))
		default:
			own, seen[e.Name] = append(own, e), true
		}
	}
	return append(slices.DeleteFunc(merged, func(e Entry) bool { return seen[e.Name] }), own...)
}

// Items reads a list, in which a lone value stands for a list of one.
func Items(n *yaml.Node) []*yaml.Node {
	switch {
	case IsNull(n):
		return nil
	case Resolved(n).Kind == yaml.SequenceNode:
		return Resolved(n).Content
	}
	return []*yaml.Node{n}
}

// Scalar reads a single value, as it is spelt.
func (r *Reader) Scalar(n *yaml.Node, what string) (string, bool) {
	if Resolved(n).Kind != yaml.ScalarNode {
		r.Add(PlaceOf(n), "%s takes one value; put text that starts with a brace or holds a colon in quotes", what)
		return "", false
	}
	if IsNull(n) {
		r.Add(PlaceOf(n), "%s needs a value", what)
		return "", false
	}
	return numberSpelling(Resolved(n)), true
}

// numberSpelling turns YAML's .inf and .nan into the lab's inf and nan.
func numberSpelling(n *yaml.Node) string {
	if lower := strings.ToLower(n.Value); n.ShortTag() == "!!float" && (strings.HasSuffix(lower, ".inf") || lower == ".nan") {
		return strings.Replace(lower, ".", "", 1)
	}
	return n.Value
}

// Value reads a setting's value, which may be a list.
func (r *Reader) Value(n *yaml.Node, what string) (string, bool) {
	if Resolved(n).Kind != yaml.SequenceNode {
		return r.Scalar(n, what)
	}
	var parts []string
	for _, item := range Items(n) {
		part, ok := r.Value(item, what)
		if !ok {
			return "", false
		}
		parts = append(parts, part)
	}
	return "[" + strings.Join(parts, ",") + "]", true
}

// Number reads a value from least to greatest. It may end in %.
func (r *Reader) Number(n *yaml.Node, what string, least, greatest float64) (float64, bool) {
	text, ok := r.Scalar(n, what)
	if !ok {
		return 0, false
	}
	digits, percent := strings.CutSuffix(text, "%")
	if digits = strings.TrimSpace(digits); percent {
		digits += "e-2"
	}
	value, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || math.IsNaN(value):
		r.Add(PlaceOf(n), "%s takes a number, not %.60q", what, text)
	case value < least || value > greatest:
		r.Add(PlaceOf(n), "%s must be %v to %v, not %v", what, least, greatest, value)
	default:
		return value, true
	}
	return 0, false
}

// Find returns where a piece of a node's text is, which may be lines further on.
func (r *Reader) Find(n *yaml.Node, piece string) Place {
	for i := n.Line - 1; i < min(n.Line+100, len(r.lines)); i++ {
		if before, _, found := strings.Cut(r.lines[i], piece); found {
			return Place{i + 1, len([]rune(before)) + 1}
		}
	}
	return PlaceOf(n)
}
