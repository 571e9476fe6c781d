#include "textflag.h"

// DI is the values, SI the flags, CX the flags left and BX the values left. A step takes COUNT flags, and so reads
// no further than it writes: BX is never above CX.
#define SPREAD(WIDEN, COMPARE, COUNT, WIDTH, LANE_SHIFT) \
	LEAQ      ·lanes(SB), R8          \
	VPXOR     Y3, Y3, Y3              \
step:                                 \
	CMPQ      CX, $COUNT              \
	JL        done                    \
	SUBQ      $COUNT, CX              \
	WIDEN     (SI)(CX*1), Y0          \
	COMPARE   Y3, Y0, Y0              \
	VMOVMSKPS Y0, AX                  \
	POPCNTL   AX, DX                  \
	SHRL      $LANE_SHIFT, DX         \
	LEAQ      -COUNT(BX)(DX*1), BX    \
	SHLQ      $5, AX                  \
	VMOVDQU   (R8)(AX*1), Y1          \
	VPERMD    (DI)(BX*WIDTH), Y1, Y2  \
	VPANDN    Y2, Y0, Y2              \
	VMOVDQU   Y2, (DI)(CX*WIDTH)      \
	JMP       step                    \
done:                                 \
	VZEROUPPER

TEXT ·spread32(SB), NOSPLIT, $0-72
	MOVQ values_base+0(FP), DI
	MOVQ present+24(FP), BX
	MOVQ nulls_base+32(FP), SI
	MOVQ nulls_len+40(FP), CX
	SPREAD(VPMOVZXBD, VPCMPGTD, 8, 4, 0)
	MOVQ CX, flagsLeft+56(FP)
	MOVQ BX, presentLeft+64(FP)
	RET

TEXT ·spread64(SB), NOSPLIT, $0-72
	MOVQ values_base+0(FP), DI
	MOVQ present+24(FP), BX
	MOVQ nulls_base+32(FP), SI
	MOVQ nulls_len+40(FP), CX
	SPREAD(VPMOVZXBQ, VPCMPGTQ, 4, 8, 1)
	MOVQ CX, flagsLeft+56(FP)
	MOVQ BX, presentLeft+64(FP)
	RET
