#include "go_asm.h"
#include "textflag.h"

#define S        DI  // the sequences
#define BITS     SI  // unreadBits, counted from address 0
#define OUT      R8  // the address after what is written
#define LITERAL  R9  // the address of the next literal
#define LL_STATE R10
#define OF_STATE R11
#define ML_STATE R12
#define RECENT0  R13
#define RECENT1  R14
#define RECENT2  BP
#define FIELDS   DX  // the sequence's bits, and once they are used up
#define LL       DX  // its literal length
#define ML       CX
#define OF       R15

#define LL_ROW(field) (sequences_tables+const_literalLength*table__size+table_states+field)(S)(LL_STATE*8)
#define OF_ROW(field) (sequences_tables+const_offset*table__size+table_states+field)(S)(OF_STATE*8)
#define ML_ROW(field) (sequences_tables+const_matchLength*table__size+table_states+field)(S)(ML_STATE*8)

// LOAD_WORD reads 56 to 63 unread bits: as many as the lowest six of BITS|56 say.
#define LOAD_WORD \
	MOVQ BITS, AX     \
	SHRQ $3, AX       \
	MOVQ -7(AX), FIELDS

// TAKE_BITS leaves the next BX bits in FIELDS. The last to be read are the lowest.
#define TAKE_BITS \
	MOVL  BITS, AX       \
	ORL   $56, AX        \
	SUBL  BX, AX         \
	SHRXQ AX, FIELDS, FIELDS \
	BZHIQ BX, FIELDS, FIELDS \
	SUBQ  BX, BITS

// NEXT_STATE moves a state on by the lowest bits of FIELDS, and drops them.
#define NEXT_STATE(nextBits, next, STATE) \
	MOVBLZX nextBits, AX   \
	BZHIQ   AX, FIELDS, BX   \
	SHRXQ   AX, FIELDS, FIELDS \
	MOVWLZX next, STATE    \
	ADDL    BX, STATE

// NUMBER completes a state's number by the bits of FIELDS below AX, and lowers AX.
#define NUMBER(allBits, nextBits, base, TO) \
	MOVBLZX allBits, BX             \
	ANDL    $(const_longMark-1), BX \
	SUBB    nextBits, BX            \
	SUBQ    BX, AX                  \
	SHRXQ   AX, FIELDS, TO            \
	BZHIQ   BX, TO, TO              \
	ADDL    base, TO

// REMEMBER is sequences.remember without a branch, since the kinds of offset come in no order.
#define REMEMBER \
	LEAQ    -3(OF), AX       \
	LEAQ    -1(RECENT0), BX  \
	CMPQ    OF, $4           \
	CMOVQCS BX, AX           \
	CMPQ    LL, $1           \
	ADCQ    $0, OF           \
	CMPQ    OF, $3           \
	CMOVQEQ RECENT2, AX      \
	CMOVQCC RECENT1, RECENT2 \
	CMPQ    OF, $2           \
	CMOVQEQ RECENT1, AX      \
	CMOVQCC RECENT0, RECENT1 \
	CMOVQCC AX, RECENT0

// FIND_MATCH has AX point to where the match goes, and BX to where it comes from.
#define FIND_MATCH \
	LEAQ (OUT)(LL*1), AX      \
	MOVQ AX, BX               \
	SUBQ RECENT0, BX          \
	CMPQ BX, sequences_dst(S) \
	JLT  wrongOffset

TEXT ·runAssembly(SB), NOSPLIT, $32-9
	MOVQ s+0(FP), S
	LEAQ ·patterns(SB), AX
	MOVQ AX, patterns-8(SP)

	MOVQ sequences_src(S), BITS
	SHLQ $3, BITS
	MOVQ sequences_firstBit(S), AX
	ADDQ BITS, AX
	MOVQ AX, firstBit-16(SP)
	ADDQ sequences_unreadBits(S), BITS

	MOVQ sequences_dst(S), OUT
	MOVQ sequences_blockEnd(S), AX
	LEAQ -const_overrun(OUT)(AX*1), AX
	MOVQ AX, lastOut-24(SP)
	ADDQ sequences_written(S), OUT

	MOVQ sequences_literalsTaken(S), AX
	LEAQ sequences_literals(S)(AX*1), LITERAL
	MOVQ (sequences_states+8*const_literalLength)(S), LL_STATE
	MOVQ (sequences_states+8*const_offset)(S), OF_STATE
	MOVQ (sequences_states+8*const_matchLength)(S), ML_STATE
	MOVQ (sequences_recent+0)(S), RECENT0
	MOVQ (sequences_recent+8)(S), RECENT1
	MOVQ (sequences_recent+16)(S), RECENT2

	PCALIGN $64
