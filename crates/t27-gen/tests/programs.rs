//! What every generated program is, and what they are as a population.

use std::collections::{BTreeMap, HashSet};

use t27_gen::{
    Choices, Generated, Lane, Profile, ProfileError, Trigger, VERSION, generate, probes,
};
use t27_lang::ast::{BinaryOp, ExprKind, Item, Module, UnaryOp};
use t27_lang::{
    CheckedModule, Construct, Constructs, Ending, Fuel, Line, Overflow, Program, TestRun, TrapKind,
    visit,
};

fn lane(without: Constructs, triggers: &[&str]) -> Lane {
    let avoid = triggers.iter().map(|text| (text.to_string(), text.parse().unwrap()));
    Lane::new(Vec::new(), 1, without, avoid.collect())
}

fn cases(profile: &Profile, seed: u64, count: u64) -> impl Iterator<Item = Program> {
    (0..count).map(move |case| generate(profile, &Choices::of_case(seed, case)).program)
}

/// Asserts what holds for every case, and gives its run.
fn sound(program: &Program) -> TestRun {
    let source = program.source();
    assert_eq!(program.module().to_string(), source, "parse, then print");
    let again = Program::from_module(program.module()).unwrap();
    assert_eq!(again.module(), program.module(), "print, then parse:\n{source}");
    let mut runs = program.run(Fuel(1_000_000));
    runs.extend(program.run_invariants(Fuel(1_000_000), Overflow::Trap));
    let mut run = runs.remove(0);
    for second in runs {
        assert!(second.ending == Ending::Passed && second.gaps.is_empty(), "{source}");
        run.executed |= second.executed;
        run.lines.extend(second.lines);
    }
    assert!(
        matches!(run.ending, Ending::Passed | Ending::Unequal { .. } | Ending::Trapped(_)),
        "{:?}\n{source}",
        run.ending
    );
    assert!(run.gaps.is_empty(), "{:?}\n{source}", run.gaps);
    run
}

#[test]
fn the_population_is_large_varied_and_mostly_live() {
    const CASES: usize = 1600;
    let (mut lengths, mut executed, mut traps) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    let (mut statements, mut reached, mut unequal) = (0, 0, 0);
    // Several operators share a construct, so the constructs alone would not miss a new one.
    let (mut unused_binary, mut unused_unary) = (BinaryOp::ALL.to_vec(), UnaryOp::ALL.to_vec());
    for program in cases(&Profile::default(), 1, CASES as u64) {
        let run = sound(&program);
        lengths.push(program.source().lines().count());
        run.executed.iter().for_each(|construct| *executed.entry(construct).or_insert(0) += 1);
        if let Ending::Trapped(trap) = run.ending {
            *traps.entry(trap.kind).or_insert(0) += 1;
        }
        unequal += usize::from(matches!(run.ending, Ending::Unequal { .. }));
        let bodies = program.module().items.iter().flat_map(|item| item.body());
        bodies.for_each(|top| {
            top.walk(&mut |stmt| {
                statements += 1;
                reached += usize::from(run.lines.contains(&stmt.position.line));
            });
            top.walk_expressions(&mut |expr| match expr.kind {
                ExprKind::Binary(op, ..) => unused_binary.retain(|unused| *unused != op),
                ExprKind::Unary(op, _) => unused_unary.retain(|unused| *unused != op),
                _ => {}
            });
        });
    }
    assert_eq!((unused_binary, unused_unary), (vec![], vec![]), "no row makes these operators");
    assert!((CASES / 5..CASES * 3 / 10).contains(&unequal), "{unequal} have a wrong checksum");
    lengths.sort_unstable();
    assert!(lengths[CASES / 2] >= 60, "the median has {} lines", lengths[CASES / 2]);
    assert!(reached * 100 >= statements * 80, "{reached} of {statements} statements ran");
    // A missing return ends its case, so it is counted with the traps.
    for construct in (Constructs::all() - Construct::MissingReturn).iter() {
        assert!(executed.get(&construct) >= Some(&(CASES * 3 / 100)), "{construct}: {executed:?}");
    }
    for kind in TrapKind::ALL {
        assert!(traps.get(kind) >= Some(&(CASES / 150)), "{kind}: {traps:?}");
    }
    assert!((CASES / 6..CASES * 3 / 11).contains(&traps.values().sum()), "{traps:?}");
}

