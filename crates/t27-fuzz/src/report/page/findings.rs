//! Each new finding: its source, and every engine's outcome side by side.

use maud::{Markup, html};
use t27_lang::Line;
use t27_oracle::{EngineName, Outcome, TestEnd, Verdict};

use super::inline::{file, list, text, title};
use crate::report::{Finding, Report};

/// What the model or an engine made of the module.
struct Column<'a> {
    name: EngineName,
    outcome: &'a Outcome,
    tone: &'static str,
    remark: &'a str,
}

pub(super) fn section(report: &Report) -> Option<Markup> {
    let findings = &report.findings;
    (!findings.is_empty()).then(|| {
        html! {
            @if findings.len() > 1 {
                ol .index {
                    @for finding in findings {
                        li { a href={ "#finding-" (finding.id) } { (title(&finding.title)) } }
                    }
                }
            }
            @for finding in findings { (article(finding)) }
        }
    })
}

fn article(finding: &Finding) -> Markup {
    let columns = columns(finding);
    let rule = finding.fixture().ok().and_then(|fixture| fixture.get("rule"));
    html! {
        article id={ "finding-" (finding.id) } {
            h3 { (title(&finding.title)) }
            p .quiet {
                span .tag.bad { (finding.class) } " "
                @if !finding.minimal { span .tag.warn { "not fully reduced" } " " }
                "id\u{a0}" code { (text(&finding.id)) }
                @if let Some(rule) = rule { " · rule\u{a0}" code { (text(rule)) } }
                " · from\u{a0}" (list(&finding.origins))
                " · " (file(&finding.file, "fixture"))
                " · " (file(&finding.markdown_file, "Markdown"))
            }
            dl .outcomes {
                @for column in &columns {
                    div class=(column.tone) {
                        dt { b { (text(&column.name)) } " " span .quiet { (text(column.remark)) } }
                        dd { (text(column.outcome)) }
                    }
                }
            }
            (source(&finding.source, &columns))
            @if let Some(test) = &finding.trigger_test { p .quiet { "It has " (text(test)) "." } }
            @for other in &finding.also { p .quiet { "The same trigger gave: " (title(other)) } }
        }
    }
}

fn columns(finding: &Finding) -> Vec<Column<'_>> {
    let outcome = &finding.judgement.model;
    let model = Column { name: EngineName::MODEL, outcome, tone: "model", remark: "expects" };
    let engines = finding.judgement.opinions.iter().map(|opinion| {
        let (tone, remark) = match &opinion.verdict {
            Verdict::Agrees => ("good", "agrees"),
            Verdict::Differs(_) => ("bad", "differs"),
            _ => ("warn", "is unjudged"),
        };
        Column { name: opinion.engine.clone(), outcome: &opinion.outcome, tone, remark }
    });
    [model].into_iter().chain(engines).collect()
}

/// The style sheet draws the numbers and the marks, so that a copy has the source alone.
fn source(source: &str, columns: &[Column<'_>]) -> Markup {
    let row = |(number, line): (u32, &str)| {
        let here: Vec<_> = columns.iter().filter(|c| names(c.outcome, Line(number))).collect();
        let tone = here.iter().find(|column| column.tone == "bad").or(here.first());
        html! {
            div class=[tone.map(|column| column.tone)] data-line=(number) {
                code { (text(line)) }
                @for column in &here {
                    span class={ "mark " (column.tone) } data-engine=(text(&column.name)) {}
                }
            }
        }
    };
    html! { div .source { @for line in (1..).zip(source.lines()) { (row(line)) } } }
}

/// A refusal names no line here: those in its message may be of the generated code.
fn names(outcome: &Outcome, wanted: Line) -> bool {
    match outcome {
        Outcome::Ran(tests) => tests.iter().any(|test| match test.end {
            TestEnd::Unequal { line, .. }
            | TestEnd::Trapped { line, .. }
            | TestEnd::Crashed { line, .. } => line == Some(wanted),
            _ => false,
        }),
        Outcome::Unsupported(blockers) => blockers.iter().any(|b| b.line == Some(wanted)),
        _ => false,
    }
}
