package lab

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/quant"
)

// The words that the Model view's settings take.
const (
	firstRow = "auto"
	NoFilter = "none"
)

// ModelDisplay is the settings of the Model view.
type ModelDisplay struct {
	Tensor          string // a [TensorWord], or auto
	Filter          string
	Sort, Judge     checkpoint.Order
	Reverse, Survey bool
}

// Shows reports whether a tensor passes the filter.
func (d *ModelDisplay) Shows(name string) bool {
	return d.Filter == NoFilter || checkpoint.Matches(d.Filter, name)
}

// JudgesRows reports whether a shoot-out goes by the median row.
func (d *ModelDisplay) JudgesRows() bool { return d.Judge == checkpoint.ByMedian }

var modelSettings = []Setting{
	{
		Name: "tensor", Kind: Text, Choices: []string{firstRow}, Default: firstRow,
		Help:  "The selected tensor of a checkpoint. auto is the first row of the table. The name auto, or one with outer spaces, goes in double quotes.",
		parse: func(s *Settings, text string) error { s.Tensor = cmp.Or(text, firstRow); return nil },
		text:  func(s *state) string { return s.Tensor },
		turn: func(s *state, direction int, _ bool) string {
			names := slices.DeleteFunc(s.checkpoint.names(false), func(name string) bool { return !s.Shows(name) })
			for i, name := range names {
				names[i] = TensorWord(name)
			}
			return cycle(append(names, firstRow), s.Tensor, direction)
		},
	},
	{
		Name: "filter", Kind: Text, Choices: []string{NoFilter}, Default: NoFilter,
		Help:  "Keeps the tensors whose names hold all these words, and drops those with a -word.",
		parse: func(s *Settings, text string) error { s.Filter = cmp.Or(text, NoFilter); return nil },
		text:  func(s *state) string { return s.Filter },
		turn: func(s *state, direction int, _ bool) string {
			return cycle([]string{NoFilter, "weight", "bias"}, s.Filter, direction)
		},
	},
	choiceSetting(Setting{
		Name: "sort", Default: string(checkpoint.ByMedian),
		Help: "The order of the tensors, the worst first. median is the SQNR of a tensor's median row.",
	}, checkpoint.Orders(), func(s *Settings) *checkpoint.Order { return &s.Sort }),
	switchSetting(Setting{
		Name: "reverse", Default: "false", Help: "Turns that order round.",
	}, func(s *Settings) *bool { return &s.Reverse }),
	choiceSetting(Setting{
		Name: "judge", Default: string(checkpoint.BySQNR),
		Help: "What the shoot-out goes by: the SQNR of the whole tensor, or that of its median row.",
	}, []checkpoint.Order{checkpoint.BySQNR, checkpoint.ByMedian}, func(s *Settings) *checkpoint.Order { return &s.Judge }),
	switchSetting(Setting{
		Name: "survey", Default: "true",
		Help: "Off stops the Model view's measuring where it is, and on resumes it. A script always sees it finished.",
	}, func(s *Settings) *bool { return &s.Survey }),
}

// ResolveAll is [Resolve] with the display settings and the typed parameters.
func ResolveAll(assignments ...Assignment) (Settings, error) {
	s := defaultSettings()
	_, err := s.assign(assignments)
	return s, err
}

// Adjustment returns what typed parameters, or observe off, make of each
// tensor's observed ones when a lab opens. It is nil if those stand.
func (s Settings) Adjustment() func(quant.Params) (quant.Params, error) {
	if s.Observe || s.Format != quant.Int {
		return nil
	}
	return func(p quant.Params) (quant.Params, error) {
		if s.typedScale == nil && s.typedZeroPoint == nil {
			p.Scale, p.ZeroPoint = slices.Repeat([]float32{1}, len(p.Scale)), make([]float32, len(p.Scale))
		}
		opening := state{Settings: s, params: p}
		err := opening.applyTyped(names{"symmetric"})
		return opening.params, err
	}
}
