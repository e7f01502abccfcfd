package checkpointcmd

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/checkpoint/role"
	"github.com/quantscope/quantscope/internal/cli/output"
	"github.com/quantscope/quantscope/internal/feature/model"
	"github.com/quantscope/quantscope/internal/numfmt"
	"github.com/quantscope/quantscope/internal/safetext"
)

// asStored is the choice for a tensor that nothing smaller serves.
const asStored = "as stored"

type reportJSON struct {
	Backend      string           `json:"backend"`
	Device       string           `json:"device"`
	Quantization string           `json:"quantization"`
	Method       string           `json:"method,omitempty"`
	MinSQNR      *float64         `json:"min_sqnr_db,omitempty"`
	Tensors      []tensorJSON     `json:"tensors"`
	Skipped      []skippedJSON    `json:"skipped"`
	Total        totalJSON        `json:"total"`
	Roles        checkpoint.Scope `json:"roles"`
	Notes        []string         `json:"notes"`
	Quantizers   []quantizerJSON  `json:"quantizers,omitempty"`
}

type tensorJSON struct {
	Name           string         `json:"name"`
	DType          string         `json:"dtype"`
	Shape          []int          `json:"shape"`
	Min            output.Float32 `json:"min"`
	Max            output.Float32 `json:"max"`
	MSE            output.Float64 `json:"mse"`
	SQNR           output.Float64 `json:"sqnr_db"`
	Median         output.Float64 `json:"median_row_sqnr_db"`
	Clipped        output.Float64 `json:"clipped"`
	Flushed        output.Float64 `json:"flushed"`
	NonFinite      int            `json:"non_finite"`
	Rows           int            `json:"rows"`
	Wiped          int            `json:"wiped_rows"`
	OutlierRatio   output.Float64 `json:"outlier_ratio"`
	BitsPerValue   output.Float64 `json:"bits_per_value"`
	Bytes          int64          `json:"bytes"`
	QuantizedBytes int64          `json:"quantized_bytes"`
	Note           string         `json:"note,omitempty"`
	Cheapest       *pickJSON      `json:"cheapest,omitempty"`
	CheapestRow    *pickJSON      `json:"cheapest_median_row,omitempty"`
	Role           role.Role      `json:"role"`
	InModel        bool           `json:"in_model"`
	TiedTo         string         `json:"tied_to,omitempty"`
	Stored         string         `json:"stored"`
	StoredBits     output.Float64 `json:"stored_bits_per_value"`
	*OutputJSON
}

type pickJSON struct {
	Choice       string          `json:"choice"`
	BitsPerValue output.Float64  `json:"bits_per_value"`
	Bytes        int64           `json:"bytes"`
	SQNR         *output.Float64 `json:"sqnr_db"`
	Median       *output.Float64 `json:"median_row_sqnr_db"`
}

type skippedJSON struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type totalJSON struct {
	Values         int            `json:"values"`
	Bytes          int64          `json:"bytes"`
	QuantizedBytes int64          `json:"quantized_bytes"`
	BitsPerValue   output.Float64 `json:"bits_per_value"`
	Wiped          int            `json:"wiped_rows"`
	Cheapest       int64          `json:"cheapest_bytes,omitempty"`
	CheapestRow    int64          `json:"cheapest_median_row_bytes,omitempty"`
}

func (f *findings) asJSON() reportJSON {
	total := checkpoint.Sum(f.tensors)
	j := reportJSON{
		Backend: f.Device.Backend(), Device: f.Device.String(), Quantization: f.settings.Describe(), Method: f.method(),
		Roles: f.display.Roles, Notes: f.warnings(), Tensors: f.tensorsJSON(), Skipped: []skippedJSON{},
		Total: totalJSON{
			total.Values, total.Bytes, total.QuantizedBytes, output.Float64(total.BitsPerValue()), total.Wiped, total.Cheapest, total.CheapestByRow,
		},
		Quantizers: f.quantizers.asJSON(),
	}
	if f.Target != nil {
		j.MinSQNR = &f.Target.SQNR
	}
	for _, t := range f.skipped {
		j.Skipped = append(j.Skipped, skippedJSON(t))
	}
	return j
}

// tensorsJSON has every line that was measured, in the scope or not.
func (f *findings) tensorsJSON() []tensorJSON {
	setApart, all := map[*checkpoint.Tensor]bool{}, []tensorJSON{}
	for _, t := range f.rest {
		setApart[t] = t.Role == role.Codes
	}
	for _, t := range f.lines {
		if t.Measured {
			j := tensorJSONOf(t, !setApart[t])
			if f.outputs.Known > 0 {
				j.OutputJSON = OutputJSONOf(t.Output)
			}
			all = append(all, j)
		}
	}
	return all
}

