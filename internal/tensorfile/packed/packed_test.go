package packed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/tensorfile/dtype"
)

// The values of every format are held to their libraries' by the tests of package tensorfile.

var types = map[string]*dtype.Type{
	"f32": dtype.Float32, "f16": dtype.Float16, "f8": dtype.Float8E4M3FN, "bool": dtype.Bool,
	"i8": dtype.Int8, "u8": dtype.Uint8, "i16": dtype.Int16, "i32": dtype.Int32, "u32": dtype.Uint32, "i64": dtype.Int64,
}

// listing makes tensors from words such as "p.scales:f16:[2,32]". Their bytes are zero, unless a
// fourth field gives them as text (for u8) or as a list that is repeated (for i32 and f16's bits).
func listing(words string, most int) (tensors []*Tensor) {
	for word := range strings.FieldsSeq(words) {
		fields := append(strings.SplitN(word, ":", 4), "", "", "")
		t, elements := &Tensor{Name: fields[0]}, types[fields[1]]
		if elements == nil || json.Unmarshal([]byte(fields[2]), &t.Shape) != nil || slices.ContainsFunc(tensors, func(u *Tensor) bool { return u.Name == t.Name }) {
			continue
		}
		if len(t.Shape) > 4 || slices.ContainsFunc(t.Shape, func(n int) bool { return n < 0 || n > 1<<13 }) || t.len() > most {
			continue
		}
		t.DType, t.Bytes = elements.Name, elements.Size(t.len())
		data := make([]byte, t.Bytes)
		var list []int32
		if json.Unmarshal([]byte(fields[3]), &list) == nil && len(list) > 0 && elements.BlockBytes <= 4 {
			for i := range t.len() {
				copy(data[i*elements.BlockBytes:][:elements.BlockBytes], device.Bytes(list[i%len(list):]))
			}
		} else if fields[3] != "" {
			copy(data, fields[3]+strings.Repeat(" ", len(data)))
		}
		t.Read = func(dst []float32) error { return elements.Read(dst, bytes.NewReader(data)) }
		t.Raw = func(dst []byte) error { copy(dst, data); return nil }
		tensors = append(tensors, t)
	}
	return tensors
}

func find(words, config string, partial bool, most int) []Weight {
	dir := fstest.MapFS{}
	if config != "" {
		dir["config.json"] = &fstest.MapFile{Data: []byte(`{"quantization_config": {` + config + `}}`)}
	}
	return Find(Source{listing(words, most), func() Config { return ReadConfig(dir) }, partial})
}

const (
	gptq       = "p.qweight:i32:[8,32] p.qzeros:i32:[2,4] p.scales:f16:[2,32] "
	packedInts = "p.weight_packed:i32:[8,8] p.weight_scale:f16:[8,2] p.weight_shape:i32:[2]:[8,64] "
	nf4        = "p.weight:u8:[64,1] p.weight.absmax:f32:[2] p.weight.quant_map:f32:[16] p.weight.quant_state.bitsandbytes__nf4:u8:[99]:"
	ct         = `"quant_method": "compressed-tensors", `
)

