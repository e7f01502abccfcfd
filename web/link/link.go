// Package link reads and writes the part of the page's address after #, which no server sees.
package link

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/quantscope/quantscope/internal/safetext"
)

// Kind is what a link opens.
type Kind string

// The kinds, each as it starts a fragment.
const (
	Lab      Kind = ""
	Course   Kind = "course"
	Lesson   Kind = "lesson"   // =NAME or =NUMBER, in the course
	Play     Kind = "play"     // =NAME: the tour, or a lesson that keeps no progress
	Scenario Kind = "scenario" // =its text, compressed with zlib, in base64url; the text carries the version
	Moment   Kind = "moment"   // =the same, for a lab as the scenario leaves it
)

// MaxLength is that of a fragment. Mail and chat programs cut far shorter ones.
const MaxLength = 32 << 10

// maxText is the limit for any scenario.
const maxText = 1 << 20

var errTooLong = fmt.Errorf("a link holds at most %d KiB; send the scenario as a file", MaxLength>>10)

// Link is a place in the lab. Value is a name, or the text of a scenario.
type Link struct {
	Kind  Kind
	Value string
}

// Fragment returns what follows the #.
func (l Link) Fragment() (string, error) {
	value := url.PathEscape(l.Value)
	switch l.Kind {
	case Lab, Course:
		return string(l.Kind), nil
	case Scenario, Moment:
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = io.WriteString(w, l.Value) // a buffer does not fail
		_ = w.Close()
		value = base64.RawURLEncoding.EncodeToString(packed.Bytes())
	}
	if fragment := string(l.Kind) + "=" + value; len(fragment) <= MaxLength {
		return fragment, nil
	}
	return "", errTooLong
}

// Parse reads what follows the #.
func Parse(fragment string) (Link, error) {
	if len(fragment) > MaxLength {
		return Link{}, errTooLong
	}
	if plain, err := url.PathUnescape(fragment); err == nil { // some mail programs escape the =
		fragment = plain
	}
	name, value, _ := strings.Cut(fragment, "=")
	switch kind := Kind(name); kind {
	case Lab, Course:
		return Link{Kind: kind}, nil
	case Lesson, Play:
		return Link{kind, value}, nil
	case Scenario, Moment:
		text, err := unpack(value)
		return Link{kind, text}, err
	}
	return Link{}, fmt.Errorf("a link ends in #course, #lesson=NAME, #play=NAME, #moment=… or #scenario=…, not in %s", safetext.Quoted("#"+name))
}

func unpack(value string) (string, error) {
	var text []byte
	r, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(strings.TrimRight(value, "="))))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(r, maxText+1))
	}
	switch {
	case err != nil:
		return "", errors.New("it is damaged, or was cut short; ask for it again")
	case len(text) > maxText:
		return "", errors.New("it unpacks to more than 1 MiB, the limit for a scenario")
	}
	return string(text), nil
}
