package tui

import (
	"strconv"

	"github.com/quantscope/quantscope/internal/lab"
)

const trainRate = 100 // steps a second

func trainKeys() []Key {
	stepping := func(steps int) func(*model, int) {
		return plain(func(m *model) { m.pause(); m.do(lab.Action{Verb: lab.TrainNetwork, Arg: strconv.Itoa(steps)}) })
	}
	keys := []Key{
		key("space", "Train the network, or pause.", plain(func(m *model) { m.toggle(training) })).hinted(1, "space", trainHint, lab.TrainView),
		key("n", "Take one training step.", stepping(1)).hinted(4, "n", "step", lab.TrainView),
		key("N", "Take 100 training steps.", stepping(100)).hinted(7, "N", "skip", lab.TrainView),
		key("f", "Freeze the observers, or let them go on.", turning("observe")).hinted(5, "f", "freeze", lab.TrainView),
		key("x", "Start the training again.", doing(lab.RestartTraining)).hinted(4, "x", "restart", lab.TrainView),
	}
	for i := range keys {
		keys[i] = keys[i].onlyIn(lab.TrainView)
	}
	return group("Training", inLab, keys...)
}
