package tensorfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The checkpoints here, and what they should decode to, come from scripts/record_packed.py.
const quantized = "testdata/quantized"

func expectedWeights(t *testing.T) (expected map[string]map[string]*summary) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(quantized, "expected.json"))
	if err == nil {
		err = json.Unmarshal(text, &expected)
	}
	if err != nil {
		t.Fatal(err)
	}
	return expected
}

func checkWeight(t *testing.T, f *File, name string, want *summary) {
	values, err := f.Read(nil, name)
	if want == nil {
		if err == nil || !slices.ContainsFunc(f.Skipped(), func(s Skipped) bool { return s.Name == name }) {
			t.Errorf("%s was not set apart", name)
		}
		return
	}
	for i := range values {
		values[i] += 0 // The libraries differ on -0.
	}
	if info, _ := f.Find(name); err != nil || !slices.Equal(info.Shape, want.Shape) || digest(values) != want.SHA256 {
		t.Errorf("%s is %v, want shape %v and the library's values (%v)", name, info, want.Shape, err)
	}
}

// alone copies one file of a checkpoint to an empty folder.
func alone(t *testing.T, file, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(quantized, file))
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, filepath.Join(t.TempDir(), name), string(data))
}

func TestQuantizedWeightsDecodeAsTheirOwnLibrariesDecodeThem(t *testing.T) {
	for name, weights := range expectedWeights(t) {
		t.Run(name, func(t *testing.T) {
			f := mustOpen(t, filepath.Join(quantized, name))
			if len(f.Tensors())+len(f.Skipped()) != len(weights) {
				t.Errorf("got %v and skipped %v", f.Tensors(), f.Skipped())
			}
			for _, info := range f.Tensors() {
				if info.Note != "" || info.Stored == "" {
					t.Errorf("%+v should name its format, with nothing assumed", info)
				}
			}
			var readers sync.WaitGroup
			for weight, want := range weights {
				readers.Go(func() { checkWeight(t, f, weight, want) })
			}
			readers.Wait()
		})
	}
}

func TestAWeightsSizeIncludesItsCompanions(t *testing.T) {
	for spec, want := range map[string]struct {
		stored string
		bytes  int64
	}{
		"gptq:int4.weight":                           {"gptq int4/g32", 32*64/2 + 2*32*2 + 2*32/2 + 64*4},
		"gptq:channel.weight":                        {"gptq int4/channel", 32*64/2 + 32*2 + 32/2 + 64*4},
		"gptq-act-order:int3.weight":                 {"gptq int3/g32 act-order", 32*96*3/8 + 3*32*2 + 3*32*3/8 + 96*4},
		"awq:proj.weight":                            {"awq int4/g64", 32*128/2 + 2*32*2 + 2*32/2},
		"compressed-packed:int2.weight":              {"int2/g32", 12*64/4 + 12*2*2 + 2*8},
		"compressed-fp8:row.weight":                  {"fp8-e4m3/channel", 12*24 + 12*2},
		"compressed-fp8:tensor.weight":               {"fp8-e4m3/tensor", 12*24 + 2},
		"compressed-microscaled:nvfp4.weight":        {"nvfp4", 12*64/2 + 12*4 + 4},
		"compressed-int8-and-g_idx:symmetric.weight": {"int8/channel", 12*64 + 12*4},
		"fp8-shards:proj.weight":                     {"fp8-e4m3/8x16", 16*32 + 2*2*4},
		"mxfp4:experts.down_proj":                    {"mxfp4", 2 * 6 * 3 * 17},
		"bitsandbytes:int8.weight":                   {"bnb int8/channel", 8*24 + 8*4 + 1},
	} {
		folder, name, _ := strings.Cut(spec, ":")
		info, err := mustOpen(t, filepath.Join(quantized, folder)).Find(name)
		if err != nil || info.Stored != want.stored || info.Bytes != want.bytes {
			t.Errorf("%s is %+v (%v), want %v", spec, info, err, want)
		}
	}
}

