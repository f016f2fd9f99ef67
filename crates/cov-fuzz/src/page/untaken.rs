//! Branches that were reached and never taken, ranked by the unreached code behind each.
//!
//! A coverage map has no control flow, so the order of the source stands in for it. In a function
//! that ran, each stretch of regions that did not is one branch, and so is each further arm of a
//! `match` that began before it. Behind a branch lie its own unreached lines, and those of the
//! functions that it calls, directly or not, and that never ran. A call is matched to a function by
//! its name, and is dropped where that is in doubt.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::thread;

use cov_exec::FunctionCoverage;

use super::outline::{Call, Callee, Outline, Position};
use super::source;
use crate::reach::ReachedFile;

/// As many as anyone works through before the next run.
const MOST_BRANCHES: usize = 20;

pub(super) struct Branch<'a> {
    pub(super) file: &'a ReachedFile,
    pub(super) line: u32,
    pub(super) function: &'a str,
    /// The unreached lines behind it, and behind no branch above it.
    pub(super) lines: usize,
    /// The functions among those, the largest first.
    pub(super) callees: Vec<&'a str>,
}

/// A function that is no closure.
struct Function<'a> {
    file: usize,
    coverage: &'a FunctionCoverage,
    /// The last word of its path, and the type or module before that.
    name: &'a str,
    owner: &'a str,
    /// The trait, if it is the method of one.
    implements: Option<&'a str>,
}

/// Code that never ran: a branch, or all of a function.
struct Unreached {
    function: usize,
    start: Position,
    end: Position,
}

struct Graph<'a> {
    files: &'a [&'a ReachedFile],
    /// Only of the files that were entered, or that a call has led to.
    outlines: HashMap<usize, Outline>,
    functions: Vec<Function<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
    callees: HashMap<usize, Vec<usize>>,
}

pub(super) fn ranked<'a>(files: &'a [&'a ReachedFile]) -> Vec<Branch<'a>> {
    // The lexer's memory goes with its thread.
    let ranked = thread::scope(|scope| scope.spawn(|| Graph::new(files).rank()).join());
    ranked.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl<'a> Graph<'a> {
    fn new(files: &'a [&'a ReachedFile]) -> Self {
        let mut functions = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let named = file.coverage.functions.iter().filter(|it| !it.name.contains("{closure"));
            functions.extend(named.map(|coverage| Function::new(index, coverage)));
        }
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        functions
            .iter()
            .enumerate()
            .for_each(|(at, it)| by_name.entry(it.name).or_default().push(at));
        Self { files, outlines: HashMap::new(), functions, by_name, callees: HashMap::new() }
    }

    /// Greedily, so that ten ways into one module do not fill the list.
    fn rank(mut self) -> Vec<Branch<'a>> {
        let branches: Vec<_> = (0..self.functions.len()).flat_map(|it| self.branches(it)).collect();
        let mut queue: BinaryHeap<_> =
            (0..branches.len()).map(|it| (usize::MAX, Reverse(it))).collect();
        let (mut ranked, mut counted) = (Vec::new(), HashSet::new());
        while let Some((bound, Reverse(index))) = queue.pop()
            && bound > 0
            && ranked.len() < MOST_BRANCHES
        {
            let branch = &branches[index];
            let mut behind = self.behind(branch, &counted);
            let size = |function: &usize| self.lines(&self.whole(*function));
            let lines = self.lines(branch) + behind.iter().map(size).sum::<usize>();
            if lines < bound {
                queue.push((lines, Reverse(index)));
                continue;
            }
            behind.sort_by_key(|function| Reverse(size(function)));
            let function = &self.functions[branch.function];
            ranked.push(Branch {
                file: self.files[function.file],
                line: branch.start.0,
                function: &function.coverage.name,
                lines,
                callees: behind.iter().map(|it| &*self.functions[*it].coverage.name).collect(),
            });
            counted.extend(behind);
        }
        ranked
    }

    fn outline(&mut self, file: usize) -> &Outline {
        // Without its source a file still has branches, though no arms and no calls.
        let read = || Outline::of(&source::read(&self.files[file].coverage).unwrap_or_default());
        self.outlines.entry(file).or_insert_with(read)
    }

    fn branches(&mut self, function: usize) -> Vec<Unreached> {
        let Function { file, coverage, .. } = self.functions[function];
        if coverage.count == 0 {
            return Vec::new();
        }
        // A function that is declared inside another is no branch of it.
        let later = self.functions[function + 1..].iter();
        let inner = later.take_while(|it| it.file == file && it.coverage.line < coverage.last_line);
        let inner: Vec<_> = inner.map(|it| it.coverage.line..=it.coverage.last_line).collect();
        let regions = self.files[file].regions.iter();
        let regions = regions.skip_while(|(span, _)| span.start_line < coverage.line);
        let regions = regions.take_while(|(span, _)| span.start_line <= coverage.last_line);
        let arms = &self.outline(file).arms;

        let (mut branches, mut previous) = (Vec::<Unreached>::new(), None);
        for (span, &count) in regions {
            let (start, end) =
                ((span.start_line, span.start_column), (span.end_line, span.end_column));
            if inner.iter().any(|lines| lines.contains(&start.0)) {
                continue;
            }
            let goes_on = |branch: &&mut Unreached| {
                let Some(previous) = previous else { return false };
                let later = &arms[arms.partition_point(|(arm, _)| *arm <= previous)..];
                let mut passed = later.iter().take_while(|(arm, _)| *arm <= start);
                passed.all(|(_, block)| *block >= branch.start)
            };
            match branches.last_mut().filter(goes_on) {
                _ if count > 0 => {}
                Some(branch) => branch.end = branch.end.max(end),
                None => branches.push(Unreached { function, start, end }),
            }
            previous = (count == 0).then_some(start);
        }
        branches
    }

    fn whole(&self, function: usize) -> Unreached {
        let FunctionCoverage { line, last_line, .. } = *self.functions[function].coverage;
        Unreached { function, start: (line, 0), end: (last_line, u32::MAX) }
    }

    fn lines(&self, code: &Unreached) -> usize {
        let lines = &self.files[self.functions[code.function].file].coverage.lines;
        let from = lines.partition_point(|(line, _)| *line < code.start.0);
        let inside = lines[from..].iter().take_while(|(line, _)| *line <= code.end.0);
        inside.filter(|(_, count)| *count == 0).count()
    }

    /// The functions that never ran and that `branch` leads to, but for those that are `counted`.
    fn behind(&mut self, branch: &Unreached, counted: &HashSet<usize>) -> Vec<usize> {
        let (mut behind, mut seen, mut pending) = (Vec::new(), HashSet::new(), self.calls(branch));
        while let Some(function) = pending.pop() {
            if !counted.contains(&function) && seen.insert(function) {
                behind.push(function);
                if !self.callees.contains_key(&function) {
                    let callees = self.calls(&self.whole(function));
                    self.callees.insert(function, callees);
                }
                pending.extend(&self.callees[&function]);
            }
        }
        behind
    }

    /// Those that never ran, of the functions that `code` calls.
    fn calls(&mut self, code: &Unreached) -> Vec<usize> {
        let file = self.functions[code.function].file;
        self.outline(file);
        let calls = &self.outlines[&file].calls;
        let later = calls[calls.partition_point(|call| call.at < code.start)..].iter();
        let inside = later.take_while(|call| call.at < code.end);
        let callees = inside.filter_map(|call| self.resolve(call, &self.functions[code.function]));
        callees.filter(|callee| self.functions[*callee].coverage.count == 0).collect()
    }

    /// The only function that fits in the caller's file, or else in its package, or else anywhere.
    fn resolve(&self, call: &Call, caller: &Function<'_>) -> Option<usize> {
        let fits = |it: &Function<'_>| match &call.callee {
            Callee::Bare => !it.is_method(),
            Callee::Own => it.owner == caller.owner,
            Callee::In(path) => it.owner == path || it.implements == Some(path),
            // Of a name such as `next` or `clone`, most calls are of the standard library's.
            Callee::Method => it.is_method() && it.implements.is_none(),
        };
        let package = |it: &Function<'_>| self.files[it.file].coverage.source.root();
        let distance = |it: &Function<'_>| (package(it) != package(caller), it.file != caller.file);
        let namesakes = self.by_name.get(&*call.name)?.iter().map(|&at| (at, &self.functions[at]));
        let fitting = namesakes.filter(|(_, it)| fits(it)).map(|(at, it)| (distance(it), at));
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_unstable();
        match fitting[..] {
            [((true, _), _), ..] if call.callee == Callee::Method => None,
            [(nearest, _), (next, _), ..] if nearest == next => None,
            _ => fitting.first().map(|(_, function)| *function),
        }
    }
}

