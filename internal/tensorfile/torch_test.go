package tensorfile

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"testing"

	"github.com/quantscope/quantscope/internal/tensorfile/pickle"
)

// savedBigEndian returns a recorded file as torch.save writes it on a big-endian machine.
func savedBigEndian(t *testing.T, name string) []byte {
	data, widths := fixture(t, name), map[string]int{}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	var members []string
	for _, member := range archive.File { // the pickle is the first
		content, err := fs.ReadFile(archive, member.Name)
		switch base := path.Base(member.Name); {
		case base == "data.pkl":
			_, failure := pickle.NewReader(bytes.NewReader(content), func(id any) (any, error) {
				fields := id.(*pickle.List).Items // "storage", class, key, device, length
				member, err := fs.Stat(archive, path.Dir(member.Name)+"/data/"+fields[2].(string))
				if err == nil {
					widths[member.Name()] = int(member.Size()) / fields[4].(int)
				}
				return nil, err
			}).Load()
			err = errors.Join(err, failure)
		case base == "byteorder":
			content = []byte("big")
		case widths[base] > 0:
			for value := range slices.Chunk(content, widths[base]) {
				slices.Reverse(value)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		members = append(members, member.Name, string(content))
	}
	return []byte(zipFile(members...))
}

func TestABigEndianCheckpointHoldsTheSameValues(t *testing.T) {
	const name = "checkpoint.pth"
	var expected map[string]map[string]*summary
	f, err := Decode(savedBigEndian(t, name), name)
	if err := errors.Join(err, json.Unmarshal(fixture(t, "expected.json"), &expected)); err != nil {
		t.Fatal(err)
	}
	for tensor, want := range expected[name] {
		checkTensor(t, f, tensor, want)
	}
}

// python2Checkpoint is from Python 2.7's cPickle, run on stand-ins for PyTorch's
// classes. It has byte strings, longs, an old-style instance, and OrderedDict's
// entries as an argument. The values wanted of it are those of torch.load.
const python2Checkpoint = "\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.\x80\x02}q\x01(U\x10protocol_versionq\x02M\xe9\x03U\ntype" +
	"_sizesq\x03}q\x04(U\x03intq\x05K\x04U\x05shortq\x06K\x02U\x04longq\x07K\x04uU\x0dlittle_endi" +
	"anq\x08\x88u.\x80\x02}q\x01(U\x04noteq\x02U\x04caf\xe9q\x03U\x05modelq\x04ccollections\nOrder" +
	"edDict\nq\x05]q\x06(]q\x07(U\x06weightq\x08ctorch._utils\n_rebuild_parame" +
	"ter\nq\x09ctorch._utils\n_rebuild_tensor_v2\nq\n((U\x07storageq\x0bct" +
	"orch\nFloatStorage\nq\x0cU\x0294q\x0dU\x03cpuq\x0e\x8a\x01\x06NtQ\x8a\x00\x8a\x01\x02\x8a\x01\x03\x86q\x0f\x8a\x01\x03\x8a\x01\x01" +
	"\x86q\x10\x89h\x05]q\x11\x85Rq\x12tRq\x13\x88h\x05]q\x14\x85Rq\x15\x87Rq\x16e]q\x17(X\x03\x00\x00\x00oldq\x18ctorch._ut" +
	"ils\n_rebuild_tensor\nq\x19((h\x0bh\x0ch\x0dh\x0e\x8a\x01\x06NtQ\x8a\x01\x01\x8a\x01\x02\x85\x8a\x01\x03\x85tq\x1aRq\x1be" +
	"e\x85Rq\x1c}q\x1dU\x09_metadataq\x1eh\x05]q\x1f]q (U\x00}q!U\x07versionq\x22K\x01sea\x85Rq#s" +
	"bU\x04argsq$(c__main__\nArgs\nq%oq&}q'U\x02lrq(G?\xb9\x99\x99\x99\x99\x99\x9asbu.\x80\x02]q" +
	"\x01U\x0294q\x02a.\x06\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80?\x00\x00\x00\xc0\x00\x00@@\x00\x00\x80\xc0\x00\x00\x00?\x00\x00\xc0@"

func TestACheckpointFromPython2(t *testing.T) {
	f, err := Decode([]byte(python2Checkpoint), "old.pt")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]float32{"model.weight": {1, -2, 3, -4, 0.5, 6}, "model.old": {-2, 0.5}} {
		if got, err := f.Read(nil, name); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s is %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestOnlyTheVerySameViewIsTied(t *testing.T) {
	for _, name := range []string{"checkpoint.pth", "legacy.bin"} {
		tied := map[string]string{}
		for _, info := range mustOpen(t, path.Join(recorded, name)).Tensors() {
			if info.Tied != "" {
				tied[info.Name] = info.Tied
			}
		}
		if len(tied) != 1 || tied["model.tied"] != "model.weight" {
			t.Errorf("%s: the ties are %v; the transposed and sliced views must have none", name, tied)
		}
	}
}

func TestTiesInOtherFormats(t *testing.T) {
	for name, tie := range map[string][2]string{"exported.pt2": {"1.weight", "0.weight"}, "dict.npy": {"tied", "conv1.0"}} {
		f := mustOpen(t, path.Join(recorded, name))
		a, _ := f.Find(tie[0])
		b, _ := f.Find(tie[1])
		if (a.Tied == b.Name) == (b.Tied == a.Name) {
			t.Errorf("%s: one of %v and %v must be tied to the other", name, a, b)
		}
	}
}

func TestAConvertedLayerSaysHowItIsStoredAndOpensByItsPlace(t *testing.T) {
	f := mustOpen(t, path.Join(recorded, "int8-whole.pt"))
	for name, want := range map[string]struct {
		place, stored string
		bytes         int64
	}{
		"conv.weight": {"conv.10", "qint8/channel", 3*2*2 + 3*16},
		"fc.weight":   {"fc._packed_params._packed_params.0.0", "qint8/tensor", 2*3 + 16},
		"conv.bias":   {"conv.11", "", 3 * 4},
	} {
		info, _ := f.Find(name)
		values, _ := f.Read(nil, name)
		placed, err := f.Read(nil, want.place)
		if err != nil || !slices.Equal(values, placed) || info.Stored != want.stored || info.Bytes != want.bytes {
			t.Errorf("%s is %v, and at its place %v, %v; want %v", name, info, placed, err, want)
		}
	}
}

func TestAWholeQuantizerGivesItsPlainNumbers(t *testing.T) {
	f := mustOpen(t, path.Join(recorded, "fake-quantize.pt"))
	for name, want := range map[string]float32{
		"0.quant_min": -7, "0.quant_max": 7, "0.qscheme": 2, "0.is_per_channel": 0, "0.activation_post_process.averaging_constant": 0.01,
	} {
		if got, err := f.Read(nil, name); err != nil || !slices.Equal(got, []float32{want}) {
			t.Errorf("%s is %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestADistributedCheckpointIsNamedAsOne(t *testing.T) {
	for _, name := range []string{"distributed", "distributed/__0_0.distcp", "distributed/.metadata"} {
		_, err := Open(path.Join(recorded, name))
		wantError(t, err, "distributed checkpoint", "dcp_to_torch")
	}
}
