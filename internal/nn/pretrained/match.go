package pretrained

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint/names"
	"github.com/quantscope/quantscope/internal/safetext"
)

// CheckCopy returns an error unless other could be a quantized copy of m:
// the same architecture and sizes, and the same meaning for every token.
func (m *Model) CheckCopy(other *Model) error {
	if difference := m.difference(other); difference != "" {
		return fmt.Errorf("%s is not a copy of %s: %s", safetext.Line(other.Name), safetext.Line(m.Name), difference)
	}
	return nil
}

func (m *Model) difference(other *Model) string {
	for _, field := range []struct {
		name         string
		ours, theirs any
	}{
		{"architecture", m.Architecture, other.Architecture}, {"number of blocks", m.Blocks, other.Blocks},
		{"width", m.Width, other.Width}, {"MLP's width", m.MLPWidth, other.MLPWidth},
		{"number of heads", m.Heads, other.Heads}, {"number of key heads", m.KVHeads, other.KVHeads},
		{"head size", m.HeadSize, other.HeadSize}, {"vocabulary", m.Vocabulary, other.Vocabulary},
		{"norms' epsilon", m.Epsilon, other.Epsilon},
	} {
		if field.ours != field.theirs {
			return fmt.Sprintf("its %s is %v, not %v", field.name, field.theirs, field.ours)
		}
	}
	// A converter computes them in its own way, and so rounds them differently.
	near := func(a, b float32) bool { return math.Abs(float64(a/b-1)) < 1e-4 }
	if !slices.EqualFunc(m.Frequencies, other.Frequencies, near) {
		return "its rope has another base or scaling"
	}
	for id := range int32(m.Vocabulary) {
		// Either may have put an unused row of the embedding to use, as for padding.
		if ours, theirs := m.Tokenizer.Piece(id), other.Tokenizer.Piece(id); ours != theirs && ours != "" && theirs != "" {
			return fmt.Sprintf("its tokenizer has %s for token %d, not %s", safetext.Quoted(theirs), id, safetext.Quoted(ours))
		}
	}
	return ""
}

// CheckLayersFit returns an error unless a layer of the copy can take its original's place
// in m. AWQ, SmoothQuant and rotations move scales between the norms and the layers, after which it cannot.
func (m *Model) CheckLayersFit(copied *Model) error {
	ours, theirs := names.Of(m.File), names.Of(copied.File)
	for _, t := range ours.Tensors {
		if len(t.Shape) != 1 || !strings.HasSuffix(t.Name, ".weight") {
			continue
		}
		a, errA := ours.Read(nil, t.Name)
		b, errB := theirs.Read(nil, t.Name)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		// bfloat16 rounds by 0.4 % at most.
		if !slices.EqualFunc(a, b, func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.01*math.Abs(float64(a))+1e-6 }) {
			return fmt.Errorf("the layers of %s cannot be scored one at a time: they were rescaled together with its norms, as %s shows",
				safetext.Line(copied.Name), safetext.Quoted(t.Name))
		}
	}
	return nil
}
