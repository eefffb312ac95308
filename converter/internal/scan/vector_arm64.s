#include "textflag.h"

// V0 to V23 hold the six tables.
#define FIRST V24.B16  // the classes of the block's first 16 bytes,
#define SECOND V25.B16 // of its last 16,
#define THIRD V26.B16  // and of the 16 after it
#define FOUND_1 V27.B16
#define FOUND_2 V28.B16
#define TEMP V29.B16
#define LOW_5 V30.B16

// CLASS_OF does what classOf does. A byte over 127 gets a class beyond the
// tables, for which a lookup gives no bucket.
#define CLASS_OF(bytes, classes) \
	VUSHR $1, bytes, classes \
	VBIT  LOW_5, bytes, classes

// KEEP leaves in found the buckets that also accept the bytes at a position.
#define KEEP(position, classes, next, found, a, b, c, d) \
	VEXT $position, next, classes, TEMP           \
	VTBL TEMP, [a.B16, b.B16, c.B16, d.B16], TEMP \
	VAND TEMP, found, found

// MATCH puts in found the buckets that accept the fingerprint at each of 16 offsets.
#define MATCH(classes, next, found) \
	VTBL classes, [V0.B16, V1.B16, V2.B16, V3.B16], found \
	KEEP(1, classes, next, found, V4, V5, V6, V7)         \
	KEEP(2, classes, next, found, V8, V9, V10, V11)       \
	KEEP(3, classes, next, found, V12, V13, V14, V15)     \
	KEEP(4, classes, next, found, V16, V17, V18, V19)     \
	KEEP(5, classes, next, found, V20, V21, V22, V23)

// func nextBlock(t *tables, p *byte, n int) (start int, candidates uint64)
TEXT ·nextBlock(SB), NOSPLIT, $0-40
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
	VLD1.P 16(R1), [TEMP]
	CLASS_OF(TEMP, THIRD)
	MOVD   R1, R3
	ADD    R1, R2

loop:
	VMOV   THIRD, FIRST
	VLD1.P 32(R1), [FOUND_1, FOUND_2]
	CLASS_OF(FOUND_1, SECOND)
	CLASS_OF(FOUND_2, THIRD)
	MATCH(FIRST, SECOND, FOUND_1)
	MATCH(SECOND, THIRD, FOUND_2)
	VORR   FOUND_1, FOUND_2, TEMP
	VMOV   V29.D[0], R4
	VMOV   V29.D[1], R5
	ORR    R5, R4
	CBNZ   R4, done
	CMP    R2, R1
	BLO    loop

done:
	// Each byte that is not 0 becomes one bit, and neighbours are added up.
	MOVD   $0x8040201008040201, R4
	VDUP   R4, V29.D2
	VCMTST FOUND_1, FOUND_1, FOUND_1
	VCMTST FOUND_2, FOUND_2, FOUND_2
	VAND   TEMP, FOUND_1, FOUND_1
	VAND   TEMP, FOUND_2, FOUND_2
	VADDP  FOUND_2, FOUND_1, TEMP
	VADDP  TEMP, TEMP, TEMP
	VADDP  TEMP, TEMP, TEMP
	VMOV   V29.S[0], R4
	SUB    R3, R1
	SUB    $32, R1
	MOVD   R1, start+24(FP)
	MOVD   R4, candidates+32(FP)
	RET
