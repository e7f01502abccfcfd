package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/tui/view"
)

func (r rig) wantKnobs(want string) {
	r.t.Helper()
	equal(r.t, "the knobs", strings.Join(r.FewKnobs(), " "), want)
}

func TestAViewShowsFewKnobsAndThoseInPlay(t *testing.T) {
	const few = "bits scale zero-point symmetric observer data"
	r := newRig(t, Options{})
	r.wantKnobs(few)
	r.keys(":observer percentile", "enter", ":reduce-range on", "enter", ":layer-1-bits 2", "enter")
	r.wantKnobs(few + " reduce-range percentile")
	r.keys("up", "up", "enter") // back at its default, but under the cursor
	r.want("reduce-range ◀ off ▶")
	r.keys("down")
	r.wantKnobs(few + " percentile")
}

func TestTheOtherKnobsAreOneKeyAway(t *testing.T) {
	r := newRig(t, Options{})
	r.want("K all settings")
	r.keys("K", "up")
	r.want("K fewer settings")
	r.keys("K") // the selected knob leaves the list
	r.want("bits ◀ 4 ▶")
}

func TestAViewsKnobsAreSettings(t *testing.T) {
	for _, v := range view.All {
		for _, name := range slices.Concat(v.Knobs, v.Also) {
			if _, err := feature.All.Setting(name); err != nil {
				t.Errorf("%s: %v", v.Name, err)
			}
		}
	}
}

func TestATypedSettingWithNoEffectSaysWhy(t *testing.T) {
	r := newRig(t, Options{})
	for _, c := range [][2]string{
		{":bits 3", ""}, {":format nf4", ""}, {":bits 5", "bits has no effect now: the format nf4 has its own levels and scales."},
		{":race none", ""}, {":symmetric false", ""}, {":format int", ""},
	} {
		r.keys(c[0], "enter")
		equal(t, "the message after "+c[0], r.Message.Text, c[1])
	}
	r.keys(":format nf4", "enter", ":bits 99", "enter")
	equal(t, "whether a refusal stays", r.Message.Failed, true)
}
