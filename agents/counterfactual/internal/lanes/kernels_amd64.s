//go:build !purego

#include "textflag.h"

// The vector forms of portable.go.

// EACH applies a macro to the offset and the accumulator of each vector of a column.
#define EACH512(F) F(0, Z0); F(64, Z1); F(128, Z2); F(192, Z3)
#define EACH256(F) F(0, Y0); F(32, Y1); F(64, Y2); F(96, Y3); F(128, Y4); F(160, Y5); F(192, Y6); F(224, Y7)

// COLUMN turns the register number at a place into the address of its column.
#define COLUMN(place, to) MOVL place, to; SHLQ $8, to; ADDQ DI, to

#define START(at, sum) VMOVAPS SCALAR, sum
#define ADD(at, sum) VMULPS at(AX), SCALAR, TEMP; VMULPS at(BX), TEMP, TEMP; VADDPS TEMP, sum, sum
#define ADDPLAIN(at, sum) VMULPS at(AX), SCALAR, TEMP; VADDPS TEMP, sum, sum
#define STORE(at, sum) VMAXPS SCALAR, sum, sum; VMINPS TEMP, sum, sum; VMOVUPS sum, at(AX)

// RUN takes the columns in DI, CX instructions in SI, and the products in DX. It skips a multiplication by One.
#define RUN(EACH) \
instruction: \
	VBROADCASTSS 8(SI), SCALAR; \
	EACH(START); \
	MOVL 4(SI), R8; \
	TESTL R8, R8; \
	JZ store; \
product: \
	VBROADCASTSS (DX), SCALAR; \
	COLUMN(4(DX), AX); \
	CMPL 8(DX), $0; \
	JEQ plain; \
	COLUMN(8(DX), BX); \
	EACH(ADD); \
	ADDQ $12, DX; \
	DECL R8; \
	JNZ product; \
	JMP store; \
plain: \
	EACH(ADDPLAIN); \
	ADDQ $12, DX; \
	DECL R8; \
	JNZ product; \
store: \
	VBROADCASTSS 12(SI), SCALAR; \
	VBROADCASTSS 16(SI), TEMP; \
	COLUMN((SI), AX); \
	EACH(STORE); \
	ADDQ $20, SI; \
	DECQ CX; \
	JNZ instruction; \
	VZEROUPPER

#define SCALAR Z8
#define TEMP Z9
TEXT ·runAVX512(SB), NOSPLIT, $0-72
	MOVQ columns_base+0(FP), DI
	MOVQ instructions_base+24(FP), SI
	MOVQ instructions_len+32(FP), CX
	MOVQ products_base+48(FP), DX
	RUN(EACH512)
	RET
#undef SCALAR
#undef TEMP

#define SCALAR Y8
#define TEMP Y9
TEXT ·runAVX2(SB), NOSPLIT, $0-72
	MOVQ columns_base+0(FP), DI
	MOVQ instructions_base+24(FP), SI
	MOVQ instructions_len+32(FP), CX
	MOVQ products_base+48(FP), DX
	RUN(EACH256)
	RET

#define SPREAD(at, unused) VMOVUPS Y8, at(DI)
TEXT ·fillAVX2(SB), NOSPLIT, $0-48
	MOVQ columns_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	JMP  test

column:
	VBROADCASTSS (SI), Y8
	EACH256(SPREAD)
	ADDQ $256, DI
	ADDQ $4, SI

test:
	DECQ CX
	JGE  column
	VZEROUPPER
	RET

// BLOCKS applies a macro to each vector of CX float64s. AX counts them.
#define BLOCKS(F) \
	XORQ AX, AX; \
	JMP test; \
block: \
	F(0, Y0); F(32, Y1); F(64, Y2); F(96, Y3); \
	ADDQ $16, AX; \
test: \
	CMPQ AX, CX; \
	JLT block

#define DOT(at, sum) VMOVUPD at(SI)(AX*8), Y4; VMULPD at(DX)(AX*8), Y4, Y4; VADDPD Y4, sum, sum
TEXT ·dotAVX2(SB), NOSPLIT, $0-56
	MOVQ sums+0(FP), DI
	MOVQ a_base+8(FP), SI
	MOVQ a_len+16(FP), CX
	MOVQ b_base+32(FP), DX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	BLOCKS(DOT)
	VADDPD Y1, Y0, Y0
	VADDPD Y3, Y2, Y2
	VADDPD Y2, Y0, Y0
	VMOVUPD Y0, (DI)
	VZEROUPPER
	RET

#define HINGE(at, v) VMULPD at(DX)(AX*8), Y4, v; VADDPD Y5, v, v; VMAXPD Y6, v, v; VMULPD at(SI)(AX*8), v, v; VMOVUPD v, at(DI)(AX*8)
TEXT ·hingeAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ x_base+48(FP), DX
	VBROADCASTSD slope+72(FP), Y4
	VBROADCASTSD offset+80(FP), Y5
	VBROADCASTSD floor+88(FP), Y6
	BLOCKS(HINGE)
	VZEROUPPER
	RET

#define ADDSCALED(at, v) VMULPD at(SI)(AX*8), Y4, v; VADDPD at(DI)(AX*8), v, v; VMOVUPD v, at(DI)(AX*8)
TEXT ·addScaledAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	VBROADCASTSD scale+48(FP), Y4
	BLOCKS(ADDSCALED)
	VZEROUPPER
	RET
