#include "go_asm.h"
#include "textflag.h"

// STOP_IF_KNOWN moves on to the next block, and jumps to done if a candidate in BX has its bit
// in tables.known. Without a candidate it looks up zero. R12 is the multiplier, and R13 is zero.
#define STOP_IF_KNOWN \
	LEAQ    (SI)(AX*1), DI                    \
	ADDQ    $64, AX                           \
	MOVQ    BX, R8                            \
candidate:                                    \
	TZCNTQ  R8, R10                           \
	MOVQ    (DI)(R10*1), R10                  \
	CMOVQCS R13, R10                          \
	IMULQ   R12, R10                          \
	RORXQ   $(64-const_knownBits), R10, R11   \
	SHRQ    $(70-const_knownBits), R10        \
	SHRXQ   R11, tables_known(DX)(R10*8), R10 \
	TESTB   $1, R10                           \
	JNZ     done                              \
	BLSRQ   R8, R8                            \
	JNZ     candidate

// LOOKUP leaves in result the buckets that accept each of 64 bytes at a position.
#define LOOKUP(position, low, high, result) \
	VMOVDQU64 position(SI)(AX*1), result \
	VPERMI2B  high, low, result

// func nextBlock512(t *tables, p *byte, n int) (start int, candidates uint64)
TEXT ·nextBlock512(SB), NOSPLIT, $0-40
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
	MOVQ      tables_multiplier(DX), R12
	XORQ      R13, R13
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
	KMOVQ      K1, BX
	STOP_IF_KNOWN
	CMPQ       AX, CX
	JB         loop

done:
	SUBQ  $64, AX
	VZEROUPPER
	MOVQ  AX, start+24(FP)
	MOVQ  BX, candidates+32(FP)
	RET

// LOOKUP32 leaves in result the buckets that accept each of 32 bytes. A shuffle
// looks up a byte's low four bits, and the fifth chooses between two tables.
#define LOOKUP32(offset, low, high, result) \
	VMOVDQU   offset(SI)(AX*1), Y12 \
	VPSHUFB   Y12, low, Y13         \
	VPSHUFB   Y12, high, Y14        \
	VPSLLW    $3, Y12, Y12          \
	VPBLENDVB Y12, Y14, Y13, result

// RULE_OUT leaves in mask a bit for each of 32 offsets at which no fingerprint begins.
#define RULE_OUT(from, mask) \
	LOOKUP32(from+0, Y0, Y1, Y15)   \
	LOOKUP32(from+1, Y2, Y3, Y13)   \
	VPAND     Y13, Y15, Y15         \
	LOOKUP32(from+2, Y4, Y5, Y13)   \
	VPAND     Y13, Y15, Y15         \
	LOOKUP32(from+3, Y6, Y7, Y13)   \
	VPAND     Y13, Y15, Y15         \
	LOOKUP32(from+4, Y8, Y9, Y13)   \
	VPAND     Y13, Y15, Y15         \
	LOOKUP32(from+5, Y10, Y11, Y13) \
	VPAND     Y13, Y15, Y15         \
	VPXOR     Y13, Y13, Y13         \
	VPCMPEQB  Y13, Y15, Y15         \
	VPMOVMSKB Y15, mask

// func nextBlock256(t *tables, p *byte, n int) (start int, candidates uint64)
TEXT ·nextBlock256(SB), NOSPLIT, $0-40
	MOVQ           t+0(FP), DX
	MOVQ           p+8(FP), SI
	MOVQ           n+16(FP), CX
	VBROADCASTI128 0(DX), Y0
	VBROADCASTI128 16(DX), Y1
	VBROADCASTI128 128(DX), Y2
	VBROADCASTI128 144(DX), Y3
	VBROADCASTI128 256(DX), Y4
	VBROADCASTI128 272(DX), Y5
	VBROADCASTI128 384(DX), Y6
	VBROADCASTI128 400(DX), Y7
	VBROADCASTI128 512(DX), Y8
	VBROADCASTI128 528(DX), Y9
	VBROADCASTI128 640(DX), Y10
	VBROADCASTI128 656(DX), Y11
	MOVQ           tables_multiplier(DX), R12
	XORQ           R13, R13
	XORQ           AX, AX

loop:
	RULE_OUT(0, BX)
	RULE_OUT(32, R8)
	SHLQ $32, R8
	ORQ  R8, BX
	NOTQ BX
	STOP_IF_KNOWN
	CMPQ AX, CX
	JB   loop

done:
	SUBQ $64, AX
	VZEROUPPER
	MOVQ AX, start+24(FP)
	MOVQ BX, candidates+32(FP)
	RET
