//! A binary's coverage map, joined to its counters.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::mapping::{self, Form, RawRegion};
use crate::sections::{DataRecord, FunctionRecord, Sections};
use crate::{Counters, Error, Function, Line, Region, Span, Term, lines, profile};

/// LLVM takes two hashes that differ in this bit for those of two functions, and not for two
/// versions of one.
const CONTEXT_BIT: u64 = 1 << 60;

/// All that does not change from one run of a binary to the next.
#[derive(Debug)]
pub struct CoverageMap {
    files: Vec<PathBuf>,
    regions: Vec<Region>,
    lines: Vec<Line>,
    functions: Vec<Function>,
    edge_counters: Vec<u32>,
    /// For each counter, the regions that it is a term of, and its factor there.
    uses: Vec<Vec<(u32, i32)>>,
    /// The name and hash of each function with counters, by which a profile is known as ours.
    signature: Vec<[u64; 2]>,
}

impl CoverageMap {
    /// Reads the map out of the bytes of a program built with `-C instrument-coverage`.
    pub fn parse(binary: &[u8]) -> Result<CoverageMap, Error> {
        let sections = Sections::parse(binary)?;
        let mut map = CoverageMap {
            edge_counters: edge_counters(&sections),
            uses: vec![Vec::new(); sections.counter_count],
            signature: sections.data.iter().map(|data| [data.name, data.hash]).collect(),
            ..CoverageMap::empty()
        };
        map.add_functions(&sections)?;
        map.combine_instantiations();
        // Each line gets a row, so a damaged number must not ask for millions.
        if spanned_lines(&map.regions) > binary.len() as u64 {
            let cause = "its regions span more lines than the program has bytes";
            return Err(Error::Malformed { part: "coverage map", cause });
        }
        map.add_lines();
        Ok(map)
    }

    /// A map of functions that another reader has listed, each with its name and its regions, for
    /// a program in a format that is not known here. Each region gets a counter of its own, in the
    /// order given, whose value must come from that reader too.
    pub fn listed<'a>(
        functions: impl IntoIterator<Item = (&'a str, Vec<(&'a Path, Span)>)>,
    ) -> CoverageMap {
        let (mut map, mut file_indices) = (CoverageMap::empty(), HashMap::new());
        for (name, regions) in functions {
            let first = map.uses.len() as u32;
            map.uses.resize(map.uses.len() + regions.len(), Vec::new());
            let counted = regions.into_iter().zip(first..);
            let counted = counted
                .map(|((path, span), counter)| (path, span, vec![Term { counter, factor: 1 }]));
            map.add_function(name, counted.collect(), &mut file_indices);
        }
        map.combine_instantiations();
        map.add_lines();
        map
    }

    /// The source files, spelt as `llvm-cov` spells them.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Every region, by file and then by start.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// Every instrumented line, by file and then by number.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// Every instantiation, and every function that has none.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The counters, in order, of functions that have no regions. In a program that has been through
    /// LLVM's pass `pgo-instr-gen`, they count edges of the optimised code.
    pub fn edge_counters(&self) -> &[u32] {
        &self.edge_counters
    }

    /// The counters in a `.profraw` file. If several processes of this program wrote to it, they
    /// are summed; what other programs wrote is passed over.
    pub fn counters(&self, profile: &[u8]) -> Result<Counters, Error> {
        profile::read(profile, &self.signature, self.uses.len())
    }

    /// The count of each of [`regions`](Self::regions). A counter that is zero costs next to nothing.
    pub fn region_counts(&self, counters: &Counters) -> Vec<u64> {
        let mut counts = vec![0_u64; self.regions.len()];
        for (&value, uses) in counters.0.iter().zip(&self.uses).filter(|(value, _)| **value != 0) {
            for &(region, factor) in uses {
                let count = &mut counts[region as usize];
                *count = count.wrapping_add(value.wrapping_mul(factor as u64));
            }
        }
        counts
    }

    /// The count of each of [`lines`](Self::lines).
    pub fn line_counts(&self, counters: &Counters) -> Vec<u64> {
        let counts = self.region_counts(counters);
        let count = |line: &Line| line.regions.iter().map(|&region| counts[region as usize]).max();
        self.lines.iter().map(|line| count(line).unwrap_or(0)).collect()
    }

    fn empty() -> CoverageMap {
        CoverageMap {
            files: Vec::new(),
            regions: Vec::new(),
            lines: Vec::new(),
            functions: Vec::new(),
            edge_counters: Vec::new(),
            uses: Vec::new(),
            signature: Vec::new(),
        }
    }

    fn add_functions(&mut self, sections: &Sections) -> Result<(), Error> {
        let malformed = |cause| Error::Malformed { part: "coverage map", cause };
        let mut data_by_name: HashMap<u64, Vec<&DataRecord>> = HashMap::new();
        for data in &sections.data {
            data_by_name.entry(data.name).or_default().push(data);
        }
        let mut file_indices: HashMap<&Path, usize> = HashMap::new();
        for (record, raw_regions) in one_for_each_name(&sections.functions)? {
            let name = sections.names.get(&record.name).ok_or(malformed("a name is missing"))?;
            let table = sections.file_tables.get(&record.file_table);
            let namesakes = data_by_name.get(&record.name).map_or(&[][..], Vec::as_slice);
            // Such a record is of a version that the linker dropped, whose code cannot run.
            let Some(copies) = counted_by(record, &raw_regions, namesakes) else { continue };
            let regions = raw_regions.into_iter().map(|raw| {
                let path = table.and_then(|table| table.get(raw.file));
                let path = path.ok_or(malformed("a file is missing"))?;
                Ok((path.as_path(), raw.span, placed(&raw.form, &copies)))
            });
            self.add_function(name, regions.collect::<Result<_, Error>>()?, &mut file_indices);
        }
        Ok(())
    }

    /// The first of its regions is its entry.
    fn add_function<'a>(
        &mut self,
        name: &str,
        regions: Vec<(&'a Path, Span, Form)>,
        file_indices: &mut HashMap<&'a Path, usize>,
    ) {
        let first = self.regions.len();
        for (path, span, terms) in regions {
            let file = *file_indices.entry(path).or_insert_with(|| {
                self.files.push(path.into());
                self.files.len() - 1
            });
            self.regions.push(Region { file, span, terms });
        }
        if let Some(entry) = self.regions.get(first).cloned() {
            let in_own_file = self.regions[first..].iter().filter(|it| it.file == entry.file);
            let last_line = in_own_file.map(|it| it.span.end_line).max().unwrap_or_default();
            self.functions.push(Function { name: name.into(), entry, last_line });
        }
    }

    fn combine_instantiations(&mut self) {
        let key = |region: &Region| (region.file, region.span.start(), Reverse(region.span.end()));
        self.regions.sort_by_key(key);
        self.regions.dedup_by(|next, kept| {
            let same = key(next) == key(kept);
            if same {
                kept.terms.append(&mut next.terms);
            }
            same
        });
        for (index, region) in self.regions.iter_mut().enumerate() {
            mapping::normalize(&mut region.terms);
            for term in &region.terms {
                self.uses[term.counter as usize].push((index as u32, term.factor));
            }
        }
    }

    fn add_lines(&mut self) {
        let mut first = 0;
        for in_file in self.regions.chunk_by(|a, b| a.file == b.file) {
            let spans: Vec<Span> = in_file.iter().map(Region::span).collect();
            for (number, mut regions) in lines::of(&spans) {
                regions.iter_mut().for_each(|region| *region += first);
                self.lines.push(Line { file: in_file[0].file, number, regions });
            }
            first += in_file.len() as u32;
        }
    }
}

