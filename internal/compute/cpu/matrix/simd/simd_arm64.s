//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks most of NEON's float arithmetic, so these macros encode it. They take registers by number.
#define VECTOR(code, d, a, b) WORD $(code | (b)<<16 | (a)<<5 | (d))
#define ZERO(d) VECTOR(0x4f000400, d, 0, 0)          // movi
#define PLUS(d, a, b) VECTOR(0x4e20d400, d, a, b)    // fadd
#define MINUS(d, a, b) VECTOR(0x4ea0d400, d, a, b)   // fsub
#define TIMES(d, a, b) VECTOR(0x6e20dc00, d, a, b)   // fmul
#define OVER(d, a, b) VECTOR(0x6e20fc00, d, a, b)    // fdiv
#define MAX(d, a, b) VECTOR(0x4e20f400, d, a, b)     // fmax
#define MIN(d, a, b) VECTOR(0x4ea0f400, d, a, b)     // fmin
#define FMA(d, a, b) VECTOR(0x4e20cc00, d, a, b)     // fmla
#define FMS(d, a, b) VECTOR(0x4ea0cc00, d, a, b)     // fmls
#define LESS(d, a, b) VECTOR(0x6ea0e400, d, b, a)    // fcmgt
#define SELECT(d, a, b) VECTOR(0x6e601c00, d, a, b)  // bsl
#define TO_EXPONENT(d) VECTOR(0x4f375400, d, d, 0)   // shl #23
#define DUPLICATE(d) VECTOR(0x4e040400, d, d, 0)     // dup of lane 0
#define ADD_PAIRS(d) VECTOR(0x6e20d400, d, d, d)     // faddp
#define MAX_PAIRS(d) VECTOR(0x6e20f400, d, d, d)     // fmaxp

#define BYTES(field, r) MOVD field(R0), r; LSL $2, r

// A row that the tile lacks repeats the one before it, and is not stored.
#define NEXT_ROW(n, last, next) ADD R2, last, next; CMP $n, R1; CSEL LE, last, next, next

// A row's sums are the four registers from s on.
#define ZERO4(s) ZERO(s); ZERO(s+1); ZERO(s+2); ZERO(s+3)
#define ROW(a, s) VLD1R.P 4(a), [V4.S4]; FMA(s, 0, 4); FMA(s+1, 1, 4); FMA(s+2, 2, 4); FMA(s+3, 3, 4)

// Alpha is in V4, and R12 points to the bias.
#define STORE_ROW(s) \
	VLD1.P (R10)(R11), [V0.S4, V1.S4, V2.S4, V3.S4]; \
	FMA(0, s, 4); FMA(1, s+1, 4); FMA(2, s+2, 4); FMA(3, s+3, 4); \
	VLD1 (R12), [V8.S4, V9.S4, V10.S4, V11.S4]; \
	PLUS(0, 0, 8); PLUS(1, 1, 9); PLUS(2, 2, 10); PLUS(3, 3, 11); \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R8)(R9); \
	SUB $1, R1; \
	CBZ R1, done

TEXT ·vectorTile(SB), NOSPLIT, $0-8
	MOVD t+0(FP), R0
	MOVD Tile_Rows(R0), R1
	BYTES(Tile_AStride, R2)
	MOVD Tile_A(R0), R8
	NEXT_ROW(1, R8, R9); NEXT_ROW(2, R9, R10); NEXT_ROW(3, R10, R11); NEXT_ROW(4, R11, R12); NEXT_ROW(5, R12, R13)
	MOVD Tile_B(R0), R3
	BYTES(Tile_BStride, R4)
	MOVD Tile_Depth(R0), R5
	ZERO4(8); ZERO4(12); ZERO4(16); ZERO4(20); ZERO4(24); ZERO4(28)

step:
	VLD1.P (R3)(R4), [V0.S4, V1.S4, V2.S4, V3.S4]
	ROW(R8, 8); ROW(R9, 12); ROW(R10, 16); ROW(R11, 20); ROW(R12, 24); ROW(R13, 28)
	SUBS   $1, R5
	BNE    step

	MOVD  Tile_C(R0), R8
	BYTES(Tile_CStride, R9)
	MOVD  Tile_Old(R0), R10
	BYTES(Tile_OldStride, R11)
	MOVD  Tile_Bias(R0), R12
	FMOVS Tile_Alpha(R0), F4
	DUPLICATE(4)
	STORE_ROW(8); STORE_ROW(12); STORE_ROW(16); STORE_ROW(20); STORE_ROW(24); STORE_ROW(28)