next:
	// The sequence is counted at once, and given back at done.
	DECQ sequences_left(S)
	JEQ  done
	CMPQ OUT, lastOut-24(SP)
	JGT  done
	CMPQ BITS, firstBit-16(SP)
	JLT  done

	LOAD_WORD
	MOVBLZX LL_ROW(state_allBits), BX
	ADDB    ML_ROW(state_allBits), BX
	ADDB    OF_ROW(state_allBits), BX
	CMPB    BX, $56
	JHI     long

	// Short lengths have no extra bits, so all that the states leave of the word is the offset's.
	TAKE_BITS
	MOVL OF_ROW(state_base), OF
	MOVL ML_ROW(state_base), ML
	NEXT_STATE(OF_ROW(state_nextBits), OF_ROW(state_next), OF_STATE)
	NEXT_STATE(ML_ROW(state_nextBits), ML_ROW(state_next), ML_STATE)
	MOVBLZX LL_ROW(state_nextBits), AX
	BZHIQ   AX, FIELDS, BX
	SHRXQ   AX, FIELDS, FIELDS
	ADDQ    FIELDS, OF
	MOVL    LL_ROW(state_base), LL
	MOVWLZX LL_ROW(state_next), LL_STATE
	ADDL    BX, LL_STATE

	REMEMBER
	FIND_MATCH
	LEAQ (LL)(ML*1), OF
	CMPQ RECENT0, OF
	JLT  copy

	// The match is read before the literals are written. Among values of one width it then is just what the last
	// sequence stored, which the processor hands on without waiting for the cache.
	VMOVDQU (BX), X1
	VMOVDQU 16(BX), X2
	VMOVDQU (LITERAL), X0
	VMOVDQU X0, (OUT)
	VMOVDQU X1, (AX)
	VMOVDQU X2, 16(AX)
	ADDQ    LL, LITERAL
	ADDQ    OF, OUT
	JMP     next

long:
	// Nothing changes until the numbers are known to fit the word, and the bytes the block.
	MOVL BITS, AX
	ANDL $7, AX
	ADDL $56, AX
	NUMBER(OF_ROW(state_allBits), OF_ROW(state_nextBits), OF_ROW(state_base), OF)
	NUMBER(ML_ROW(state_allBits), ML_ROW(state_nextBits), ML_ROW(state_base), ML)
	NUMBER(LL_ROW(state_allBits), LL_ROW(state_nextBits), LL_ROW(state_base), LL)
	TESTQ AX, AX
	JLT   done
	LEAQ  (OUT)(LL*1), BX
	ADDQ  ML, BX
	CMPQ  BX, lastOut-24(SP)
	JGT   done
	MOVQ  BITS, BX
	ANDQ  $~7, BX
	LEAQ  -56(BX)(AX*1), BX
	CMPQ  BX, firstBit-16(SP)
	JLT   done
	MOVQ  BX, BITS

	MOVQ    LL, literals-32(SP)
	LOAD_WORD
	MOVBLZX LL_ROW(state_nextBits), BX
	ADDB    ML_ROW(state_nextBits), BX
	ADDB    OF_ROW(state_nextBits), BX
	TAKE_BITS
	NEXT_STATE(OF_ROW(state_nextBits), OF_ROW(state_next), OF_STATE)
	NEXT_STATE(ML_ROW(state_nextBits), ML_ROW(state_next), ML_STATE)
	NEXT_STATE(LL_ROW(state_nextBits), LL_ROW(state_next), LL_STATE)
	MOVQ    literals-32(SP), LL
	REMEMBER
	FIND_MATCH

copy:
	// Any sequence, 16 bytes at a time.
	XORL OF, OF

copyLiterals:
	VMOVDQU (LITERAL)(OF*1), X0
	VMOVDQU X0, (OUT)(OF*1)
	ADDQ    $16, OF
	CMPQ    OF, LL
	JLT     copyLiterals
	ADDQ    LL, LITERAL
	LEAQ    (AX)(ML*1), OUT
	CMPQ    RECENT0, $16
	JLT     findPattern

copyMatch:
	VMOVDQU (BX), X0
	VMOVDQU X0, (AX)
	ADDQ    $16, BX
	ADDQ    $16, AX
	CMPQ    AX, OUT
	JLT     copyMatch
	JMP     next

findPattern:
	TESTQ   RECENT0, RECENT0
	JEQ     wrongOffset
	IMUL3Q  $pattern__size, RECENT0, OF
	ADDQ    patterns-8(SP), OF
	VMOVDQU (BX), X0
	VPSHUFB pattern_shuffle(OF), X0, X0

copyPattern:
	VMOVDQU X0, (AX)
	ADDQ    pattern_whole(OF), AX
	CMPQ    AX, OUT
	JLT     copyPattern
	JMP     next

done:
	INCQ sequences_left(S)
	MOVQ sequences_src(S), AX
	SHLQ $3, AX
	SUBQ AX, BITS
	MOVQ BITS, sequences_unreadBits(S)
	SUBQ sequences_dst(S), OUT
	MOVQ OUT, sequences_written(S)
	LEAQ sequences_literals(S), AX
	SUBQ AX, LITERAL
	MOVQ LITERAL, sequences_literalsTaken(S)
	MOVQ LL_STATE, (sequences_states+8*const_literalLength)(S)
	MOVQ OF_STATE, (sequences_states+8*const_offset)(S)
	MOVQ ML_STATE, (sequences_states+8*const_matchLength)(S)
	MOVQ RECENT0, (sequences_recent+0)(S)
	MOVQ RECENT1, (sequences_recent+8)(S)
	MOVQ RECENT2, (sequences_recent+16)(S)
	MOVB $1, ret+8(FP)
	RET

wrongOffset:
	MOVB $0, ret+8(FP)
	RET
