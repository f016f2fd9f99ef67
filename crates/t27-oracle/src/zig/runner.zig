//! The test runner that every batch is compiled with.
//!
//! Usage: `EXE CPU_MS WALL_MS [INDEX]...` runs the tests with those indices, or all of them.
//! Each runs in a fork, so it starts with fresh globals and its end costs no other test.
//! One record a line goes to standard output, with its numbers and texts in hex:
//!
//!     test INDEX NAME                   a test starts
//!     pass                              it returned
//!     error NAME PRINTED ADDRESS...     it returned an error, by way of these places
//!     panic MESSAGE PRINTED ADDRESS...  it panicked; the innermost frame is first
//!     signal NUMBER ADDRESS             it raised that signal
//!     end STATUS                        its wait status
//!     done                              every test was run
//!
//! It is compiled anew for each batch, so it uses as little of `std` as it can.

const builtin = @import("builtin");
const std = @import("std");
const linux = std.os.linux;

pub const panic = std.debug.FullPanic(onPanic);
pub const std_options: std.Options = .{
    .enable_segfault_handler = false,
    .signal_stack_size = null,
    .allow_stack_tracing = false,
    .logFn = log,
};

/// Under `zig test`, a logged error fails the test.
fn log(comptime level: std.log.Level, comptime _: @EnumLiteral(), comptime _: []const u8, _: anytype) void {
    if (level == .err) @panic("the test logs an error");
}

// The default `Io` behind std.debug.print takes longer to compile than a hundred cases.
pub const std_options_debug_threaded_io: ?*std.Io.Threaded = null;
pub const std_options_debug_io: std.Io = .{ .userdata = null, .vtable = &print_only };
const print_only: std.Io.VTable = table: {
    var table: std.Io.VTable = undefined;
    table.swapCancelProtection = keepCancelProtection;
    table.lockStderr = lockStderr;
    table.unlockStderr = unlockStderr;
    break :table table;
};

/// Enough to get from the panic handler through `assert_eq` and its helper to the caller.
const max_frames = 8;
/// The start of the last std.debug.print. Two floats in decimal take up to 700 bytes.
var printed: [1024]u8 = undefined;
var printed_len: usize = 0;
/// Room for two texts in hex, and for the frames.
var record: [5 * printed.len]u8 = undefined;
var record_len: usize = 0;
/// Where the handler runs when the test has used up its own stack.
var signal_stack: [1 << 16]u8 align(16) = undefined;
var outermost_frame: usize = 0;

var stderr: std.Io.File.Writer = .{
    .io = undefined,
    .file = undefined,
    .interface = .{ .vtable = &.{ .drain = drain }, .buffer = &.{} },
};

const unequal_format = "\n  {any}\n  != {any}\n";
const operands_heading = "\n  assertion failed:";
const placeholder = "{any}";
/// No more than 32 placeholders fit, which is std's limit, and the search stays within zig's quota.
const longest_operands_format = 160;

/// Whether `printIntegers` prints what std.debug.print would. See `library.rs`.
pub fn printsIntegers(comptime format: []const u8, comptime Args: type) bool {
    if (format.len != unequal_format.len or !startsWith(format, unequal_format)) return false;
    if (!isTuple(Args, 2)) return false;
    const args: Args = undefined;
    inline for (0..2) |index| switch (@typeInfo(@TypeOf(args[index]))) {
        .int => |int| if (int.bits > 64) return false,
        .comptime_int => if (@abs(args[index]) >> 64 != 0) return false,
        else => return false,
    };
    return true;
}

/// Whether this shows the operands of a false `assert`, which nobody reads, and is sure to compile.
/// t27c copies source text into the format, so a stray brace must still be refused.
pub fn printsOperands(comptime format: []const u8, comptime Args: type) bool {
    if (format.len > longest_operands_format or !startsWith(format, operands_heading)) return false;
    var count = 0;
    var at = operands_heading.len;
    while (at < format.len) : (at += 1) switch (format[at]) {
        '{' => if (startsWith(format[at..], placeholder)) {
            count += 1;
            at += placeholder.len - 1;
        } else return false,
        '}' => return false,
        else => {},
    };
    if (!isTuple(Args, count)) return false;
    inline for (@typeInfo(Args).@"struct".fields) |field| switch (@typeInfo(field.type)) {
        .int, .bool, .float, .@"enum" => {},
        else => return false,
    };
    return true;
}

fn startsWith(comptime text: []const u8, comptime start: []const u8) bool {
    if (text.len < start.len) return false;
    const Bytes = @Vector(start.len, u8);
    return @reduce(.And, @as(Bytes, text[0..start.len].*) == @as(Bytes, start[0..start.len].*));
}

fn isTuple(comptime Args: type, comptime len: usize) bool {
    const info = @typeInfo(Args);
    return info == .@"struct" and info.@"struct".is_tuple and info.@"struct".fields.len == len;
}

pub fn printNothing() void {
    printed_len = 0;
}

pub fn printIntegers(left: i128, right: i128) void {
    printed_len = 0;
    stderr.interface.print(unequal_format, .{ left, right }) catch {};
}

fn keepCancelProtection(_: ?*anyopaque, new: std.Io.CancelProtection) std.Io.CancelProtection {
    return new;
}

fn lockStderr(_: ?*anyopaque, _: ?std.Io.Terminal.Mode) std.Io.Cancelable!std.Io.LockedStderr {
    printed_len = 0;
    return .{ .file_writer = &stderr, .terminal_mode = .no_color };
}

