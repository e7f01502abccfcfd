//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define BYTES(field, r) MOVQ field(DI), r; SHLQ $2, r

// A row that the tile lacks repeats the one before it, and is not stored.
#define NEXT_ROW(n, last, next) LEAQ (last)(AX*1), next; CMPQ CX, $n; CMOVQLE last, next

// R8 to R13 point past the rows of A, and CX counts up to 0. SI walks down B, by DX.
#define START_TILE \
	MOVQ Tile_Rows(DI), CX; \
	BYTES(Tile_AStride, AX); \
	MOVQ Tile_Depth(DI), BX; \
	MOVQ Tile_A(DI), R8; \
	LEAQ (R8)(BX*4), R8; \
	NEXT_ROW(1, R8, R9); \
	NEXT_ROW(2, R9, R10); \
	NEXT_ROW(3, R10, R11); \
	NEXT_ROW(4, R11, R12); \
	NEXT_ROW(5, R12, R13); \
	MOVQ BX, CX; \
	NEGQ CX; \
	MOVQ Tile_B(DI), SI; \
	BYTES(Tile_BStride, DX)

// R8 walks down C by R9, and R10 down Old by R11, for CX rows. SI is the bias.
#define START_STORE \
	MOVQ Tile_C(DI), R8; \
	BYTES(Tile_CStride, R9); \
	MOVQ Tile_Old(DI), R10; \
	BYTES(Tile_OldStride, R11); \
	MOVQ Tile_Bias(DI), SI; \
	MOVQ Tile_Rows(DI), CX

#define STORE_SUM(at, alpha, s) VFMADD213PS at(R10), alpha, s; VADDPS at(SI), s, s; VMOVUPS s, at(R8)
#define ROW_STORED ADDQ R9, R8; ADDQ R11, R10; DECQ CX; JZ done

#define ZERO2(a, b) VXORPS a, a, a; VXORPS b, b, b
#define ROW2(a, s0, s1) VBROADCASTSS (a)(CX*4), Y14; VFMADD231PS Y12, Y14, s0; VFMADD231PS Y13, Y14, s1
#define STORE2(s0, s1) STORE_SUM(0, Y14, s0); STORE_SUM(32, Y14, s1); ROW_STORED

