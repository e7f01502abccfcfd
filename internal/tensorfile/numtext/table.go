package numtext

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// width counts the cells up to the last one that is not empty.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r row) first() string {
	if len(r.cells) > 0 {
		return r.cells[0]
	}
	return ""
}

func (r row) hasNumber() bool { return slices.ContainsFunc(r.cells, isNumber) }

func hasLabel(r row) bool { return slices.ContainsFunc(r.cells, isLabel) }

func isText(cell string) bool { return !isMissing(cell) && !isNumber(cell) }

// isLabel reports whether a cell is a name, as opposed to a number with something wrong with it.
func isLabel(cell string) bool { return isText(cell) && startsAsName(cell) }

// modulePath is how a layer's name starts, if not with a letter: 0.weight, 2.1.conv, /fc/Gemm, (0).
var modulePath = regexp.MustCompile(`^((\d+[._/:-])+(\pL\pL|[^\PLeE]|_)|[/.(\[<]+\pL|[/(]\d+[/)])`)

func startsAsName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first) || first == '_' || modulePath.MatchString(text)
}

// nameHeader is the header of a column whose cells are names, even those that look like numbers.
var nameHeader = regexp.MustCompile(`(?i)^((layer|module|tensor|param|parameter)([ _]?name)?|name|key|label)$`)

// table is the rows of data, with the row of column names above them if there is one.
type table struct {
	header row
	rows   []row
}

func parseTable(text string) ([]float32, []int, error) {
	rows, err := splitRows(text)
	if err != nil {
		return nil, nil, err
	}
	t, err := findTable(rows)
	if err != nil {
		return nil, nil, err
	}
	columns := t.dataColumns()
	values, err := t.values(columns)
	if err != nil {
		return nil, nil, err
	}
	if last := len(t.rows) - 1; last > 0 && totalLabel.MatchString(t.rows[last].cells[0]) && endsInSums(values, len(columns)) {
		t.rows, values = t.rows[:last], values[:last*len(columns)]
	}
	if len(t.rows) == 1 || len(columns) == 1 {
		return values, []int{len(values)}, nil
	}
	return values, []int{len(t.rows), len(columns)}, nil
}

var totalLabel = regexp.MustCompile(`(?i)^(grand )?(total|sum)s?:?$`)

// endsInSums reports whether the last row holds nothing but its columns' sums, to the digits that are likely shown.
func endsInSums(values []float32, columns int) bool {
	above := len(values) - columns
	for column, last := range values[above:] {
		sum, size := 0.0, 0.0
		for i := column; i < above; i += columns {
			if value := float64(values[i]); !math.IsNaN(value) {
				sum, size = sum+value, size+math.Abs(value)
			}
		}
		if math.Abs(float64(last)-sum) > size/100 {
			return false
		}
	}
	return true
}

var commaIntegers = regexp.MustCompile(`^-?\d+(,-?\d+)+$`)

// findTable passes over titles, notes and headers, but never over what may be a row of data.
func findTable(rows []row) (table, error) {
	start, err := dataStart(rows)
	if err != nil {
		return table{}, err
	}
	t := table{rows: rows[start:]}
	if start > 0 && !rows[start-1].hasNumber() {
		t.header = rows[start-1]
	}
	if first, named := t.rows[0], t.header.width(); named > 1 && first.width() == 2*named && commaIntegers.MatchString(first.text) {
		return t, lineError(first.line, "the row is ambiguous: it has twice the columns of its header, so commas may mark decimals as well as separate; separate the numbers with semicolons")
	}
	if first := t.rows[0]; len(t.rows) > 1 && t.header.cells == nil {
		if first.cells[0] == "" && countsUp(first.cells[1:first.width()], 0) && (t.rows[1].first() == "0" || isLabel(t.rows[1].first())) {
			return table{first, t.rows[1:]}, nil // The default of pandas: numbered columns, and an index.
		}
		whole := func(cell string) bool { return !strings.ContainsAny(cell, ".,") }
		if first.width() > 2 && countsUp(first.cells, 0) && !slices.ContainsFunc(t.rows[1].cells, whole) {
			return t, lineError(first.line, "the row 0, 1, 2... is ambiguous: it may be data, or column numbers as pandas writes them; delete it, or write 0.0 for 0")
		}
	}
	return t, nil
}

