package packed

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/textfile"
)

const maxConfigBytes = 16 << 20

// Config is what the JSON files beside a checkpoint say of its quantization. A model may mix
// widths and group sizes, so these are only the candidates: each layer's shapes choose among them.
type Config struct {
	// Method is the quant_method, and is empty if no file describes a quantization.
	Method string
	// Format is the method's layout: GPTQ's checkpoint_format, AWQ's version, and so on.
	Format string
	Bits   []int
	// BlockRows and BlockCols are the sides of the blocks that share a scale. A group is one row high.
	BlockRows, BlockCols []int
	// ActOrder and Asymmetric tell that every weight has a g_idx, or a zero point.
	ActOrder, Asymmetric bool
	Rotated              bool
	ByGPTQModel          bool
	// Err tells of a file that is there but cannot be read.
	Err error
}

var methods = []string{"", "gptq", "awq", "compressed-tensors", "fp8", "fbgemm_fp8", "mxfp8", "mxfp4", "modelopt", "bitsandbytes"}

func (c Config) unsupported() error {
	if slices.Contains(methods, c.Method) {
		return nil
	}
	return fmt.Errorf("it is stored by the quant_method %.40q, which is not supported", c.Method)
}

// ReadConfig reads Hugging Face's config.json, and the older files of AutoGPTQ and AutoAWQ.
func ReadConfig(dir fs.FS) Config {
	var c Config
	model := c.load(dir, "config.json")
	for _, o := range []object{model, model.object("text_config")} {
		c.add(o.object("quantization_config"), "")
		c.add(o.object("compression_config"), "")
	}
	if o := c.load(dir, "quantize_config.json"); o["bits"] != nil {
		c.add(o, "gptq")
	}
	if o := c.load(dir, "quant_config.json"); o["w_bit"] != nil {
		c.add(o, "awq")
	}
	return c
}

func (c *Config) load(dir fs.FS, name string) object {
	stat, err := fs.Stat(dir, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !stat.Mode().IsRegular() {
		return nil
	}
	if err == nil && stat.Size() > maxConfigBytes {
		c.Err = fmt.Errorf("%s is past the limit of %d MiB", name, maxConfigBytes>>20)
		return nil
	}
	var o object
	text, err := fs.ReadFile(dir, name)
	if err == nil {
		err = textfile.ParseJSON(textfile.NullNonFinite([]byte(textfile.Decode(text))), &o)
	}
	if err != nil {
		c.Err = fmt.Errorf("%s cannot be read (%w)", name, err)
	}
	return o
}

// add takes from a quantization config what the earlier ones left open.
func (c *Config) add(o object, method string) {
	if len(o) == 0 {
		return
	}
	c.Method = cmp.Or(c.Method, o.text("quant_method"), method)
	if c.Method == "" && (o["load_in_4bit"] == true || o["load_in_8bit"] == true) {
		c.Method = "bitsandbytes"
	}
	c.Format = cmp.Or(c.Format, o.text("checkpoint_format"), o.text("format"))
	if c.Method == "awq" {
		c.Format = cmp.Or(o.text("version"), c.Format)
	}
	if o["is_marlin_format"] == true {
		c.Format = "marlin"
	}
	c.ActOrder = c.ActOrder || o["desc_act"] == true
	c.Rotated = c.Rotated || o.text("rotation") != "" || len(o.object("transform_config")) > 0
	c.ByGPTQModel = c.ByGPTQModel || strings.Contains(fmt.Sprint(o.object("meta")["quantizer"]), "gptqmodel")
	c.addSizes(o)
	for name := range o.object("dynamic") { // GPTQModel's exceptions for some layers.
		c.addSizes(o.object("dynamic").object(name))
	}
	if groups := o.object("config_groups"); len(groups) > 0 {
		c.ActOrder, c.Asymmetric = true, true
		for name := range groups {
			weights := groups.object(name).object("weights")
			c.addSizes(weights)
			c.ActOrder = c.ActOrder && slices.Contains([]string{"group", "dynamic", "true"}, fmt.Sprint(weights["actorder"]))
			c.Asymmetric = c.Asymmetric && weights["symmetric"] == false
		}
	}
}

func (c *Config) addSizes(o object) {
	for _, key := range []string{"bits", "w_bit", "num_bits"} {
		c.Bits = withSize(c.Bits, o[key])
	}
	for _, key := range []string{"group_size", "q_group_size"} {
		c.BlockCols = withSize(c.BlockCols, o[key])
	}
	for _, key := range []string{"weight_block_size", "block_structure"} {
		if sides, _ := o[key].([]any); len(sides) == 2 {
			c.BlockRows, c.BlockCols = withSize(c.BlockRows, sides[0]), withSize(c.BlockCols, sides[1])
		}
	}
}

// withSize adds a positive JSON number to a sorted set.
func withSize(sizes []int, value any) []int {
	const largest, mostSizes = 1 << 30, 64
	n, _ := value.(float64)
	at, known := slices.BinarySearch(sizes, int(n))
	if known || n < 1 || n > largest || len(sizes) == mostSizes {
		return sizes
	}
	return slices.Insert(sizes, at, int(n))
}

// object is JSON whose fields may have any type, as they do from one library's release to the next.
type object map[string]any

func (o object) object(key string) object {
	inner, _ := o[key].(map[string]any)
	return inner
}

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return strings.ToLower(s)
}
