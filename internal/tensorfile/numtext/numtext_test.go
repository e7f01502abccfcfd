package numtext

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

func utf16Text(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

const (
	matrix = "[2 2] [0.5 -1.25 1234.5 3]"
	vector = "[3] [0.5 -1.25 3]"
)

var readable = map[string]struct{ text, want string }{
	"clean":                    {"0.5,-1.25\n1234.5,3\n", matrix},
	"Excel's UTF-8":            {"\ufeffa,b\r\n0.5,-1.25\r\n1234.5,3\r\n,\r\n", matrix},
	"mark before a number":     {"\ufeff0.5,-1.25\r1234.5,3", matrix},
	"Excel's Unicode text":     {utf16Text(binary.LittleEndian, "\ufeffa\tb\r\n0.5\t-1.25\r\n1234.5\t3\r\n"), matrix},
	"big-endian UTF-16":        {utf16Text(binary.BigEndian, "\ufeff0.5\t-1.25\n1234.5\t3"), matrix},
	"German Excel":             {"Gr\xf6\xdfe;b\n0,5;-1,25\n1.234,5;3\n", matrix},
	"Windows minus and space":  {"0,5;\x961,25\r\n1\xa0234,5;3\r\n", matrix},
	"French Excel":             {"0,5;−1,25\n1\u202f234,5;3\n", matrix},
	"quoted decimal commas":    {"\"0,5\",\"-1,25\"\n\"1234,5\",3\n", matrix},
	"thousands commas":         {"0.5,-1.25\n\"1,234.5\",3\n", matrix},
	"declared separator":       {"sep=;\n0,5;-1,25\n1234,5;3", matrix},
	"titles and notes":         {"Layer 3; version 1.2,\nRows,2\n\nin,out\n(V),(V)\n0.5,-1.25\n1234.5,3\n", matrix},
	"note above blank line":    {"Rows,2\n\n0.5,-1.25\n1234.5,3\n", matrix},
	"margins":                  {"Title,,,\n,a,b,\n,0.5,-1.25,\n,1234.5,3,\n", matrix},
	"row labels":               {"name,a,b\nlayer 1,0.5,-1.25\nlayer 2,1234.5,3\n", matrix},
	"labels with no header":    {"first,0.5,-1.25\nsecond,1234.5,3\n", matrix},
	"names, then an empty row": {"name,a,b\nfc,0.5,-1.25\nhead,1234.5,3\n,,\n", matrix},
	"names of a Sequential":    {"0.weight,0.5,-1.25\n2.1.bias,1234.5,3\n", matrix},
	"names like numbers":       {"module,a,b\n0.1,0.5,-1.25\nhead,1234.5,3\n", matrix},
	"line breaks in cells":     {"name,\"a\n(V)\",b\n\"fc\r\n#1\",0.5,-1.25\n\"head,\n\n2\",1234.5,3\n", matrix},
	"numbered names":           {"name,bits\nlayer 1,4\nlayer 2,8\n", "[2] [4 8]"},
	"a row of totals":          {"fc,0.5,-1.25\nhead,1234.5,3\nTotal,1235,1.75\n", matrix},
	"a row named sum":          {"fc,0.5,-1.25\nsum,1234.5,3\n", matrix},
	"inch marks":               {"disk 3\",0.5,-1.25\ndisk 5\",1234.5,3\n", matrix},
	"note above one column":    {"Rows,3\n\n0.5\n-1.25\n3\n", vector},
	"a name with no values":    {"name,a,b\nfc,,\nhead,1.5,2\n", "[2 2] [NaN NaN 1.5 2]"},
	"column of notes":          {"a,b,note\n0.5,-1.25,ok\n1234.5,3,\n", matrix},
	"pandas":                   {",0,1\n0,0.5,-1.25\n1,1234.5,3\n", matrix},
	"pandas with names":        {",a,b\n0,0.5,-1.25\n1,1234.5,3\n", matrix},
	"pandas printout":          {"     a     b\n0  0.5 -1.25\n1  1234.5  3\n", matrix},
	"savetxt":                  {"# w 1\n5.000e-01 -1.250e+00\n1.2345e+03  3.000e+00\n", matrix},
	"Markdown":                 {"| a | b |\n|---|---|\n| 0.5 | -1.25 |\n| 1234.5 | 3 |\n", matrix},
	"JSON":                     {"[[0.5, -1.25],\n [\"1234.5\", 3,]]", matrix},
	"fenced":                   {"```json\n[[0.5,-1.25],[1234.5,3]]\n```\n", matrix},
	"PyTorch":                  {">>> w\nParameter containing:\ntensor([[ 0.5000, -1.2500],\n  [1.2345e+03, 3.]], device='cuda:0',\n grad_fn=<AddBackward0>)", matrix},
	"NumPy repr":               {"Out[3]: array([[0.5, -1.25], [1234.5, 3. ]], shape=(2, 2), dtype=float32)", matrix},
	"NumPy print":              {"[[ 0.5  -1.25]\n [1234.5  3.  ]]", matrix},
	"source code":              {"w = np.array([(0.5, -1.25), (1234.5, 3)], np.float32)", matrix},
	"list of tensors":          {"[tensor(0.5), np.float32(-1.25), tensor(3.)]", vector},
	"one row":                  {"0.5, -1.25, 3", vector},
	"one row under titles":     {"Layer 3\nStep 40\n0.5,-1.25,3", vector},
	"one column":               {"Layer 3\n0.5\n\n-1.25\n3\n", vector},
	"column, decimal commas":   {"0,5\n-1,25\n3\n", vector},
	"named column of commas":   {"weight\n0,5\n1,25\n", "[2] [0.5 1.25]"},
	"named integer columns":    {"a,b\n0,5\n1,25\n", "[2 2] [0 5 1 25]"},
	"integers":                 {"1,2,3\n4,5,6", "[2 3] [1 2 3 4 5 6]"},
	"a column that counts":     {"a,b\n0,0.5\n1,1.5\n", "[2 2] [0 0.5 1 1.5]"},
	"missing cells":            {"a\tb\tc\n\t1.5\t#N/A\nnan\t-inf\t\n", "[2 3] [NaN 1.5 NaN NaN -Inf NaN]"},
	"missing first row":        {"#N/A,#N/A\n1.5,2\n", "[2 2] [NaN NaN 1.5 2]"},
	"special JSON values":      {"[null, -Infinity, 1e39, true, False]", "[5] [NaN -Inf +Inf 1 0]"},
	"scalar":                   {"tensor(2.5000)", "[] [2.5]"},
	"empty":                    {"[]", "[0] []"},
}

func TestOrdinaryTextReadsAsCleanTextDoes(t *testing.T) {
	for name, c := range readable {
		values, shape, err := Parse([]byte(c.text))
		if got := fmt.Sprint(shape, values); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
		if !IsText([]byte(c.text)) {
			t.Errorf("%s is not taken for text", name)
		}
	}
}

var refused = map[string]string{
	"tensor([[1., 2.,  ..., 9.],\n [3., 4.,  ..., 9.]])": "line 1: the printout is elided",
	"[[1 2]\n ...\n [3 4]]":                              "line 2: the printout is elided",
	"1.5 2.5\n... ...\n3.5 4.5":                          "line 2: the printout is elided",
	"[[1, 2],\n [3]]":                                    "line 2: the lists are ragged",
	"[1, [2]]":                                           "ragged",
	"[[1, 2],\n [3, 4":                                   "cut short",
	"[1, 2] [3, 4]":                                      "more text follows",
	"[1,5 2,5]":                                          "ambiguous",
	"[1,000, 2,000]":                                     "ambiguous",
	"[1,,2]":                                             "expected a number",
	"tensor([1.+2.j])":                                   `"1.+2.j" is not a number`,
	strings.Repeat("[", 1000):                            "nested past the limit of 64",
	`{"w": [1, 2]}`:                                      "JSON object",
	"1,2\n3,4\n":                                         `line 1: "1,2" is ambiguous`,
	"a,b\n0,5,1,5\n":                                     "twice the columns of its header",
	"2024 weights\n0.5\n2.5":                             `line 1: "weights"`,
	"1,5, 2,5":                                           "ambiguous",
	"1,234;5,678\n":                                      `line 1: "1,234" is ambiguous`,
	"0,5;1\n2.5;3\n":                                     `line 2: "2.5" is ambiguous`,
	"0,1,2\n0.5,1.5,2.5\n":                               "column numbers as pandas writes them",
	"1.5,2,3\n4,5\n":                                     "line 2: the rows are ragged",
	"1.5,2\n4,5,6\n":                                     "line 1: the rows are ragged",
	"a,b\nabout 1,2.5\n3,4\n":                            `line 2: "about 1" in column 1 is not a number`,
	"weight\nabout 0.5\n1.5\n":                           "line 2",
	"#DIV/0!\n1.5\n":                                     `line 1: "#DIV/0!"`,
	"$1.50,2\n$2.50,3\n":                                 `line 1: "$1.50"`,
	"1.5,2\nx,y\n3,4\n":                                  `line 2: "x"`,
	"1.5,2\nTotal,2\n":                                   `line 2: "Total"`,
	"\"a\nb\",1.5,2\nc,3,4\n5\n":                         "line 4: the rows are ragged",
	"1.5kg,2\n2.5kg,3\n":                                 `line 1: "1.5kg"`,
	"name,v\nfc,#DIV/0!\nhead,1.5\nout,2.5\n":            `line 2: "#DIV/0!"`,
	"name,v\nfc,about 0.5\nhead,1.5\nout,2.5\n":          `line 2: "about 0.5"`,
	"1.5,2,oops":                                         `"oops" in column 3`,
	"1.5\n0x10\n":                                        `"0x10"`,
	"a,b\n":                                              "no numbers",
	" \n":                                                "no numbers",
}

func TestDoubtfulTextIsRefusedWithItsCause(t *testing.T) {
	for text, want := range refused {
		if values, _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, %v; want an error with %q", text, values, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	for text := range refused {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, shape, err := Parse(data)
		if err != nil {
			return
		}
		n := 1
		for _, size := range shape {
			n *= size
		}
		if shape == nil || n != len(values) {
			t.Fatalf("%d values for shape %v", len(values), shape)
		}
	})
}
