//! Integers as polynomials with a known range, and the SMT-LIB text of what they are made of.
//!
//! The unknowns of a polynomial are *atoms*: variables, quotients by a constant, and choices. Sums
//! and products are multiplied out here, so two ways to one number mostly cancel before a solver
//! sees them. What is left is linear, except for products of atoms. Each of those becomes a
//! variable of which only the range is known, unless all its factors but one are 0 or 1.

use std::collections::BTreeMap;
use std::fmt::Write;

use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

/// A product is not multiplied out into more terms, and a longer sum is given a name.
const MAX_TERMS: usize = 64;

/// Nor into terms of more factors: enough for two operands and their signs.
const MAX_FACTORS: usize = 4;

/// Atoms by their numbers, sorted. None at all is the number 1.
type Product = Vec<usize>;

/// The coefficient of each product. None is 0.
type Polynomial = BTreeMap<Product, BigInt>;

/// A polynomial, and bounds that it keeps for all values of the variables.
#[derive(Clone, Debug)]
pub(super) struct Integer {
    terms: Polynomial,
    pub(super) low: BigInt,
    pub(super) high: BigInt,
}

pub(super) fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// Rounded down, for a positive divisor.
fn floor(number: &BigInt, divisor: &BigInt) -> BigInt {
    if number.sign() == Sign::Minus { (number + 1) / divisor - 1 } else { number / divisor }
}

fn numeral(number: &BigInt) -> String {
    if number.sign() == Sign::Minus { format!("(- {})", -number) } else { number.to_string() }
}

impl Integer {
    pub(super) fn constant(number: impl Into<BigInt>) -> Integer {
        let number = number.into();
        let terms = (number != BigInt::ZERO).then(|| (Vec::new(), number.clone()));
        Integer { terms: terms.into_iter().collect(), low: number.clone(), high: number }
    }

    pub(super) fn as_constant(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    pub(super) fn is_within(&self, low: i8, high: i8) -> bool {
        self.low >= low.into() && self.high <= high.into()
    }

    /// The same, with further bounds that it is known to keep.
    fn within(mut self, low: BigInt, high: BigInt) -> Integer {
        (self.low, self.high) = (self.low.max(low), self.high.min(high));
        if self.low == self.high { Integer::constant(self.low) } else { self }
    }

    pub(super) fn plus(&self, other: &Integer) -> Integer {
        let mut terms = self.terms.clone();
        for (product, coefficient) in &other.terms {
            *terms.entry(product.clone()).or_default() += coefficient;
        }
        terms.retain(|_, coefficient| *coefficient != BigInt::ZERO);
        if terms.keys().all(Vec::is_empty) {
            return Integer::constant(terms.into_values().next().unwrap_or_default());
        }
        Integer { terms, low: &self.low + &other.low, high: &self.high + &other.high }
    }

    pub(super) fn minus(&self, other: &Integer) -> Integer {
        self.plus(&other.scaled(&(-1).into()))
    }

    pub(super) fn scaled(&self, factor: &BigInt) -> Integer {
        let terms = self.terms.iter().map(|(product, it)| (product.clone(), it * factor));
        let (a, b) = (&self.low * factor, &self.high * factor);
        let terms = terms.filter(|(_, it)| *it != BigInt::ZERO).collect();
        Integer { terms, low: (&a).min(&b).clone(), high: a.max(b) }
    }
}

/// The least and the greatest product of numbers in two ranges.
fn product_range(a: [&BigInt; 2], b: [&BigInt; 2]) -> [BigInt; 2] {
    let mut corners = [a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]];
    corners.sort();
    let [low, _, _, high] = corners;
    [low, high]
}

struct Atom {
    name: String,
    range: [BigInt; 2],
}

