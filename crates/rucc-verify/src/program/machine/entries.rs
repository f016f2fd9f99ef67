//! What testing a model found, entry by entry.

use std::path::Path;

use cli_output::{Level, annotate, inline, line, note};
use rule_machine::{Difference, Entry, Machine, Status, VALUES};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::Account;
use crate::program::refusal;

/// Each status as the summary counts it.
const STATUSES: [(Status, &str); 8] = [
    (Status::Tested, "tested"),
    (Status::KnownDifference, "with a known difference"),
    (Status::Different, "different"),
    (Status::Failed, "that could not be run"),
    (Status::Lacking, "lacking on this CPU"),
    (Status::Undescribed, "with no description"),
    (Status::NoInstruction, "that stand for no instruction"),
    (Status::Other, "that are not the machine's"),
];

#[derive(Serialize)]
pub(super) struct Test {
    architecture: &'static str,
    runner: Option<String>,
    models: Vec<TestedModel>,
}

#[derive(Serialize)]
struct TestedModel {
    model: String,
    #[serde(serialize_with = "entries")]
    entries: Vec<Entry>,
}

impl Test {
    pub(super) fn on(machine: &Machine) -> Self {
        Self { architecture: machine.architecture(), runner: machine.runner(), models: Vec::new() }
    }

    /// Keeps and prints what became of the entries of `model`.
    pub(super) fn add(&mut self, model: &Path, machine: &Machine, entries: Vec<Entry>) {
        let name = inline(model.display());
        let with = |status: Status| entries.iter().filter(move |it| it.status == status);
        known_differences(&entries);
        for entry in with(Status::Different).chain(with(Status::Failed)) {
            let mut message = match (&entry.difference, &entry.reason) {
                (Some(difference), _) => {
                    format!("`{}` differs from the machine{}", entry.name, shown(difference))
                }
                (_, Some(reason)) => {
                    format!("`{}` could not be run: {}", entry.name, inline(reason))
                }
                _ => format!("`{}` stands only in instructions that differ", entry.name),
            };
            for other in entry.other_differences.iter().filter(|it| it.known.is_none()) {
                message += &format!("\n  and {}", inline(heading(other)));
            }
            note(format!("{}: {message}", inline(&entry.span)));
            refusal::annotate(Level::Error, &entry.span, &message);
        }
        for (status, words) in STATUSES {
            let is_omission = matches!(status, Status::Lacking | Status::Undescribed);
            let named = with(status).map(|entry| match &entry.reason {
                Some(reason) => format!("{} ({})", entry.name, inline(reason)),
                None => entry.name.clone(),
            });
            let names: Vec<_> = named.collect();
            if !names.is_empty() && (is_omission || status == Status::NoInstruction) {
                let text = format!("{name}: not tested, entries {words}: {}", names.join(", "));
                if is_omission {
                    annotate(Level::Warning, None, &text);
                }
                line(text);
            }
        }
        let open: Vec<_> =
            entries.iter().filter(|it| it.unspecified > 0).map(|it| &*it.name).collect();
        if !open.is_empty() {
            line(format!(
                "{name}: results that the model leaves open for some values: {}",
                open.join(", ")
            ));
        }
        let counts = STATUSES.iter().map(|(status, words)| (with(*status).count(), status, words));
        let counts = counts.filter(|(count, status, _)| *count > 0 || **status == Status::Tested);
        let counts: Vec<_> = counts.map(|(count, _, words)| format!("{count} {words}")).collect();
        line(format!(
            "{name}: ran {} {}, {VALUES} values a form. Entries: {}",
            self.architecture,
            inline(machine),
            counts.join(", ")
        ));
        self.models.push(TestedModel { model: model.display().to_string(), entries });
    }

    /// Tells the account all that is against a pass.
    pub(super) fn conclude(&self, strict: bool, account: &mut Account) {
        if self.models.is_empty() {
            account.refuse("no model was read, so none is tested");
        }
        for TestedModel { model, entries } in &self.models {
            let model = inline(model);
            let count = |status: Status| entries.iter().filter(|it| it.status == status).count();
            let ran = [Status::Tested, Status::KnownDifference, Status::Different].map(count);
            if ran == [0; 3] {
                account.fail(format!("no entry of `{model}` was tested"));
            }
            for (status, words) in STATUSES.into_iter().filter(|(status, _)| count(*status) > 0) {
                let found = format!("entries of `{model}`: {} {words}", count(status));
                match status {
                    Status::Tested | Status::NoInstruction | Status::Other => {}
                    Status::KnownDifference | Status::Lacking | Status::Undescribed if !strict => {}
                    Status::Different => account.refuse(found),
                    Status::Failed => account.fail(found),
                    Status::KnownDifference => account.refuse(format!("--strict refuses {found}")),
                    _ => account.fail(format!("--strict refuses {found}")),
                }
            }
        }
    }
}

/// Prints one example for each reason, since a family has the same difference many times.
fn known_differences(entries: &[Entry]) {
    let all = entries.iter().flat_map(|entry| {
        entry.difference.iter().chain(&entry.other_differences).map(move |it| (entry, it))
    });
    let mut known: Vec<_> = all.filter(|(_, difference)| difference.known.is_some()).collect();
    known.sort_by_key(|(_, difference)| &difference.known);
    known.dedup_by_key(|&mut (entry, difference)| (&entry.name, &difference.known));
    for group in known.chunk_by(|a, b| a.1.known == b.1.known) {
        let (entry, difference) = group[0];
        let why = inline(difference.known.as_deref().unwrap_or_default());
        let mut message =
            format!("`{}` has a known difference: {why}{}", entry.name, shown(difference));
        if let [_, others @ ..] = group
            && !others.is_empty()
        {
            let names: Vec<_> = others.iter().map(|(it, _)| it.name.as_str()).collect();
            message += &format!("\n  and so have {}", names.join(", "));
        }
        note(format!("{}: warning: {message}", inline(&entry.span)));
        refusal::annotate(Level::Warning, &entry.span, &message);
    }
}

fn heading(Difference { place, form, count, .. }: &Difference) -> String {
    format!("{form}, described at {place}, differs for {count} of its values")
}

/// Its lines, each after a line break.
fn shown(difference: &Difference) -> String {
    let Difference { assembly, operands, model, machine, .. } = difference;
    let head = [heading(difference), format!("ran: {assembly}")];
    let operands = operands.iter().map(|(name, value)| format!("{name} = {value}"));
    let results = [format!("the model gives   {model}"), format!("the machine gives {machine}")];
    head.into_iter()
        .chain(operands)
        .chain(results)
        .map(|it| format!("\n  {}", inline(it)))
        .collect()
}

fn entries<S: Serializer>(entries: &[Entry], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(entries.iter().map(|entry| {
        let Entry { name, status, values, unspecified, reason, difference, .. } = entry;
        let mut json = json!({
            "name": name, "status": status.name(), "values": values, "unspecified": unspecified,
        });
        if let Some(reason) = reason {
            json["reason"] = json!(reason);
        }
        if let Some(difference) = difference {
            json["difference"] = difference_json(difference);
        }
        if !entry.other_differences.is_empty() {
            json["other_differences"] =
                entry.other_differences.iter().map(difference_json).collect();
        }
        json
    }))
}

fn difference_json(it: &Difference) -> Value {
    let operands = it.operands.iter().map(|(name, value)| (name.clone(), json!(value)));
    json!({
        "place": it.place.to_string(),
        "form": it.form,
        "count": it.count,
        "assembly": it.assembly,
        "operands": Value::Object(operands.collect()),
        "model": it.model,
        "machine": it.machine,
        "known": it.known,
    })
}