TEXT ·vectorTile(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START_TILE
	ZERO2(Y0, Y1); ZERO2(Y2, Y3); ZERO2(Y4, Y5); ZERO2(Y6, Y7); ZERO2(Y8, Y9); ZERO2(Y10, Y11)
	PCALIGN $64

step:
	VMOVUPS (SI), Y12
	VMOVUPS 32(SI), Y13
	ROW2(R8, Y0, Y1); ROW2(R9, Y2, Y3); ROW2(R10, Y4, Y5); ROW2(R11, Y6, Y7); ROW2(R12, Y8, Y9); ROW2(R13, Y10, Y11)
	ADDQ    DX, SI
	INCQ    CX
	JNZ     step

	START_STORE
	VBROADCASTSS Tile_Alpha(DI), Y14
	STORE2(Y0, Y1); STORE2(Y2, Y3); STORE2(Y4, Y5); STORE2(Y6, Y7); STORE2(Y8, Y9); STORE2(Y10, Y11)

done:
	VZEROUPPER
	RET

#define ZERO4(a, b, c, d) VPXORD a, a, a; VPXORD b, b, b; VPXORD c, c, c; VPXORD d, d, d
#define ROW4(a, s0, s1, s2, s3) \
	VBROADCASTSS (a)(CX*4), Z28; \
	VFMADD231PS Z24, Z28, s0; VFMADD231PS Z25, Z28, s1; VFMADD231PS Z26, Z28, s2; VFMADD231PS Z27, Z28, s3
#define STORE4(s0, s1, s2, s3) STORE_SUM(0, Z28, s0); STORE_SUM(64, Z28, s1); STORE_SUM(128, Z28, s2); STORE_SUM(192, Z28, s3); ROW_STORED

// With AVX-512 a panel is one register, and four are done at once.
TEXT ·wideTile(SB), NOSPLIT, $0-8
	MOVQ t+0(FP), DI
	START_TILE
	BYTES(Tile_PanelStride, AX)
	LEAQ (AX)(AX*2), BX
	ZERO4(Z0, Z1, Z2, Z3); ZERO4(Z4, Z5, Z6, Z7); ZERO4(Z8, Z9, Z10, Z11)
	ZERO4(Z12, Z13, Z14, Z15); ZERO4(Z16, Z17, Z18, Z19); ZERO4(Z20, Z21, Z22, Z23)
	PCALIGN $64

step:
	VMOVUPS (SI), Z24
	VMOVUPS (SI)(AX*1), Z25
	VMOVUPS (SI)(AX*2), Z26
	VMOVUPS (SI)(BX*1), Z27
	ROW4(R8, Z0, Z1, Z2, Z3); ROW4(R9, Z4, Z5, Z6, Z7); ROW4(R10, Z8, Z9, Z10, Z11)
	ROW4(R11, Z12, Z13, Z14, Z15); ROW4(R12, Z16, Z17, Z18, Z19); ROW4(R13, Z20, Z21, Z22, Z23)
	ADDQ    DX, SI
	INCQ    CX
	JNZ     step

	START_STORE
	VBROADCASTSS Tile_Alpha(DI), Z28
	STORE4(Z0, Z1, Z2, Z3); STORE4(Z4, Z5, Z6, Z7); STORE4(Z8, Z9, Z10, Z11)
	STORE4(Z12, Z13, Z14, Z15); STORE4(Z16, Z17, Z18, Z19); STORE4(Z20, Z21, Z22, Z23)

done:
	VZEROUPPER
	RET

// ACROSS folds the lanes of Y0 into the first.
#define ACROSS(op) VEXTRACTF128 $1, Y0, X1; op X1, X0, X0; VMOVHLPS X0, X0, X1; op X1, X0, X0; VMOVSHDUP X0, X1; op X1, X0, X0

#define DOT_STEP(w, s0, s1) VFMADD231PS (w)(AX*4), Y8, s0; VFMADD231PS 32(w)(AX*4), Y9, s1
#define DOT_END(w, s0, s1, y) VADDPS s1, s0, Y0; ACROSS(VADDPS); VMOVSS X0, y; LEAQ (w)(DX*4), w

// R8 to R11 each walk down a quarter of w, of R12 rows.
TEXT ·vectorDots(SB), NOSPLIT, $0-80
	MOVQ  y_base+0(FP), DI
	MOVQ  y_len+8(FP), R12
	MOVQ  x_base+24(FP), SI
	MOVQ  x_len+32(FP), CX
	MOVQ  w_base+48(FP), R8
	MOVQ  stride+72(FP), DX
	SHRQ  $2, R12
	LEAQ  (R12)(R12*2), R13
	MOVQ  R12, BX
	MOVQ  R12, AX
	IMULQ DX, AX
	LEAQ  (R8)(AX*4), R9
	LEAQ  (R9)(AX*4), R10
	LEAQ  (R10)(AX*4), R11

row:
	ZERO2(Y0, Y1); ZERO2(Y2, Y3); ZERO2(Y4, Y5); ZERO2(Y6, Y7)
	XORQ AX, AX

step:
	VMOVUPS (SI)(AX*4), Y8
	VMOVUPS 32(SI)(AX*4), Y9
	DOT_STEP(R8, Y0, Y1); DOT_STEP(R9, Y2, Y3); DOT_STEP(R10, Y4, Y5); DOT_STEP(R11, Y6, Y7)
	ADDQ    $16, AX
	CMPQ    AX, CX
	JLT     step

	DOT_END(R8, Y0, Y1, (DI))
	DOT_END(R9, Y2, Y3, (DI)(R12*4))
	DOT_END(R10, Y4, Y5, (DI)(R12*8))
	DOT_END(R11, Y6, Y7, (DI)(R13*4))
	ADDQ $4, DI
	DECQ BX
	JNZ  row
	VZEROUPPER
	RET

// Four columns at a time: rows i and i+4 share a register, whose halves are transposed side by side.
TEXT ·vectorTranspose(SB), NOSPLIT, $0-72
	MOVQ y_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ yStride+48(FP), DX
	MOVQ xStride+56(FP), AX
	MOVQ cols+64(FP), CX
	LEAQ (AX)(AX*2), BX
	LEAQ (DX)(DX*2), R9
	LEAQ (SI)(BX*4), R8
	LEAQ (R8)(AX*4), R8

step:
	VMOVUPS     (SI), X0
	VMOVUPS     (SI)(AX*4), X1
	VMOVUPS     (SI)(AX*8), X2
	VMOVUPS     (SI)(BX*4), X3
	VINSERTF128 $1, (R8), Y0, Y0
	VINSERTF128 $1, (R8)(AX*4), Y1, Y1
	VINSERTF128 $1, (R8)(AX*8), Y2, Y2
	VINSERTF128 $1, (R8)(BX*4), Y3, Y3
	VUNPCKLPS   Y1, Y0, Y4
	VUNPCKHPS   Y1, Y0, Y5
	VUNPCKLPS   Y3, Y2, Y6
	VUNPCKHPS   Y3, Y2, Y7
	VUNPCKLPD   Y6, Y4, Y0
	VUNPCKHPD   Y6, Y4, Y1
	VUNPCKLPD   Y7, Y5, Y2
	VUNPCKHPD   Y7, Y5, Y3
	VMOVUPS     Y0, (DI)
	VMOVUPS     Y1, (DI)(DX*4)
	VMOVUPS     Y2, (DI)(DX*8)
	VMOVUPS     Y3, (DI)(R9*4)
	LEAQ        (DI)(DX*8), DI
	LEAQ        (DI)(DX*8), DI
	ADDQ        $16, SI
	ADDQ        $16, R8
	SUBQ        $4, CX
	JGT         step
	VZEROUPPER
	RET

// The instructions of rows.h.
#define v0 Y0
#define v1 Y1
#define v2 Y2
#define v3 Y3
#define v4 Y4
#define v5 Y5
#define v6 Y6
#define v7 Y7
#define v8 Y8
#define v9 Y9
#define v10 Y10
#define v11 Y11
#define v12 Y12
#define p0 R8
#define p1 R9
#define p2 R10
#define p3 R11

#define POINTER(arg, p) MOVQ arg, p
#define SPLAT(arg, v) VBROADCASTSS arg, v
#define CONSTANT(i, v) VBROADCASTSS ·constants+(4*i)(SB), v
#define START(length) MOVQ length, CX; XORQ AX, AX
#define LOAD(p, v) VMOVUPS (p)(AX*4), v
#define STORE(v, p) VMOVUPS v, (p)(AX*4)
#define NEXT(label) ADDQ $8, AX; CMPQ AX, CX; JLT label
#define SUM_OF_LANES(result) ACROSS(VADDPS); VMOVSS X0, result
#define MAX_OF_LANES(result) ACROSS(VMAXPS); VMOVSS X0, result
#define RETURN VZEROUPPER; RET

#define ZERO(d) VXORPS d, d, d
#define PLUS(d, a, b) VADDPS b, a, d
#define MINUS(d, a, b) VSUBPS b, a, d
#define TIMES(d, a, b) VMULPS b, a, d
#define OVER(d, a, b) VDIVPS b, a, d
#define MAX(d, a, b) VMAXPS b, a, d
#define MIN(d, a, b) VMINPS b, a, d
#define FMA(d, a, b) VFMADD231PS b, a, d
#define FMS(d, a, b) VFNMADD231PS b, a, d
#define LESS(d, a, b) VCMPPS $1, b, a, d
#define SELECT(d, a, b) VBLENDVPS d, a, b, d
#define TO_EXPONENT(d) VPSLLD $23, d, d

#include "rows.h"
