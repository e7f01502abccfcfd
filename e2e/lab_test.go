//go:build unix

package e2e

import (
	"encoding/base64"
	"image/color"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/quantscope/quantscope/internal/tensorfile"
)

func TestFirstScreenNeedsNoReply(t *testing.T) {
	s := prepare(t, binary)
	s.mute = true
	s.start().see("1Quantize", "5Chan", "7Train", "cpu", "observed", "bits ◀ 4 ▶", "scale", "zero-point", "symmetric off",
		"observer moving-average", "data gaussian", "K all settings",
		"SQNR", "MSE", "clipped", "flushed", "of 16", "batch 0", "? help", "C for the course")
}

func TestTheCourseOpensFromTheLabAndLeadsBack(t *testing.T) {
	s := open(t)
	s.send(right).see("bits ◀ 5 ▶", "New here? C opens the course")
	s.send("C").see("A course in quantization").send("q").see("Back in the lab.", "bits ◀ 5 ▶")
	s.send("u").see("bits ◀ 4 ▶")
}

func TestKnobsAndUndo(t *testing.T) {
	s := open(t)
	s.send(right).see("bits ◀ 5 ▶", "of 32")
	s.send(shiftRight).see("bits ◀ 9 ▶", "of 512")
	s.send(",", left).see("bits ◀ 4 ▶", "of 16")
	s.send("uu").see("bits ◀ 9 ▶", "Undone")
	s.send("U").see("bits ◀ 5 ▶").send(ctrlR).see("bits ◀ 4 ▶")
	s.send(down).see("The gap between levels.")
	s.send(enter, "0.25", enter).see("scale ◀ 0.25 ▶", "typed", "observe off")
	s.send(up, right, "r").see("Back to the opening settings.", "bits ◀ 4 ▶", "observed")
}

func TestCommands(t *testing.T) {
	s := open(t)
	s.send(":bits 3", enter, ":symmetric", enter).see("bits ◀ 3 ▶", "symmetric on", "of 8")
	s.send(":observer ").see("minmax", "entropy").send("hi\t", enter).see("observer histogram")
	s.send(":bits 99", enter).see(`bits must be 2 to 16, not "99"`, "bits ◀ 3 ▶")
	s.send(":bitz 2", enter).see("did you mean bits")
	s.send(":data missing.npy", enter).see("✗", "missing.npy", "data gaussian")
	s.send("?").see("Choose a knob.").send(escape).gone("Choose a knob.")
}

func TestMouse(t *testing.T) {
	s := open(t)
	s.click("▶").see("bits ◀ 5 ▶")
	x, y := s.find("bits")
	s.send(press(wheelUp, x, y)).see("bits ◀ 6 ▶")
	s.send(press(leftButton, x, y), press(leftDrag, x+2, y), press(leftDrag, x+4, y), release(x+4, y)).see("bits ◀ 8 ▶")
	s.click("symmetric").see("symmetric ◀ off ▶").click("◀").see("symmetric ◀ on ▶")
	s.click("3Grad").see("gradient ◀ learnable ▶")
}

func TestPinShowsSixDecibelsABit(t *testing.T) {
	s := open(t, "uniform", "--bits", "8")
	s.send("p", right).match(`SQNR [\d.]+ dB ▲(5\.9|6\.0|6\.1) `)
	s.send("P").gone("▲")
}

func TestStreaming(t *testing.T) {
	s := open(t, "--size", "1024")
	s.send("2nnN").see("batch 102")
	s.send("o").see("Batch 103 has one outlier")
	s.send(" ").see("space pause").match(`▶ batch (1[1-9]|[2-9]\d)\d`)
	s.send(" ").see("space play").send("u").see("Undone", "batch 103")
	s.send("R").see("race all", "entropy")
}

func TestViews(t *testing.T) {
	s := open(t, "--size", "4096").resize(200, 50)
	s.see("Transfer", "Error against scale").send("K").see("reduce-range", "fewer settings").send("K").gone("reduce-range")
	s.send("2").gone("Transfer").see("half-life")
	s.send("3L").see("▶ learning", "learned", "∂y/∂x").send("L").gone("▶ learning")
	s.send("4i0.3", enter).see("value 0.3", "round")
	s.send("]]=1.5", enter).see("index 2", "Stored 1.5 as code")
	s.send("5]").see("channel 1", "per group")
}

