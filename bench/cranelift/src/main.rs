//! What Cranelift itself says, for `cargo xtask bench isle`. It shares no code with the verifier.
//!
//! - `facts SEED` prints what its interpreter and its public helpers compute, as ISLE rules.
//! - `compare FILE` runs each pair of functions, and prints a line for each.
//! - `optimise FILE` optimises the first function of each piece, and prints a line for each.
//!
//! A line `;;;;` separates the pieces of a file.

mod facts;
mod helpers;
mod instructions;
mod run;

use std::error::Error;
use std::{env, fs, panic};

fn main() -> Result<(), Box<dyn Error>> {
    // Cranelift's panics are results here.
    panic::set_hook(Box::new(|_| {}));
    let args: Vec<String> = env::args().skip(1).collect();
    let [command, argument] = &args[..] else { return Err("expected two arguments".into()) };
    let judge = match &**command {
        "facts" => {
            let mut facts = facts::Facts::new(argument.parse()?);
            instructions::add(&mut facts);
            helpers::add(&mut facts);
            return Ok(());
        }
        "compare" => run::compare,
        "optimise" => run::optimise,
        _ => return Err("expected `facts`, `compare` or `optimise`".into()),
    };
    fs::read_to_string(argument)?.split(";;;;\n").for_each(|piece| println!("{}", judge(piece)));
    Ok(())
}