/// The atoms of one query, and its text so far.
#[derive(Default)]
pub(super) struct Atoms {
    atoms: Vec<Atom>,
    /// By their definitions, so that equal ones cancel.
    defined: FxHashMap<String, Integer>,
    products: FxHashMap<Product, String>,
    names: usize,
    pub(super) body: String,
    /// Whether the text says less of some number than is true of it.
    pub(super) is_loose: bool,
}

impl Atoms {
    /// A variable of the query that may be anything in this range.
    pub(super) fn variable(&mut self, name: String, range: [BigInt; 2]) -> Integer {
        let [low, high] = range.each_ref().map(numeral);
        // Writing to a `String` cannot fail, here or below.
        _ = writeln!(self.body, "(declare-const {name} Int)\n(assert (<= {low} {name} {high}))");
        self.atom(name, range)
    }

    /// Stands for a number of which only the range is told.
    pub(super) fn unknown(&mut self, range: [BigInt; 2]) -> Integer {
        self.is_loose = true;
        let name = self.name();
        self.variable(name, range)
    }

    /// A name for `text`, which has that sort.
    pub(super) fn define(&mut self, sort: &str, text: &str) -> String {
        let name = self.name();
        _ = writeln!(self.body, "(define-fun {name} () {sort} {text})");
        name
    }

