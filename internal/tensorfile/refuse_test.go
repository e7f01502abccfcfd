package tensorfile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/quantscope/quantscope/internal/safetext"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
	if safetext.Line(err.Error()) != err.Error() {
		t.Errorf("%q is not safe to print", err)
	}
}

func u64(n uint64) string { return string(le.AppendUint64(nil, n)) }

func safetensorsFile(header string, dataBytes int) string {
	return u64(uint64(len(header))) + header + strings.Repeat("\x00", dataBytes)
}

func npyFile(descr, shape, data string) string {
	literal := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	return npyMagic + "\x01\x00" + u64(uint64(len(literal)))[:2] + literal + data
}

func ggufFile(tensors, keys uint64, rest string) string {
	return "GGUF\x03\x00\x00\x00" + u64(tensors) + u64(keys) + rest
}

// zipFile stores pairs of name and content.
func zipFile(members ...string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for i := 0; i < len(members); i += 2 {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: members[i]})
		_, _ = w.Write([]byte(members[i+1]))
	}
	_ = archive.Close()
	return buffer.String()
}

func zipClaiming(method uint16, packed, unpacked uint64) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "a.npy", Method: method, CompressedSize64: packed, UncompressedSize64: unpacked})
	_ = archive.Close()
	return buffer.String()
}

// torchFile holds a pickle and one storage of two floats, 1 and 2.
func torchFile(pickled string) string {
	return zipFile("m/data.pkl", pickled+".", "m/data/0", "\x00\x00\x80\x3f\x00\x00\x00\x40")
}

func pickledVector(length, stride uint64) string {
	return "ctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x02tQK\x00" +
		"\x8a\x08" + u64(length) + "\x85\x8a\x08" + u64(stride) + "\x85tR"
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestBadFilesAreRefusedWithTheirCauseInLittleMemory(t *testing.T) {
	entry := func(shape string, end int64) string {
		return fmt.Sprintf(`{"dtype":"F32","shape":[%s],"data_offsets":[0,%d]}`, shape, end)
	}
	ggufVector := u64(1) + "w\x01\x00\x00\x00" + u64(1<<30) + "\x00\x00\x00\x00" + u64(0)
	for name, c := range map[string]struct{ data, want string }{
		"empty":            {"", "empty"},
		"Git LFS":          {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS pointer"},
		"web page":         {"\n<!DOCTYPE html>\n<html>1,2,3</html>", "web page"},
		"server error":     {"Entry not found", "server's error"},
		"preallocated":     {strings.Repeat("\x00", 4096), "zero bytes"},
		"gzip":             {"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03", "gzip"},
		"plain pickle":     {"\x80\x04\x95\x05\x00\x00\x00\x00\x00\x00\x00]\x94K\x01a.", "torch.save did not write"},
		"text pickle":      {"(dp1\nS'w'\n(lp2\nF1.5\naF2.5\nas.", "torch.save did not write"},
		"pickled array":    {"cnumpy.core.multiarray\n_reconstruct\np0\n(cnumpy\nndarray\np1\n(I0\n", "torch.save did not write"},
		"pickle 1":         {"]q\x01(G?\xf8\x00\x00\x00\x00\x00\x00e.", "torch.save did not write"},
		"workbook":         {zipFile("xl/workbook.xml", ""), "save the sheet as CSV"},
		"older .pt2":       {zipFile("m/archive_format", "pt2", "m/data/weights/model.pt", ""), ".pt2 archive with no table of weights"},
		"joined archives":  {string(fixture(t, "distributed/__0_0.distcp")), "several archives one after another"},
		"pickled list":     {npyFile("|O", "1,", "\x80\x02]K\x01a."), "Python objects"},
		"pickled call":     {npyFile("|O", "", "\x80\x02cbuiltins\nprint\nU\x02hi\x85R."), "Python objects"},
		"pickle cut short": {string(fixture(t, "dict.npy")[:2000]), "truncated"},
		"other zip":        {zipFile("notes\x1b[2J.txt", ""), `notes\x1b[2J.txt`},
		"unknown":          {"\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b", "01 02 03"},
		"index in memory":  {`{"weight_map": {"a": "b"}}`, "index of shards"},
		"header of 2^62":   {u64(1<<62) + `{"a":1}`, "lies about sizes"},
		"header of -1":     {u64(1<<64-1) + `{"a":1}`, "lies about sizes"},
		"header of 90 MiB": {u64(90<<20) + `{"a":1}`, "truncated"},
		"bad JSON":         {safetensorsFile(`{"a":`, 8), "damaged"},
		"shape too large":  {safetensorsFile(`{"\u001b[2J":`+entry("1000000000", 4)+`}`, 4), "lies about sizes"},
		"shape overflows":  {safetensorsFile(`{"a":`+entry("4294967296,4294967296", 0)+`}`, 0), "impossibly large"},
		"vast and empty":   {safetensorsFile(`{"a":`+entry("1000000000000,0", 0)+`}`, 0), "impossibly large"},
		"negative shape":   {safetensorsFile(`{"a":`+entry("-1,-1", 4)+`}`, 4), "negative"},
		"overlap":          {safetensorsFile(`{"a":`+entry("1", 4)+`,"b":`+entry("1", 4)+`}`, 4), "overlaps"},
		"npy too large":    {npyFile("<f4", "1000000000,", ""), "truncated"},
		"npy header":       {npyMagic + "\x02\x00\xff\xff\xff\xff", "lies about sizes"},
		"npy objects":      {npyFile("|O", "1,", ""), "Python objects"},
		"zip bomb":         {zipClaiming(zip.Deflate, 10, 1<<30), "zip bomb"},
		"zip index":        {zipClaiming(zip.Store, 1<<30, 1<<30), "lies about sizes"},
		"GGUF count":       {ggufFile(1<<60, 0, ""), "lies about sizes"},
		"GGUF string":      {ggufFile(0, 1, u64(90<<20)), "truncated"},
		"GGUF array":       {ggufFile(0, 1, u64(0)+"\x09\x00\x00\x00\x08\x00\x00\x00"+u64(1<<61)), "lies about sizes"},
		"GGUF nesting":     {ggufFile(0, 1, u64(0)+"\x09\x00\x00\x00"+strings.Repeat("\x09\x00\x00\x00"+u64(1), 100)), "nested"},
		"GGUF tensor":      {ggufFile(1, 0, ggufVector), "truncated"},
		"GGUF big-endian":  {"GGUF\x00\x00\x00\x03" + u64(0) + u64(0), "big-endian"},
		"pickle string":    {torchFile("X\x00\x00\x00\x0f"), "ends in the middle"},
		"pickle nesting":   {torchFile("N" + strings.Repeat("\x85", 10_000)), "nested"},
		"pickle doubling":  {torchFile("(" + pickledVector(2, 1) + strings.Repeat("N", 1000) + "t" + strings.Repeat("2\x86", 60)), "over and over"},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			if used := allocatedBy(func() { _, err = Decode([]byte(c.data), "bad\n.bin") }); used > 16<<20 { // the least of the false sizes is 90 MiB
				t.Errorf("allocated %d bytes", used)
			}
			wantError(t, err, `bad\n.bin: `, c.want)
		})
	}
}