fn unlockStderr(_: ?*anyopaque) void {
    keep(stderr.interface.buffer[0..stderr.interface.end]);
    stderr.interface.end = 0;
    stderr.interface.buffer = &.{};
}

fn drain(writer: *std.Io.Writer, data: []const []const u8, splat: usize) std.Io.Writer.Error!usize {
    keep(writer.buffer[0..writer.end]);
    writer.end = 0;
    var taken: usize = 0;
    for (data, 1..) |bytes, position| {
        for (0..if (position == data.len) splat else 1) |_| {
            keep(bytes);
            taken += bytes.len;
        }
    }
    return taken;
}

fn keep(bytes: []const u8) void {
    for (bytes) |byte| {
        if (printed_len == printed.len) return;
        printed[printed_len] = byte;
        printed_len += 1;
    }
}

fn put(bytes: []const u8) void {
    for (bytes) |byte| {
        record[record_len] = byte;
        record_len += 1;
    }
}

fn putDigit(value: usize) void {
    put("0123456789abcdef"[value & 15 ..][0..1]);
}

fn putNumber(value: usize) void {
    put(" ");
    var shift: u6 = 60;
    while (shift > 0) : (shift -= 4) {
        if (value >> shift != 0) putDigit(value >> shift);
    }
    putDigit(value);
}

fn putText(text: []const u8) void {
    put(" ");
    for (text[0..@min(text.len, printed.len)]) |byte| {
        putDigit(byte >> 4);
        putDigit(byte);
    }
}

/// Adds the calls that led to `innermost`, by the chain of frame pointers.
fn putCallers(innermost: usize) void {
    var frame = innermost;
    for (0..max_frames) |_| {
        if (frame < @frameAddress() or frame >= outermost_frame or frame % 8 != 0) return;
        const saved: *const [2]usize = @ptrFromInt(frame);
        // A return address may belong to the next line already.
        putNumber(saved[1] -% 1);
        frame = saved[0];
    }
}

fn giveUp() noreturn {
    linux.exit_group(1);
}

fn send() void {
    put("\n");
    if (linux.write(1, &record, record_len) != record_len) giveUp();
    record_len = 0;
}

fn sendAndExit() noreturn {
    send();
    linux.exit_group(0);
}

fn onPanic(message: []const u8, _: ?usize) noreturn {
    record_len = 0;
    put("panic");
    putText(message);
    putText(printed[0..printed_len]);
    putCallers(@frameAddress());
    sendAndExit();
}

fn onSignal(signal: linux.SIG, _: *const linux.siginfo_t, context: ?*anyopaque) callconv(.c) void {
    record_len = 0;
    put("signal");
    putNumber(@intFromEnum(signal));
    if (std.debug.cpu_context.fromPosixSignalContext(context)) |cpu| putNumber(cpu.getPc());
    sendAndExit();
}

fn catchSignals() void {
    _ = linux.sigaltstack(&.{ .sp = &signal_stack, .flags = 0, .size = signal_stack.len }, null);
    const action: linux.Sigaction = .{
        .handler = .{ .sigaction = onSignal },
        .mask = linux.sigemptyset(),
        .flags = linux.SA.SIGINFO | linux.SA.ONSTACK | linux.SA.RESETHAND,
    };
    for ([_]linux.SIG{ .SEGV, .BUS, .FPE, .ILL, .TRAP }) |signal| {
        _ = linux.sigaction(signal, &action, null);
    }
}

fn startTimer(which: linux.ITIMER, milliseconds: usize) void {
    const once = [4]usize{ 0, 0, milliseconds / 1000, milliseconds % 1000 * 1000 };
    // std's own wrapper takes nanoseconds where the kernel reads microseconds.
    const set = linux.syscall3(.setitimer, @intCast(@intFromEnum(which)), @intFromPtr(&once), 0);
    if (set != 0) giveUp();
}

fn runTest(index: usize, cpu_ms: usize, wall_ms: usize) void {
    const function = builtin.test_functions[index];
    put("test");
    putNumber(index);
    putText(function.name);
    send();
    const child = linux.fork();
    if (child == 0) {
        startTimer(.PROF, cpu_ms);
        startTimer(.REAL, wall_ms);
        outermost_frame = @frameAddress();
        if (function.func()) |_| put("pass") else |failure| {
            put("error");
            putText(@errorName(failure));
            putText(printed[0..printed_len]);
            if (@errorReturnTrace()) |trace| {
                const count = @min(trace.index, trace.instruction_addresses.len, max_frames);
                for (trace.instruction_addresses[0..count]) |address| putNumber(address -% 1);
            }
        }
        sendAndExit();
    }
    var status: u32 = 0;
    if (linux.errno(child) != .SUCCESS) giveUp();
    if (linux.wait4(@intCast(child), &status, 0, null) != child) giveUp();
    put("end");
    putNumber(status);
    send();
}

fn number(digits: [*:0]const u8) usize {
    var value: usize = 0;
    var at: usize = 0;
    while (digits[at] != 0) : (at += 1) value = value * 10 + (digits[at] - '0');
    return value;
}

pub fn main(init: std.process.Init.Minimal) void {
    const args = init.args.vector;
    const cpu_ms = number(args[1]);
    const wall_ms = number(args[2]);
    catchSignals();
    if (args.len == 3) {
        for (0..builtin.test_functions.len) |index| runTest(index, cpu_ms, wall_ms);
    }
    for (args[3..]) |index| runTest(number(index), cpu_ms, wall_ms);
    put("done");
    send();
}
