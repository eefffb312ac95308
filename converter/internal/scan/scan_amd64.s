#include "textflag.h"

// MATCH keeps in Y12 the buckets that accept the bytes at position k. The low
// nibble needs no mask: VPSHUFB gives 0 for a byte over 127, and no marker has one.
#define MATCH(k, low, high) \
	VMOVDQU k(SI)(AX*1), Y13 \
	VPSHUFB Y13, low, Y14    \
	VPSRLW  $4, Y13, Y13     \
	VPAND   Y15, Y13, Y13    \
	VPSHUFB Y13, high, Y13   \
	VPAND   Y14, Y13, Y13    \
	VPAND   Y13, Y12, Y12

// func candidate(nibbles *[12][32]byte, p *byte, n int) int
TEXT ·candidate(SB), NOSPLIT, $0-32
	MOVQ nibbles+0(FP), DX
	MOVQ p+8(FP), SI
	MOVQ n+16(FP), CX
	VMOVDQU 0(DX), Y0
	VMOVDQU 32(DX), Y1
	VMOVDQU 64(DX), Y2
	VMOVDQU 96(DX), Y3
	VMOVDQU 128(DX), Y4
	VMOVDQU 160(DX), Y5
	VMOVDQU 192(DX), Y6
	VMOVDQU 224(DX), Y7
	VMOVDQU 256(DX), Y8
	VMOVDQU 288(DX), Y9
	VMOVDQU 320(DX), Y10
	VMOVDQU 352(DX), Y11
	MOVL $15, AX
	VMOVD AX, X15
	VPBROADCASTB X15, Y15
	XORQ AX, AX

loop:
	VPCMPEQB Y12, Y12, Y12
	MATCH(0, Y0, Y1)
	MATCH(1, Y2, Y3)
	MATCH(2, Y4, Y5)
	MATCH(3, Y6, Y7)
	MATCH(4, Y8, Y9)
	MATCH(5, Y10, Y11)
	VPTEST Y12, Y12
	JNZ    found
	ADDQ   $32, AX
	CMPQ   AX, CX
	JB     loop
	MOVQ   $-1, AX
	JMP    done

found:
	VPXOR     Y13, Y13, Y13
	VPCMPEQB  Y13, Y12, Y12
	VPMOVMSKB Y12, BX
	NOTL      BX
	BSFL      BX, BX
	ADDQ      BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
