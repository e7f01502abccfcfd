package tensorfile

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func wantNote(t *testing.T, f *File, want string) {
	t.Helper()
	if got := strings.Join(f.Notes(), " "); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: the notes are %q, want %q", f.Path(), got, want)
	}
}

func listed(f *File) string {
	var names []string
	for _, info := range f.Tensors() {
		names = append(names, info.Name)
	}
	return strings.Join(names, " ")
}

func TestWhatFollowsAnArrayIsNeverDroppedSilently(t *testing.T) {
	first, second := npyFile("|u1", "2,", "\x01\x02"), npyFile("|u1", "1,", "\x03")
	for data, want := range map[string][2]string{
		first:                                 {"x", ""},
		first + second:                        {"arr_0 arr_1", ""},
		first + "\x03\x04":                    {"x", "The last 2 bytes"},
		first + second + first[:len(first)-1]: {"arr_0 arr_1", "only as far as array 2: the file is truncated"},
		first + npyFile("<c8", "1,", "12345678") + second: {"arr_0 arr_2", ""},
	} {
		f, err := Decode([]byte(data), "x.npy")
		if err != nil {
			t.Fatal(err)
		}
		wantNote(t, f, want[1])
		if values, err := f.Read(nil, "x"); listed(f) != want[0] || fmt.Sprint(values) != "[1 2]" {
			t.Errorf("it lists %q, want %q; by the file's name it gives %v, %v", listed(f), want[0], values, err)
		}
	}
}

func TestAnAssumedTypeComesWithANote(t *testing.T) {
	halves := string(fixture(t, "bfloat16.npy"))
	for _, data := range []string{halves, zipFile("w.npy", halves)} {
		f, err := Decode([]byte(data), "w")
		if err != nil {
			t.Fatal(err)
		}
		if info, _ := f.Find("w"); info.DType != "bfloat16" || !strings.Contains(info.Note, "read as bfloat16") {
			t.Errorf("got %v", info)
		}
	}
	wantNote(t, mustOpen(t, filepath.Join(recorded, "frozen.pt")), "lost their own names")
	wantNote(t, mustOpen(t, filepath.Join(recorded, "int8-script.pt")), "")
}

func TestAPickledArrayStaysInItsFile(t *testing.T) {
	const n = 8 << 20
	array := "cnumpy.core.multiarray\n_reconstruct\n)R(K\x01J" + u64(n)[:4] + "\x85cnumpy\ndtype\nU\x02u1\x85R\x89T" + u64(n)[:4] + strings.Repeat("\x05", n) + "tb"
	data := []byte(npyFile("|O", "", "\x80\x02}U\x01w"+array+"s."))
	var f *File
	var err error
	if used := allocatedBy(func() { f, err = Decode(data, "big.npy") }); err != nil || used > n/8 {
		t.Fatalf("opening allocated %d bytes, and gave %v", used, err)
	}
	if values, err := f.Read(nil, "w"); err != nil || len(values) != n || values[0] != 5 || values[n-1] != 5 {
		t.Errorf("got %d values, %v", len(values), err)
	}
}
