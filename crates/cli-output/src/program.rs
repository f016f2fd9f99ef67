//! How a program starts its log, and how it ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

use crate::annotation;
use crate::panics::{self, NO_VERDICT, internal_error};
use crate::print::{self, lost_output};

/// How a command ended, from best to worst. The number is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// It checked, and nothing new is wrong.
    Clean = 0,
    /// It has a new finding, or refused a rule file.
    Finding = 1,
    /// It could not check.
    Unchecked = 2,
}

/// Runs a program's body with its log on standard error, at the level that `MACROONZ_LOG` names.
///
/// An error, or a result that could not be printed, is reported and is [`Exit::Unchecked`]. The
/// error's own message must name its cause: no chain of sources is printed.
///
/// So is a panic:
///
/// ```
/// let code = cli_output::main::<String>(|| panic!("a bug"));
/// assert_eq!(code, 2.into());
/// ```
///
/// That holds on any thread, and also if the body carries on as if nothing had happened:
///
/// ```
/// let code = cli_output::main::<String>(|| {
///     assert_eq!(cli_output::internal_error(), None);
///     drop(std::thread::spawn(|| std::panic::catch_unwind(|| panic!("a bug"))).join());
///     Ok(cli_output::Exit::Clean)
/// });
/// assert_eq!(code, 2.into());
/// assert!(cli_output::internal_error().unwrap().ends_with(": a bug"));
/// ```
pub fn main<E: Display>(body: impl FnOnce() -> Result<Exit, E>) -> ExitCode {
    panics::watch();
    let level = std::env::var("MACROONZ_LOG").ok().filter(|level| !level.is_empty());
    tracing_subscriber::fmt()
        .with_max_level(level.and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN))
        .with_writer(Log(Level::INFO))
        .with_level(false)
        .with_target(false)
        .without_time()
        .init();
    let ended = catch_unwind(AssertUnwindSafe(|| body().map_err(|error| error.to_string())));
    // The hook has seen every panic but one that `resume_unwind` began.
    let internal = internal_error().or_else(|| ended.is_err().then(|| NO_VERDICT.into()));
    let (exit, error) = match ended {
        Ok(Ok(exit)) => (exit, None),
        Ok(Err(error)) => (Exit::Unchecked, Some(error)),
        Err(_) => (Exit::Unchecked, None),
    };
    let failures: Vec<_> = [error, lost_output(), internal].into_iter().flatten().collect();
    failures.iter().for_each(self::error);
    ExitCode::from(if failures.is_empty() { exit } else { Exit::Unchecked } as u8)
}

/// Prints each event, which comes in one write, as a note: it may quote a user's text.
struct Log(Level);

impl MakeWriter<'_> for Log {
    type Writer = Log;

    fn make_writer(&self) -> Log {
        Log(self.0)
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Log {
        Log(*event.level())
    }
}

impl Write for Log {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let level = match self.0 {
            Level::WARN => "warning".into(),
            other => other.as_str().to_lowercase(),
        };
        print::note(format_args!("{level}: {}", String::from_utf8_lossy(event).trim()));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints why something could not be checked, and under GitHub Actions annotates the run with it.
pub fn error(cause: impl Display) {
    print::note(format_args!("error: {cause}"));
    annotation::annotate(annotation::Level::Error, None, &cause.to_string());
}