fn edge_counters(sections: &Sections) -> Vec<u32> {
    let mapped: HashSet<_> = sections.functions.iter().map(|it| (it.name, it.hash)).collect();
    let mut is_edge = vec![false; sections.counter_count];
    for data in sections.data.iter().filter(|data| !mapped.contains(&(data.name, data.hash))) {
        is_edge[data.first_counter as usize..][..data.counters as usize].fill(true);
    }
    (0..).zip(is_edge).filter_map(|(counter, is_edge)| is_edge.then_some(counter)).collect()
}

/// The lines that lie in any of these regions, which are sorted by file and then by start.
fn spanned_lines(regions: &[Region]) -> u64 {
    let mut lines = 0;
    for in_file in regions.chunk_by(|a, b| a.file == b.file) {
        let mut next_line = 0;
        for span in in_file.iter().map(Region::span) {
            let end = u64::from(span.end_line) + 1;
            lines += end.saturating_sub(next_line.max(span.start_line.into()));
            next_line = next_line.max(end);
        }
    }
    lines
}

type Decoded<'a> = (&'a FunctionRecord<'a>, Vec<RawRegion>);

/// Of the records with one name, the first holds, unless it is a placeholder and a later one is not.
fn one_for_each_name<'a>(records: &'a [FunctionRecord<'a>]) -> Result<Vec<Decoded<'a>>, Error> {
    let is_placeholder = |(record, regions): &Decoded| {
        record.hash == 0 && matches!(&regions[..], [only] if only.form.is_empty())
    };
    let mut chosen = Vec::new();
    let mut by_name = HashMap::new();
    for record in records {
        let decoded = (record, mapping::decode(record.mapping)?);
        match by_name.entry(record.name) {
            Entry::Vacant(vacant) => {
                vacant.insert(chosen.len());
                chosen.push(decoded);
            }
            Entry::Occupied(earlier) => {
                let earlier = &mut chosen[*earlier.get()];
                if is_placeholder(earlier) && !is_placeholder(&decoded) {
                    *earlier = decoded;
                }
            }
        }
    }
    Ok(chosen)
}

/// The first counter of each copy of the function; there are none if it is unused. `None` where
/// `llvm-cov` leaves the function out: its counters belong to another version of it.
fn counted_by(
    record: &FunctionRecord,
    regions: &[RawRegion],
    namesakes: &[&DataRecord],
) -> Option<Vec<u32>> {
    let copies: Vec<_> = namesakes.iter().filter(|data| data.hash == record.hash).collect();
    let terms = || regions.iter().flat_map(|region| &region.form);
    let mismatch = if copies.is_empty() {
        namesakes.iter().any(|data| (data.hash ^ record.hash) & CONTEXT_BIT == 0)
    } else {
        copies.iter().any(|data| terms().any(|term| term.counter >= data.counters))
    };
    (!mismatch).then(|| copies.iter().map(|data| data.first_counter).collect())
}

/// A function's form, over the program's counters.
fn placed(form: &Form, copies: &[u32]) -> Form {
    let in_copy =
        |&first| form.iter().map(move |term| Term { counter: first + term.counter, ..*term });
    copies.iter().flat_map(in_copy).collect()
}
