//! The two calls to GitHub's REST API, through `gh api`. A finding's text goes only to its
//! standard input, as JSON.

use std::path::Path;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use supervisor::Job;

use super::Error;
use crate::text::one_line;

/// GitHub ends a request after ten seconds, so only a `gh` that hangs gets near this.
const DEADLINE: Duration = Duration::from_secs(120);

/// These two allow for some 50,000 issues, at 10 KB each and a second for each page.
const LIST_DEADLINE: Duration = Duration::from_secs(600);
const LIST_BYTES: usize = 512 << 20;

/// The most that GitHub gives at once.
const PER_PAGE: usize = 100;

/// Where gh looks for a token. One that came from a file, as a Kubernetes secret does, has that
/// file's last newline, and gh refuses to put that into a header.
const TOKENS: [&str; 4] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) number: u64,
    pub(super) title: String,
    pub(super) body: Option<String>,
    /// GitHub lists pull requests among the issues, and marks them so.
    pull_request: Option<IgnoredAny>,
}

#[derive(Serialize)]
pub(super) struct Draft {
    pub(super) title: String,
    pub(super) body: String,
    pub(super) labels: [&'static str; 2],
}

pub(super) struct Gh<'a> {
    program: &'a Path,
    repository: &'a str,
}

impl<'a> Gh<'a> {
    pub(super) fn new(program: &'a Path, repository: &'a str) -> Result<Self, Error> {
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match repository.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => {
                Ok(Self { program, repository })
            }
            _ => Err(Error::Repository(one_line(repository))),
        }
    }

    /// All of them: a search lags behind new issues, and a label can be taken off. The oldest come
    /// first, so that one opened meanwhile shifts no page.
    pub(super) fn issues(&self) -> Result<Vec<Issue>, Error> {
        let query = format!("?state=all&sort=created&direction=asc&per_page={PER_PAGE}");
        // gh follows GitHub's links. GitHub refuses a page by its number from the hundredth on.
        let job = self.job("GET", &query).arg("--paginate");
        let job = job.deadline(LIST_DEADLINE).output_limit(LIST_BYTES);
        self.ask("list the issues", job, |answer| {
            // Some versions of gh print one list, and some one a page. None prints nothing.
            let mut pages = serde_json::Deserializer::from_slice(answer).into_iter::<Vec<Issue>>();
            let mut all = pages.next().unwrap_or_else(|| serde_json::from_slice(answer))?;
            pages.try_for_each(|page| page.map(|page| all.extend(page)))?;
            all.retain(|issue| issue.pull_request.is_none());
            Ok(all)
        })
    }

    /// Gives the issue's number. It is never tried twice: a call that failed may have opened it.
    pub(super) fn open(&self, draft: &Draft) -> Result<u64, Error> {
        let json = serde_json::to_vec(draft).expect("strings are JSON");
        let job = self.job("POST", "").args(["--input", "-"]).stdin(json);
        self.ask("open an issue", job, |answer| Ok(serde_json::from_slice::<Issue>(answer)?.number))
    }

    fn job(&self, method: &str, query: &str) -> Job {
        let path = format!("repos/{}/issues{query}", self.repository);
        // With either of these set, gh colours its JSON.
        let job = Job::new(self.program).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
        let job = TOKENS.into_iter().fold(job, |job, name| match std::env::var(name) {
            Ok(token) => job.env(name, storage::clean(&token).trim()),
            Err(_) => job,
        });
        job.args(["api", "--method", method, &path]).deadline(DEADLINE)
    }

    fn ask<T>(
        &self,
        action: &str,
        job: Job,
        read: fn(&[u8]) -> serde_json::Result<T>,
    ) -> Result<T, Error> {
        let fail = |cause| Error::Gh { action: format!("{action} in {}", self.repository), cause };
        let ended = job.run().map_err(|cause| fail(cause.to_string()))?;
        if !ended.exit.success() {
            let said = one_line(&String::from_utf8_lossy(&ended.stderr));
            return Err(fail(format!("gh {}: {said}", ended.exit)));
        }
        read(&ended.stdout).map_err(|cause| fail(format!("gh gave an unexpected answer: {cause}")))
    }
}