// refusals are layers that must be set apart whole, as p.weight, with these words in the reason.
var refusals = []struct{ tensors, config, reason string }{
	{"p.B:i32:[4,64] p.s:f16:[1,32]", "", "Marlin"},
	{"p.q_scale:i32:[2,4] p.q_weight:i32:[8,32] p.q_groups:i16:[4] p.q_scale_max:f16:[2]", "", "EXL2"},
	{"p.q_scale:i32:[2,4] p.q_weight:i32:[8,32] p.q_scale_max:f16:[2]", `"quant_method": "exl2"`, "exl2"},
	{"p.W_q:u8:[32,64] p.scale:f16:[64,1] p.zero:f16:[64,1] p.nbits:i32:[]", "", "HQQ"},
	{"p.codebooks:f16:[1,256,1,8] p.codes:i8:[32,8,1] p.scales:f16:[32,1,1,1]", "", "AQLM"},
	{"p._weight_qdata:i8:[8,8] p._weight_scale:f32:[8]", "", "torchao"},
	{"p.weight._data:i8:[8,8] p.weight._scale:f32:[8,1] p.input_scale:f32:[]", "", "Quanto"},
	{"p.weight:u32:[8,8] p.scales:f16:[8,1] p.biases:f16:[8,1]", `"bits": 4`, "MLX"},
	{"p.weight:i8:[8,8] p.weight_scale:f32:[8,1]", `"quant_method": "gemma"`, `quant_method "gemma"`},
	{"p.weight:u8:[2,8] p.weight_scale:f32:[1]", "", "layout that is not supported"},
	{"p.weight:i8:[8,64] p.weight_scale_inv:f32:[8,4]", `"quant_method": "fp8"`, "layout that is not supported"},
	{"p.weight:i8:[8,8] p.SCB:f32:[8] p.weight_format:u8:[]:[2]", "", "tiles"},
	{"p.weight:f8:[8,8]", `"quant_method": "fp8"`, "lacks their scales"},
	{"p.weight:f8:[96,8] p.weight_scale:f32:[3]", "", "weight_scale float32 [3]"},
	{"p.weight:f8:[0,8] p.weight_scale:f32:[]", "", "no codes"},
	{gptq, `"quant_method": "gptq", "checkpoint_format": "gptq_p"`, "gptq_p"},
	{gptq, `"quant_method": "gptq", "is_marlin_format": true`, "marlin"},
	{gptq, `"quant_method": "gptq", "desc_act": true`, "g_idx"},
	{gptq, `"quant_method": "awq"`, "do not fit"},
	{gptq + "p.g_idx:i32:[32]", "", "do not fit"},
	{"p.qweight:i32:[10,32] p.qzeros:i32:[2,5] p.scales:f16:[2,32]", "", "2, 3, 4 or 8 bits"},
	{"p.qweight:i32:[8,32] p.scales:f16:[2,32]", "", "qzeros"},
	{packedInts, ct + `"config_groups": {"a": {"weights": {"symmetric": false}}}`, "weight_zero_point"},
	{packedInts, ct + `"config_groups": {"a": {"weights": {"actorder": "group"}}}`, "weight_g_idx"},
	{packedInts, ct + `"config_groups": {"a": {"weights": {"num_bits": 3}}}`, "do not fit"},
	{packedInts + "p.meta:i16:[4,8]", ct + `"format": "marlin-24"`, "marlin-24"},
	{"p.weight_packed:u8:[8,16] p.weight_scale:f8:[8,2]", "", "weight_global_scale"},
	{nf4 + `{"quant_type":"nf4","blocksize":64,"shape":[4294967296,4294967296]}`, "", "128 codes"},
	{nf4 + `{"quant_type":"nf4","blocksize":32,"shape":[2,64]}`, "", "blocks of 32"},
	{nf4 + `{"quant_type":"nf4","blocksize":64,"shape":[2,64],"nested_blocksize":256}`, "", "absmax"},
	{nf4 + "{", "", "damaged"},
	{strings.Replace(nf4, "[99]", "[8000]", 1), "", "limit"},
}

func TestCodesThatCannotBeDecodedAreSetApartWithTheirCompanions(t *testing.T) {
	for _, c := range refusals {
		got := find(c.tensors+" p.bias:f16:[8] norm.weight:f16:[8]", c.config, false, 1<<16)
		if len(got) != 1 || got[0].Name != "p.weight" || got[0].Decode != nil || !strings.Contains(fmt.Sprint(got[0].Err), c.reason) {
			t.Errorf("%s: got %+v, want %q", c.tensors, got, c.reason)
		} else if len(got[0].Parts) != len(strings.Fields(c.tensors)) {
			t.Errorf("%s: only %d tensors are set apart", c.tensors, len(got[0].Parts))
		}
	}
}

func TestOrdinaryTensorsAreLeftAlone(t *testing.T) {
	const ordinary = "codes:i8:[8,8] scale:f32:[8] image:u8:[3,8,8] attn.bias:u8:[1,1,8,8] attn.causal_mask:u8:[8,8] e.position_ids:i32:[1,8] " +
		"fc.weight:f32:[8,8] fc.weight_scale:f32:[8] fc.weight_zero_point:i32:[8] fc.weight_fake_quant.scale:f32:[8] router.table:i64:[8,2]"
	for _, config := range []string{"", `"quant_method": "gptq"`} {
		if got := find(ordinary, config, false, 1<<16); len(got) != 0 {
			t.Errorf("found %+v", got)
		}
	}
	Find(Source{Tensors: listing("fc.weight:f16:[8,8] fc.bias:f16:[8]", 64), Config: func() Config {
		t.Error("a float checkpoint's config was read")
		return Config{}
	}})
}

