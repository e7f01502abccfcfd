package cli

import (
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/tui/view/viewtest"
)

func TestEveryViewIsRegisteredAndTested(t *testing.T) {
	for _, view := range feature.All.Views {
		if Views.Named(view.Name).Name != view.Name {
			t.Errorf("nothing draws the view %s", view.Name)
		}
	}
	if !slices.Equal(Views, viewtest.All) {
		t.Error("viewtest.All is not the registered views")
	}
}
