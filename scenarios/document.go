package scenarios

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

// This file turns bytes into YAML nodes, and reads values from the nodes.

// document returns the file's one YAML document, or nil after a mistake.
func (p *parser) document(text string) *yaml.Node {
	for i, line := range p.lines {
		if at := strings.IndexFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }); at >= 0 {
			p.add(place{i + 1, utf8.RuneCountInString(line[:at]) + 1}, "a scenario is plain text, and cannot hold this control character")
			return nil
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root, second yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		p.add(place{1, 1}, "the file is empty; a scenario starts with version: %d", Version)
		return nil
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil && !isNull(second.Content[0]) {
			p.add(placeOf(&second), "a file holds one scenario, and a second starts here")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		p.syntaxMistake(err)
		return nil
	}
	nodes, aliases := 0, 0
	if !p.withinLimits(&root, 0, &nodes, &aliases) {
		return nil
	}
	return root.Content[0]
}

var (
	syntaxLine    = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)
	unquotedProse = regexp.MustCompile(`^\s*-?\s*(?:say|title|description|task|question|why|notes|low|high|[0-9.]+): +([{\[*%@` + "`" + `].*|[^"'|>].*: .*)$`)
)

// syntaxMistake adds to the parser's message the usual cause, where it sees one.
// The parser often names the line where the enclosing block began.
func (p *parser) syntaxMistake(err error) {
	match := syntaxLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	if strings.Contains(err.Error(), "did not find expected") && !strings.Contains(err.Error(), "':'") && line > 0 {
		line++ // these messages alone count lines from 0
	}
	line = min(max(line, 1), len(p.lines))
	for i := line - 1; i < len(p.lines); i++ {
		text := p.lines[i]
		if prose := unquotedProse.FindStringSubmatchIndex(text); prose != nil {
			p.add(place{i + 1, prose[2] + 1}, "put this text in quotes: YAML gives a leading brace, or a colon and a space, a meaning")
			return
		}
		if tab := strings.IndexByte(text, '\t'); tab >= 0 && strings.TrimSpace(text[:tab]) == "" && strings.TrimSpace(text) != "" {
			p.add(place{i + 1, tab + 1}, "YAML is indented with spaces, not tabs")
			return
		}
	}
	text := p.lines[line-1]
	p.add(place{line, len(text) - len(strings.TrimLeft(text, " ")) + 1}, "this is not valid YAML, here or just below: %s", err.Error()[len(match[0]):])
}

// withinLimits walks the document as its aliases expand it, and stops early.
func (p *parser) withinLimits(n *yaml.Node, depth int, nodes, aliases *int) bool {
	const maxDepth = 32
	if *nodes++; n.Kind == yaml.AliasNode {
		*aliases++
	}
	switch {
	case *aliases > maxAliases:
		p.add(placeOf(n), "the file uses aliases more than %d times", maxAliases)
	case *nodes > maxNodes:
		p.add(placeOf(n), "the file has more than %d values, with its aliases expanded", maxNodes)
	case depth > maxDepth:
		p.add(placeOf(n), "the file is nested more than %d deep, or an alias holds itself", maxDepth)
	default:
		return !slices.ContainsFunc(resolved(n).Content, func(child *yaml.Node) bool { return !p.withinLimits(child, depth+1, nodes, aliases) })
	}
	return false
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func placeOf(n *yaml.Node) place { return place{max(n.Line, 1), max(n.Column, 1)} }

func isNull(n *yaml.Node) bool { return n == nil || resolved(n).ShortTag() == "!!null" }

type entry struct {
	name       string
	key, value *yaml.Node
}

// entries reads a mapping, with those that << merges into it. If known is not
// nil, other keys are mistakes.
func (p *parser) entries(n *yaml.Node, what string, known []string) []entry {
	if isNull(n) {
		return nil
	}
	mapping := resolved(n)
	if mapping.Kind != yaml.MappingNode {
		p.add(placeOf(n), "%s takes pairs of name: value", what)
		return nil
	}
	var own, merged []entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		e := entry{resolved(pair[0]).Value, pair[0], pair[1]}
		switch {
		case e.key.ShortTag() == "!!merge":
			merged = append(merged, p.entries(e.value, what, known)...)
		case seen[e.name]:
			p.add(placeOf(e.key), "%s is given twice", e.name)
		case known != nil && !slices.Contains(known, e.name):
			p.add(placeOf(e.key), "%s", unknownWord("key in "+what+" called", e.name, known))
		default:
			own, seen[e.name] = append(own, e), true
		}
	}
	return append(slices.DeleteFunc(merged, func(e entry) bool { return seen[e.name] }), own...)
}

// items reads a list, in which a lone value stands for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case isNull(n):
		return nil
	case resolved(n).Kind == yaml.SequenceNode:
		return resolved(n).Content
	}
	return []*yaml.Node{n}
}

func (p *parser) scalar(n *yaml.Node, what string) (string, bool) {
	if resolved(n).Kind != yaml.ScalarNode {
		p.add(placeOf(n), "%s takes one value; put text that starts with a brace or holds a colon in quotes", what)
		return "", false
	}
	if isNull(n) {
		p.add(placeOf(n), "%s needs a value", what)
		return "", false
	}
	return numberSpelling(resolved(n)), true
}

// numberSpelling turns YAML's .inf and .nan into the lab's inf and nan.
func numberSpelling(n *yaml.Node) string {
	if lower := strings.ToLower(n.Value); n.ShortTag() == "!!float" && (strings.HasSuffix(lower, ".inf") || lower == ".nan") {
		return strings.Replace(lower, ".", "", 1)
	}
	return n.Value
}

// value reads a setting's value, which may be a list.
func (p *parser) value(n *yaml.Node, what string) (string, bool) {
	if resolved(n).Kind != yaml.SequenceNode {
		return p.scalar(n, what)
	}
	var parts []string
	for _, item := range items(n) {
		part, ok := p.value(item, what)
		if !ok {
			return "", false
		}
		parts = append(parts, part)
	}
	return "[" + strings.Join(parts, ",") + "]", true
}

// number reads a value from least to greatest. It may end in %.
func (p *parser) number(n *yaml.Node, what string, least, greatest float64) (float64, bool) {
	text, ok := p.scalar(n, what)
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
		p.add(placeOf(n), "%s takes a number, not %.60q", what, text)
	case value < least || value > greatest:
		p.add(placeOf(n), "%s must be %v to %v, not %v", what, least, greatest, value)
	default:
		return value, true
	}
	return 0, false
}
