package canvas

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// Theme gives the roles their colours. Every theme keeps the terminal's own
// background and text colour.
type Theme struct {
	Light bool
	// Profile is what the terminal can show. Without colour, that is bold and reverse video.
	Profile colorprofile.Profile
}

// roleColours has each role's colour on a light and on a dark background. Roles that share a
// chart differ in lightness or along blue to orange, which red-green colour blindness leaves intact.
var roleColours = [roles][2]string{
	Text: {"#1b2029", "#d8dee9"}, Muted: {"#545e6e", "#98a2b3"}, Faint: {"#66748f", "#667085"},
	Border: {"#8992a2", "#475063"}, Accent: {"#0369a1", "#7dd3fc"}, Selection: {"#d9e6fa", "#28344b"},
	Input: {"#1d5fd1", "#5aa2ff"}, Output: {"#006650", "#66efd8"}, Clipped: {"#e15b13", "#ff8a3d"},
	Rounding: {"#7347d1", "#b9a2ff"}, Gradient: {"#a81f8f", "#d777af"}, Grid: {"#624d00", "#f3e07f"},
	Good: {"#08805f", "#52dcb0"}, Bad: {"#940a1e", "#ff6b5e"}, Warning: {"#a46800", "#f5c451"},
	firstSeries: {"#0477bb", "#5ec2fc"}, {"#c77b08", "#eca52a"}, {"#10875c", "#2ac796"}, {"#b0578c", "#d385b8"},
	{"#645e00", "#f8f171"}, {"#5246d6", "#8f8cff"}, {"#3a414d", "#d5dae3"},
}

// Paper is the background that the theme expects.
func (t Theme) Paper() color.RGBA {
	if t.Light {
		return color.RGBA{0xff, 0xff, 0xff, 0xff}
	}
	return color.RGBA{0x14, 0x16, 0x1b, 0xff}
}

// Paint is a style in full colour.
type Paint struct {
	Ink, Back color.RGBA
	Bold      bool
}

// Paint returns how s looks on the theme's paper, whatever the profile.
func (t Theme) Paint(s Style) Paint {
	const wash = 0.87
	fade := 0.62
	if t.Light {
		fade = 0.4
	}
	p := Paint{t.colour(s.Role(), fade*float64(s&shadeMask>>shadeShift)/(shades-1)), t.Paper(), s&bold != 0}
	if back := s.background(); back == Selection {
		p.Back = t.colour(back, 0)
	} else if back != Text {
		p.Back = t.colour(back, wash)
	}
	if s&reverse != 0 {
		p.Ink, p.Back = p.Back, p.Ink
	}
	return p
}

// colour is a role's colour, moved a share of the way to the paper.
func (t Theme) colour(role Style, fade float64) color.RGBA {
	pick := lipgloss.LightDark(!t.Light)
	r, g, b, _ := pick(lipgloss.Color(roleColours[role][0]), lipgloss.Color(roleColours[role][1])).RGBA()
	toR, toG, toB, _ := t.Paper().RGBA()
	mix := func(from, to uint32) uint8 {
		a, b := float64(from>>8), float64(to>>8)
		return uint8(a + float64((b-a)*fade) + 0.5)
	}
	return color.RGBA{mix(r, toR), mix(g, toG), mix(b, toB), 0xff}
}

// visible reduces s to what the theme can show.
func (t Theme) visible(s Style) Style {
	if t.Profile >= colorprofile.ANSI {
		return s
	}
	look := s & (bold | reverse)
	if s.background() == Selection {
		look |= reverse
	}
	if s.Role() == Accent {
		look |= bold
	}
	return look
}

// canBack reports whether s has a colour that a background can take.
func (t Theme) canBack(s Style) bool {
	return t.Profile >= colorprofile.ANSI && s&reverse == 0 && s&(roleMask|shadeMask) != Text
}

// escape is the sequence that starts a style. If backed, the background takes the foreground's colour.
func (t Theme) escape(s Style, backed bool) string {
	codes, paint := ansi.Style{"0"}, t.Paint(s&^reverse)
	if s&bold != 0 {
		codes = codes.Bold()
	}
	if s&reverse != 0 {
		codes = codes.Reverse(true)
	}
	// On a background of ours, the terminal's text colour would be lost if the theme is the wrong one.
	foreground := t.reduce(paint.Ink)
	if s&(roleMask|shadeMask|backMask) != Text {
		codes = codes.ForegroundColor(foreground)
	}
	switch {
	case t.Profile < colorprofile.ANSI256: // none of 16 colours is faint enough
	case backed:
		codes = codes.BackgroundColor(foreground)
	case s.background() != Text:
		codes = codes.BackgroundColor(t.reduce(paint.Back))
	}
	return codes.String()
}

// reduce keeps a colour's hue, or its greyness. The nearest of a few colours
// would make the bluish greys green, and give different roles the same colour.
func (t Theme) reduce(c color.RGBA) color.Color {
	const blue, bright = 4, 8
	r, g, b := int(c.R), int(c.G), int(c.B)
	least, most := min(r, g, b), max(r, g, b)
	complete := lipgloss.Complete(t.Profile)
	if most-least < 40 {
		var basic color.Color = lipgloss.BrightBlack
		if t.Light && most < 128 || !t.Light && most > 160 {
			basic = nil // the terminal's text colour
		}
		return complete(basic, lipgloss.ANSIColor(232+upTo(((r+g+b)/3-3)/10, 23)), c)
	}
	hue, cube := 0, 0
	for i, channel := range [3]int{r, g, b} {
		if 100*(channel-least) > [3]int{20, 50, 40}[i]*(most-least) { // percent of the way from least to most
			hue |= 1 << i
		}
		cube = cube*6 + max((channel-35)/40, min(channel/48, 1)) // xterm's levels are 0, 95, 135 … 255
	}
	if !t.Light && (most > 190 || hue == blue) {
		hue += bright
	}
	return complete(ansi.BasicColor(hue), lipgloss.ANSIColor(16+cube), c)
}
