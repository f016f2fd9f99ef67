//! Where a pointer or a slice points: a variable or a constant, and the way to a part of it.

use std::sync::Arc;

use crate::name::Name;
use crate::value::Value;

/// What a pointer holds. Only the model that made it can follow it.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub(crate) root: Root,
    pub(crate) path: Vec<Part>,
}

/// One life of a slot of the model's stack. A slot is used again when its variable has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Life {
    pub(crate) index: usize,
    pub(crate) birth: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Root {
    Local {
        life: Life,
        mutable: bool,
    },
    Global {
        slot: usize,
        mutable: bool,
    },
    /// A literal or another value without a name. One that was computed ends with its call.
    Constant {
        value: Value,
        call: Option<u64>,
    },
}

/// One step from a value toward a part of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Field(Name),
    Element(usize),
}

/// A run of elements of an array.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub(crate) array: Arc<Address>,
    // No array is longer than `MAX_SCALARS`, and these keep a `Value` small.
    start: u32,
    length: u32,
}

impl Address {
    pub(crate) fn of(root: Root) -> Self {
        Self { root, path: Vec::new() }
    }

    pub(crate) fn join(mut self, part: Part) -> Self {
        self.path.push(part);
        self
    }

    /// Whether it is in a `var`. A compiler may give equal constants one address, or one two.
    pub(crate) fn is_variable(&self) -> bool {
        matches!(self.root, Root::Local { mutable: true, .. } | Root::Global { mutable: true, .. })
    }
}

impl Part {
    /// What `.name` is of a struct or a tuple.
    pub(crate) fn named(name: &Name) -> Self {
        name.as_index().map_or_else(|| Self::Field(name.clone()), Self::Element)
    }

    /// The part, unless it is in the payload of an optional that has lost it.
    pub(crate) fn of<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Field(name) => value.field(name),
            Self::Element(index) => value.elements().get(*index),
        }
    }

    /// The part, to be changed. An aggregate that is shared is copied, and `copied` counts that.
    pub(crate) fn of_mut<'v>(
        &self,
        value: &'v mut Value,
        copied: &mut usize,
    ) -> Option<&'v mut Value> {
        fn own<'v, T: Clone>(shared: &'v mut Arc<Vec<T>>, copied: &mut usize) -> &'v mut Vec<T> {
            *copied += if Arc::strong_count(shared) > 1 { shared.len() } else { 0 };
            Arc::make_mut(shared)
        }
        match (self, value) {
            (Self::Element(index), Value::Array(elements)) => own(elements, copied).get_mut(*index),
            (Self::Field(name), Value::Struct(fields)) => own(fields, copied)
                .iter_mut()
                .find(|field| field.0 == *name)
                .map(|field| &mut field.1),
            _ => None,
        }
    }
}

impl Slice {
    /// All of the array of `length` elements at `array`.
    pub(crate) fn whole(array: Arc<Address>, length: usize) -> Self {
        Self { array, start: 0, length: length as u32 }
    }

    pub(crate) fn of_constant(elements: Arc<Vec<Value>>, call: Option<u64>) -> Self {
        let length = elements.len();
        let root = Root::Constant { value: Value::Array(elements), call };
        Self::whole(Arc::new(Address::of(root)), length)
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.length as usize
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Its elements, if they are those of a literal and so need no model to be read.
    pub fn constant(&self) -> Option<&[Value]> {
        let Root::Constant { value, .. } = &self.array.root else { return None };
        let array = self.array.path.iter().try_fold(value, |value, part| part.of(value))?;
        array.elements().get(self.range())
    }

    /// Its place in its array.
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }

    /// The address of an element that it has.
    pub(crate) fn into_element(self, index: usize) -> Address {
        Arc::unwrap_or_clone(self.array).join(Part::Element(self.start as usize + index))
    }

    /// A run of elements that it has.
    pub(crate) fn part(&self, range: std::ops::Range<usize>) -> Self {
        let (start, length) = (self.start + range.start as u32, range.len() as u32);
        Self { array: self.array.clone(), start, length }
    }
}
