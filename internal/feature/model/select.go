package model

import "github.com/quantscope/quantscope/internal/lab"

// Select gives the setting tensor a value without looking it up, for a mode that has lines of its own.
func Select(s *lab.State, word string) { stateOf(s).Tensor = word }
