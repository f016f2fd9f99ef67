//! What each engine ran, and what was left out.

use maud::{Markup, html};

use super::inline::text;
use crate::report::Account;

pub(super) fn section(account: &Account) -> Markup {
    html! {
        dl .facts {
            @for (name, work) in &account.engines { dt { (text(name)) } dd { (work) } }
            @for omission in &account.left_out { dt { "Left out" } dd { (text(omission)) } }
            @for kept_out in &account.kept_out { dt { "Avoided" } dd { (text(kept_out)) } }
            @for trap in &account.kept_out_traps { dt { "Avoided" } dd { (text(trap)) } }
            @for crash in &account.crashes { dt { span .tag.bad { "Crash" } } dd { (text(crash)) } }
            @for warning in &account.warnings {
                dt { span .tag.warn { "Warning" } } dd { (text(warning)) }
            }
        }
    }
}
