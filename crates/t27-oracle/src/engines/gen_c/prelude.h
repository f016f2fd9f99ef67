/* Comes before the cases, in their translation unit. `runner.c` has the functions. */

_Noreturn void t27_stop(unsigned, const char *);
void t27_unequal(unsigned);
void t27_and(void);
void t27_signed(long long);
void t27_unsigned(unsigned long long);
void t27_float(double);
_Noreturn void t27_exit(void);
int t27_discard(const char *, ...);
extern int t27_chosen, t27_returned;

/* What the call of a test becomes in a file's own `main`. */
#define T27_CALL(number, test) ((number) == t27_chosen ? (test(), t27_returned = 1) : 0)

/* How t27c's own assertions end. */
#define __builtin_trap() t27_stop(__LINE__, "assertion failed")

#define T27_PRINT(value) _Generic((value), float: t27_float, double: t27_float, \
    unsigned long: t27_unsigned, unsigned long long: t27_unsigned, default: t27_signed)(value)

/* t27c's `assert_eq` prints no values. It still decides, as `T27_DECIDE`, which each file gets
   with one of these two as its `T27_COMPARE`. The first would put right a macro that lacks parentheses.
   The second evaluates the operands again for their values. */
#define T27_KEEPING_OPERANDS(a, b) T27_DECIDE((t27_left = (a)), (t27_right = (b)))
#define T27_AS_WRITTEN(a, b) T27_DECIDE(a, b); if (t27_fails) t27_left = (a), t27_right = (b)
#define T27_ASSERT_EQ(a, b) do { \
        __typeof__((void)0, (a)) t27_left; \
        __typeof__((void)0, (b)) t27_right; \
        int t27_fails = 0; \
        T27_COMPARE(a, b); \
        if (t27_fails) { \
            t27_unequal(__LINE__); \
            T27_PRINT(t27_left); \
            t27_and(); \
            T27_PRINT(t27_right); \
            t27_exit(); \
        } \
    } while (0)
