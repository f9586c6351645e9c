#include "textflag.h"

// The first i lanes of the vector at byte 32 − 8i are set.
DATA laneMasks<>+0(SB)/8, $-1
DATA laneMasks<>+8(SB)/8, $-1
DATA laneMasks<>+16(SB)/8, $-1
DATA laneMasks<>+24(SB)/8, $-1
GLOBL laneMasks<>(SB), RODATA|NOPTR, $64

// LOAD_MASK sets the first count lanes of Y6, for a count from 0 to 4. It overwrites count and AX.
#define LOAD_MASK(count) \
	NEGQ    count               \
	LEAQ    laneMasks<>(SB), AX \
	VMOVUPD 32(AX)(count*8), Y6

// LOAD_Q sets q to the Q-values of the four actions from index.
#define LOAD_Q(index, q) \
	VMULPD (SI)(index*8), Y7, q \
	VADDPD (R9)(index*8), q, q

// func subtractMaximaAVX2(differences, maxima, sums, rewards *float64, stateCount, actionCount int, gamma float64)
TEXT ·subtractMaximaAVX2(SB), NOSPLIT, $0-56
	MOVQ         differences+0(FP), DI
	MOVQ         maxima+8(FP), R8
	MOVQ         sums+16(FP), SI
	MOVQ         rewards+24(FP), R9
	MOVQ         stateCount+32(FP), CX
	MOVQ         actionCount+40(FP), R12
	VBROADCASTSD gamma+48(FP), Y7
	MOVQ         $4, DX
	CMPQ         R12, DX
	CMOVQLT      R12, DX
	MOVQ         R12, R10
	SUBQ         DX, R10                  // the first action of the last block, which may overlap its predecessor
	LOAD_MASK(DX)
	VPCMPEQQ     Y5, Y5, Y5
	VPXOR        Y5, Y6, Y6               // NaN in the lanes beyond the last action
	VPSLLQ       $52, Y5, Y5              // −Inf
	PCALIGN      $32

state:
	// VMAXPD returns its first operand if either is NaN, so the maximum in Y0 ignores NaN.
	LOAD_Q(R10, Y2)
	VORPD  Y6, Y2, Y1
	VMAXPD Y5, Y1, Y0
	XORL   AX, AX
	TESTQ  R10, R10
	JZ     reduce

maximize:
	LOAD_Q(AX, Y1)
	VMAXPD Y0, Y1, Y0
	ADDQ   $4, AX
	CMPQ   AX, R10
	JLT    maximize

reduce:
	VPERM2F128 $1, Y0, Y0, Y1
	VMAXPD     Y1, Y0, Y0
	VPERMILPD  $5, Y0, Y1
	VMAXPD     Y1, Y0, Y0
	VMOVSD     X0, (R8)
	SUBQ       $4, AX
	JLT        lastBlock

subtract:
	LOAD_Q(AX, Y1)
	VSUBPD  Y0, Y1, Y1
	VMOVUPD Y1, (DI)(AX*8)
	SUBQ    $4, AX
	JGE     subtract

lastBlock:
	VSUBPD  Y0, Y2, Y2
	VMOVUPD Y2, (DI)(R10*8)
	LEAQ    (DI)(R12*8), DI
	LEAQ    (SI)(R12*8), SI
	LEAQ    (R9)(R12*8), R9
	ADDQ    $8, R8
	DECQ    CX
	JNZ     state
	VZEROUPPER
	RET

// func sumGroupsAVX2(totals, x *float64, groupCount, groupLength int)
TEXT ·sumGroupsAVX2(SB), NOSPLIT, $0-32
	MOVQ totals+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ groupCount+16(FP), CX
	MOVQ groupLength+24(FP), R12
	LEAQ -1(R12), R10
	ANDQ $-4, R10                // the index of the last block
	MOVQ R12, DX
	SUBQ R10, DX
	LOAD_MASK(DX)
	PCALIGN $32

group:
	VMASKMOVPD (SI)(R10*8), Y6, Y0
	MOVQ       R10, AX
	SUBQ       $4, AX
	JLT        reduce

block:
	VADDPD (SI)(AX*8), Y0, Y0
	SUBQ   $4, AX
	JGE    block

reduce:
	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VADDSD       X1, X0, X0
	VMOVSD       X0, (DI)
	LEAQ         (SI)(R12*8), SI
	ADDQ         $8, DI
	DECQ         CX
	JNZ          group
	VZEROUPPER
	RET
