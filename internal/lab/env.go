package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/quantscope/quantscope/quant"
)

// Env is what a feature may use during one call of the lab.
type Env struct {
	Ctx context.Context
	Options
	// Polling tells that a live screen asks, so slow work should be left running.
	Polling bool

	lab         *Lab
	forcedToCPU bool // while a call that failed on the GPU is tried again
}

// Cache returns the lab's one T, for what a feature keeps outside the state:
// tensors, open files, background jobs. If *T has these methods, the lab calls
// Trim(*State) after every call, with the state in force, and Close at its end.
func Cache[T any](env *Env) *T {
	for _, cache := range env.lab.caches {
		if own, ok := cache.(*T); ok {
			return own
		}
	}
	own := new(T)
	env.lab.caches = append(env.lab.caches, own)
	return own
}

// Set changes settings, and everything that follows from them.
func (env *Env) Set(s *State, assignments ...Assignment) error {
	before := s.Clone()
	if err := env.follow(s, before, assignments); err != nil {
		return err
	}
	if s.Device != before.Device {
		s.Notify("Moved to %v, with the state carried over.", s.Device)
	}
	return nil
}

// start applies a lab's first settings to a state that has seen nothing.
func (env *Env) start(s *State) error { return env.follow(s, nil, s.Opening) }

func (env *Env) follow(s, before *State, assignments []Assignment) error {
	given, err := s.assign(assignments)
	if err == nil && (before == nil || given.Any("backend")) {
		err = env.PickDevice(s, 0)
	}
	for _, f := range s.catalog.features {
		if err == nil && f.Prepare != nil {
			err = f.Prepare(env, s, Change{given, before})
		}
	}
	for _, f := range s.catalog.features {
		if err == nil && f.Follow != nil {
			err = f.Follow(env, s, Change{given, before})
		}
	}
	return err
}

func (env *Env) resume(s *State) error {
	err := env.PickDevice(s, 0)
	for _, f := range s.catalog.features {
		if err == nil && f.Resume != nil {
			err = f.Resume(env, s)
		}
	}
	return err
}

// PickDevice settles the device that the backend setting stands for, for work on so many values.
func (env *Env) PickDevice(s *State, values int) error {
	const smallData = 1 << 22
	s.Device = quant.CPU()
	if s.Backend == "cpu" || env.forcedToCPU || s.Backend == "auto" && env.DeferGPU && values <= smallData {
		return nil
	}
	gpu, err := env.GPU()
	switch {
	case err == nil:
		s.Device = gpu
	case s.Backend == "cuda":
		return fmt.Errorf("the backend cuda cannot be used: %w", err)
	default:
		s.fallback = err.Error()
	}
	return nil
}

// GPU returns the GPU, whatever the backend.
func (env *Env) GPU() (*quant.Device, error) {
	if env.OpenGPU == nil {
		return nil, errors.New("this run has no GPU")
	}
	return env.OpenGPU()
}
