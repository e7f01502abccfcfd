package canvas

import "fmt"

// Theme gives the roles their colours. Every theme keeps the terminal's own
// background and text colour.
type Theme uint8

// The themes.
const (
	Dark Theme = iota
	Light
	NoColor // bold and reverse video only
)

// palette holds the escape parameters for every colour of a theme.
type palette struct {
	foreground [roleMask + 1][shades]string
	background [roleMask + 1]string
	// ink replaces the terminal's text colour on a background of ours, where it
	// would be lost if the theme is the wrong one.
	ink string
}

// Roles that share a chart differ in lightness or along blue to orange, which
// red-green colour blindness leaves intact.
var palettes = [...]*palette{
	Dark: newPalette(0x14161b, 0.62, [roles]uint32{
		Text: 0xd8dee9, Muted: 0x98a2b3, Faint: 0x667085, Border: 0x475063,
		Accent: 0x7dd3fc, Selection: 0x28344b,
		Input: 0x5aa2ff, Output: 0x66efd8, Clipped: 0xff8a3d, Rounding: 0xb9a2ff,
		Gradient: 0xd777af, Grid: 0xf3e07f,
		Good: 0x52dcb0, Bad: 0xff6b5e, Warning: 0xf5c451,
		firstSeries: 0x5ec2fc, 0xeca52a, 0x2ac796, 0xd385b8, 0xf8f171, 0x8f8cff, 0xd5dae3,
	}),
	Light: newPalette(0xffffff, 0.55, [roles]uint32{
		Text: 0x1b2029, Muted: 0x545e6e, Faint: 0x858e9d, Border: 0xa9b1be,
		Accent: 0x0369a1, Selection: 0xd9e6fa,
		Input: 0x1d5fd1, Output: 0x00705f, Clipped: 0xe15b13, Rounding: 0x7347d1,
		Gradient: 0xa81f8f, Grid: 0x624d00,
		Good: 0x08805f, Bad: 0xa90107, Warning: 0xb47811,
		firstSeries: 0x0477bb, 0xc77b08, 0x10875c, 0xb0578c, 0x645e00, 0x5246d6, 0x3a414d,
	}),
}

// newPalette fades each colour towards the paper it expects, at most by fade.
func newPalette(paper uint32, fade float64, colours [roles]uint32) *palette {
	const wash = 0.87
	p := new(palette)
	for role, colour := range colours {
		for shade := range shades {
			p.foreground[role][shade] = ";38;2" + mix(colour, paper, fade*float64(shade)/(shades-1))
		}
		p.background[role] = ";48;2" + mix(colour, paper, wash)
	}
	p.ink, p.foreground[Text][0], p.background[Text] = p.foreground[Text][0], "", ""
	p.background[Selection] = ";48;2" + mix(colours[Selection], paper, 0)
	return p
}

func mix(from, to uint32, t float64) string {
	channel := func(shift int) int {
		a, b := float64(from>>shift&0xff), float64(to>>shift&0xff)
		return int(a + float64((b-a)*t) + 0.5)
	}
	return fmt.Sprintf(";%d;%d;%d", channel(16), channel(8), channel(0))
}

// visible reduces s to what the theme can show.
func (t Theme) visible(s Style) Style {
	if t != NoColor {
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
	return t != NoColor && s&reverse == 0 && palettes[t].foreground[s.Role()][s&shadeMask>>shadeShift] != ""
}

func (t Theme) appendStyle(out []byte, s Style, backed bool) []byte {
	out = append(out, "\x1b[0"...)
	if s&bold != 0 {
		out = append(out, ";1"...)
	}
	if s&reverse != 0 {
		out = append(out, ";7"...)
	}
	if t != NoColor {
		foreground, background := palettes[t].foreground[s.Role()][s&shadeMask>>shadeShift], palettes[t].background[s.background()]
		if foreground == "" && background != "" {
			foreground = palettes[t].ink
		}
		if out = append(out, foreground...); backed {
			out, background = append(out, ";48"...), foreground[len(";38"):]
		}
		out = append(out, background...)
	}
	return append(out, 'm')
}
