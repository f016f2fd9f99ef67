//! The steps that a tutorial's code blocks ask of its reader.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::shown::{Numbers, Shown};

pub(super) enum Step {
    Save { name: String, text: String },
    Run { line: usize, command: String, shown: Shown },
}

pub(super) fn steps(page: &str) -> Result<Vec<Step>, String> {
    let (mut steps, mut prose_start) = (Vec::new(), 0);
    let mut events = Parser::new(page).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        let pieces = events.by_ref().map_while(|(event, _)| match event {
            Event::Text(piece) => Some(piece.into_string()),
            _ => None,
        });
        let text: String = pieces.collect();
        let line = page[..range.start].matches('\n').count() + 1;
        let prose = &page[prose_start..range.start];
        prose_start = range.end;
        match info.split_whitespace().collect::<Vec<_>>()[..] {
            ["console"] => steps.extend(commands(&text, line, Numbers::Fixed)?),
            ["console", "numbers-vary"] => steps.extend(commands(&text, line, Numbers::Varying)?),
            [] | [_] => {}
            [_, ref words @ ..] => {
                let words = words.join(" ");
                let name = words.strip_prefix("file=");
                let name = name.ok_or(format!("line {line}: `{words}` means nothing"))?;
                // The reader does not see what follows the fence.
                if !prose.contains(&format!("`{name}`")) {
                    return Err(format!("line {line}: the text above does not name `{name}`"));
                }
                steps.push(Step::Save { name: name.into(), text });
            }
        }
    }
    let has_command = steps.iter().any(|step| matches!(step, Step::Run { .. }));
    if has_command { Ok(steps) } else { Err("the page has no command".into()) }
}

/// The commands of a console block, whose fence is on the line `fence`.
fn commands(block: &str, fence: usize, numbers: Numbers) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    let mut lines = block.lines().zip(fence + 1..).peekable();
    while let Some((first, line)) = lines.next() {
        let command = first.strip_prefix("$ ").map(String::from);
        let mut command =
            command.ok_or(format!("line {line}: a console block starts with `$ `"))?;
        while let Some((rest, _)) = lines.next_if(|_| command.ends_with('\\')) {
            command = format!("{command}\n{rest}");
        }
        let output = std::iter::from_fn(|| lines.next_if(|(text, _)| !text.starts_with("$ ")));
        let shown = Shown::new(output.map(|(text, _)| text), numbers);
        steps.push(Step::Run { line, command, shown });
    }
    Ok(steps)
}