// columnKinds is what the rows say of the columns, before it is known where the data starts.
type columnKinds struct {
	widest  int    // of the rows with a number
	numeric []bool // whether a column has a number in any row
	named   []bool // whether it has a name in one of the widest rows
}

func kindsOf(rows []row) (k columnKinds, err error) {
	for _, r := range rows {
		k.numeric = append(k.numeric, make([]bool, max(len(r.cells)-len(k.numeric), 0))...)
		for i, cell := range r.cells {
			if k.numeric[i] = k.numeric[i] || isNumber(cell); isElision(cell) {
				return k, lineError(r.line, "%w", errElided)
			}
		}
		if r.width() > k.widest && r.hasNumber() {
			k.widest = r.width()
		}
	}
	k.named = make([]bool, len(k.numeric))
	for _, r := range rows {
		if r.width() == k.widest && r.hasNumber() {
			for i, cell := range r.cells {
				k.named[i] = k.named[i] || isLabel(cell)
			}
		}
	}
	return k, nil
}

func dataStart(rows []row) (int, error) {
	k, err := kindsOf(rows)
	if err != nil {
		return 0, err
	}
	start := 0
	for i, r := range rows {
		underHeader := i > 0 && r.follows(rows[i-1]) && rows[i-1].width() >= k.widest && !rows[i-1].hasNumber()
		switch {
		case k.isNamedRow(r) && (underHeader || r.width() == k.widest) && !isNote(rows[i:], k.widest):
			return start, nil
		case r.width() == k.widest && k.hasSpoiltValue(r, underHeader):
			return start, nil
		case !r.hasNumber() && isHeading(r, k.widest, i+1 < len(rows) && rows[i+1].follows(r) && rows[i+1].hasNumber()):
			start = i + 1
		case !hasLabel(r) || r.width() == k.widest && !isNote(rows[i:], k.widest):
			return start, nil
		case r.width() == k.widest || k.hasStrayText(r):
			start = i + 1
		}
	}
	return 0, errNoNumbers
}

// isNamedRow reports whether a row has text, and only in columns of names. Its values may all be missing.
func (k columnKinds) isNamedRow(r row) bool {
	for i, cell := range r.cells {
		if !k.named[i] && isText(cell) {
			return false
		}
	}
	return k.widest > 0 && hasLabel(r)
}

// hasSpoiltValue reports whether a row with a name is data whose value is "#DIV/0!" or "about 0.5".
func (k columnKinds) hasSpoiltValue(r row, underHeader bool) bool {
	return k.widest > 1 && k.named[0] && slices.ContainsFunc(r.cells[1:], func(cell string) bool {
		return isText(cell) && (len(cell) > 1 && spreadsheetError.MatchString(cell) || underHeader && decimalWord.MatchString(cell))
	})
}

func (k columnKinds) hasStrayText(r row) bool {
	for i, cell := range r.cells {
		if k.numeric[i] && !k.named[i] && isText(cell) {
			return true
		}
	}
	return false
}

var decimalWord = regexp.MustCompile(`(^|\s)[-+]?\d+[.,]\d`)

// isHeading reports whether a row without numbers is a title or header, rather than data that is
// missing or malformed, such as "#DIV/0!", "$1.50" or "about 0.5".
func isHeading(r row, widest int, touchesData bool) bool {
	if !slices.ContainsFunc(r.cells, isText) {
		return false
	}
	return r.width() != widest || !touchesData || slices.ContainsFunc(r.cells, func(cell string) bool {
		if spreadsheetError.MatchString(cell) || decimalWord.MatchString(cell) {
			return false
		}
		return cell != "" && (strings.ContainsFunc(cell, unicode.IsLetter) || !strings.ContainsFunc(cell, unicode.IsDigit))
	})
}

