// The loops of rows.go, in instructions that each architecture's file defines.
// Arithmetic names its destination first:
//
//	FMA(d, a, b)     d += a*b; FMS subtracts
//	MAX(d, a, b)     NaN if b is; so is MIN
//	SELECT(d, a, b)  a where d is a true LESS, and b elsewhere
//	TO_EXPONENT(d)   shifts the bits left by 23
//
// LOAD and STORE are at the loop's position. SUM_OF_LANES and MAX_OF_LANES take v0 and spoil v1.

// HORNER sets d to coefficient i + p*x.
#define HORNER(d, i, p, x) CONSTANT(i, d); FMA(d, p, x)

// EXP sets x to exp(x), and spoils v10 to v12.
#define EXP(x) \
	CONSTANT(const_expMin, v10); MAX(x, v10, x); \
	CONSTANT(const_expMax, v10); MIN(x, v10, x); \
	CONSTANT(const_log2E, v10); HORNER(v12, const_rounder, v10, x); \
	CONSTANT(const_rounder, v10); MINUS(v11, v12, v10); \
	CONSTANT(const_ln2High, v10); FMS(x, v11, v10); \
	CONSTANT(const_ln2Low, v10); FMS(x, v11, v10); \
	CONSTANT(6, v10); HORNER(v11, 5, v10, x); HORNER(v10, 4, v11, x); HORNER(v11, 3, v10, x); \
	HORNER(v10, 2, v11, x); HORNER(v11, 1, v10, x); HORNER(v10, 0, v11, x); \
	TO_EXPONENT(v12); TIMES(x, v10, v12)

TEXT ·vectorMax(SB), NOSPLIT, $0-28
	POINTER(x_base+0(FP), p0)
	START(x_len+8(FP))
	LOAD(p0, v0)

step:
	LOAD(p0, v1); MAX(v0, v0, v1)
	NEXT(step)
	MAX_OF_LANES(ret+24(FP))
	RETURN

TEXT ·vectorExp(SB), NOSPLIT, $0-60
	POINTER(y_base+0(FP), p0); POINTER(x_base+24(FP), p1); SPLAT(shift+48(FP), v2)
	START(x_len+32(FP))
	ZERO(v0)

step:
	LOAD(p1, v1); MINUS(v1, v1, v2); EXP(v1); STORE(v1, p0)
	PLUS(v0, v0, v1)
	NEXT(step)
	SUM_OF_LANES(ret+56(FP))
	RETURN

TEXT ·vectorGate(SB), NOSPLIT, $0-32
	POINTER(x_base+0(FP), p0); SPLAT(linear+24(FP), v2); SPLAT(cubic+28(FP), v3)
	START(x_len+8(FP))
	CONSTANT(0, v4)

step:
	LOAD(p0, v0)
	TIMES(v1, v3, v0); TIMES(v1, v1, v0); PLUS(v1, v1, v2); ZERO(v5); FMS(v5, v1, v0)
	EXP(v5); PLUS(v5, v5, v4); OVER(v0, v0, v5)
	STORE(v0, p0)
	NEXT(step)
	RETURN

TEXT ·vectorDivergence(SB), NOSPLIT, $0-68
	POINTER(a_base+0(FP), p0); SPLAT(peakA+48(FP), v6); SPLAT(logSumA+56(FP), v8)
	POINTER(b_base+24(FP), p1); SPLAT(peakB+52(FP), v7); SPLAT(logSumB+60(FP), v9)
	START(a_len+8(FP))
	ZERO(v0)

step:
	LOAD(p0, v1); MINUS(v1, v1, v6)
	LOAD(p1, v2); MINUS(v2, v2, v7)
	MINUS(v3, v2, v1); MINUS(v4, v9, v8); MINUS(v3, v3, v4) // d
	MINUS(v1, v1, v8); EXP(v1)                              // p
	MINUS(v2, v2, v9); EXP(v2)                              // q
	MINUS(v2, v2, v1); FMS(v2, v1, v3)
	CONSTANT(6, v4); HORNER(v5, 5, v4, v3); HORNER(v4, 4, v5, v3); HORNER(v5, 3, v4, v3); HORNER(v4, 2, v5, v3)
	TIMES(v3, v3, v3); TIMES(v4, v4, v3); TIMES(v4, v4, v1)
	CONSTANT(const_smallSquare, v5); LESS(v3, v3, v5); SELECT(v3, v4, v2)
	PLUS(v0, v0, v3)
	NEXT(step)
	SUM_OF_LANES(ret+64(FP))
	RETURN

TEXT ·vectorMoments(SB), NOSPLIT, $0-40
	POINTER(x_base+0(FP), p0); SPLAT(shift+24(FP), v2)
	START(x_len+8(FP))
	ZERO(v0); ZERO(v3)

step:
	LOAD(p0, v1); MINUS(v1, v1, v2); PLUS(v0, v0, v1); FMA(v3, v1, v1)
	NEXT(step)
	SUM_OF_LANES(sum+32(FP))
	ZERO(v0); PLUS(v0, v0, v3)
	SUM_OF_LANES(squares+36(FP))
	RETURN

TEXT ·vectorScale(SB), NOSPLIT, $0-80
	POINTER(y_base+0(FP), p0); POINTER(x_base+24(FP), p1); POINTER(w_base+48(FP), p2)
	SPLAT(shift+72(FP), v2); SPLAT(gain+76(FP), v3)
	START(x_len+32(FP))

step:
	LOAD(p1, v0); LOAD(p2, v1)
	MINUS(v0, v0, v2); TIMES(v0, v0, v3); TIMES(v0, v0, v1)
	STORE(v0, p0)
	NEXT(step)
	RETURN

TEXT ·vectorAdd(SB), NOSPLIT, $0-48
	POINTER(y_base+0(FP), p0); POINTER(x_base+24(FP), p1)
	START(x_len+32(FP))

step:
	LOAD(p0, v0); LOAD(p1, v1); PLUS(v0, v0, v1); STORE(v0, p0)
	NEXT(step)
	RETURN

TEXT ·vectorButterfly(SB), NOSPLIT, $0-48
	POINTER(a_base+0(FP), p0); POINTER(b_base+24(FP), p1)
	START(a_len+8(FP))

step:
	LOAD(p0, v0); LOAD(p1, v1)
	PLUS(v2, v0, v1); MINUS(v3, v0, v1)
	STORE(v2, p0); STORE(v3, p1)
	NEXT(step)
	RETURN

TEXT ·vectorRotate(SB), NOSPLIT, $0-96
	POINTER(a_base+0(FP), p0); POINTER(b_base+24(FP), p1); POINTER(cos_base+48(FP), p2); POINTER(sin_base+72(FP), p3)
	START(a_len+8(FP))

step:
	LOAD(p0, v0); LOAD(p1, v1); LOAD(p2, v2); LOAD(p3, v3)
	TIMES(v4, v0, v2); FMS(v4, v1, v3)
	TIMES(v5, v1, v2); FMA(v5, v0, v3)
	STORE(v4, p0); STORE(v5, p1)
	NEXT(step)
	RETURN
