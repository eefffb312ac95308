#include "textflag.h"

// V0 to V23 hold the six tables.
#define EVEN V24.B16      // the classes of the block's bytes at even offsets
#define ODD V25.B16
#define NEXT_EVEN V26.B16 // and those of the next block
#define NEXT_ODD V27.B16
#define FOUND V28.B16
#define TEMP V29.B16
#define LOW_5 V30.B16
#define LOW_6 V31.B16

// CLASS_OF does to each byte what classOf does.
#define CLASS_OF(bytes) \
	VUSHR $1, bytes, TEMP    \
	VBIT  LOW_5, bytes, TEMP \
	VAND  LOW_6, TEMP, bytes

#define LOAD_NEXT \
	VLD2.P 32(R1), [NEXT_EVEN, NEXT_ODD] \
	CLASS_OF(NEXT_EVEN)                  \
	CLASS_OF(NEXT_ODD)

// KEEP leaves in FOUND the buckets that the table a to d also gives for the classes.
#define KEEP(classes, a, b, c, d) \
	VTBL classes, [a.B16, b.B16, c.B16, d.B16], TEMP \
	VAND TEMP, FOUND, FOUND

// func nextNEON(t *tables, p *byte, n int) (start int, candidates uint64)
TEXT ·nextNEON(SB), NOSPLIT, $0-40
	MOVD   t+0(FP), R0
	MOVD   p+8(FP), R1
	MOVD   n+16(FP), R2
	VLD1.P 64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R0), [V4.B16, V5.B16, V6.B16, V7.B16]
	VLD1.P 64(R0), [V8.B16, V9.B16, V10.B16, V11.B16]
	VLD1.P 64(R0), [V12.B16, V13.B16, V14.B16, V15.B16]
	VLD1.P 64(R0), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1.P 64(R0), [V20.B16, V21.B16, V22.B16, V23.B16]
	VMOVI  $31, LOW_5
	VMOVI  $63, LOW_6
	LOAD_NEXT
	MOVD   R1, R3
	ADD    R1, R2

loop:
	VMOV NEXT_EVEN, EVEN
	VMOV NEXT_ODD, ODD
	LOAD_NEXT
	VTBL EVEN, [V0.B16, V1.B16, V2.B16, V3.B16], FOUND
	KEEP(ODD, V4, V5, V6, V7)
	VEXT $1, NEXT_EVEN, EVEN, TEMP
	KEEP(TEMP, V8, V9, V10, V11)
	VEXT $1, NEXT_ODD, ODD, TEMP
	KEEP(TEMP, V12, V13, V14, V15)
	VEXT $2, NEXT_EVEN, EVEN, TEMP
	KEEP(TEMP, V16, V17, V18, V19)
	VEXT $2, NEXT_ODD, ODD, TEMP
	KEEP(TEMP, V20, V21, V22, V23)
	VMOV V28.D[0], R4
	VMOV V28.D[1], R5
	ORR  R5, R4
	CBNZ R4, done
	CMP  R2, R1
	BLO  loop

done:
	// Each byte of FOUND that is not 0 becomes two bits.
	VCMTST FOUND, FOUND, FOUND
	MOVW   $0xc0300c03, R4
	VDUP   R4, V29.S4
	VAND   TEMP, FOUND, FOUND
	VADDP  FOUND, FOUND, FOUND
	VADDP  FOUND, FOUND, FOUND
	VMOV   V28.S[0], R4
	SUB    R3, R1
	SUB    $32, R1
	MOVD   R1, start+24(FP)
	MOVD   R4, candidates+32(FP)
	RET