// isNote reports whether the first row is like "Rows,128" above a table of two columns, set apart
// from it by a header or a blank line.
func isNote(rows []row, widest int) bool {
	const longestNotes = 20
	for i := 1; widest == 2 && i < min(len(rows), longestNotes); i++ {
		if !hasLabel(rows[i]) {
			setApart := !rows[i].follows(rows[i-1]) || !rows[i-1].hasNumber()
			return setApart && len(rows[i].cells) >= widest && !slices.ContainsFunc(rows[i:], hasLabel)
		}
	}
	return false
}

// countsUp reports whether cells are the integers from first onwards.
func countsUp(cells []string, first int) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(cells) > 0
}

// dataColumns leaves out empty margins, columns of labels, and an unnamed index.
func (t table) dataColumns() []int {
	left, right, shortest := len(t.rows[0].cells), 0, len(t.rows[0].cells)
	labels, others := map[int]bool{}, []bool(nil)
	for _, r := range t.rows {
		shortest = min(shortest, len(r.cells))
		others = append(others, make([]bool, max(len(r.cells)-len(others), 0))...)
		for i, cell := range r.cells {
			if cell != "" {
				left, right = min(left, i), max(right, i+1)
			}
			if others[i] || isMissing(cell) || labels[i] && len(r.cells) < right { // a short row is an error of its own
				continue
			}
			// In a lone row, text among the numbers is more likely a mistake than a label.
			if isLabel(cell) && (len(t.rows) > 1 || i == 0 && (modulePath.MatchString(cell) || !strings.ContainsFunc(cell, unicode.IsDigit))) {
				labels[i] = true
			} else {
				others[i] = true
			}
		}
	}
	if named := t.header.width(); named > 1 && named <= len(t.rows[0].cells) {
		right = max(right, named)
	}
	if right > 1 && t.hasIndex() {
		left = 1
	}
	if right > 1 && nameHeader.MatchString(t.header.first()) && slices.ContainsFunc(t.rows, func(r row) bool { return isLabel(r.cells[0]) }) {
		left = 1
	}
	var columns []int
	for i := left; i < right; i++ {
		if others[i] || !labels[i] || i >= shortest {
			columns = append(columns, i)
		}
	}
	return columns
}

func (t table) hasIndex() bool {
	name := strings.ToLower(t.header.first())
	unnamed := name == "" || name == "unnamed: 0" || name == "index"
	shifted := len(t.header.cells) > 1 && len(t.header.cells) == t.rows[0].width()-1
	if t.header.cells == nil || !unnamed && !shifted {
		return false
	}
	index := make([]string, len(t.rows))
	for i, r := range t.rows {
		index[i] = r.cells[0]
	}
	return countsUp(index, 0) || countsUp(index, 1)
}

func (t table) values(columns []int) ([]float32, error) {
	if len(columns) == 0 {
		return nil, errNoNumbers
	}
	numbers, err := chooseNotation(t.rows)
	if err != nil {
		return nil, err
	}
	var values []float32
	for _, r := range t.rows {
		for _, column := range columns {
			if column >= len(r.cells) {
				return nil, t.ragged(r)
			}
			cell := r.cells[column]
			value, ok := numbers.parse(cell)
			switch {
			case ok:
			case isMissing(cell):
				value = nan
			case isNumber(cell):
				return nil, lineError(r.line, "%s is ambiguous: the file mixes decimal points and decimal commas", quote(cell))
			default:
				return nil, lineError(r.line, "%s in column %d is not a number", quote(cell), column+1)
			}
			values = append(values, value)
		}
	}
	return values, nil
}

func (t table) ragged(short row) error {
	long := slices.MaxFunc(t.rows, func(a, b row) int { return len(a.cells) - len(b.cells) })
	return lineError(short.line, "the rows are ragged: this one ends after column %d, but line %d has %d columns", len(short.cells), long.line, len(long.cells))
}
