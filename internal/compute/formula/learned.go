package formula

// UseLearned turns learned parameters, in place, into those that the forward
// pass of PyTorch's _LearnableFakeQuantize works with. A symmetric one sets its
// zero points to 0, even on an unsigned grid. NaN stays NaN.
func UseLearned(scales, zeroPoints []float32, g Grid, symmetric bool, eps float32) {
	for set, z := range zeroPoints {
		if symmetric {
			z = 0
		}
		scales[set] = max(scales[set], eps)
		zeroPoints[set] = PositiveZero(min(max(Rint(z), float32(g.Min)), float32(g.Max)))
	}
}
