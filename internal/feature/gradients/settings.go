package gradients

import (
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/quant"
)

func settings() []lab.Setting {
	return append(lab.InSection("Gradients",
		lab.ChoiceSetting(lab.Setting{
			Name: "gradient", Default: "learnable", Unused: lab.UnlessInt,
			Help: "The rule that stands in for rounding's derivative. ste gives the parameters no gradient.",
		}, quant.Rules(), func(s *lab.State) *quant.Rule { return &s.Gradient }),
		lab.OptionalSetting(lab.Setting{
			Name: "grad-factor", Min: 0, Max: 1e9, Choices: []string{"auto"}, Default: "1", Unused: lab.UnlessLearning,
			Help: "Multiplies the parameters' gradients. auto is LSQ's 1/sqrt(N*qmax).",
			Turn: turnGradFactor,
		}, nil, nil, func(s *lab.State) *lab.Optional[float64] { return &s.GradFactor }),
		lab.ChoiceSetting(lab.Setting{
			Name: "optimizer", Default: lab.Adam, Unused: lab.UnlessLearning,
			Help: "sgd steps by the gradient times the rate. adam steps by about the rate, whatever the gradient's size.",
		}, []string{lab.Adam, lab.SGD}, func(s *lab.State) *string { return &s.Optimizer }),
		lab.OptionalSetting(lab.Setting{
			Name: "learning-rate", Min: 1e-30, Max: 1e30, Choices: []string{"auto"}, Default: "auto", Unused: lab.UnlessLearning,
			Help: "The scale's learning rate. auto is 2 % of the scale for adam, and 0.1 for sgd.",
		}, lab.ByLadder(lab.Decades(-12, 6)...), func(s *lab.State) float64 { return s.ScaleRateAt(stateOf(s).SelectedScale()) },
			func(s *lab.State) *lab.Optional[float64] { return &s.LearningRate }),
		lab.OptionalSetting(lab.Setting{
			Name: "zero-point-rate", Min: 0, Max: 1e30, Choices: []string{"auto"}, Default: "auto", Unused: lab.UnlessLearningZeroPoint,
			Help: "The zero point's own rate. It must be far larger: the zero point moves in whole codes.",
		}, lab.ByLadder(lab.Decades(-12, 9)...), func(s *lab.State) float64 { return s.ZeroPointRateAt(stateOf(s).SelectedScale()) },
			func(s *lab.State) *lab.Optional[float64] { return &s.ZeroPointRate }),
		lab.ChoiceSetting(lab.Setting{
			Name: "reduction", Default: MeanLoss,
			Help: "Whether the loss is the mean or the sum of the squared errors. A sum makes gradients N times larger.",
		}, []string{MeanLoss, SummedLoss}, func(s *lab.State) *string { return &stateOf(s).Reduction }),
		lab.NumberSetting(lab.Setting{
			Name: "weight-target", Min: 0, Max: 1, Default: "0.8", Unused: lab.UnlessInt,
			Help: "Where, between two levels, the single latent weight wants to be.",
		}, lab.ByAdding(0.05, 0.25), func(s *lab.State) *float64 { return &stateOf(s).WeightTarget }),
		lab.NumberSetting(lab.Setting{
			Name: "weight-rate", Min: 0.001, Max: 1, Default: "0.1", Unused: lab.UnlessInt,
			Help: "That weight's learning rate. It sets how far the weight swings, not how often it flips.",
		}, lab.ByLadder(lab.Decades(-3, 0)...), func(s *lab.State) *float64 { return &stateOf(s).WeightRate }),
	), lab.InSection(lab.DisplaySection,
		lab.SwitchSetting(lab.Setting{
			Name: "overlay", Before: "index", Default: "false", Unused: lab.UnlessInt,
			Help: "Draws all four gradient rules together, and marks where they differ.",
		}, func(s *lab.State) *bool { return &stateOf(s).Overlay }),
	)...)
}

// turnGradFactor passes through auto on its way past auto's value.
func turnGradFactor(shared *lab.State, direction int, coarse bool) string {
	s := stateOf(shared)
	set := s.SelectedSet(s.IntParams.Granularity)
	automatic := s.autoFactor(set)
	from := s.GradFactor.Or(automatic)
	to := lab.ByLadder(lab.Decades(-9, 3)...)(from, direction, coarse)
	if min(from, to) < automatic && automatic < max(from, to) {
		return "auto"
	}
	return lab.NumberText(to)
}

// turnSet moves the selection by sets, since this view shows a set but not its values.
func turnSet(shared *lab.State, direction int, coarse bool) string {
	s := tensor.StateOf(shared)
	layout := s.Layout(s.Format.Granularity(s.Granularity()))
	if layout.Sets() == 1 {
		return tensor.TurnIndex(shared, direction, coarse)
	}
	return lab.NumberText(layout.IndexOf(min(max(layout.SetOf(s.Index)+direction*lab.Stride(coarse, 16), 0), layout.Sets()-1), 0))
}