func TestTinyAndResizedTerminal(t *testing.T) {
	s := prepare(t, binary).resize(30, 8).start().see("too small", "needs 72×20", "has 30×8")
	s.resize(1, 1).gone("too small").send(right)
	s.resize(80, 24).see("bits ◀ 5 ▶", "q quit")
	s.resize(200, 50).see("quantscope", "bits a value", "65,536 values")
}

func TestAwkwardFiles(t *testing.T) {
	for name, values := range map[string]string{"constant": "2\n2\n2\n", "some-nan": "1\nnan\n-inf\n2\n", "all-nan": "nan\nnan\n"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name+".txt")
			if err := os.WriteFile(path, []byte(values), 0o600); err != nil {
				t.Fatal(err)
			}
			s := open(t, path).see(name+".txt", "whole")
			for key, knob := range map[string]string{"2": "race none", "3": "optimizer adam", "4": "value none", "5": "group none"} {
				// Only a snapshot, never a preview, can show that the stream has moved.
				s.send("r").see("batch 0").send(key, "n").see(knob, "batch 1")
			}
			s.send("q").exits()
		})
	}
}

func TestPasteAndCopy(t *testing.T) {
	s := open(t)
	s.send("\x1b[200~tensor([[0.5, -1.0, 2.0],\r        [0.1, 0.2, 0.3]])\x1b[201~").see("pasted tensor", "2×3")
	s.send("y").see("import torch", "clipboard")
	var copied []string
	s.until("the clipboard to be set", func() bool {
		copied = regexp.MustCompile("\x1b]52;c;([^\a]+)\a").FindStringSubmatch(s.written())
		return copied != nil
	})
	s.send(":save-python out.py", enter, "q").exits()
	saved, err := os.ReadFile(filepath.Join(s.cmd.Dir, "out.py"))
	s.check(err)
	if base64.StdEncoding.EncodeToString(saved) != copied[1] {
		t.Errorf("the clipboard differs from the saved script:\n%s", saved)
	}
}

func TestLiveFeedOnStandardInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "batch.npy")
	s := prepare(t, binary, "-")
	s.check(tensorfile.Save(path, []tensorfile.Array{{Name: "x", Shape: []int{3}, Data: []float32{-1, 0.3, 2}}}))
	batch, err := os.ReadFile(path)
	s.check(err)
	s.cmd.Stdin = nil
	feed, err := s.cmd.StdinPipe()
	s.check(err)
	write := func() { _, err := feed.Write(batch); s.check(err) }
	write()
	s.start().see("live feed", "▶ batch 0")
	write()
	write()
	s.see("▶ batch 2").send(":bits 7", enter).see("Range of x", "of 128")
	s.check(feed.Close())
	s.see("The feed has ended.").send("q").exits().restored()
}

func TestColours(t *testing.T) {
	const trueColour, indexed = "38;2;", "38;5;"
	for name, c := range map[string]struct {
		env       []string
		has, lack string
	}{
		"24-bit":   {nil, trueColour, indexed},
		"256":      {[]string{"COLORTERM="}, indexed, trueColour},
		"16":       {[]string{"COLORTERM=", "TERM=xterm"}, `\[(\d+;)*[39]\d[;m]`, "38;[25];"},
		"NO_COLOR": {[]string{"NO_COLOR=yes"}, `\[(\d+;)*7[;m]`, `\[(\d+;)*[349][0-8][;\d]*m`},
	} {
		t.Run(name, func(t *testing.T) {
			output := prepare(t, binary).setenv(c.env...).start().see("q quit").written()
			if !regexp.MustCompile(c.has).MatchString(output) || regexp.MustCompile(c.lack).MatchString(output) {
				t.Errorf("want %q and no %q in %q", c.has, c.lack, output)
			}
		})
	}
}

func TestLightBackgroundGetsDarkInk(t *testing.T) {
	s := prepare(t, binary)
	s.emulator.SetBackgroundColor(color.White)
	x, y := s.start().find("q quit")
	s.until("a dark key hint", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		ink := s.emulator.CellAt(x-1, y-1).Style.Fg
		return ink != nil && color.GrayModel.Convert(ink).(color.Gray).Y < 128
	})
}

func TestASCII(t *testing.T) {
	s := open(t, "--ascii").see("bits < 4 >").send("p", right).see("bits < 5 >", "dB ^").send("?").see("Choose a knob.")
	if strings.ContainsFunc(s.written(), func(r rune) bool { return r > unicode.MaxASCII }) {
		t.Errorf("not ASCII:\n%s", s.screen())
	}
}