done:
	RET

#define DOT_STEP(w, s) VLD1.P 64(w), [V4.S4, V5.S4, V6.S4, V7.S4]; FMA(s, 0, 4); FMA(s+1, 1, 5); FMA(s+2, 2, 6); FMA(s+3, 3, 7)

// Halves are folded as on amd64, so that both give the same bits.
#define DOT_END(w, s) \
	PLUS(0, s, s+2); PLUS(1, s+1, s+3); PLUS(0, 0, 1); \
	VEXT $8, V0.B16, V0.B16, V1.B16; PLUS(0, 0, 1); ADD_PAIRS(0); \
	FMOVS F0, (R6); ADD R2<<2, R6; ADD R3<<2, w

// R8 to R11 each walk down a quarter of w, of R2 rows. R3 is the gap between rows.
TEXT ·vectorDots(SB), NOSPLIT, $0-80
	MOVD y_base+0(FP), R0
	MOVD y_len+8(FP), R2
	MOVD x_len+32(FP), R7
	MOVD w_base+48(FP), R8
	MOVD stride+72(FP), R3
	LSR  $2, R2
	MOVD R2, R1
	MUL  R2, R3, R4
	ADD  R4<<2, R8, R9
	ADD  R4<<2, R9, R10
	ADD  R4<<2, R10, R11
	SUB  R7, R3

row:
	MOVD x_base+24(FP), R4
	MOVD R7, R5
	ZERO4(8); ZERO4(12); ZERO4(16); ZERO4(20)

step:
	VLD1.P 64(R4), [V0.S4, V1.S4, V2.S4, V3.S4]
	DOT_STEP(R8, 8); DOT_STEP(R9, 12); DOT_STEP(R10, 16); DOT_STEP(R11, 20)
	SUBS   $16, R5
	BGT    step

	MOVD R0, R6
	DOT_END(R8, 8); DOT_END(R9, 12); DOT_END(R10, 16); DOT_END(R11, 20)
	ADD  $4, R0
	SUBS $1, R1
	BNE  row
	RET

// A load of one lane in each of four registers puts four columns of a row in their places.
#define COLUMNS(lane, first) VECTOR(0x0de0a000 | (lane>>1)<<30 | (lane&1)<<12, first, 5, 3) // ld4 {…}[lane], [R5], R3
#define FOUR_ROWS(first) COLUMNS(0, first); COLUMNS(1, first); COLUMNS(2, first); COLUMNS(3, first)
#define STORE_COLUMN(top, bottom) FSTPQ (top, bottom), (R0); ADD R2<<2, R0

TEXT ·vectorTranspose(SB), NOSPLIT, $0-72
	MOVD y_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD yStride+48(FP), R2
	MOVD xStride+56(FP), R3
	MOVD cols+64(FP), R4
	LSL  $2, R3

step:
	MOVD R1, R5
	FOUR_ROWS(0); FOUR_ROWS(4)
	STORE_COLUMN(F0, F4); STORE_COLUMN(F1, F5); STORE_COLUMN(F2, F6); STORE_COLUMN(F3, F7)
	ADD  $16, R1
	SUBS $4, R4
	BGT  step
	RET

// The other instructions of rows.h. R0 is the position, R1 the end, and R2 points to the constants.
#define v0 0
#define v1 1
#define v2 2
#define v3 3
#define v4 4
#define v5 5
#define v6 6
#define v7 7
#define v8 8
#define v9 9
#define v10 10
#define v11 11
#define v12 12
#define p0 8
#define p1 9
#define p2 10
#define p3 11

#define POINTER(arg, p) MOVD arg, R(p)
#define SPLAT(arg, v) FMOVS arg, F(v); DUPLICATE(v)
#define CONSTANT(i, v) FMOVQ (16*i)(R2), F(v)
#define START(length) MOVD length, R1; LSL $2, R1; MOVD $0, R0; MOVD $·constantVectors(SB), R2
#define LOAD(p, v) VECTOR(0x3ce06800, v, p, 0)  // ldr
#define STORE(v, p) VECTOR(0x3ca06800, v, p, 0) // str
#define NEXT(label) ADD $16, R0; CMP R1, R0; BLT label
#define SUM_OF_LANES(result) ADD_PAIRS(0); ADD_PAIRS(0); FMOVS F0, result
#define MAX_OF_LANES(result) MAX_PAIRS(0); MAX_PAIRS(0); FMOVS F0, result
#define RETURN RET

#include "rows.h"
