// Package language runs a language model beside its quantized copy: what each
// writes, how far their predictions part, and which layer is to blame.
package language

import "github.com/quantscope/quantscope/internal/lab"

const storyModel = "story-model"

type part struct{ Settings }

type state struct {
	*lab.State
	*part
}

func stateOf(s *lab.State) state { return state{s, lab.Part[part](s)} }

// Feature returns the Language view.
func Feature() lab.Feature {
	return lab.Feature{State: &part{}, Settings: settings()}
}
