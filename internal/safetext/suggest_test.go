package safetext

import "testing"

func TestUnknown(t *testing.T) {
	known := []string{"bits", "axis"}
	for got, want := range map[string]string{
		Unknown("setting", "bist", known, "see the help"):   `there is no setting "bist"; did you mean bits?`,
		Unknown("setting", "colour", known, "see the help"): `there is no setting "colour"; see the help`,
		Unknown("setting", "\x1b[2J", known, ""):            `there is no setting "\x1b[2J"`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
