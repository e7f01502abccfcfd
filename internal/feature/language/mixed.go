package language

import (
	"fmt"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/feature/tensor"
	"github.com/quantscope/quantscope/internal/feature/tensor/dataset"
	"github.com/quantscope/quantscope/internal/lab"
	mixed "github.com/quantscope/quantscope/internal/nn/plan"
	"github.com/quantscope/quantscope/internal/nn/transformer"
)

// NoPlan is the setting plan while the knobs give every layer its format.
const NoPlan = "none"

// planFile is a plan as it was when it was named.
type planFile struct {
	path string
	mixed.Plan
}

func planSetting() lab.Setting {
	return pathSetting(lab.Setting{
		Name: "plan", Default: NoPlan, Choices: []string{NoPlan},
		Help: "A file from the command plan. It names the layers to quantize, and gives each its own format.",
	}, func(s *lab.State) *string { return &stateOf(s).Plan })
}

// ReadPlan reads the file that the setting plan names, from dir. A lab does so by itself.
func ReadPlan(shared *lab.State, dir string) (err error) {
	s := stateOf(shared)
	if s.planned = (planFile{}); s.Plan == NoPlan {
		return nil
	}
	s.planned.path = dataset.ResolvePath(s.Plan, dir)
	if s.planned.Plan, err = mixed.Read(s.planned.path); err != nil {
		return fmt.Errorf("plan: %w", err)
	}
	return nil
}

func (s state) plannedWeights(m *transformer.Model) (map[int]checkpoint.Choice, error) {
	weights, err := s.planned.Choices(m, tensor.BaseChoice(s.Knobs))
	return weights, lab.AsUsage(err)
}