func TestWhatIsAssumedIsSaid(t *testing.T) {
	for _, c := range []struct {
		tensors, config string
		partial         bool
		stored, note    string
	}{
		{"p.weight:f8:[8,8]", "", false, "", "may be codes"},
		{"p.weight:f8:[192,256] p.weight_scale_inv:f32:[2,2]", "", false, "fp8-e4m3/128x128", "192 values with 2 scales"},
		{"p.weight:f8:[192,256] p.weight_scale_inv:f32:[2,2]", `"quant_method": "fp8", "weight_block_size": [96, 128]`, false, "fp8-e4m3/96x128", ""},
		{"p.weight:f8:[8,4,3,3] p.scale_weight:f32:[]", "", false, "fp8-e4m3/tensor", "scale_weight is taken to multiply"},
		{gptq, `"quant_method": "gptq", "rotation": "hadamard"`, false, "gptq int4/g32", "rotated"},
		{gptq, `"quant_method": `, false, "gptq int4/g32", "config.json cannot be read"},
		{gptq, "", true, "gptq int4/g32", "no g_idx"},
		{packedInts, "", true, "int4/g32", "taken to be symmetric"},
	} {
		got := find(c.tensors, c.config, c.partial, 1<<16)
		if len(got) != 1 || got[0].Err != nil || got[0].Stored != c.stored || !strings.Contains(got[0].Note, c.note) || c.note == "" && got[0].Note != "" {
			t.Errorf("%s: got %+v, want %s and %q", c.tensors, got, c.stored, c.note)
		}
	}
}

func TestAGroupIndexPastTheScalesIsAnError(t *testing.T) {
	w := find(gptq+"p.g_idx:i32:[64]:[0,2]", "", false, 1<<16)[0]
	if err := w.Decode(make([]float32, 32*64)); err == nil || !strings.Contains(err.Error(), "group 2") {
		t.Errorf("got %v", err)
	}
}

