package terminal

import "testing"

func TestCOLORFGBGCountsUnlessAThemeIsChosen(t *testing.T) {
	for _, c := range []struct {
		theme     Theme
		variable  string
		wantLight bool
	}{{"", "0;default;15", true}, {"auto", "15;0", false}, {"dark", "0;15", false}, {"light", "15;0", true}} {
		t.Setenv("COLORFGBG", c.variable)
		if got := c.theme.Detect().Light; got != c.wantLight {
			t.Errorf("theme %q with COLORFGBG=%s: light is %v", c.theme, c.variable, got)
		}
	}
}
