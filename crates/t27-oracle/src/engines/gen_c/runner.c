/* Runs the test that the argument numbers, through its file's `main`, and reports as
   `back_end/stop.rs` describes. As a translation unit of its own, it hides its headers from the cases. */

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern int (*const t27_mains[])(void);
int t27_chosen, t27_returned;

int main(int count, char **arguments) {
    t27_chosen = atoi(arguments[1]);
    int code = t27_mains[t27_chosen]();
    printf(!t27_returned ? "0\nthe file's own main ends without calling the test"
           : code        ? "0\nthe file's own main fails after the test has passed"
                         : "returned");
    return 0;
}

/* Formats as `printf` does, and prints nothing. */
int t27_discard(const char *format, ...) {
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    return length;
}

_Noreturn void t27_stop(unsigned line, const char *message) {
    printf("%u\n%s", line, message);
    exit(0);
}

void t27_unequal(unsigned line) {
    printf("%u\nassertion `left == right` failed\n  left: ", line);
}
void t27_and(void) { printf("\n right: "); }
void t27_signed(long long value) { printf("%lld", value); }
void t27_unsigned(unsigned long long value) { printf("%llu", value); }
void t27_float(double value) { printf("%.17g", value); }
_Noreturn void t27_exit(void) { exit(0); }

/* What `assert` calls in glibc and in musl. */
_Noreturn void __assert_fail(const char *text, const char *file, unsigned line, const char *in) {
    t27_stop(line, "assertion failed");
}

/* The sanitizer's checks call the handlers below, with data that starts as these structs do. */
typedef struct { const char *file; uint32_t line, column; } Place;
typedef struct { uint16_t kind, log_bits_and_sign; } Type;
typedef struct { Place place; const Type *left, *right; } Shift;

#define HANDLER(check, message) \
    void __ubsan_handle_##check##_abort(const Place *place) { t27_stop(place->line, message); }

HANDLER(add_overflow, "integer overflow")
HANDLER(sub_overflow, "integer overflow")
HANDLER(mul_overflow, "integer overflow")
HANDLER(negate_overflow, "integer overflow")
HANDLER(out_of_bounds, "index out of bounds")
HANDLER(float_cast_overflow, "float out of range")
HANDLER(load_invalid_value, "load of an invalid value")
HANDLER(type_mismatch_v1, "use of a null or misaligned pointer")
HANDLER(pointer_overflow, "pointer overflow")

void __ubsan_handle_builtin_unreachable(const Place *place) {
    t27_stop(place->line, "reached unreachable code");
}

void __ubsan_handle_divrem_overflow_abort(const Place *place, uintptr_t left, uintptr_t right) {
    t27_stop(place->line, right == 0 ? "division by zero" : "integer overflow");
}

/* A negative amount arrives as its bits, and so is a large one. */
void __ubsan_handle_shift_out_of_bounds_abort(const Shift *shift, uintptr_t left, uintptr_t right) {
    uintptr_t bits = (uintptr_t)1 << (shift->left->log_bits_and_sign >> 1);
    t27_stop(shift->place.line, right >= bits ? "shift amount out of range"
                                              : "undefined left shift of a signed value");
}

/* The compiler calls these to divide in 128 bits, and the run-time library is not linked. */
typedef unsigned __int128 Wide;

Wide __udivti3(Wide left, Wide right) {
    Wide quotient = 0;
    for (int bit = 127; bit >= 0; bit--) {
        if (left >> bit >= right) {
            left -= right << bit;
            quotient |= (Wide)1 << bit;
        }
    }
    return quotient;
}

static Wide magnitude(__int128 value) { return value < 0 ? -(Wide)value : (Wide)value; }

__int128 __divti3(__int128 left, __int128 right) {
    Wide quotient = __udivti3(magnitude(left), magnitude(right));
    return (left < 0) == (right < 0) ? quotient : -quotient;
}

Wide __umodti3(Wide left, Wide right) { return left - __udivti3(left, right) * right; }

__int128 __modti3(__int128 left, __int128 right) {
    return (Wide)left - (Wide)__divti3(left, right) * (Wide)right;
}
