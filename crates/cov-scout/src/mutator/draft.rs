//! An input that is being edited, and what the edits have in common.

use std::ops::Range;

use super::Favoured;
use crate::random::Random;

pub(super) struct Draft<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    /// What an edit is about to write.
    pub(super) piece: &'a mut Vec<u8>,
    pub(super) random: &'a mut Random,
    pub(super) donor: &'a [u8],
    pub(super) tokens: &'a [Vec<u8>],
    pub(super) favoured: Favoured<'a>,
    pub(super) max_len: usize,
    pub(super) binary: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn room(&self) -> usize {
        self.max_len - self.bytes.len()
    }

    /// A place between two bytes. A parser that stopped for want of input stopped at the end.
    pub(super) fn gap(&mut self) -> usize {
        let len = self.bytes.len();
        if self.random.one_in(6) { len } else { self.random.below(len + 1) }
    }

    /// One of `0..len`, more often near an end. A header lies at one. At the other is what the
    /// target looked at last, since a parent has lost all that could be trimmed.
    pub(super) fn spot(&mut self, len: usize) -> usize {
        match self.random.below(4) {
            0 => self.random.size(len).saturating_sub(1),
            1 => len - self.random.size(len),
            _ => self.random.below(len),
        }
    }

    pub(super) fn byte(&mut self) -> Option<&mut u8> {
        let at = self.spot(self.bytes.len());
        self.bytes.get_mut(at)
    }

    /// A part of something `len` bytes long, more often a short one.
    pub(super) fn part_of(&mut self, len: usize) -> Range<usize> {
        let size = self.random.size(len);
        let start = self.random.below(len - size + 1);
        start..start + size
    }

    pub(super) fn part(&mut self) -> Range<usize> {
        self.part_of(self.bytes.len())
    }

    pub(super) fn token(&mut self) -> Option<&'a [u8]> {
        let (tokens, lists) = (self.tokens, self.favoured);
        // An empty list is drawn again, and the index past the lists ends that.
        let list = std::iter::repeat_with(|| lists.get(self.random.below(lists.len() + 1)))
            .find(|list| list.is_none_or(|list| !list.is_empty()))?;
        match list {
            Some(list) => tokens.get(*self.random.pick(list)? as usize),
            None => self.random.pick(tokens),
        }
        .map(Vec::as_slice)
    }

    pub(super) fn insert(&mut self) {
        let at = self.gap();
        self.replace(at..at);
    }

    pub(super) fn overwrite(&mut self) {
        let at = self.spot(self.bytes.len());
        self.replace(at..self.bytes.len().min(at + self.piece.len()));
    }

    /// Inserts the piece, writes over as many bytes, or puts it in place of some other number.
    pub(super) fn place(&mut self) {
        match self.random.below(5) {
            0 | 1 => self.insert(),
            2 | 3 => self.overwrite(),
            _ => {
                let part = self.part();
                self.replace(part);
            }
        }
    }

    /// Puts the piece in place of `old`, as far as there is room.
    pub(super) fn replace(&mut self, old: Range<usize>) {
        self.piece.truncate(self.room() + old.len());
        let (len, new_end) = (self.bytes.len(), old.start + self.piece.len());
        let new_len = len - old.len() + self.piece.len();
        self.bytes.resize(new_len.max(len), 0);
        self.bytes.copy_within(old.end..len, new_end);
        self.bytes[old.start..new_end].copy_from_slice(self.piece);
        self.bytes.truncate(new_len);
    }
}