#[test]
fn any_bytes_are_choices() {
    let mut sources = HashSet::new();
    for length in [0, 1, 5, 33, 200, Choices::LENGTH, 3 * Choices::LENGTH] {
        for byte in [0x00, 0x01, 0x7F, 0xFF] {
            let program =
                generate(&Profile::default(), &Choices::from_bytes(vec![byte; length])).program;
            sound(&program);
            sources.insert(program.source().to_owned());
        }
    }
    assert!(sources.len() > 10);
}

#[test]
fn a_changed_choice_leaves_the_statements_before_it() {
    let run_of = |choices: &Choices| {
        let program = generate(&Profile::default(), choices).program;
        program.module().functions().find(|f| f.name.as_str() == "run").unwrap().body.clone()
    };
    let mut changed = 0;
    for original in (0..20).map(|case| Choices::of_case(3, case)) {
        let mut bytes = original.as_bytes().to_vec();
        // The third statement of `run`, after the eight groups that belong to the whole case.
        bytes[4 * (8 + 2)] ^= 1;
        let (before, after) = (run_of(&original), run_of(&Choices::from_bytes(bytes)));
        // At the least the checksum is declared, and two statements follow.
        assert_eq!(before[..3], after[..3]);
        changed += usize::from(before != after);
    }
    assert!(changed >= 15, "{changed}");
}

#[test]
fn a_variation_is_another_sound_program_that_shares_much() {
    let (mut changed, mut shared, mut lines) = (0, 0, 0);
    for case in 0..40 {
        let choices = Choices::of_case(4, case);
        let parent = generate(&Profile::default(), &choices);
        let child = generate(&Profile::default(), &choices.vary(&parent.decisions, case)).program;
        sound(&child);
        changed += usize::from(child.source() != parent.program.source());
        let old: HashSet<_> = parent.program.source().lines().collect();
        shared += child.source().lines().filter(|line| old.contains(line)).count();
        lines += child.source().lines().count();
    }
    assert!(changed >= 32, "{changed}");
    assert!(2 * shared > lines, "{shared} of {lines}");
}

/// An edit leaves a node its spellings, which may then not fit it.
#[test]
fn a_tree_with_any_spellings_on_any_node_reads_back_the_same() {
    let spellings: Vec<_> = Constructs::spellings().iter().collect();
    let mut bits = blake3::Hasher::new().finalize_xof();
    // Those of an enum would change what its numbers mean.
    let numbers = Constructs::from(Construct::IntFromEnum) | Construct::EnumFromInt;
    for program in cases(&Profile::new(vec![lane(numbers, &[])]).unwrap(), 8, 60) {
        let mut module = program.module().clone();
        // Numbers would give an enum without a tag another type.
        for item in
            module.items.iter_mut().filter(|it| !matches!(it, Item::Enum(it) if !it.has_tag))
        {
            item.respell(Constructs::default(), |own, _| {
                let mut draws = vec![0; spellings.len()];
                bits.fill(&mut draws);
                let drawn = spellings.iter().zip(draws).filter(|(_, draw)| draw % 2 == 0);
                *own = drawn.map(|(spelling, _)| *spelling).collect();
            });
        }
        let again = Program::from_module(&module).unwrap_or_else(|e| panic!("{e}\n{module}"));
        assert_eq!(again.module(), program.module(), "{module}");

        // Checked without its text, it comes out as it does with it.
        let direct = CheckedModule::new(module).unwrap();
        assert_eq!(layout(direct.module()), layout(again.module()), "{}", again.source());
        assert_eq!(
            (direct.lines(), direct.constructs()),
            (again.source().lines().count(), again.constructs())
        );
        assert_eq!(direct.run(Fuel::DEFAULT), again.run(Fuel::DEFAULT));
    }
}

/// The line and the spellings of each node.
fn layout(module: &Module) -> Vec<(Line, Constructs)> {
    let functions = module.functions().map(|it| (it.position.line, it.spelling));
    let statements =
        visit::statements(module).into_iter().map(|it| (it.position.line, it.spelling));
    let expressions =
        visit::expressions(module).into_iter().map(|it| (it.position.line, it.spelling));
    functions.chain(statements).chain(expressions).collect()
}