    pub(super) fn choice(&mut self, condition: &str, a: &Integer, b: &Integer) -> Integer {
        let range = [(&a.low).min(&b.low).clone(), (&a.high).max(&b.high).clone()];
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return self.bit(condition).scaled(&(a - b)).plus(&Integer::constant(b.clone()));
        }
        let text = format!("(ite {condition} {} {})", self.text(a), self.text(b));
        self.defined(text, range)
    }

    pub(super) fn product(&mut self, a: &Integer, b: &Integer) -> Integer {
        let [low, high] = product_range([&a.low, &a.high], [&b.low, &b.high]);
        let factors = |it: &Integer| it.terms.keys().map(Vec::len).max().unwrap_or(0);
        if a.terms.len() * b.terms.len() > MAX_TERMS || factors(a) + factors(b) > MAX_FACTORS {
            return self.unknown([low, high]);
        }
        let mut terms = Polynomial::new();
        for ((x, m), (y, n)) in a.terms.iter().flat_map(|a| b.terms.iter().map(move |b| (a, b))) {
            let mut product = [&x[..], y].concat();
            product.sort_unstable();
            product.dedup_by(|a, b| a == b && self.is_bit(*a));
            *terms.entry(product).or_default() += m * n;
        }
        terms.retain(|_, coefficient| *coefficient != BigInt::ZERO);
        self.bounded(terms).within(low, high)
    }

    /// Rounded down, for a positive divisor. Terms that it divides stay terms.
    pub(super) fn quotient(&mut self, number: &Integer, divisor: &BigInt) -> Integer {
        let (low, high) = (floor(&number.low, divisor), floor(&number.high, divisor));
        if low == high {
            return Integer::constant(low);
        }
        let (whole, rest): (Polynomial, Polynomial) =
            number.terms.clone().into_iter().partition(|(_, it)| it % divisor == BigInt::ZERO);
        let whole =
            self.bounded(whole.into_iter().map(|(atoms, it)| (atoms, it / divisor)).collect());
        let rest = self
            .bounded(rest)
            .within(&number.low - &whole.high * divisor, &number.high - &whole.low * divisor);
        let range = [floor(&rest.low, divisor), floor(&rest.high, divisor)];
        let part = if &range[1] - &range[0] > 1.into() {
            let text = format!("(div {} {divisor})", self.text(&rest));
            self.defined(text, range)
        } else {
            let reaches_the_higher = self.is_at_least(&rest, &((&range[0] + 1) * divisor));
            self.bit(&reaches_the_higher).plus(&Integer::constant(range[0].clone()))
        };
        whole.plus(&part).within(low, high)
    }

    /// From 0 up to a positive divisor.
    pub(super) fn remainder(&mut self, number: &Integer, divisor: &BigInt) -> Integer {
        let multiple = self.quotient(number, divisor).scaled(divisor);
        number.minus(&multiple).within(BigInt::ZERO, divisor - 1)
    }

    /// The text of `number >= bound`.
    pub(super) fn is_at_least(&mut self, number: &Integer, bound: &BigInt) -> String {
        if number.low >= *bound || number.high < *bound {
            return (number.low >= *bound).to_string();
        }
        // With the constant on the right, one test has one text.
        let constant = number.terms.get(&Vec::new()).cloned().unwrap_or_default();
        let rest = number.minus(&Integer::constant(constant.clone()));
        format!("(>= {} {})", self.text(&rest), numeral(&(bound - constant)))
    }

    /// `number`, as one atom if it has grown long.
    pub(super) fn shortened(&mut self, number: Integer) -> Integer {
        if number.terms.len() <= MAX_TERMS {
            return number;
        }
        let text = self.text(&number);
        self.defined(text, [number.low, number.high])
    }

    pub(super) fn text(&mut self, number: &Integer) -> String {
        let terms = number.terms.iter().map(|(product, coefficient)| match &product[..] {
            [] => numeral(coefficient),
            _ if *coefficient == 1.into() => self.product_text(product),
            _ => format!("(* {} {})", numeral(coefficient), self.product_text(product)),
        });
        match &terms.collect::<Vec<_>>()[..] {
            [] => "0".into(),
            [only] => only.clone(),
            terms => format!("(+ {})", terms.join(" ")),
        }
    }

    fn product_text(&mut self, product: &[usize]) -> String {
        if let [only] = product {
            return self.atoms[*only].name.clone();
        }
        if let Some(at) = product.iter().position(|&atom| self.is_bit(atom)) {
            let rest = self.product_text(&[&product[..at], &product[at + 1..]].concat());
            return format!("(ite (= {} 1) {rest} 0)", self.atoms[product[at]].name);
        }
        if !self.products.contains_key(product) {
            let unknown = self.unknown(self.range_of(product));
            let name = self.text(&unknown);
            self.products.insert(product.into(), name);
        }
        self.products[product].clone()
    }

    /// 1 if `condition` holds, else 0.
    fn bit(&mut self, condition: &str) -> Integer {
        match condition.parse::<bool>() {
            Ok(truth) => Integer::constant(u8::from(truth)),
            Err(_) => self.defined(format!("(ite {condition} 1 0)"), [0.into(), 1.into()]),
        }
    }

    fn is_bit(&self, atom: usize) -> bool {
        self.atoms[atom].range == [0.into(), 1.into()]
    }

    /// `terms`, with the range that follows from those of its atoms.
    fn bounded(&self, terms: Polynomial) -> Integer {
        let (mut low, mut high) = (BigInt::ZERO, BigInt::ZERO);
        for (product, coefficient) in &terms {
            let [least, most] = product_range(self.range_of(product).each_ref(), [coefficient; 2]);
            (low, high) = (low + least, high + most);
        }
        Integer { terms, low, high }
    }

    fn range_of(&self, product: &[usize]) -> [BigInt; 2] {
        product.iter().fold([1.into(), 1.into()], |range, &atom| {
            product_range(range.each_ref(), self.atoms[atom].range.each_ref())
        })
    }

    fn defined(&mut self, text: String, range: [BigInt; 2]) -> Integer {
        if let Some(known) = self.defined.get(&text) {
            let [low, high] = range;
            return known.clone().within(low, high);
        }
        let name = self.define("Int", &text);
        let atom = self.atom(name, range);
        self.defined.insert(text, atom.clone());
        atom
    }

    fn atom(&mut self, name: String, range: [BigInt; 2]) -> Integer {
        self.atoms.push(Atom { name, range });
        self.bounded([(vec![self.atoms.len() - 1], 1.into())].into())
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names - 1)
    }
}
