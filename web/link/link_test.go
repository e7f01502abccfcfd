package link

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// From Python: base64.urlsafe_b64encode(zlib.compress(b"steps: [say: Hello]\n")).
const hello = "scenario=eJwrLkktKLZSiC5OrLRS8EjNycmP5QIATLEG5w=="

func TestParse(t *testing.T) {
	for fragment, want := range map[string]Link{
		"":                {},
		"course":          {Kind: Course},
		"lesson=clipping": {Lesson, "clipping"},
		"lesson%3D5":      {Lesson, "5"},
		"play=tour":       {Play, "tour"},
		hello:             {Scenario, "steps: [say: Hello]\n"},
	} {
		if got, err := Parse(fragment); err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", fragment, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb, err := Link{Scenario, strings.Repeat("a", maxText+1)}.Fragment()
	if err != nil {
		t.Fatal(err)
	}
	for fragment, want := range map[string]string{
		"lessons=5":          "#lesson=NAME",
		"scenario":           "cut short",
		hello[:len(hello)-6]: "cut short",
		bomb:                 "1 MiB",
		"lesson=" + strings.Repeat("a", MaxLength): "32 KiB",
	} {
		if _, err := Parse(fragment); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.30q) = %v; want %q in it", fragment, err, want)
		}
	}
	noise := make([]byte, MaxLength)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if _, err := (Link{Scenario, string(noise)}).Fragment(); err == nil {
		t.Error("made a link that is too long to be read")
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{hello, "course", "lesson=a%20b%25", "play=tour"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, fragment string) {
		l, err := Parse(fragment)
		if err != nil {
			return
		}
		if again, err := l.Fragment(); err == nil {
			if back, err := Parse(again); err != nil || back != l {
				t.Errorf("%v came back as %v, %v", l, back, err)
			}
		}
	})
}
