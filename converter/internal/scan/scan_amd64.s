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

// func candidate32(nibbles *[12][32]byte, p *byte, n int) int
TEXT ·candidate32(SB), NOSPLIT, $0-32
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

// func candidate64(sixBits *[6][64]byte, p *byte, n int) int
TEXT ·candidate64(SB), NOSPLIT, $0-32
	MOVQ sixBits+0(FP), DX
	MOVQ p+8(FP), SI
	MOVQ n+16(FP), CX
	VMOVDQU64 0(DX), Z0
	VMOVDQU64 64(DX), Z1
	VMOVDQU64 128(DX), Z2
	VMOVDQU64 192(DX), Z3
	VMOVDQU64 256(DX), Z4
	VMOVDQU64 320(DX), Z5
	XORQ AX, AX

loop:
	VMOVDQU64  0(SI)(AX*1), Z6
	VMOVDQU64  1(SI)(AX*1), Z7
	VMOVDQU64  2(SI)(AX*1), Z8
	VMOVDQU64  3(SI)(AX*1), Z9
	VMOVDQU64  4(SI)(AX*1), Z10
	VMOVDQU64  5(SI)(AX*1), Z11
	VPERMB     Z0, Z6, Z6
	VPERMB     Z1, Z7, Z7
	VPERMB     Z2, Z8, Z8
	VPERMB     Z3, Z9, Z9
	VPERMB     Z4, Z10, Z10
	VPERMB     Z5, Z11, Z11
	VPTERNLOGQ $0x80, Z8, Z7, Z6   // the AND of three
	VPTERNLOGQ $0x80, Z11, Z10, Z9
	VPTESTMB   Z6, Z9, K1
	KORTESTQ   K1, K1
	JNZ        found
	ADDQ       $64, AX
	CMPQ       AX, CX
	JB         loop
	MOVQ       $-1, AX
	JMP        done

found:
	KMOVQ K1, BX
	BSFQ  BX, BX
	ADDQ  BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
