package numtext

import (
	"regexp"
	"slices"
	"strings"
)

// Besides real characters, a separator may be any run of blanks, or nothing: a single column.
const (
	blanks    = ' '
	oneColumn = '\n'
)

const digits = "0123456789"

// separators are in the order that settles a tie: "1,5;2,5" is two numbers.
var separators = []byte{'\t', ';', '|', ',', blanks}

// row is a record that is not blank, cut into trimmed cells. It runs from line to lastLine.
type row struct {
	line, lastLine int
	text           string
	cells          []string
}

// follows reports whether no blank line parts r from the row above.
func (r row) follows(above row) bool { return r.line == above.lastLine+1 }

// breakInCell stands for a line break inside quotes. It is white space, and ends no row.
const breakInCell = "\u2028"

// joinQuotedLines puts each record on one line. A quote opens a cell only at its start, and closes
// it only at its end, so 5" is plain text.
func joinQuotedLines(text string) string {
	const edges = "\n\t;|, "
	var joined strings.Builder
	from := 0
	for i := 0; i < len(text); i++ {
		if lineStart := i == 0 || text[i-1] == '\n'; lineStart && text[i] == '#' {
			i += max(strings.IndexByte(text[i:], '\n'), 0) // a comment, whatever quotes it has
		} else if text[i] == '"' && (lineStart || strings.IndexByte(edges, text[i-1]) >= 0) {
			end := closingQuote(text, i)
			if end < 0 {
				break
			}
			if end+1 == len(text) || strings.IndexByte(edges, text[end+1]) >= 0 {
				joined.WriteString(text[from:i])
				joined.WriteString(strings.ReplaceAll(text[i:end], "\n", breakInCell))
				from, i = end, end
			} else {
				i = end - 1
			}
		}
	}
	return joined.String() + text[from:]
}

// closingQuote passes over doubled quotes. It returns -1 if the cell never closes.
func closingQuote(text string, opening int) int {
	for i := opening + 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return -1
}

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t ;|,])"?[,; ]*$`)
	integerPair   = regexp.MustCompile(`^[-+]?\d+(,\d+([eE][-+]?\d+)?)?$`)
	surelyDecimal = regexp.MustCompile(`^-0,|,0\d|^[^,]*$|[eE]`)
	spacedPairs   = regexp.MustCompile(`^[-+]?\d+,\d+(, +[-+]?\d+,\d+)+$`)
)

func splitRows(text string) ([]row, error) {
	rows := make([]row, 0, strings.Count(text, "\n")+1)
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		if number++; strings.TrimSpace(line) != "" {
			r := row{line: number, lastLine: number + strings.Count(line, breakInCell), text: line}
			rows, number = append(rows, r), r.lastLine
		}
	}
	if len(rows) == 0 {
		return nil, errNoNumbers
	}
	var separator byte
	var err error
	if declared := separatorLine.FindStringSubmatch(rows[0].text); declared != nil {
		separator, rows = declared[1][0], rows[1:]
	} else if separator, err = chooseSeparator(rows); err != nil {
		return nil, err
	}
	if separator != blanks && strings.Count(text, string(separator)) > maxValues {
		return nil, errTooMany
	}
	room := maxValues
	for i := range rows {
		rows[i].cells = split(rows[i].text, separator, room+1)
		if room -= len(rows[i].cells); room < 0 {
			return nil, errTooMany
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return r.width() == 0 }), nil
}

// split cuts a line into at most limit cells at the separators outside quotes.
func split(line string, separator byte, limit int) []string {
	var cells []string
	start, quoted, paired := 0, false, strings.Count(line, `"`)%2 == 0
	for i := 0; i <= len(line) && len(cells) < limit; i++ {
		if i < len(line) {
			quoted = quoted != (line[i] == '"' && paired)
			if cuts := line[i] == separator || separator == blanks && line[i] == '\t'; quoted || !cuts {
				continue
			}
		}
		if cell := strings.TrimSpace(line[start:i]); cell != "" || separator != blanks {
			cells = append(cells, strings.TrimSpace(strings.Trim(cell, `"`)))
		}
		start = i + 1
	}
	return cells
}