impl<'a> Function<'a> {
    fn new(file: usize, coverage: &'a FunctionCoverage) -> Self {
        let (name, owner, implements) = parts(&coverage.name);
        Self { file, coverage, name, owner, implements }
    }

    fn is_method(&self) -> bool {
        self.implements.is_some() || self.owner.starts_with(char::is_uppercase)
    }
}

/// The name, the owner and the trait in a path such as `<a::List<T> as b::Parse>::parse::<u8>`.
fn parts(path: &str) -> (&str, &str, Option<&str>) {
    fn last_word(path: &str) -> &str {
        let plain = path.split('<').find(|part| !part.is_empty()).unwrap_or_default();
        let plain = plain.trim_end_matches(['>', ':']);
        plain.rsplit([':', ' ', '&']).next().unwrap_or_default()
    }
    let mut depth = 0;
    let mut segments = path.split(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && c == ':'
    });
    let (mut owner, mut name) = ("", segments.next().unwrap_or_default());
    for segment in
        segments.filter(|it| !it.is_empty() && (!it.starts_with('<') || it.starts_with("<impl ")))
    {
        (owner, name) = (name, segment);
    }
    match (owner.rsplit_once(" as "), owner.rsplit_once(" for ")) {
        (Some((owner, implements)), _) | (None, Some((implements, owner))) => {
            (name, last_word(owner), Some(last_word(implements)))
        }
        (None, None) => (name, last_word(owner), None),
    }
}

#[cfg(test)]
mod tests {
    use super::parts;

    #[test]
    fn a_path_gives_its_name_its_owner_and_its_trait() {
        assert_eq!(parts("url::host::parse::<&str>"), ("parse", "host", None));
        assert_eq!(parts("<url::Host<a::B>>::parse"), ("parse", "Host", None));
        assert_eq!(
            parts("<a::List<T> as b::Parse>::parse::<u8>"),
            ("parse", "List", Some("Parse"))
        );
        assert_eq!(parts("a::<impl b::Parse for c::List>::go"), ("go", "List", Some("Parse")));
        assert_eq!(parts("main"), ("main", "", None));
    }
}
