package lab

import "cmp"

// The setting axis is checked against what the open view quantizes: in the
// Train view the network's weights, and in any other the batch.

const weightsRank = 2

func (k *Knobs) networkAxis() Optional[int] { return cmp.Or(k.Axis, k.ownAxis) }

// axisInView returns the axis of what the open view quantizes, and how many that has.
func (s *state) axisInView() (axis Optional[int], rank int) {
	if s.View == TrainView {
		return s.networkAxis(), weightsRank
	}
	return s.Axis, len(s.shape)
}

func (k *Knobs) checkAxisOfWeights() error {
	if axis := k.Axis.Value; axis < -weightsRank || axis >= weightsRank {
		return usageErrorf("the network's weights have no axis %d: 0 is a layer's outputs, and 1 its inputs", axis)
	}
	return nil
}

// fitAxis refuses an axis that the batch lacks. The Train view keeps it for the
// network instead, and leaves the batch per tensor.
func (s *state) fitAxis() error {
	_, err := s.Granularity().Sets(s.shape)
	if err == nil || s.View != TrainView || !s.Axis.Set {
		return asUsage(err)
	}
	if err := s.checkAxisOfWeights(); err != nil {
		return err
	}
	s.ownAxis, s.Axis = s.Axis, Optional[int]{}
	return nil
}

func showAxis(s *state) string {
	if axis, _ := s.axisInView(); axis.Set {
		return numberText(axis.Value)
	}
	return "none"
}

func turnAxis(s *state, direction int, _ bool) string {
	words, current := []string{"none"}, "none"
	axis, rank := s.axisInView()
	for each := range rank {
		words = append(words, numberText(each))
	}
	if axis.Set && rank > 0 {
		current = numberText((axis.Value + rank) % rank)
	}
	return cycle(words, current, direction)
}
