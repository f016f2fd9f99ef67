//! `macroonz t27 issues`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use cli_output::{Exit, inline, line, note};
use storage::Lock;
use t27_fuzz::issues::{self, Filing, Settings};
use t27_fuzz::{Conclusion, Report};

#[derive(Args)]
pub(crate) struct Issues {
    /// The folder that a run or a merge wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The GitHub repository
    #[arg(long, value_name = "OWNER/NAME")]
    repo: String,
    /// The most issues for one seed, counting those that it has already
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_MAX)]
    max: usize,
    /// Say what would be opened, and open nothing
    #[arg(long)]
    dry_run: bool,
    /// GitHub's command-line program [default: the gh on PATH]
    #[arg(long, value_name = "PATH")]
    gh: Option<PathBuf>,
}

impl Issues {
    pub(super) fn run(self) -> Result<Exit> {
        let report = Report::read(&self.folder.join("latest.json"))?;
        // Two at once could both open an issue. A folder that is read-only is filed all the same.
        let lock = Lock::try_take(&self.folder.join(".lock"));
        if let Ok(None) = lock {
            bail!("another run is using `{}`; wait for it", self.folder.display());
        }
        let mut settings = Settings::new(self.repo);
        (settings.max, settings.dry_run) = (self.max, self.dry_run);
        settings.gh = self.gh.unwrap_or(settings.gh);
        issues::open(&report, &settings, &mut |finding, filing| {
            let what = match filing {
                Filing::Opened(number) => format!("opened as #{number}"),
                Filing::WouldOpen => "would open".to_owned(),
                Filing::Exists(number) => format!("already filed as #{number}"),
                Filing::NotReduced => "held back, not fully reduced".to_owned(),
                Filing::OverLimit => format!("held back, over the limit of {}", settings.max),
                _ => "held back".to_owned(),
            };
            line(inline(format!("{what}: {} {} {}", finding.id, finding.class, finding.title)));
        })?;
        if report.findings.is_empty() {
            line("no new finding to file");
        }
        if report.conclusion == Conclusion::Unchecked {
            note(inline(format!("the run could not check: {}", report.reasons.join("; "))));
        } else if report.conclusion == Conclusion::Findings {
            // Only a finding can be filed, and a run can fail on more than those.
            note(inline(format!("the run failed: {}", report.reasons.join("; "))));
        }
        Ok(Exit::Clean)
    }
}