/// A stored seed means the same programs for as long as `VERSION` stands. When this fails after a
/// release, raise `VERSION`; then record the new hash.
#[test]
fn programs_are_those_of_this_version() {
    let mut hasher = blake3::Hasher::new();
    for program in cases(&Profile::default(), 7, 200) {
        hasher.update(program.source().as_bytes());
    }
    assert_eq!((VERSION, &hasher.finalize().to_hex()[..16]), (2, "862f2822b5946c30"));
}

#[test]
fn a_construct_that_is_left_out_never_appears() {
    let optional = Constructs::all() - Construct::U64 - Construct::Call;
    let singles = optional.iter().map(Constructs::from);
    for (seed, without) in (0..).zip(singles.chain([optional])) {
        let profile = Profile::new(vec![lane(without, &[])]).unwrap();
        let mut lines = 0;
        for program in cases(&profile, seed, 5) {
            sound(&program);
            assert!(
                (program.constructs() & without).is_empty(),
                "{without:?}\n{}",
                program.source()
            );
            lines += program.source().lines().count();
        }
        assert!(lines >= if without == optional { 50 } else { 200 }, "{without:?}: {lines} lines");
    }
}

#[test]
fn a_trigger_is_kept_out_and_counted() {
    let texts = [
        "(neg binary)",
        "(cast-truncate !name)",
        "repeated",
        "(assign never-read (has call))",
        "(assign:!integer _ (has target))",
        "(let:!annotated name:mutable)",
        "(for-in:few:has break continue)",
        "(binary bound-to-literal)",
        "function:missing-return",
        "namesake",
        "cast-truncate:overflows",
        "hex-literal:large",
        "declaration:enum-keyword:enum-values",
    ];
    let triggers = texts.map(|text| text.parse::<Trigger>().unwrap());
    let free: Vec<_> = cases(&Profile::default(), 5, 400).collect();
    let profile = Profile::new(vec![lane(Constructs::default(), &texts)]).unwrap();
    let avoiding: Vec<_> =
        (0..400).map(|case| generate(&profile, &Choices::of_case(5, case))).collect();
    for (text, trigger) in texts.iter().zip(&triggers) {
        assert!(free.iter().any(|program| trigger.matches(program)), "{text} never comes up");
        assert!(avoiding.iter().all(|case| !trigger.matches(&case.program)), "{text} got in");
        assert!(
            avoiding.iter().any(|case| case.removed.contains_key(*text)),
            "{text} is not counted"
        );
    }
    avoiding.iter().for_each(|case| drop(sound(&case.program)));
}

#[test]
fn a_trigger_that_matches_everything_leaves_the_least_program() {
    let profile = Profile::new(vec![lane(Constructs::default(), &["_"])]).unwrap();
    let Generated { program, starved, .. } = generate(&profile, &Choices::of_case(0, 0));
    assert!(starved);
    assert_eq!(sound(&program).ending, Ending::Passed);
    assert_eq!(program.source().lines().count(), 7);
}

#[test]
fn lanes_get_their_share_and_keep_their_own_restrictions() {
    let mut rare = lane(Construct::While.into(), &[]);
    let mut common = lane(Construct::Div.into(), &[]);
    (rare.weight, common.weight) = (1, 3);
    let profile = Profile::new(vec![rare, common]).unwrap();
    let mut counts = [0, 0];
    for case in (0..200).map(|case| generate(&profile, &Choices::of_case(9, case))) {
        counts[case.lane] += 1;
        assert!((case.program.constructs() & profile.lanes()[case.lane].without).is_empty());
    }
    assert!((30..70).contains(&counts[0]), "{counts:?}");
    assert_eq!(Profile::new(Vec::new()), Err(ProfileError::NoLane));
    let no_calls = Profile::new(vec![lane(Construct::Call.into(), &[])]);
    assert_eq!(no_calls, Err(ProfileError::Essential(Construct::Call)));
}

#[test]
fn each_probe_executes_its_construct() {
    let all = probes();
    assert_eq!(
        all.iter().map(|probe| probe.construct).collect::<Vec<_>>(),
        Vec::from(Constructs::all())
    );
    for probe in all {
        let run = sound(&probe.program);
        assert!(run.executed.contains(probe.construct), "{}", probe.construct);
        let traps = matches!(probe.construct, Construct::MissingReturn | Construct::Panic);
        assert_eq!(run.ending == Ending::Passed, !traps, "{}", probe.construct);
    }
}
