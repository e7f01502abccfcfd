package lab

// All views share the setting axis, so the batch must have it. In the Train view
// the network's weights must have it too.

const weightsRank = 2

func (k *Knobs) checkAxisOfWeights() error {
	if axis := k.Axis.Value; axis < -weightsRank || axis >= weightsRank {
		return usageErrorf("the network's weights have no axis %d: 0 is a layer's outputs, and 1 its inputs", axis)
	}
	return nil
}

// checkAxisOfBatch names the batch in the view that does not show it.
func (s *state) checkAxisOfBatch() error {
	_, err := s.Granularity().Sets(s.shape)
	if err != nil && s.View == TrainView && s.Axis.Set {
		return usageErrorf("axis is shared with the other views, whose tensor has no axis %d: data uneven-channels has both", s.Axis.Value)
	}
	return asUsage(err)
}

func turnAxis(s *state, direction int, _ bool) string {
	words, current, rank := []string{"none"}, "none", len(s.shape)
	if s.View == TrainView {
		rank = min(rank, weightsRank)
	}
	for axis := range rank {
		words = append(words, numberText(axis))
	}
	if s.Axis.Set && rank > 0 {
		current = numberText((s.Axis.Value + rank) % rank)
	}
	return cycle(words, current, direction)
}
