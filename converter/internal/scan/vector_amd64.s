#include "textflag.h"

// LOOKUP leaves in result the buckets that accept each of 64 bytes at a position.
#define LOOKUP(position, low, high, result) \
	VMOVDQU64 position(SI)(AX*1), result \
	VPERMI2B  high, low, result

// func nextBlock(t *tables, p *byte, n int) (start int, candidates uint64)
TEXT ·nextBlock(SB), NOSPLIT, $0-40
	MOVQ      t+0(FP), DX
	MOVQ      p+8(FP), SI
	MOVQ      n+16(FP), CX
	VMOVDQU64 0(DX), Z0
	VMOVDQU64 64(DX), Z1
	VMOVDQU64 128(DX), Z2
	VMOVDQU64 192(DX), Z3
	VMOVDQU64 256(DX), Z4
	VMOVDQU64 320(DX), Z5
	VMOVDQU64 384(DX), Z6
	VMOVDQU64 448(DX), Z7
	VMOVDQU64 512(DX), Z8
	VMOVDQU64 576(DX), Z9
	VMOVDQU64 640(DX), Z10
	VMOVDQU64 704(DX), Z11
	XORQ      AX, AX

loop:
	LOOKUP(0, Z0, Z1, Z16)
	LOOKUP(1, Z2, Z3, Z17)
	LOOKUP(2, Z4, Z5, Z18)
	LOOKUP(3, Z6, Z7, Z19)
	LOOKUP(4, Z8, Z9, Z20)
	LOOKUP(5, Z10, Z11, Z21)
	VPTERNLOGQ $0x80, Z18, Z17, Z16 // the AND of three
	VPTERNLOGQ $0x80, Z21, Z20, Z19
	VPTESTMB   Z16, Z19, K1
	ADDQ       $64, AX
	KORTESTQ   K1, K1
	JNZ        done
	CMPQ       AX, CX
	JB         loop

done:
	SUBQ  $64, AX
	KMOVQ K1, BX
	VZEROUPPER
	MOVQ  AX, start+24(FP)
	MOVQ  BX, candidates+32(FP)
	RET