func tensorJSONOf(t *checkpoint.Tensor, scored bool) tensorJSON {
	j := tensorJSON{
		Name: t.Name, DType: t.DType, Shape: t.Shape, Min: output.Float32(t.Min), Max: output.Float32(t.Max),
		MSE: output.Float64(t.MSE), SQNR: output.Float64(t.SQNR), Median: output.Float64(t.Median),
		Clipped: output.Float64(t.Clipped), Flushed: output.Float64(t.Flushed), NonFinite: t.NonFinite, Rows: t.Rows, Wiped: t.Wiped,
		OutlierRatio: output.Float64(t.OutlierRatio()), BitsPerValue: output.Float64(t.BitsPerValue),
		Bytes: t.Bytes, QuantizedBytes: t.QuantizedBytes(), Note: model.NoteOn(t, scored),
		Role: t.Role, InModel: t.InModel, TiedTo: t.SameAs, Stored: t.StoredAs(), StoredBits: output.Float64(t.StoredBits()),
	}
	if none := output.Float64(math.NaN()); !scored {
		j.MSE, j.SQNR, j.Median = none, none, none
	}
	if t.Cheapest != nil {
		j.Cheapest, j.CheapestRow = pickJSONOf(t, t.Cheapest.Overall), pickJSONOf(t, t.Cheapest.MedianRow)
	}
	return j
}

func pickJSONOf(t *checkpoint.Tensor, p checkpoint.Pick) *pickJSON {
	if p.Trial == nil {
		return &pickJSON{Choice: asStored, BitsPerValue: output.Float64(8*p.Bytes) / output.Float64(t.Len()), Bytes: p.Bytes}
	}
	return &pickJSON{p.String(), output.Float64(p.BitsPerValue), p.Bytes, new(output.Float64(p.SQNR)), new(output.Float64(p.Median))}
}

// writeCSV has a line for a skipped tensor too, with the reason in its note. Released columns keep their places.
func (f *findings) writeCSV(to io.Writer) error {
	header := strings.Fields("name dtype shape min max mse sqnr_db median_row_sqnr_db clipped flushed non_finite rows wiped_rows " +
		"outlier_ratio bits_per_value bytes quantized_bytes")
	if f.Target != nil {
		header = append(header, "cheapest", "cheapest_bytes", "cheapest_median_row", "cheapest_median_row_bytes")
	}
	header = append(header, "note", "role", "in_model", "tied_to", "stored", "stored_bits_per_value")
	if f.outputs.Known > 0 {
		header = append(header, "output_sqnr_db", "rtn_output_sqnr_db", "output_samples", "output_note")
	}
	records := [][]string{header}
	for _, j := range f.tensorsJSON() {
		record := []string{safetext.CSVCell(j.Name), j.DType, strings.ReplaceAll(numfmt.Shape(j.Shape), "×", "x")}
		for _, number := range []any{
			j.Min, j.Max, j.MSE, j.SQNR, j.Median, j.Clipped, j.Flushed, j.NonFinite, j.Rows, j.Wiped, j.OutlierRatio, j.BitsPerValue, j.Bytes, j.QuantizedBytes,
		} {
			record = append(record, csvNumber(number))
		}
		if f.Target != nil {
			record = append(record, j.Cheapest.Choice, csvNumber(j.Cheapest.Bytes), j.CheapestRow.Choice, csvNumber(j.CheapestRow.Bytes))
		}
		record = append(record,
			safetext.CSVCell(j.Note), string(j.Role), csvNumber(j.InModel), safetext.CSVCell(j.TiedTo), safetext.CSVCell(j.Stored), csvNumber(j.StoredBits))
		if j.OutputJSON != nil {
			record = append(record, csvNumber(j.OutputSQNR), csvNumber(j.RoundedSQNR), csvNumber(j.OutputSamples), safetext.CSVCell(j.OutputNote))
		}
		records = append(records, record)
	}
	for _, t := range f.skipped {
		record := make([]string, len(records[0]))
		record[0], record[slices.Index(header, "note")] = safetext.CSVCell(t.Name), safetext.CSVCell("skipped: "+t.Reason)
		records = append(records, record)
	}
	return csv.NewWriter(to).WriteAll(records)
}

// csvNumber leaves the cell empty where JSON has null.
func csvNumber(number any) string {
	text, _ := json.Marshal(number)
	return strings.TrimPrefix(string(text), "null")
}