func TestEveryCutOfAFileIsCalledTruncated(t *testing.T) {
	for _, name := range []string{"plain.npy", "stored.npz", "types.safetensors", "checkpoint.pth", "legacy.bin", "types.gguf"} {
		data := fixture(t, name)
		const padding = 64 // A GGUF file ends with bytes that nothing needs.
		for end := 16; end < len(data)-padding; end += 1 + end/50 {
			_, err := Decode(data[:end], name)
			wantError(t, err, "truncated")
		}
	}
}

func TestOneBadTensorIsSkipped(t *testing.T) {
	good := pickledVector(2, 1)
	for want, data := range map[string]string{
		"repeats 1 stored": torchFile("}(U\x03bad" + pickledVector(1<<40, 0) + "U\x04good" + good + "u"),
		"reaches past":     torchFile("}(U\x03bad" + pickledVector(3, 1<<62) + "U\x04good" + good + "u"),
		"data is missing":  torchFile("}(U\x03bad" + strings.Replace(good, "U\x010", "U\x011", 1) + "U\x04good" + good + "u"),
		"lies about sizes": zipFile("bad.npy", npyFile("<f4", "1000000000,", ""), "good.npy", npyFile("|u1", "2,", "\x01\x02")),
		`type "F6_E2M3"`: safetensorsFile(`{"bad":{"dtype":"F6_E2M3","shape":[4],"data_offsets":[2,5]},
			"good":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}`, 0) + "\x01\x02abc",
	} {
		f, err := Decode([]byte(data), "m")
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.Read(nil, "bad")
		wantError(t, err, want)
		if values, err := f.Read(nil, "good"); fmt.Sprint(values) != "[1 2]" {
			t.Errorf("%s: the good tensor is %v, %v", want, values, err)
		}
	}
}

func TestCycleInAPickleIsFollowedOnce(t *testing.T) {
	f, err := Decode([]byte(torchFile("}q\x00(U\x04selfh\x00U\x01w"+pickledVector(2, 1)+"u")), "m")
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Tensors(); len(got) != 1 || got[0].Name != "w" {
		t.Errorf("got %v, want w alone", got)
	}
}

func TestSharedContainersWithoutTensorsAreNotUnfolded(t *testing.T) {
	f, err := Decode([]byte(torchFile("]"+strings.Repeat("2\x86", 200)+pickledVector(2, 1)+"\x86")), "m")
	if err != nil || len(f.Tensors()) != 1 {
		t.Errorf("got %v, %v; want one tensor", f, err)
	}
}

func TestDamagedNPZFailsItsChecksum(t *testing.T) {
	data := strings.Replace(zipFile("a.npy", npyFile("|u1", "4,", "good")), "good", "gold", 1)
	f, err := Decode([]byte(data), "m.npz")
	if err != nil {
		t.Fatal(err)
	}
	_, err = f.Read(nil, "")
	wantError(t, err, "checksum")
}

func TestTensorPastTheLimitIsRefusedBeforeAllocating(t *testing.T) {
	f := newFile("big")
	f.add(Info{Name: "w", Shape: []int{MaxValues + 1}}, nil)
	_, err := f.Read(nil, "w")
	wantError(t, err, "the limit is 2147483648")
}