func TestConfigsAsTheyAreFound(t *testing.T) {
	const v2 = `{"quant_method": "GPTQ", "bits": 4, "group_size": -1, "checkpoint_format": "gptq_v2"}`
	want := Config{Method: "gptq", Format: "gptq_v2", Bits: []int{4}}
	for _, files := range []map[string]string{
		{"config.json": "\ufeff" + `{"time_step_limit": [0.0, Infinity], "quantization_config": {"rotation": NaN, ` + v2[1:] + "}"},
		{"quantize_config.json": "\xfe\xff" + strings.ReplaceAll(v2, "", "\x00")[:2*len(v2)]}, // UTF-16
		{"config.json": `{"quantization_config": null, "text_config": {"quantization_config": ` + v2 + "}}"},
		{"config.json": `{"quantization_config": {"quant_method": "gptq"}}`, "quantize_config.json": v2},
	} {
		dir := fstest.MapFS{}
		for name, text := range files {
			dir[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := ReadConfig(dir); !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v", files, got)
		}
	}
	if got := ReadConfig(fstest.MapFS{"config.json": {Data: make([]byte, maxConfigBytes+1)}}); !strings.Contains(fmt.Sprint(got.Err), "limit") {
		t.Errorf("got %+v", got)
	}
}

func TestUnpackingTakesEachCodesOwnBits(t *testing.T) {
	src := make([]byte, 80)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for bits := 1; bits <= 8; bits++ {
		for n := range len(src) {
			got := make([]float32, n)
			newUnpacker(bits, unsigned)(got, src[:(n*bits+7)/8])
			for i, value := range got {
				var want byte
				for k := range bits {
					want |= src[(i*bits+k)/8] >> ((i*bits + k) % 8) & 1 << k
				}
				if value != float32(want) {
					t.Fatalf("code %d of %d, at %d bits, is %v and not %d", i, n, bits, value, want)
				}
			}
		}
	}
}

func TestTransposeAtEverySizeAroundATile(t *testing.T) {
	for rows := 1; rows < 36; rows++ {
		for cols := 1; cols < 36; cols++ {
			src := make([]uint32, rows*cols)
			for i := range src {
				src[i] = uint32(i)
			}
			for i, got := range transposed(src, rows) {
				if got != uint32(i%rows*cols+i/rows) {
					t.Fatalf("%d×%d: element %d is %d", rows, cols, i, got)
				}
			}
		}
	}
}

// formats has a layer of each kind, for n inputs and outputs.
func formats(n int) [][2]string {
	sizes := strings.NewReplacer("N/128", fmt.Sprint(n/128), "N/32", fmt.Sprint(n/32), "N/16", fmt.Sprint(n/16), "N/8", fmt.Sprint(n/8),
		"N/2", fmt.Sprint(n/2), "N3", fmt.Sprint(n*3/32), "ONE", "[15360]", "N", fmt.Sprint(n), "CODES", "[305419896,-1698898192]")
	all := [][2]string{
		{"gptq", "p.qweight:i32:[N/8,N]:CODES p.qzeros:i32:[N/128,N/8] p.scales:f16:[N/128,N]:ONE"},
		{"gptq-act-order", "p.qweight:i32:[N/8,N]:CODES p.qzeros:i32:[N/128,N/8] p.scales:f16:[N/128,N]:ONE p.g_idx:i32:[N]:[1,0,0]"},
		{"gptq-3bit", "p.qweight:i32:[N3,N]:CODES p.qzeros:i32:[N/128,N3] p.scales:f16:[N/128,N]:ONE"},
		{"awq", "p.qweight:i32:[N,N/8]:CODES p.qzeros:i32:[N/128,N/8] p.scales:f16:[N/128,N]:ONE"},
		{"packed", "p.weight_packed:i32:[N,N/8]:CODES p.weight_scale:f16:[N,N/128]:ONE p.weight_zero_point:i32:[N/8,N/128] p.weight_shape:i32:[2]:[N]"},
		{"nvfp4", "p.weight_packed:u8:[N,N/2]:CODES p.weight_scale:f8:[N,N/16]:[56] p.weight_global_scale:f16:[1]:ONE"},
		{"mxfp4", "p_blocks:u8:[N,N/32,16]:CODES p_scales:u8:[N,N/32]:[127]"},
		{"fp8", "p.weight:f8:[N,N]:CODES p.weight_scale_inv:f16:[N/128,N/128]:ONE"},
		{"bnb-int8", "p.weight:i8:[N,N]:CODES p.SCB:f16:[N]:ONE"},
		{"bnb-nf4", `p.weight:u8:[N,N/2]:CODES p.weight.absmax:u8:[N/2,N/32] p.weight.quant_map:f16:[16]:ONE p.weight.nested_quant_map:f32:[256] ` +
			`p.weight.nested_absmax:f32:[N/128,N/128] p.weight.quant_state.bitsandbytes__nf4:u8:[99]:{"quant_type":"nf4","blocksize":64,"shape":[N,N],"nested_blocksize":256}`},
	}
	for i := range all {
		all[i][1] = sizes.Replace(all[i][1])
	}
	return all
}

// checkFind holds any listing to Find's promises: whatever is found decodes without a panic.
func checkFind(t *testing.T, tensors, config string, partial bool) {
	used := map[*Tensor]bool{}
	for _, w := range find(tensors, config, partial, 1<<16) {
		for _, part := range w.Parts {
			if used[part] {
				t.Errorf("%s: %s is used twice", tensors, part.Name)
			}
			used[part] = true
		}
		if n := device.Product(w.Shape); w.Decode != nil && int64(n) > 8*w.Parts[0].Bytes {
			t.Errorf("%s: %d bytes of codes claim the shape %v", tensors, w.Parts[0].Bytes, w.Shape)
		} else if w.Decode != nil {
			_ = w.Decode(make([]float32, n))
		}
	}
}

// A fuzzer seldom changes one size in several shapes at once, which is what keeps a layer decodable.
func TestLayersOfOddShapesDecodeOrAreSetApart(t *testing.T) {
	random, number := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`\b\d{1,3}\b`)
	sizes := strings.Fields("0 1 1 2 2 3 4 5 8 12 16 31 32 64 128 1,1 2,1 2,4")
	for _, format := range formats(128) {
		for range 200 {
			swapped := map[string]string{}
			checkFind(t, number.ReplaceAllStringFunc(format[1], func(size string) string {
				if swapped[size] == "" || random.IntN(16) == 0 {
					swapped[size] = []string{size, sizes[random.IntN(len(sizes))]}[random.IntN(2)]
				}
				return swapped[size]
			}), []string{"", `"group_size": 3, "bits": 2`}[random.IntN(2)], false)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range refusals {
		f.Add(c.tensors, c.config, false)
	}
	for _, format := range formats(256) {
		f.Add(format[1], "", true)
	}
	f.Fuzz(checkFind)
}

func BenchmarkDecode(b *testing.B) {
	const n = 4096
	dst := make([]float32, n*n)
	for _, format := range formats(n) {
		b.Run(format[0], func(b *testing.B) {
			w := find(format[1], "", false, n*n)[0]
			if w.Err != nil {
				b.Fatal(w.Err)
			}
			for b.Loop() {
				if err := w.Decode(dst); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(dst)), "ns/value")
		})
	}
}
