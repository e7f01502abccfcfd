package canvas

import (
	"math"
	"slices"
	"testing"

	"github.com/charmbracelet/colorprofile"
)

var (
	dark    = Theme{Profile: colorprofile.TrueColor}
	light   = Theme{Profile: colorprofile.TrueColor, Light: true}
	noColor = Theme{Profile: colorprofile.ASCII}
)

type matrix [3][3]float64

func (m matrix) times(v [3]float64) (product [3]float64) {
	for i, row := range m {
		product[i] = min(max(row[0]*v[0]+row[1]*v[1]+row[2]*v[2], 0), 1)
	}
	return product
}

// visions act on linear RGB. They are Machado, Oliveira and Fernandes's (2009), at full severity.
var visions = map[string]matrix{
	"full colour":  {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"protanopia":   {{0.152286, 1.052583, -0.204868}, {0.114503, 0.786281, 0.099216}, {-0.003882, -0.048116, 1.051998}},
	"deuteranopia": {{0.367322, 0.860646, -0.227968}, {0.280085, 0.672501, 0.047413}, {-0.011820, 0.042940, 0.968881}},
}

func linearRGB(theme Theme, role Style) (linear [3]float64) {
	c := theme.colour(role, 0)
	for i, v := range []uint8{c.R, c.G, c.B} {
		linear[i] = math.Pow((float64(v)/255+0.055)/1.055, 2.4)
	}
	return linear
}

// In xterm's table, 209 is #ff875f and 237 is #3a3a3a.
func TestFewColoursKeepGreysGreyAndRolesApart(t *testing.T) {
	if got := (Theme{Profile: colorprofile.ANSI256}).escape(Clipped.Bold().On(Selection), false); got != "\x1b[0;1;38;5;209;48;5;237m" {
		t.Errorf("in 256 colours, orange on slate is %q", got)
	}
	for _, isLight := range []bool{false, true} {
		theme, seen := Theme{isLight, colorprofile.ANSI}, map[string]bool{}
		for _, role := range []Style{Muted, Border, Input, Output, Clipped, Rounding, Grid} {
			seen[theme.escape(role, false)] = true
		}
		if len(seen) != 7 {
			t.Errorf("%v: seven roles share the colours %v", theme, seen)
		}
	}
}

// WCAG 2 asks for a contrast of 4.5 of text, and of 3 of lines and shapes.
func TestLightColoursShowOnWhite(t *testing.T) {
	for role := range roles {
		least := 3.0
		if slices.Contains([]Style{Text, Muted, Faint, Accent, Good, Bad, Warning}, role) {
			least = 4.5
		}
		c := linearRGB(light, role)
		if contrast := 1.05 / (0.2126*c[0] + 0.7152*c[1] + 0.0722*c[2] + 0.05); contrast < least && role != Selection {
			t.Errorf("role %d has a contrast of %.2f, want %g", role, contrast, least)
		}
	}
}

// seen returns a role's colour in CIELAB.
func seen(theme Theme, role Style, vision matrix) [3]float64 {
	linear := linearRGB(theme, role)
	overWhite := matrix{{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}}
	xyz := overWhite.times(vision.times(linear))
	x, y, z := math.Cbrt(xyz[0]), math.Cbrt(xyz[1]), math.Cbrt(xyz[2])
	return [3]float64{116*y - 16, 500 * (x - y), 200 * (y - z)}
}

func TestRolesThatShareAChartDifferToTheColourBlind(t *testing.T) {
	const least = 20 // ΔE; about 2 is just noticeable side by side, and thin lines need far more
	charts := map[string][]Style{
		"input":    {Input, Clipped, Grid},
		"weight":   {Input, Output, Grid},
		"error":    {Clipped, Rounding, Text},
		"accuracy": {Input, Clipped, Output, Faint},
		"loss":     {Input, Gradient, Output},
		"ranges":   {Input, Bad},
		"channels": {Rounding, Bad},
		"verdicts": {Good, Warning, Bad},
		"series":   {Series(0), Series(1), Series(2), Series(3), Series(4), Series(5), Series(6)},
	}
	for _, theme := range []Theme{dark, light} {
		for name, vision := range visions {
			for chart, roles := range charts {
				for i, role := range roles {
					for j, other := range roles[:i] {
						a, b := seen(theme, role, vision), seen(theme, other, vision)
						if distance := math.Hypot(a[0]-b[0], math.Hypot(a[1]-b[1], a[2]-b[2])); distance < least {
							t.Errorf("theme %v, %s: roles %d and %d of %s are %.1f apart", theme, name, j, i, chart, distance)
						}
					}
				}
			}
		}
	}
}
