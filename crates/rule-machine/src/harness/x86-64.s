# Reads records, runs the stub that each names, and writes them back. record.rs has their layout.
# Exit 3 means that a system call failed.
        .intel_syntax noprefix
        .text
        .globl _start
_start: mov [rip + .Lstack], rsp
        movabs rdi, @REGION@ - @REGION_BYTES@
        mov esi, 3 * @REGION_BYTES@
        xor edx, edx
        mov r10d, 0x22                  # private and anonymous
        mov r8, -1
        xor r9d, r9d
        mov eax, 9                      # mmap
        syscall
        cmp rax, rdi
        jne .Lfail
        add rdi, @REGION_BYTES@
        mov esi, @REGION_BYTES@
        mov edx, 3
        mov eax, 10                     # mprotect
        call .Lcall
        lea rdi, [rip + .Lalternate]
        xor esi, esi
        mov eax, 131                    # sigaltstack
        call .Lcall
        .irp signal, @SIGNALS@
        mov edi, \signal
        lea rsi, [rip + .Laction]
        xor edx, edx
        mov r10d, 8
        mov eax, 13                     # rt_sigaction
        call .Lcall
        .endr
        xor ebx, ebx                    # read, from standard input
        call .Ltransfer

.Lnext: mov rsp, [rip + .Lstack]
        mov r15, [rip + .Lcurrent]
        lea rax, [rip + .Lend]
        cmp r15, rax
        jae .Lwrite
        fninit
        ldmxcsr [rip + .Lmxcsr]
        mov rdi, [r15 + 16]
        lea rsi, [r15 + 192]
        call .Lcopy
        mov rax, [r15]
        lea rcx, [rip + .Lstubs]
        push qword ptr [rcx + 8 * rax - 8]
        pop qword ptr [rip + .Ltarget]
        push qword ptr [r15 + 24]
        popfq
        .irp n, 8, 9, 10, 11, 12, 13
        mov r\n, [r15 + 48 + 8 * (\n - 8)]
        .endr
        .irp n, 0, 1, 2, 3, 4, 5
        movups xmm\n, [r15 + 96 + 16 * \n]
        .endr
        .irp n, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movq xmm\n, qword ptr [r15 + 32]
        punpcklqdq xmm\n, xmm\n
        .endr
        .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r14, r15
        mov \register, [r15 + 32]
        .endr
        jmp qword ptr [rip + .Ltarget]

# A stub comes here with its number in r15.
.Ldone: mov rsp, [rip + .Lstack]
        mov rbx, [rip + .Lcurrent]
        pushfq
        pop qword ptr [rbx + 24]
        mov [rbx + 8], r15
        .irp n, 8, 9, 10, 11, 12, 13
        mov [rbx + 48 + 8 * (\n - 8)], r\n
        .endr
        .irp n, 0, 1, 2, 3, 4, 5
        movups [rbx + 96 + 16 * \n], xmm\n
        .endr
.Lsave: lea rdi, [rbx + 192]
        mov rsi, [rbx + 16]
        call .Lcopy
        add qword ptr [rip + .Lcurrent], 256
        jmp .Lnext

# The handler of each signal. It never returns, and the trap counts only if it is in the record's stub.
.Ltrap: mov rbx, [rip + .Lcurrent]
        mov [rbx + 40], rdi
        mov rdx, [rdx + 168]            # the context's rip
        mov rax, [rbx]
        lea rcx, [rip + .Lstubs]
        cmp rdx, [rcx + 8 * rax - 8]
        jb .Lsave
        cmp rdx, [rcx + 8 * rax]
        jae .Lsave
        mov [rbx + 8], rax
        jmp .Lsave

.Lcopy: .irp at, 0, 16, 32, 48
        movups xmm6, [rsi + \at]
        movups [rdi + \at], xmm6
        .endr
        ret

# Reads all records if ebx is 0, and writes them if it is 1.
.Ltransfer:
        lea rsi, [rip + .Lrecords]
.Lmore: lea rdx, [rip + .Lend]
        sub rdx, rsi
        jz .Lreturn
        mov edi, ebx
        mov eax, ebx
        syscall
        test rax, rax
        jle .Lfail
        add rsi, rax
        jmp .Lmore

.Lcall: syscall
        test rax, rax
        js .Lfail
.Lreturn:
        ret

.Lwrite:
        mov ebx, 1
        call .Ltransfer
        xor edi, edi
        jmp .Lexit
.Lfail: mov edi, 3
.Lexit: mov eax, 231                    # exit_group
        syscall

        .data
        .balign 8
.Lstack: .quad 0
.Ltarget: .quad 0
.Lcurrent: .quad .Lrecords
.Lalternate: .quad .Lsignals, 0, 1 << 17
.Laction: .quad .Ltrap, 0x4c000004, .Lfail, 0   # SA_NODEFER, SA_ONSTACK, SA_RESTORER, SA_SIGINFO
.Lmxcsr: .long 0x1f80

        .bss
        .balign 16
.Lsignals: .zero 1 << 17
.Lrecords: .zero @RECORDS_BYTES@
.Lend:
        .text
