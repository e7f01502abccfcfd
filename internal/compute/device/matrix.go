package device

// Matrix is rows of float32 on a device. Stride, the values from one row to the
// next, lets it be a window of a wider matrix.
type Matrix struct {
	Data               Buffer // from its first value to its last
	Rows, Cols, Stride int
}

// NewMatrix lays a matrix over the start of b.
func NewMatrix(b Buffer, rows, cols int) Matrix {
	return Matrix{b.Slice(0, 4*rows*cols), rows, cols, cols}
}

// Window returns a part of m that is not empty.
func (m Matrix) Window(row, rows, col, cols int) Matrix {
	return Matrix{m.Data.Slice(4*(row*m.Stride+col), 4*((rows-1)*m.Stride+cols)), rows, cols, m.Stride}
}

// Row returns a row of a matrix on the CPU.
func (m Matrix) Row(i int) []float32 { return View[float32](m.Data)[i*m.Stride:][:m.Cols] }

// MatrixKernels are the layers of a transformer, and what layer-wise methods need.
//
// Unlike the other kernels they may fuse multiply-adds and order their sums as
// they like, so devices agree only within float32 error. One device repeats its
// results exactly, whatever its number of threads. Nothing is empty, and an
// output overlaps no input unless a comment allows it.
type MatrixKernels interface {
	MatMul(l Linear) error
	// Transpose writes y = xᵀ.
	Transpose(y, x Matrix) error
	// Gather copies the rows of table that the int32 indices name to y, or adds them to it.
	Gather(y, table Matrix, indices Buffer, add bool) error
	// ScaleColumns writes y[i][j] = x[i][j]*factors[j]. y may be x.
	ScaleColumns(y, x Matrix, factors Buffer) error
	// Hadamard multiplies each run of size values in a row by Sylvester's matrix
	// over √size, in place. size is a power of two, at most 1024, that divides x.Cols.
	Hadamard(x Matrix, size int) error

	Normalize(n Norm) error
	Activate(a Activation) error
	Rope(r Rope) error
	Attend(a Attention) error

	// SumColumns describes each column of x, or of x - minus if that is present.
	SumColumns(dst []ColumnSums, x, minus Matrix) error
	// Score compares two models' logits, a row a token. targets holds each row's true token as int32.
	Score(dst []TokenScore, reference, logits Matrix, targets Buffer) error
}

// Linear is Y = Alpha * X·Wᵀ + Bias, with W as [out, in].
type Linear struct {
	Y, X, W Matrix
	Alpha   float32
	Bias    Buffer // optional: one value a column of Y
	Add     bool   // the product is added to Y
}

// Norm is RMS normalization of each row, or with Center layer normalization:
//
//	Y = (X - mean) / sqrt(mean((X - mean)²) + Epsilon) * Weight + Bias
type Norm struct {
	Y, X         Matrix // Y may be X
	Weight, Bias Buffer // Bias is optional
	Epsilon      float32
	Center       bool // without it the mean is taken as 0
}

// Function is a nonlinearity.
type Function int32

// The functions. The CUDA kernel uses the same numbers.
const (
	SiLU     Function = iota // x * sigmoid(x)
	GELUTanh                 // x/2 * (1 + tanh(√(2/π) * (x + 0.044715x³)))
)

// Activation is X = Function(X) * Times, in place.
type Activation struct {
	X, Times Matrix // Times is optional
	Function Function
}

// Rope turns the values i and i + HeadSize/2 of every head by their position's
// angle, in place, as Hugging Face's rotary embedding does.
type Rope struct {
	X Matrix
	// Angles has HeadSize columns: the cosines, then the sines. Row r of X takes row r % Angles.Rows.
	Angles Matrix
}

// Attention is causal softmax(Q·Kᵀ/√HeadSize)·V, for each head of each sequence.
//
// Every matrix holds Sequences runs of rows, of equal length. A sequence's queries
// are at its last positions, so K and V may be a cache that is longer than Q.
// If they have fewer heads than Q, consecutive query heads share one.
type Attention struct {
	Y, Q, K, V Matrix
	HeadSize   int // at most MaxHeadSize
	Sequences  int
}

// MaxHeadSize bounds what the attention kernels keep on chip.
const MaxHeadSize = 256

// ColumnSums are Σ|x|, Σx² and max|x| over a column.
type ColumnSums struct{ Abs, Squares, Peak float64 }

// TokenScore compares two predictions of one token. Index 0 is the reference's.
type TokenScore struct {
	Loss [2]float64 // -ln p(target)
	KL   float64    // KL(reference ‖ other), in nats, accurate when it is tiny too
	Top  [2]int32   // the first likeliest token
}
