package ptq

import (
	"cmp"
	"context"

	"github.com/quantscope/quantscope/internal/checkpoint"
	"github.com/quantscope/quantscope/internal/compute"
	"github.com/quantscope/quantscope/internal/compute/cpu"
	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/internal/compute/formula"
	"github.com/quantscope/quantscope/internal/job"
)

// blockColumns are taken one by one on the host, between matrix products on the device.
const blockColumns = 32

// gptq quantizes w in place, as in Frantar et al., 2023. It rounds one column at a
// time, and pushes the error onto the columns that remain, in the shares that
// best undo it in the output. With H⁻¹ = Uᵀ·U:
//
//	e = (W[:, j] - round(W[:, j])) / U[j, j]
//	W[:, j:] -= e · U[j, j:]
//
// Each scale is chosen first, from the float weight. So the groups stay
// consecutive in any order of columns, and the result is stored as a rounded one is.
func (r *Rounder) gptq(ctx context.Context, w device.Matrix, c checkpoint.Choice, h *hessian, unfinished int) error {
	levels, err := r.Levels(w, c)
	memory := compute.NewArena(r.device)
	defer memory.Free()
	back := make([]int32, w.Cols)
	for place, column := range h.order {
		back[column] = int32(place)
	}
	order, unorder := memory.Upload(device.Bytes(h.order), 1).Data, memory.Upload(device.Bytes(back), 1).Data
	transposed, columns, onDevice := memory.Matrix(w.Cols, w.Rows), memory.Matrix(w.Cols, w.Rows), memory.Matrix(w.Rows, blockColumns)
	if err = cmp.Or(err, memory.Err); err != nil {
		return err
	}
	err = cmp.Or(r.kernels.Transpose(transposed, w), r.kernels.Gather(columns, transposed, order, false))

	end, pushed := w.Cols-unfinished, make([]float32, w.Rows*blockColumns)
	for first := 0; err == nil && first < end; first += blockColumns {
		n := min(blockColumns, w.Cols-first)
		block := columns.Window(first, n, 0, w.Rows)
		rows, errRows := r.downloadTransposed(block)
		u, errU := r.downloadTransposed(h.lower.Window(first, n, first, n))
		if err = cmp.Or(errRows, errU, job.Step(ctx, first, end)); err != nil {
			break
		}
		cpu.ParallelFor(w.Rows, func(i int) { // no row's errors reach another
			row, e := rows[i*n:][:n], pushed[i*blockColumns:][:n]
			clear(e)
			for j := range min(n, end-first) {
				rounded := levels.Nearest(i*w.Cols+int(h.order[first+j]), row[j])
				if formula.Finite(row[j]) {
					e[j] = (row[j] - rounded) / u[j*n+j]
				}
				row[j] = rounded
				push(row[j+1:], e[j], u[j*n+j+1:])
			}
		})
		err = r.uploadTransposed(block, rows)
		// The columns past the block take all of its errors at once.
		if rest := w.Cols - first - n; rest > 0 {
			err = cmp.Or(err, r.kernels.Upload(onDevice.Data, device.Bytes(pushed)), r.kernels.MatMul(device.Linear{
				Y: columns.Window(first+n, rest, 0, w.Rows), X: h.lower.Window(first+n, rest, first, n), W: onDevice, Alpha: -1, Add: true,
			}))
		}
	}
	return cmp.Or(err, r.kernels.Gather(transposed, columns, unorder, false), r.kernels.Transpose(w, transposed))
}

func push(row []float32, e float32, shares []float32) {
	for k, share := range shares[:len(row)] {
		row[k] -= e * share
	}
}
