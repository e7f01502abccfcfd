package pyscript

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
)

// writeInput defines x, the current batch.
func (s *script) writeInput() {
	in := s.Input
	if in.Kind == dataset.Seeded {
		s.writeSeeded()
	} else if expression, loaded := s.load(in.File, in.Len); !loaded {
		s.writeInline()
		return
	} else if in.Kind == dataset.SlicedFile {
		s.linef("x = %s[%d]", expression, in.Batch%in.Slices)
	} else if s.isStacked() {
		s.linef("x = %s.flatten(0, 1)  # A row is one expert's.", expression)
	} else {
		s.linef("x = %s", expression)
	}
	if in.Offset != 0 {
		s.linef("x = x + %s  # The stream was shifted.", number(in.Offset))
	}
	if len(in.Replaced) > 0 {
		s.lines("x = x.contiguous().clone()")
	}
	for _, index := range slices.Sorted(maps.Keys(in.Replaced)) {
		s.linef("x.view(-1)[%d] = %s", index, number(in.Replaced[index]))
	}
}

func (s *script) isStacked() bool { return len(s.OuterShape()) > len(s.Input.Shape) }

func (s *script) writeInline() {
	if !s.fits(s.Input.Len) {
		s.err = fmt.Errorf("%w; save the tensor as .npy or .safetensors", s.err)
		return
	}
	values, err := s.values()
	if err != nil {
		s.fail(err)
		return
	}
	s.linef("x = %s", s.tensor(values, s.Input.Shape))
}
