package model

import (
	"cmp"
	"slices"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/internal/safetext"
)

// NoFilter lets every tensor pass.
const NoFilter = "none"

// Display is the settings of the Model view.
type Display struct {
	Tensor          string // a [dataset.TensorWord], or auto
	Filter          string
	Roles           checkpoint.Scope
	Sort, Judge     checkpoint.Order
	Reverse, Survey bool
}

// Shows reports whether a tensor passes the filter.
func (d *Display) Shows(name string) bool {
	return d.Filter == NoFilter || checkpoint.Matches(d.Filter, name)
}

// Narrowing names the settings that keep tensors out of the table.
func (d *Display) Narrowing() string {
	filter, role := "the filter "+safetext.Quoted(d.Filter), "the role "+string(d.Roles)
	switch {
	case d.Roles == checkpoint.Model || d.Roles == checkpoint.All:
		return filter
	case d.Filter == NoFilter:
		return role
	}
	return filter + " and " + role
}

// JudgesRows reports whether a shoot-out goes by the median row.
func (d *Display) JudgesRows() bool { return d.Judge == checkpoint.ByMedian }

func settings() []lab.Setting {
	return lab.InSection(lab.DisplaySection, []lab.Setting{
		{
			Name: "tensor", Kind: lab.Text, Choices: []string{dataset.FirstRow}, Default: dataset.FirstRow,
			Help:  "The selected tensor of a checkpoint. auto is the first row of the table. The name auto, or one with outer spaces, goes in double quotes.",
			Parse: func(s *lab.State, text string) error { stateOf(s).Tensor = cmp.Or(text, dataset.FirstRow); return nil },
			Text:  func(s *lab.State) string { return stateOf(s).Tensor },
			Turn: func(s *lab.State, direction int, _ bool) string {
				names := slices.DeleteFunc(stateOf(s).listing.Names(false), func(name string) bool { return !stateOf(s).Shows(name) })
				for i, name := range names {
					names[i] = dataset.TensorWord(name)
				}
				return lab.Cycle(append(names, dataset.FirstRow), stateOf(s).Tensor, direction)
			},
		},
		{
			Name: "filter", Kind: lab.Text, Choices: []string{NoFilter}, Default: NoFilter,
			Help:  "Keeps the tensors whose names hold all these words, and drops those with a -word.",
			Parse: func(s *lab.State, text string) error { stateOf(s).Filter = cmp.Or(text, NoFilter); return nil },
			Text:  func(s *lab.State) string { return stateOf(s).Filter },
			Turn: func(s *lab.State, direction int, _ bool) string {
				return lab.Cycle([]string{NoFilter, "weight", "bias"}, stateOf(s).Filter, direction)
			},
		},
		lab.ChoiceSetting(lab.Setting{
			Name: "roles", Default: string(checkpoint.Model), Turn: turnRoles,
			Help: "The tensors that are ranked and added up: the model's, all, or those of one role.",
		}, checkpoint.Scopes(), func(s *lab.State) *checkpoint.Scope { return &stateOf(s).Roles }),
		lab.ChoiceSetting(lab.Setting{
			Name: "sort", Default: string(checkpoint.ByOutput), Effective: func(s *lab.State) string { return string(shownOrder(s)) },
			Turn: func(s *lab.State, direction int, _ bool) string { return TurnSort(s, direction, checkpoint.Orders()) },
			Help: "The order of the tensors, the worst first. output is the SQNR of the layer's output, and without samples is median, that of a tensor's median row.",
		}, checkpoint.Orders(), func(s *lab.State) *checkpoint.Order { return &stateOf(s).Sort }),
		lab.SwitchSetting(lab.Setting{
			Name: "reverse", Default: "false", Help: "Turns that order round.",
		}, func(s *lab.State) *bool { return &stateOf(s).Reverse }),
		lab.ChoiceSetting(lab.Setting{
			Name: "judge", Default: string(checkpoint.BySQNR),
			Help: "What the shoot-out goes by: the SQNR of the whole tensor, or that of its median row.",
		}, []checkpoint.Order{checkpoint.BySQNR, checkpoint.ByMedian}, func(s *lab.State) *checkpoint.Order { return &stateOf(s).Judge }),
		lab.SwitchSetting(lab.Setting{
			Name: "survey", Default: "true",
			Help: "Off stops the Model view's measuring where it is, and on resumes it. A script always sees it finished.",
		}, func(s *lab.State) *bool { return &stateOf(s).Survey }),
	}...)
}

func hasSamples(s *lab.State) bool { return stateOf(s).request("").Any() }

func shownOrder(s *lab.State) checkpoint.Order {
	if order := stateOf(s).Sort; order != checkpoint.ByOutput || hasSamples(s) {
		return order
	}
	return checkpoint.ByMedian
}

// TurnSort steps through some orders, and passes over output unless there are samples.
func TurnSort(s *lab.State, direction int, orders []checkpoint.Order) string {
	var words []string
	for _, order := range orders {
		if order != checkpoint.ByOutput || hasSamples(s) {
			words = append(words, string(order))
		}
	}
	return lab.Cycle(words, string(shownOrder(s)), direction)
}

// turnRoles passes over the roles that the checkpoint lacks.
func turnRoles(shared *lab.State, direction int, _ bool) string {
	s, words := stateOf(shared), []string{}
	for _, scope := range checkpoint.Scopes() {
		if scope == checkpoint.Model || scope == checkpoint.All ||
			s.listing != nil && slices.ContainsFunc(s.listing.Blank, func(t checkpoint.Tensor) bool { return checkpoint.Scope(t.Role) == scope }) {
			words = append(words, string(scope))
		}
	}
	return lab.Cycle(words, string(s.Roles), direction)
}

// DisplayOf returns a state's.
func DisplayOf(s *lab.State) Display { return stateOf(s).Display }

// SelectTensor returns the action that selects a tensor of the checkpoint.
func SelectTensor(name string) lab.Action { return lab.SetAction("tensor", dataset.TensorWord(name)) }
