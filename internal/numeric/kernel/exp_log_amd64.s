#include "go_asm.h"
#include "textflag.h"

// Each kernel repeats the operations of its scalar form in exp_log.go on a block of four vectors, whose dependency
// chains overlap. The operands of a macro are the byte offset of a vector, and three registers for it.
#define EACH(step) \
	step(0, Y0, Y4, Y8)   \
	step(32, Y1, Y5, Y9)  \
	step(64, Y2, Y6, Y10) \
	step(96, Y3, Y7, Y11)

#define LOAD_CONSTANT(name, register) VBROADCASTSD ·seriesConstants+name(SB), register

#define START_POLYNOMIAL(offset, x, sum, other) VMOVAPD Y12, sum

#define HORNER_STEP(offset, x, sum, other) \
	VMULPD x, sum, sum \
	VADDPD Y12, sum, sum

// POLYNOMIAL sets each sum to the polynomial at x whose count coefficients are at R8.
#define POLYNOMIAL(count) \
	VBROADCASTSD (R8), Y12       \
	EACH(START_POLYNOMIAL)       \
	MOVQ         $1, AX          \
coefficient:                     \
	VBROADCASTSD (R8)(AX*8), Y12 \
	EACH(HORNER_STEP)            \
	INCQ         AX              \
	CMPQ         AX, $count      \
	JLT          coefficient

// LOAD_ARGUMENT sets x to the quotient, or to 0 if that is below Y12 or NaN. It sets scale to a mask of the other lanes.
#define LOAD_ARGUMENT(offset, x, exponent, scale) \
	VMOVUPD offset(DI), x      \
	VDIVPD  Y15, x, x          \
	VCMPPD  $29, Y12, x, scale \
	VANDPD  scale, x, x

#define SPLIT_EXPONENT(offset, x, exponent, scale) \
	VMULPD Y12, x, exponent        \
	VADDPD Y13, exponent, exponent \
	VPSLLQ $52, exponent, Y14      \
	VPADDQ ·seriesConstants+seriesConstantTable_ones(SB), Y14, Y14 \
	VPAND  Y14, scale, scale       \
	VSUBPD Y13, exponent, exponent

#define SUBTRACT_MULTIPLE(offset, x, exponent, scale) \
	VMULPD Y12, exponent, Y14 \
	VSUBPD Y14, x, x

#define STORE_EXP(offset, x, sum, scale) \
	VMULPD  scale, sum, sum \
	VMOVUPD sum, offset(DI)

// func exponentiateQuotientsAVX2(x *float64, blockCount int, divisor float64)
TEXT ·exponentiateQuotientsAVX2(SB), NOSPLIT, $0-24
	MOVQ         x+0(FP), DI
	MOVQ         blockCount+8(FP), CX
	VBROADCASTSD divisor+16(FP), Y15
	LEAQ         ·expCoefficients(SB), R8
	LOAD_CONSTANT(seriesConstantTable_roundingShift, Y13)

block:
	LOAD_CONSTANT(seriesConstantTable_minExpArgument, Y12)
	EACH(LOAD_ARGUMENT)
	LOAD_CONSTANT(seriesConstantTable_log2E, Y12)
	EACH(SPLIT_EXPONENT)
	LOAD_CONSTANT(seriesConstantTable_ln2High, Y12)
	EACH(SUBTRACT_MULTIPLE)
	LOAD_CONSTANT(seriesConstantTable_ln2Low, Y12)
	EACH(SUBTRACT_MULTIPLE)
	POLYNOMIAL(const_expCoefficientCount)
	EACH(STORE_EXP)
	ADDQ $128, DI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET

// SPLIT_MANTISSA sets z and its square, and stores the exponent as a float on the stack. Adding Y12 to the bits of the
// argument gives the biased exponent, which is converted through the low bits of the rounding shift in Y13.
#define SPLIT_MANTISSA(offset, square, mantissa, z) \
	VMOVUPD offset(SI), mantissa      \
	VPADDQ  Y12, mantissa, z          \
	VPSRLQ  $52, z, z                 \
	VPSLLQ  $52, z, square            \
	VPOR    Y13, z, z                 \
	VSUBPD  Y15, z, z                 \
	VMOVUPD z, offset(SP)             \
	VPSUBQ  square, mantissa, mantissa \
	VPADDQ  Y14, mantissa, mantissa   \
	VSUBPD  Y14, mantissa, z          \
	VADDPD  Y14, mantissa, mantissa   \
	VDIVPD  mantissa, z, z            \
	VMULPD  z, z, square

#define ADD_LOG(offset, term, sum, z) \
	VMULPD  z, sum, sum           \
	VMULPD  offset(SP), Y12, term \
	VADDPD  term, sum, sum        \
	VMULPD  Y15, sum, sum         \
	VADDPD  offset(DI), sum, sum  \
	VMOVUPD sum, offset(DI)

// func addLogarithmsAVX2(output, x *float64, blockCount int, factor float64)
TEXT ·addLogarithmsAVX2(SB), NOSPLIT, $128-32
	MOVQ    output+0(FP), DI
	MOVQ    x+8(FP), SI
	MOVQ    blockCount+16(FP), CX
	LEAQ    ·logCoefficients(SB), R8
	VMOVUPD ·seriesConstants+seriesConstantTable_ones(SB), Y14
	LOAD_CONSTANT(seriesConstantTable_roundingShift, Y13)

block:
	LOAD_CONSTANT(seriesConstantTable_mantissaOffset, Y12)
	LOAD_CONSTANT(seriesConstantTable_shiftedBias, Y15)
	EACH(SPLIT_MANTISSA)
	POLYNOMIAL(const_logCoefficientCount)
	LOAD_CONSTANT(seriesConstantTable_ln2, Y12)
	VBROADCASTSD factor+24(FP), Y15
	EACH(ADD_LOG)
	ADDQ $128, DI
	ADDQ $128, SI
	DECQ CX
	JNZ  block
	VZEROUPPER
	RET
