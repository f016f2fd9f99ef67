//! One line of a tracefile.

use crate::Branch;

/// What a line says, as far as points are concerned.
pub(crate) enum Record<'a> {
    /// A blank line, a comment or a test's name: these may stand anywhere.
    Nothing,
    Source(&'a str),
    Line {
        line: u32,
        count: u64,
    },
    Branch {
        branch: Branch,
        taken: u64,
    },
    /// Functions, conditions, versions and totals: part of a section, but no point.
    Detail,
    End,
}

impl<'a> Record<'a> {
    /// The error is the cause, in words.
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        let text = text.trim_ascii();
        // Or a file whose lines all end so would pass for one comment, or one path.
        if text.contains('\r') {
            return Err("a carriage return alone does not end a line; use LF or CRLF".into());
        }
        // A comment, a name and a path all run to the end of the line, and would take it in.
        if text.split(may_end_a_line).skip(1).any(is_a_record) {
            return Err(
                "a record follows a character that does not end a line; use LF or CRLF".into()
            );
        }
        if text.is_empty() || text.starts_with('#') {
            return Ok(Self::Nothing);
        }
        if text == "end_of_record" {
            return Ok(Self::End);
        }
        let (kind, rest) = text.split_once(':').ok_or("this is no LCOV record")?;
        match kind {
            "TN" => Ok(Self::Nothing),
            "SF" | "KF" if rest.is_empty() => Err("the path is empty".into()),
            "SF" | "KF" => Ok(Self::Source(rest)),
            "DA" => {
                let mut fields = rest.splitn(3, ',');
                let (line, times) =
                    fields.next().zip(fields.next()).ok_or("expected `DA:line,count`")?;
                Ok(Self::Line { line: line_number(line)?, count: count(times)? })
            }
            "BRDA" => branch(rest),
            "FN" | "MCDC" => detail(rest, |first| line_number(first).map(drop)),
            "FNDA" | "FNL" | "FNA" => detail(rest, |first| count(first).map(drop)),
            "FNF" | "FNH" | "LF" | "LH" | "BRF" | "BRH" | "MCF" | "MCH" => {
                count(rest).map(|_| Self::Detail)
            }
            "VER" => Ok(Self::Detail),
            _ => Err("this is no LCOV record".into()),
        }
    }
}

/// Whether some tool ends a line at `c`. U+FFFD is what NEL in Latin-1 is read as.
fn may_end_a_line(c: char) -> bool {
    matches!(c, '\0' | '\u{b}' | '\u{c}' | '\u{1c}'..='\u{1e}' | '\u{85}')
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffd}')
}

fn is_a_record(text: &str) -> bool {
    Record::parse(text).is_ok_and(|record| !matches!(record, Record::Nothing))
}

/// A record that starts with a number and goes on after it.
fn detail(
    fields: &str,
    check: impl Fn(&str) -> Result<(), String>,
) -> Result<Record<'static>, String> {
    let (first, _) = fields.split_once(',').ok_or("a field is missing")?;
    check(first).map(|()| Record::Detail)
}

fn branch(fields: &str) -> Result<Record<'static>, String> {
    // The name may hold commas, so it is what the other fields leave.
    let split = || {
        let (line, rest) = fields.split_once(',')?;
        let (block, rest) = rest.split_once(',')?;
        let (name, taken) = rest.rsplit_once(',')?;
        Some((line, block.trim_ascii(), name, taken.trim_ascii()))
    };
    let (line, block, name, taken) = split().ok_or("expected `BRDA:line,block,branch,taken`")?;
    if !is_digits(block.trim_start_matches(['e', 'f', 'U'])) {
        return Err("the block is not a number".into());
    }
    let taken = if taken == "-" { 0 } else { count(taken)? };
    Ok(Record::Branch { branch: Branch::new(line_number(line)?, block, name), taken })
}

fn line_number(text: &str) -> Result<u32, String> {
    text.trim_ascii().parse().map_err(|_| "the line number is not a number below 2^32".into())
}

fn count(text: &str) -> Result<u64, String> {
    let text = text.trim_ascii();
    if is_digits(text) {
        return text.parse().map_err(|_| "the count is above 2^64-1".into());
    }
    match text.parse::<f64>() {
        // Rounded up, so that no count above zero is taken for none.
        Ok(value) if (0.0..=u64::MAX as f64).contains(&value) => Ok(value.ceil() as u64),
        _ => Err("the count is not a number from 0 to 2^64-1".into()),
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
