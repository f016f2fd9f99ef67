//! Reading LLVM's encodings from bytes that may be cut short.

use std::borrow::Cow;

use crate::Error;

/// Deflate cannot expand further than this, so a larger stated length is a lie.
const MAX_EXPANSION: usize = 1032;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// What errors call these bytes.
    part: &'static str,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(bytes: &'a [u8], part: &'static str) -> Cursor<'a> {
        Cursor { bytes, at: 0, part }
    }

    pub(crate) fn malformed(&self, cause: &'static str) -> Error {
        Error::Malformed { part: self.part, cause }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        let taken = self.rest().get(..length).ok_or_else(|| self.malformed("it is cut short"))?;
        self.at += length;
        Ok(taken)
    }

    pub(crate) fn align_to_8(&mut self) {
        self.at = self.at.next_multiple_of(8).min(self.bytes.len());
    }

    pub(crate) fn skip_zeros(&mut self) {
        self.at += self.rest().iter().take_while(|&&byte| byte == 0).count();
    }

    pub(crate) fn u32(&mut self) -> Result<u32, Error> {
        Ok(u32::from_le_bytes(self.take(4)?.try_into().expect("4 bytes were taken")))
    }

    pub(crate) fn u64(&mut self) -> Result<u64, Error> {
        Ok(u64::from_le_bytes(self.take(8)?.try_into().expect("8 bytes were taken")))
    }

    /// An unsigned LEB128 number. None in these formats is wider than 32 bits.
    pub(crate) fn number(&mut self) -> Result<u32, Error> {
        let mut value = 0_u64;
        for shift in (0..35).step_by(7) {
            let byte = self.take(1)?[0];
            value |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return u32::try_from(value).map_err(|_| self.malformed("a number is too large"));
            }
        }
        Err(self.malformed("a number is too large"))
    }

    /// The number of items that follow, each of a byte or more.
    pub(crate) fn count(&mut self) -> Result<usize, Error> {
        let count = self.number()? as usize;
        if count > self.rest().len() { Err(self.malformed("it is cut short")) } else { Ok(count) }
    }

    /// A length, a compressed length or zero, and the bytes.
    pub(crate) fn block(&mut self) -> Result<Cow<'a, [u8]>, Error> {
        let (length, compressed) = (self.number()? as usize, self.count()?);
        if compressed == 0 {
            return Ok(self.take(length)?.into());
        }
        let limit = length.min(compressed * MAX_EXPANSION);
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(self.take(compressed)?, limit)
            .ok()
            .filter(|bytes| bytes.len() == length)
            .map(Cow::from)
            .ok_or_else(|| self.malformed("a compressed block is damaged"))
    }
}

/// How LLVM refers to a name or a file table: the first half of its MD5.
pub(crate) fn reference(bytes: &[u8]) -> u64 {
    use md5::{Digest, Md5};
    u64::from_le_bytes(Md5::digest(bytes)[..8].try_into().expect("an MD5 has 16 bytes"))
}
