// Reads records, runs the stub that each names, and writes them back. record.rs has their layout.
// Exit 3 means that a system call failed.
        .macro .address register, label
        adrp \register, \label
        add \register, \register, :lo12:\label
        .endm

        .text
        .globl _start
_start: .address x9, .Lstate
        mov x10, sp
        str x10, [x9, #8]
        ldr x19, [x9, #16]
        mov x0, x19
        mov x1, #3 * @REGION_BYTES@
        mov x2, #0
        mov x3, #0x22                   // private and anonymous
        mov x4, #-1
        mov x5, #0
        mov x8, #222                    // mmap
        svc #0
        cmp x0, x19
        b.ne .Lfail
        mov x1, #@REGION_BYTES@
        add x0, x19, x1
        mov x2, #3
        mov x8, #226                    // mprotect
        bl .Lcall
        .address x0, .Lalternate
        mov x1, #0
        mov x8, #132                    // sigaltstack
        bl .Lcall
        .irp signal, @SIGNALS@
        mov x0, #\signal
        .address x1, .Laction
        mov x2, #0
        mov x3, #8
        mov x8, #134                    // rt_sigaction
        bl .Lcall
        .endr
        mov x19, #0                     // read, from standard input
        bl .Ltransfer

.Lnext: .address x9, .Lstate
        ldp x29, x10, [x9]
        mov sp, x10
        .address x10, .Lend
        cmp x29, x10
        b.hs .Lwrite
        msr fpcr, xzr
        ldr x0, [x29, #16]
        add x1, x29, #192
        bl .Lcopy
        ldr x9, [x29]
        .address x10, .Lstubs - 8
        ldr x30, [x10, x9, lsl #3]
        ldr x9, [x29, #24]
        msr nzcv, x9
        .irp n, 0, 1, 2, 3, 4, 5
        ldr x\n, [x29, #48 + 8 * \n]
        ldr q\n, [x29, #96 + 16 * \n]
        .endr
        ldr x29, [x29, #32]
        .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
        mov x\n, x29
        dup v\n\().2d, x29
        .endr
        .irp n, 29, 30, 31
        dup v\n\().2d, x29
        .endr
        br x30

// A stub comes here with its number in x28.
.Ldone: .address x9, .Lstate
        ldr x29, [x9]
        mrs x10, nzcv
        str x10, [x29, #24]
        str x28, [x29, #8]
        .irp n, 0, 1, 2, 3, 4, 5
        str x\n, [x29, #48 + 8 * \n]
        str q\n, [x29, #96 + 16 * \n]
        .endr
.Lsave: add x0, x29, #192
        ldr x1, [x29, #16]
        bl .Lcopy
        add x29, x29, #256
        str x29, [x9]
        b .Lnext

// The handler of each signal. It never returns, and the trap counts only if it is in the record's stub.
.Ltrap: .address x9, .Lstate
        ldr x29, [x9]
        mov w0, w0
        str x0, [x29, #40]
        ldr x2, [x2, #440]              // the context's pc
        ldr x3, [x29]
        .address x10, .Lstubs - 8
        add x10, x10, x3, lsl #3
        ldp x4, x5, [x10]
        cmp x2, x4
        b.lo .Lsave
        cmp x2, x5
        b.hs .Lsave
        str x3, [x29, #8]
        b .Lsave

.Lcopy: ldp q6, q7, [x1]
        stp q6, q7, [x0]
        ldp q6, q7, [x1, #32]
        stp q6, q7, [x0, #32]
        ret

// Reads all records if x19 is 0, and writes them if it is 1.
.Ltransfer:
        .address x1, .Lrecords
.Lmore: .address x2, .Lend
        subs x2, x2, x1
        b.eq .Lreturn
        mov x0, x19
        add x8, x19, #63
        svc #0
        cmp x0, #0
        b.le .Lfail
        add x1, x1, x0
        b .Lmore

.Lcall: svc #0
        tbnz x0, #63, .Lfail
.Lreturn:
        ret

.Lwrite:
        mov x19, #1
        bl .Ltransfer
        mov x0, #0
        b .Lexit
.Lfail: mov x0, #3
.Lexit: mov x8, #94                     // exit_group
        svc #0

        .data
        .balign 8
// The current record, the stack, and where the guard before the region begins.
.Lstate: .quad .Lrecords, 0, @REGION@ - @REGION_BYTES@
.Lalternate: .quad .Lsignals, 0, 1 << 17
.Laction: .quad .Ltrap, 0x48000004, 0, 0        // SA_NODEFER, SA_ONSTACK, SA_SIGINFO

        .bss
        .balign 16
.Lsignals: .zero 1 << 17
.Lrecords: .zero @RECORDS_BYTES@
.Lend:
        .text