func TestRawPartsOpenByTheirOwnNames(t *testing.T) {
	for spec, dtype := range map[string]string{
		"awq:proj.qweight": "int32", "awq:proj.scales": "float16", "awq-gemv:proj.qweight": "int32",
		"fp8:proj.weight.codes": "float8_e4m3fn", "bitsandbytes:nf4.weight.codes": "uint8", "bitsandbytes:nf4.weight.absmax": "float32",
	} {
		folder, name, _ := strings.Cut(spec, ":")
		f := mustOpen(t, filepath.Join(quantized, folder))
		info, _ := f.Find(name)
		if _, err := f.Read(nil, name); err != nil || info.DType != dtype || info.Stored != "" || !strings.Contains(info.Note, "raw") {
			t.Errorf("%s is %+v (%v)", spec, info, err)
		}
	}
	if info, err := mustOpen(t, filepath.Join(quantized, "awq")).Find(""); err != nil || info.Name != "proj.weight" {
		t.Errorf("the only weight is %+v (%v)", info, err)
	}
	_, err := mustOpen(t, filepath.Join(quantized, "awq-gemv")).Find("")
	wantError(t, err, "proj.weight", "gemv")
}

func TestWithoutAConfigTheShapesTellTheFormat(t *testing.T) {
	expected := expectedWeights(t)
	for folder, notes := range map[string]map[string]string{
		"gptq":                   {"int2.weight": "gptq_v2", "int3.weight": "gptq_v2", "int8.weight": "gptq_v2", "ragged.weight": "blocks of 64"},
		"awq":                    {"proj.weight": ""},
		"awq-gemv":               {"proj.weight": ""},
		"compressed-packed":      {"int3.weight": "", "asymmetric.weight": "", "asymmetric5.weight": ""},
		"compressed-microscaled": {"nvfp4.weight": "", "mxfp4.weight": "", "mxfp6.weight": ""},
		"compressed-fp8":         {"block.weight": "blocks of 16", "row.weight": "taken to multiply"},
		"fp8":                    {"proj.weight": ""},
	} {
		f := mustOpen(t, alone(t, folder+"/model.safetensors", "w.safetensors"))
		for name, note := range notes {
			checkWeight(t, f, name, expected[folder][name])
			if info, _ := f.Find(name); !strings.Contains(info.Note, note) || note == "" && info.Note != "" {
				t.Errorf("%s:%s has the note %q, want %q", folder, name, info.Note, note)
			}
		}
	}
}

func TestAShardWithoutItsOtherHalfIsNotScored(t *testing.T) {
	for name, reason := range map[string]string{
		"model-00001-of-00002.safetensors": "this shard lacks their scales",
		"model-00002-of-00002.safetensors": "codes that are not in this file",
	} {
		f := mustOpen(t, alone(t, "fp8-shards/"+name, name))
		if len(f.Tensors()) != 0 || len(f.Skipped()) != 3 || !strings.Contains(f.Skipped()[2].Reason, reason) {
			t.Errorf("%s has %v and skips %v", name, f.Tensors(), f.Skipped())
		}
	}
}

func TestATiedQuantizedWeightStaysTied(t *testing.T) {
	f := newFile("tied.pt")
	f.format = "pytorch"
	for _, info := range []Info{
		{Name: "embed.weight", DType: "int8", Shape: []int{2, 2}}, {Name: "embed.weight_scale", DType: "float32", Shape: []int{2}},
		{Name: "head.weight", DType: "int8", Shape: []int{2, 2}, Tied: "embed.weight"}, {Name: "head.weight_scale", DType: "float32", Shape: []int{2}, Tied: "embed.weight_scale"},
		{Name: "other.weight", DType: "int8", Shape: []int{2, 2}, Tied: "embed.weight"}, {Name: "other.weight_scale", DType: "float32", Shape: []int{2}},
	} {
		f.add(info, nil)
	}
	f.decodeQuantized()
	if got := f.Tensors(); len(got) != 3 || got[0].Tied != "" || got[1].Tied != "embed.weight" || got[2].Tied != "" {
		t.Errorf("got %+v", got)
	}
}

func FuzzQuantized(f *testing.F) {
	for _, file := range []string{
		"gptq-symmetric/model.safetensors", "awq/model.safetensors", "compressed-packed/model.safetensors", "mxfp4/model.safetensors",
		"compressed-microscaled/model.safetensors", "fp8/model.safetensors", "bitsandbytes-pickled/pytorch_model.bin",
	} {
		data, err := os.ReadFile(filepath.Join(quantized, file))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(checkDecode)
}