// chooseSeparator takes the one that cuts the last rows, which are data, most cleanly into numbers.
func chooseSeparator(rows []row) (byte, error) {
	const sampleRows = 200
	var sample, named, bare []row // the last rows with a digit; those that start with a name, and the others
	for i := len(rows) - 1; i >= 0 && len(sample) < sampleRows; i-- {
		if r := rows[i]; strings.ContainsAny(r.text, digits) {
			if sample = append(sample, r); startsAsName(strings.TrimLeft(r.text, `" `)) {
				named = append(named, r)
			} else {
				bare = append(bare, r)
			}
		}
	}
	best, _ := cleanestSeparator(bare) // The title "Layer 3" is no sign that blanks separate.
	ofNamed, numbers := cleanestSeparator(named)
	switch {
	case len(named) > 0 && named[0].line == sample[0].line:
		best, _ = cleanestSeparator(sample)
	case best == oneColumn && numbers > len(bare): // The names are a column, and the last row is short.
		best = ofNamed
	}
	if best == ',' || best == blanks && headsCommas(rows[0], sample) {
		return commaOrColumn(rows)
	}
	return best, nil
}

// headsCommas reports whether a header like "name,bits" fits every row, so that "layer 3,4" is not 3.4.
func headsCommas(header row, rows []row) bool {
	width := func(r row) int { return len(split(r.text, ',', maxValues)) }
	columns := width(header)
	return columns > 1 && !strings.ContainsAny(header.text, digits) && !strings.Contains(header.text, ", ") &&
		!slices.ContainsFunc(rows, func(r row) bool { return width(r) != columns })
}

// cleanestSeparator also returns how many numbers it cuts the rows into.
func cleanestSeparator(rows []row) (best byte, numbers int) {
	const sampleCells = 200
	best, bestScore := oneColumn, 0.0
	for _, separator := range separators {
		score, count := 0.0, 0
		for _, r := range rows {
			share, n := cleanness(split(r.text, separator, sampleCells), separator != ',' && separator != blanks)
			score, count = score+share, count+n
		}
		if score > bestScore {
			best, bestScore, numbers = separator, score, count
		}
	}
	return best, numbers
}

// cleanness is the share of the digits that fall in cells that are numbers, for two cells or more.
// The digits of a name, as in "layer 3", are left out if the separator is one that nothing else explains.
func cleanness(cells []string, sure bool) (share float64, numbers int) {
	inNumbers, all := 0, 0
	for _, cell := range cells {
		if sure && isLabel(cell) && !decimalWord.MatchString(cell) {
			continue
		}
		n := 0
		for _, c := range []byte(cell) {
			if c >= '0' && c <= '9' {
				n++
			}
		}
		if all += n; isNumber(cell) {
			inNumbers, numbers = inNumbers+n, numbers+1
		}
	}
	switch {
	case len(cells) < 2:
		return 0, 0
	case all == 0: // a name, and missing values
		return 1, 0
	}
	return float64(inNumbers) / float64(all), numbers
}

// commaOrColumn tells two columns of integers from one column with decimal commas.
func commaOrColumn(rows []row) (byte, error) {
	if last := rows[len(rows)-1]; spacedPairs.MatchString(strings.TrimSpace(last.text)) {
		return 0, lineError(last.line, "%s is ambiguous: commas may mark decimals as well as separate; separate the numbers with semicolons", quote(last.text))
	}
	first, decimal := len(rows), false
	for ; first > 0 && integerPair.MatchString(strings.TrimSpace(rows[first-1].text)); first-- {
		decimal = decimal || surelyDecimal.MatchString(strings.TrimSpace(rows[first-1].text))
	}
	if first == len(rows) {
		return ',', nil
	}
	if first > 0 {
		above := rows[first-1]
		if cells := split(above.text, ',', 3); len(cells) > 1 {
			return ',', nil
		}
		decimal = decimal || rows[first].follows(above) // A header of one cell.
	}
	if decimal {
		return oneColumn, nil
	}
	return 0, lineError(rows[first].line, `%s is ambiguous: it may be two integers, or one number with a decimal comma; add the first line "sep=," for two, or "sep=;" for one`, quote(rows[first].text))
}
