//! One running solver, and the exchange of a request for a reply.
//!
//! Every request ends in an `echo` of a fresh marker, and its reply is all that comes before that
//! marker. So an error can never be mistaken for the answer to a later query.

use std::time::{Duration, Instant};

use supervisor::{Conversation, Heard, Job};

use super::deadline::{Deadline, INTERVAL};
use super::dialect::{Answer, Budget, Dialect, steps_taken};
use super::error::{SolverError, quote};
use crate::smt::{Query, Tactic};

/// Enough for the values of every variable and byte that a rule within the size limits names.
const MAX_REPLY_BYTES: usize = 16 << 20;

/// What the solver remembers of earlier queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Context {
    /// Nothing, so whether it gives up depends on this query alone.
    Fresh,
    /// Whatever survives a `pop`. This is several times cheaper for an easy query.
    Shared,
}

/// How one query is put.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CheckOptions {
    pub(crate) context: Context,
    pub(crate) tactic: Tactic,
    pub(crate) budget: Budget,
}

#[derive(Debug)]
pub(crate) struct Process {
    conversation: Conversation,
    dialect: Dialect,
    /// What the deadline of each request is reckoned from.
    timeout: Duration,
    /// The context of the last query, which stays open so that its model can be read.
    open: Option<Context>,
    requests: u64,
    /// How many bytes of standard error are known to hold no error.
    stderr_seen: usize,
}

impl Process {
    pub(crate) fn start(
        job: &Job,
        dialect: Dialect,
        timeout: Duration,
    ) -> Result<Process, SolverError> {
        let conversation = job.start()?;
        Ok(Process { conversation, dialect, timeout, open: None, requests: 0, stderr_seen: 0 })
    }

    pub(crate) fn check(
        &mut self,
        query: &Query,
        CheckOptions { context, tactic, budget }: CheckOptions,
    ) -> Result<Answer, SolverError> {
        let Query { logic, body, .. } = query;
        let check = self.dialect.check(tactic);
        if context == Context::Fresh || !self.dialect.shares_a_context() {
            return self.run(&format!("(set-logic {logic})\n{body}{check}"), budget);
        }
        let close = match self.open.replace(Context::Shared) {
            None => "",
            Some(Context::Shared) => "(pop)\n",
            Some(Context::Fresh) => "(reset)\n",
        };
        let (limit, no_limit) = (self.dialect.limit(budget), self.dialect.no_limit());
        let before = self.dialect.ask_steps();
        self.answer(format!("{close}(push)\n{body}{before}{limit}{check}{no_limit}"), budget)
    }

    /// Runs a script with one `check-sat` in a fresh context.
    pub(crate) fn run(&mut self, script: &str, budget: Budget) -> Result<Answer, SolverError> {
        let close = self.open.replace(Context::Fresh).map_or("", |_| "(reset)\n");
        let (limit, no_limit) = (self.dialect.limit(budget), self.dialect.no_limit());
        self.answer(
            format!("{close}(set-option :produce-models true)\n{limit}{script}\n{no_limit}"),
            budget,
        )
    }

    /// The reply to `get-value` of these terms, after a `sat`.
    pub(crate) fn values(
        &mut self,
        terms: &[String],
        budget: Budget,
    ) -> Result<String, SolverError> {
        self.exchange(format!("(get-value ({}))\n", terms.join(" ")), budget, |_, line| {
            !line.contains("(error")
        })
    }

    fn answer(&mut self, request: String, budget: Budget) -> Result<Answer, SolverError> {
        let dialect = self.dialect;
        let reply = self.exchange(request, budget, |so_far, line| {
            let answered = so_far.lines().any(|line| dialect.answer(line).is_some());
            !answered && (dialect.answer(line).is_some() || steps_taken(line).is_some())
        })?;
        let answer = reply.lines().find_map(|line| dialect.answer(line));
        if answer == Some(Answer::Unknown) {
            // A fresh context is not asked, since it counts from 0.
            self.check_giving_up(reply.lines().find_map(steps_taken).unwrap_or(0), budget)?;
        }
        answer.ok_or(SolverError::NoAnswer)
    }

    /// Fails unless the last `unknown` was for want of steps, counted from `before`, or of a method.
    fn check_giving_up(&mut self, before: u64, budget: Budget) -> Result<(), SolverError> {
        let request = format!("(get-info :reason-unknown)\n{}", self.dialect.ask_steps());
        let reply = self.exchange(request, budget, |_, line| !line.contains("(error"))?;
        let spent = reply.lines().find_map(steps_taken).and_then(|after| after.checked_sub(before));
        let reason = reply.lines().next().unwrap_or_default();
        let reason = reason.trim_start_matches("(:reason-unknown ").trim_end_matches(')');
        if self.dialect.gave_up(reason, spent, budget) {
            return Ok(());
        }
        Err(SolverError::Stopped { reason: quote(reason) })
    }

    /// Sends a request and returns its reply, unless a line of it is not `expected`.
    fn exchange(
        &mut self,
        mut request: String,
        budget: Budget,
        expected: impl Fn(&str, &str) -> bool,
    ) -> Result<String, SolverError> {
        self.requests += 1;
        let marker = format!("end of reply {}", self.requests);
        request += &format!("(echo \"{marker}\")\n");
        tracing::trace!("to the solver:\n{request}");
        self.conversation.send(request);

        let mut deadline = Deadline::new(self.timeout, budget);
        let mut measured = Instant::now();
        let mut reply = String::new();
        loop {
            let Some(left) = INTERVAL.checked_sub(measured.elapsed()) else {
                deadline.charge(self.conversation.cpu_time()?)?;
                measured = Instant::now();
                continue;
            };
            let line = match self.conversation.next_line(left)? {
                Heard::Line(line) => line,
                Heard::Nothing => continue,
                Heard::Ended(finished) => {
                    let said = quote(&String::from_utf8_lossy(&finished.stderr));
                    return Err(SolverError::Died { how: finished.exit.to_string(), said });
                }
            };
            let line = String::from_utf8_lossy(&line);
            let line = line.trim();
            // cvc5 echoes the quotation marks too.
            if line.trim_matches('"') == marker {
                return self.check_stderr().map(|()| reply);
            }
            if !expected(&reply, line) || reply.len() > MAX_REPLY_BYTES {
                return Err(SolverError::Unexpected { said: quote(line) });
            }
            reply += line;
            reply.push('\n');
        }
    }

    /// Fails on an error that was printed apart from the reply. Warnings, and whatever a wrapper
    /// logs there, do no harm.
    fn check_stderr(&mut self) -> Result<(), SolverError> {
        let unseen = &self.conversation.stderr()[self.stderr_seen..];
        let is_error = |line: &&str| {
            line.contains("(error") || line.trim_start().to_ascii_lowercase().starts_with("error")
        };
        if let Some(line) = String::from_utf8_lossy(unseen).lines().find(is_error) {
            return Err(SolverError::Unexpected { said: quote(line) });
        }
        self.stderr_seen += unseen.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        Ok(())
    }
}
