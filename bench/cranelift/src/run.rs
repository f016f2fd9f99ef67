//! Parsing, verifying, interpreting and optimising CLIF.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{Function, TrapCode, Type};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa, verify_function};
use cranelift_control::ControlPlane;
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap};
use cranelift_reader::{RunCommand, parse_functions, parse_run_command};

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Returns(Option<u128>),
    Traps(u8),
}

/// The result, or the first line of the panic's message.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        text.lines().next().unwrap_or_default().into()
    })
}

pub fn parse(text: &str) -> Option<Vec<Function>> {
    caught(|| parse_functions(text)).ok()?.ok()
}

pub fn is_valid(function: &Function) -> bool {
    let flags = settings::Flags::new(settings::builder());
    caught(|| verify_function(function, &flags).is_ok()).unwrap_or(false)
}

/// `None` if the interpreter lacks an instruction at these types.
pub fn interpret(function: &Function, args: &[DataValue]) -> Option<Ending> {
    let run = || {
        let mut store = FunctionStore::default();
        store.add("f".into(), function);
        let mut interpreter =
            Interpreter::new(InterpreterState::default().with_function_store(store));
        match interpreter.call_by_name("f", args).ok()? {
            ControlFlow::Return(values) => Some(Ending::Returns(values.first().map(bits))),
            ControlFlow::Trap(CraneliftTrap::User(code)) => {
                Some(Ending::Traps(code.as_raw().get()))
            }
            _ => None,
        }
    };
    // It traps on the remainder of the least number by -1, where CLIF's manual and its spec give 0.
    let is_mistaken = |ending: &Ending| {
        *ending == Ending::Traps(TrapCode::INTEGER_OVERFLOW.as_raw().get())
            && function.to_string().contains(" = srem")
    };
    caught(run).ok()?.filter(|ending| !is_mistaken(ending))
}

fn bits(value: &DataValue) -> u128 {
    let mut bytes = [0; 16];
    value.write_to_slice_le(&mut bytes);
    u128::from_le_bytes(bytes)
}

/// A value with each NaN in it made the canonical one.
pub fn canonical(ty: Type, value: u128) -> u128 {
    let width = ty.lane_bits();
    let fraction = match width {
        _ if !ty.lane_type().is_float() => return value,
        16 => 10,
        32 => 23,
        64 => 52,
        _ => 112,
    };
    let magnitude = u128::MAX >> (129 - width);
    let infinity = magnitude >> fraction << fraction;
    let lane = |at: u32| match value >> at & u128::MAX >> (128 - width) {
        bits if bits & magnitude > infinity => (infinity | 1 << (fraction - 1)) << at,
        bits => bits << at,
    };
    (0..ty.lane_count()).map(|index| lane(index * width)).sum()
}

/// `same`, `differs` or `unjudged`. NaNs are all alike here.
pub fn compare(text: &str) -> String {
    let judge = || {
        let [pattern, replacement] =
            parse(text)?.try_into().ok().filter(|[it, _]: &[Function; 2]| is_valid(it))?;
        if !is_valid(&replacement) || pattern.signature != replacement.signature {
            return Some(false);
        }
        let call = text.lines().find(|line| line.starts_with("; print:"))?;
        let call = caught(|| parse_run_command(call, &pattern.signature)).ok()?.ok()??;
        let RunCommand::Print(call) = call else { return None };
        let ending = |function: &Function| {
            Some(match interpret(function, &call.args)? {
                Ending::Returns(Some(bits)) => {
                    Ending::Returns(Some(canonical(function.signature.returns[0].value_type, bits)))
                }
                other => other,
            })
        };
        Some(ending(&pattern)? == ending(&replacement)?)
    };
    judge().map_or("unjudged", |is_same| if is_same { "same" } else { "differs" }).into()
}

/// `fails: WHY`, `passes` or `unjudged`. The IR verifier runs after each pass.
pub fn optimise(text: &str) -> String {
    let Some(function) = parse(text).and_then(|all| all.into_iter().next()).filter(is_valid) else {
        return "unjudged".into();
    };
    let mut flags = settings::builder();
    flags.set("opt_level", "speed").expect("it is a setting");
    let isa = isa::lookup_by_name("aarch64").expect("its feature is on");
    let isa = isa.finish(settings::Flags::new(flags)).expect("the flags suit it");
    let mut context = Context::for_function(function);
    match caught(|| context.optimize(&*isa, &mut ControlPlane::default())) {
        Ok(Ok(())) if breaks_a_claim(text, &context.func) => "fails: a wrong value".into(),
        Ok(Ok(())) => "passes".into(),
        Ok(Err(error)) => format!("fails: {error:?}"),
        Err(panic) => format!("fails: {panic}"),
    }
}

/// Whether `function` gives something else than a line `; run: CALL == VALUE` says.
fn breaks_a_claim(text: &str, function: &Function) -> bool {
    text.lines().filter(|line| line.starts_with("; run:")).any(|line| {
        match parse_run_command(line, &function.signature) {
            Ok(Some(RunCommand::Run(call, _, expected))) => {
                let expected = Ending::Returns(expected.first().map(bits));
                interpret(function, &call.args).is_some_and(|found| found != expected)
            }
            _ => false,
        }
    })
}
