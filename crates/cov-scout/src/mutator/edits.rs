//! The edits, and how often each is drawn.

use super::draft::Draft;

/// An edit returns `None` when the input gives it nothing to work on.
type Edit = fn(&mut Draft<'_>) -> Option<()>;

/// Each edit, with its share of the draws for text and for a binary input.
const EDITS: &[(Edit, usize, usize)] = &[
    (flip_bit, 2, 6),
    (set_byte, 4, 12),
    (step_byte, 2, 8),
    (put_bytes, 10, 14),
    (put_character, 3, 1),
    (put_integer, 1, 4),
    (put_length, 1, 2),
    (put_number, 2, 1),
    (put_token, 20, 10),
    (put_record, 1, 4),
    (put_filler, 1, 1),
    (delete, 8, 6),
    (copy, 8, 6),
    (repeat, 3, 2),
    (borrow, 14, 12),
    (join, 6, 5),
];

/// An empty input suits few of the edits, and a full one not all.
const MAX_DRAWS: usize = 8;

/// The values at which comparisons and conversions change their minds.
const BOUNDARIES: &[u64] = &[
    0,
    1,
    0x7f,
    0x80,
    0xff,
    0x100,
    0x7fff,
    0x8000,
    0xffff,
    0x1_0000,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x1_0000_0000,
    i64::MAX as u64,
    1 << 63,
    u64::MAX,
];

pub(super) fn apply_one(draft: &mut Draft<'_>) {
    let binary = draft.binary;
    let share = |&(_, text, other): &(Edit, usize, usize)| if binary { other } else { text };
    let total = EDITS.iter().map(share).sum();
    for _ in 0..MAX_DRAWS {
        let mut ticket = draft.random.below(total);
        let drawn =
            EDITS.iter().find(|row| ticket.checked_sub(share(row)).map(|t| ticket = t).is_none());
        draft.piece.clear();
        if drawn.and_then(|(edit, ..)| edit(draft)).is_some() {
            return;
        }
    }
}

/// Places a token of the first favoured list.
pub(super) fn put_nearest_token(draft: &mut Draft<'_>) {
    let token = draft.random.pick(draft.favoured[0]).and_then(|&at| draft.tokens.get(at as usize));
    draft.piece.clear();
    draft.piece.extend(token.into_iter().flatten());
    draft.place();
}

fn any_byte(draft: &mut Draft<'_>) -> u8 {
    match (draft.binary, draft.random.below(8)) {
        (true, 0) => 0,
        (true, 1 | 2) => draft.random.below(4) as u8,
        (true, 3) => draft.random.below(32) as u8,
        (true, 4) => draft.random.below(128) as u8,
        (true, _) | (false, 0) => draft.random.next() as u8,
        (false, 1) => b"\n\n\n  \t\r\0"[draft.random.below(8)],
        (false, _) => b' ' + draft.random.below(95) as u8,
    }
}

fn flip_bit(draft: &mut Draft<'_>) -> Option<()> {
    let bit = 1 << draft.random.below(8);
    draft.byte().map(|byte| *byte ^= bit)
}

fn set_byte(draft: &mut Draft<'_>) -> Option<()> {
    let value = any_byte(draft);
    draft.byte().map(|byte| *byte = value)
}

fn step_byte(draft: &mut Draft<'_>) -> Option<()> {
    let size = draft.random.size(16) as u8;
    let step = if draft.random.one_in(2) { size } else { size.wrapping_neg() };
    draft.byte().map(|byte| *byte = byte.wrapping_add(step))
}

fn put_bytes(draft: &mut Draft<'_>) -> Option<()> {
    for _ in 0..draft.random.size(4) {
        let byte = any_byte(draft);
        draft.piece.push(byte);
    }
    draft.insert();
    Some(())
}

/// Random bytes are hardly ever UTF-8.
fn put_character(draft: &mut Draft<'_>) -> Option<()> {
    let end = *draft.random.pick(&[0x100, 0x800, 0x3400, 0x1_0000, 0x2_0000, 0x11_0000])?;
    let character = char::from_u32(0x80 + draft.random.below(end - 0x80) as u32)?;
    draft.piece.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    draft.insert();
    Some(())
}

fn any_integer(draft: &mut Draft<'_>) -> Option<u64> {
    let near = match draft.random.below(6) {
        0 => return Some(draft.random.size(64) as u64),
        1 => return Some(draft.random.next() >> draft.random.below(64)),
        2 | 3 => *draft.random.pick(BOUNDARIES)?,
        // A constant of the source, whose width the source seldom tells.
        _ => {
            let token = draft.token().filter(|token| token.len() <= size_of::<u64>())?;
            token.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
        }
    };
    Some(near.wrapping_add_signed(*draft.random.pick(&[0, 0, 1, -1])?))
}

fn write_integer(draft: &mut Draft<'_>, value: u64, width: usize) {
    draft.piece.extend_from_slice(&value.to_le_bytes()[..width]);
    if draft.random.one_in(2) {
        draft.piece.reverse();
    }
}

fn put_integer(draft: &mut Draft<'_>) -> Option<()> {
    let mut value = any_integer(draft)?;
    if draft.random.one_in(3) {
        // LEB128.
        while value >= 0x80 {
            draft.piece.push(value as u8 | 0x80);
            value >>= 7;
        }
        draft.piece.push(value as u8);
        let at = draft.random.below(draft.bytes.len());
        draft.replace(at..draft.bytes.len().min(at + 1));
    } else {
        let width = 1 << draft.random.below(4);
        write_integer(draft, value, width);
        draft.place();
    }
    Some(())
}

/// Writes the length of what follows, or of the whole input, or a little less.
fn put_length(draft: &mut Draft<'_>) -> Option<()> {
    let (len, width) = (draft.bytes.len(), 1 << draft.random.below(4));
    let at = draft.random.below(len.checked_sub(width)? + 1);
    let length = match draft.random.below(6) {
        0 => len,
        1 => len - at,
        2 => (len - at - width).checked_sub(draft.random.size(8))?,
        _ => len - at - width,
    };
    write_integer(draft, length as u64, width);
    draft.replace(at..at + width);
    Some(())
}

/// Writes a number as text, in place of the next one if there is any.
fn put_number(draft: &mut Draft<'_>) -> Option<()> {
    let number = any_integer(draft)?;
    let text = if draft.random.one_in(6) { format!("{number:x}") } else { number.to_string() };
    draft.piece.extend_from_slice(text.as_bytes());
    let gap = draft.gap();
    let start = draft.bytes[gap..].iter().position(u8::is_ascii_digit).map_or(gap, |at| gap + at);
    let digits = draft.bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    draft.replace(start..start + digits);
    Some(())
}

fn put_token(draft: &mut Draft<'_>) -> Option<()> {
    let token = draft.token()?;
    draft.piece.extend_from_slice(token);
    draft.place();
    Some(())
}

/// Inserts something behind its length, and perhaps behind a tag.
fn put_record(draft: &mut Draft<'_>) -> Option<()> {
    if draft.random.one_in(2) {
        let token = draft.token()?;
        draft.piece.extend_from_slice(token);
    } else {
        for _ in 0..draft.random.size(8) {
            let byte = any_byte(draft);
            draft.piece.push(byte);
        }
    }
    draft.piece.insert(0, draft.piece.len() as u8);
    if draft.random.one_in(2) {
        let tag = any_byte(draft);
        draft.piece.insert(0, tag);
    }
    draft.place();
    Some(())
}

/// Gets past a check of the length.
fn put_filler(draft: &mut Draft<'_>) -> Option<()> {
    let size = draft.random.size(draft.room());
    if draft.random.one_in(2) {
        let byte = any_byte(draft);
        draft.piece.resize(size, byte);
    } else {
        draft.piece.extend((0..size).map(|_| draft.random.next() as u8));
    }
    draft.insert();
    Some(())
}

fn delete(draft: &mut Draft<'_>) -> Option<()> {
    let part = draft.part();
    let end = if draft.random.one_in(8) { draft.bytes.len() } else { part.end };
    (!part.is_empty()).then(|| draft.replace(part.start..end))
}

fn copy(draft: &mut Draft<'_>) -> Option<()> {
    let part = draft.part();
    draft.piece.extend_from_slice(&draft.bytes[part]);
    (!draft.piece.is_empty()).then(|| draft.place())
}

/// Makes lists long and nesting deep.
fn repeat(draft: &mut Draft<'_>) -> Option<()> {
    let part = draft.part();
    let most = draft.room().checked_div(part.len())?;
    let most = if draft.random.one_in(8) { most } else { most.min(4) };
    for _ in 0..draft.random.size(most) {
        draft.piece.extend_from_slice(&draft.bytes[part.clone()]);
    }
    draft.replace(part.end..part.end);
    Some(())
}

fn borrow(draft: &mut Draft<'_>) -> Option<()> {
    let part = draft.part_of(draft.donor.len());
    draft.piece.extend_from_slice(&draft.donor[part]);
    (!draft.piece.is_empty()).then(|| draft.place())
}

/// Continues with the end of the donor: all of it, or from where the two inputs part, or from
/// anywhere.
fn join(draft: &mut Draft<'_>) -> Option<()> {
    let (len, donor) = (draft.bytes.len(), draft.donor);
    let from = match draft.random.below(3) {
        0 => 0,
        1 => {
            let shared = donor.iter().zip(draft.bytes.iter()).take_while(|(a, b)| a == b).count();
            shared - draft.random.below(shared.min(2) + 1)
        }
        _ => draft.random.below(donor.len()),
    };
    draft.piece.extend_from_slice(&donor[from..]);
    let at = if draft.random.one_in(3) { len } else { draft.random.below(len + 1) };
    let end = if draft.random.one_in(2) { len } else { at };
    draft.replace(at..end);
    (!donor.is_empty()).then_some(())
}
