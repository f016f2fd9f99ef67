//! Every probability of a yes-or-no decision in the generator.
//!
//! Only this module can make a [`Percent`], so no other can hold a bare number. A choice among
//! several forms has weights instead, and each weight stands beside its form: in a table of rows,
//! or in the `match` on the draw. Changing any of these numbers changes the programs, and so
//! [`VERSION`](crate::VERSION).

/// A probability, in percent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Percent(u8);

impl Percent {
    pub(crate) const NEVER: Self = Self(0);

    pub(crate) fn get(self) -> u8 {
        self.0
    }
}

const fn percents<const N: usize>(numbers: [u8; N]) -> [Percent; N] {
    let (mut all, mut index) = ([Percent::NEVER; N], 0);
    while index < N {
        all[index] = Percent(numbers[index]);
        index += 1;
    }
    all
}

/// How often a case uses literals.
#[derive(Clone, Copy)]
pub(crate) struct Literals {
    /// An integer operand, or a later branch of an integer `if` or `switch`, is a literal.
    pub(crate) integer: Percent,
    /// A float operand is a literal.
    pub(crate) float: Percent,
    /// An expression takes its type from its context, as a literal does.
    pub(crate) in_context: Percent,
}

/// How often one of the other spellings is used.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    /// A case uses it.
    pub(crate) case: Percent,
    /// A node then takes it. Some do not, so that one thing is written in two ways.
    pub(crate) node: Percent,
}

/// Declares the struct and its one value together, so that each number stands beside its meaning.
macro_rules! probabilities {
    ($($(#[$doc:meta])+ $name:ident: $ty:ty = $value:expr,)*) => {
        /// Each field is the probability that its sentence is true, where the case allows that.
        pub(crate) struct Probabilities {
            $($(#[$doc])+ pub(crate) $name: $ty,)*
        }

        pub(crate) const PROBABILITY: Probabilities = Probabilities { $($name: $value,)* };
    };
}

probabilities! {
    /// A case ignores one trigger, if its lane has any that may be ignored.
    ignored_trigger: Percent = Percent(25),

    // The swarm. Of each list, a case draws one entry.

    /// A case leaves out a given construct.
    construct_left_out: Percent = Percent(15),
    /// A value is a literal.
    literals: [Literals; 3] = [
        Literals { integer: Percent(15), float: Percent(30), in_context: Percent(15) },
        Literals { integer: Percent(30), float: Percent(45), in_context: Percent(23) },
        Literals { integer: Percent(45), float: Percent(60), in_context: Percent(30) },
    ],
    /// An operand has a narrower type than its context.
    narrower: [Percent; 3] = percents([5, 15, 30]),
    /// A local is a `var`.
    mutable: [Percent; 3] = percents([25, 40, 60]),
    /// The type of a local or of a constant global is left out.
    untyped: [Percent; 3] = percents([5, 15, 35]),
    /// An index is computed.
    computed_index: [Percent; 3] = percents([30, 50, 80]),
    /// A name is odd: a field's, or a word that a back end's target language reserves.
    odd_name: [Percent; 8] = percents([0, 0, 0, 0, 0, 0, 0, 20]),
    /// The names of a block are used again after its end.
    reused_names: [Percent; 8] = percents([0, 0, 0, 0, 0, 0, 0, 60]),

    // Types and names

    /// An odd name is a field's, and not a reserved word.
    odd_name_is_field: Percent = Percent(50),
    /// A local's name starts with that of a recent constant.
    name_extends_another: Percent = Percent(25),
    /// A case has `bool` among its types.
    bool_type: Percent = Percent(70),
    /// A case has `f64` among its types.
    float_type: Percent = Percent(40),
    /// A case has `f32` among its types.
    f32_type: Percent = Percent(22),
    /// A case has an integer type of an odd width.
    odd_width_type: Percent = Percent(22),
    /// A case has strings among its types.
    string_type: Percent = Percent(22),
    /// A case declares an alias of one of its types.
    alias: Percent = Percent(25),
    /// A case names the length of one of its arrays.
    named_length: Percent = Percent(35),
    /// A type is written by its alias, or with its named length.
    synonym_for_type: Percent = Percent(50),
    /// A field has a default.
    field_default: Percent = Percent(25),
    /// A case declares an enum.
    enum_type: Percent = Percent(45),
    /// An array type is nested in another.
    nested_array: Percent = Percent(20),
    /// A struct's first field is a struct.
    nested_struct: Percent = Percent(70),

    // The module

    /// Functions are declared before those that they call.
    callers_first: Percent = Percent(20),
    /// A case has an invariant; and so for a bench, and for a small test.
    further_root: Percent = Percent(15),
    /// One of the variables that `run` starts with is held to an integer type.
    first_variable_is_integer: Percent = Percent(60),

    // Literals

    /// A signed integer near a power of two is negated.
    negative_near_power: Percent = Percent(30),
    /// A float is negated.
    negative_float: Percent = Percent(30),
    /// A `bool` is true.
    true_literal: Percent = Percent(50),
    /// An optional value is not null.
    present_optional: Percent = Percent(65),
    /// A variant is written `E.a`, and not `E::a`.
    variant_with_dot: Percent = Percent(80),
    /// An array literal names its element type.
    array_with_element_type: Percent = Percent(20),
    /// A whole float is written as an integer.
    float_without_point: Percent = Percent(30),
    /// An array of literals is written `[a; N]`.
    repeated_literal: Percent = Percent(10),

    // Places

    /// A place of a suitable type is taken whole, though a part of it suits too.
    whole_place: Percent = Percent(30),
    /// A field or an element is reached through a pointer without `.*`.
    implicit_dereference: Percent = Percent(65),
    /// A computed index or bound starts from the innermost loop's counter.
    index_from_counter: Percent = Percent(50),

    // Expressions of any type

    /// An expression comes from the rows that all types share, and not its type's own.
    shared_row: Percent = Percent(22),
    /// An operation whose two operands are the same is kept.
    same_operands: Percent = Percent(5),
    /// An optional is given `null`.
    null_for_optional: Percent = Percent(20),
    /// Failing that, it is given a value of its payload's type.
    payload_for_optional: Percent = Percent(55),
    /// An array is given an array literal.
    literal_for_array: Percent = Percent(60),
    /// An enum is given `.a`.
    inferred_variant: Percent = Percent(5),
    /// Failing that, it is given a number through `@enumFromInt`.
    number_for_enum: Percent = Percent(25),
    /// A struct literal leaves out the fields that have a default.
    default_taken: Percent = Percent(60),
    /// An array literal is written with `**`.
    array_power: Percent = Percent(20),
    /// An operand has all the depth that is left.
    full_depth_operand: Percent = Percent(50),
    /// A `switch` on an enum ends in `else`.
    else_arm: Percent = Percent(30),
    /// A `switch` on an integer has an arm for a letter.
    letter_label: Percent = Percent(10),
    /// A struct literal has its fields in any order.
    shuffled_fields: Percent = Percent(20),
    /// An array of computed elements is written `[a; N]`.
    repeated_element: Percent = Percent(20),
    /// An untyped operand is a named constant, and not a literal.
    named_untyped_constant: Percent = Percent(35),

    // Pointers, slices and strings

    /// A pointer or a slice is a new one, and not a copy.
    new_reference: Percent = Percent(55),
    /// A new string is a literal.
    literal_for_string: Percent = Percent(75),
    /// A new slice that is only read is an array literal.
    literal_for_slice: Percent = Percent(35),
    /// The argument of a first call is such a literal.
    literal_for_slice_argument: Percent = Percent(35),
    /// A slice of an array is written `&a`.
    whole_array_for_slice: Percent = Percent(35),
    /// A store goes through a new reference, and not to what it points to.
    store_through_alias: Percent = Percent(65),
    /// A string is compared with a literal of its value.
    compared_with_same_string: Percent = Percent(40),

    // Integer expressions

    /// In code that runs again, a divisor is kept from being 0.
    nonzero_divisor: Percent = Percent(70),
    /// The divisor of a signed `%` is masked to a small positive number.
    masked_divisor: Percent = Percent(40),
    /// The operands of integer arithmetic change sides.
    swapped_integer_operands: Percent = Percent(25),
    /// In code that runs again, checked arithmetic becomes wrapping.
    wrapping_when_rerun: Percent = Percent(50),
    /// A shift amount is a literal.
    literal_shift_amount: Percent = Percent(45),
    /// That literal is 1 to 4, and not drawn from the whole range.
    small_shift_amount: Percent = Percent(50),
    /// In code that runs again, an operand that is in range now is left as it is.
    unmasked_when_rerun: Percent = Percent(30),
    /// In code that runs once, an operand is brought into range for any value.
    masked_when_run_once: Percent = Percent(40),
    /// An unsigned operand is brought into range by `%`, and not by `&`.
    remainder_for_mask: Percent = Percent(50),
    /// The operand beside a special constant is a call.
    call_beside_constant: Percent = Percent(25),
    /// That constant is the left operand.
    constant_on_the_left: Percent = Percent(30),
    /// The two operators of a chain are the same.
    chain_of_one_operator: Percent = Percent(35),
    /// All but one of its operands are small literals.
    chain_of_literals: Percent = Percent(35),
    /// Its inner operation is the right operand.
    chain_to_the_right: Percent = Percent(40),

    // `bool` and `f64` expressions

    /// The operands of a comparison change sides.
    swapped_comparison: Percent = Percent(20),
    /// An integer is compared with a literal at or near its value.
    compared_with_neighbour: Percent = Percent(55),
    /// Otherwise, the right operand of a comparison is an operation.
    compared_with_an_operation: Percent = Percent(35),
    /// The left operand of `and` is an `or`, or the other way round.
    logic_of_three: Percent = Percent(40),
    /// A leaf under `and` or `or` is a comparison.
    comparison_in_logic: Percent = Percent(70),
    /// A `bool` or an enum is compared with a literal.
    equality_with_literal: Percent = Percent(50),
    /// A float is compared with a literal of its value.
    compared_with_same_float: Percent = Percent(35),
    /// The operands of float arithmetic change sides.
    swapped_float_operands: Percent = Percent(25),
    /// An operation that gives a NaN or an infinity is kept.
    non_finite_float: Percent = Percent(20),

    // Statements

    /// A value reaches the checksum before it is overwritten.
    fold_before_overwrite: Percent = Percent(55),
    /// An aggregate that starts `undefined` is stored part by part.
    undefined_filled_by_parts: Percent = Percent(70),
    /// The type of a local that is a tuple is left out.
    untyped_tuple: Percent = Percent(70),
    /// An empty branch is kept.
    empty_branch: Percent = Percent(10),
    /// An `if` has an `else`.
    else_branch: Percent = Percent(45),
    /// The condition of an `if` with an `else` holds.
    taken_with_else: Percent = Percent(50),
    /// That of an `if` without one holds.
    taken_without_else: Percent = Percent(80),
    /// That `else` is an `else if`.
    else_if: Percent = Percent(40),
    /// An `if` with a capture has an `else`.
    else_after_capture: Percent = Percent(50),

    // Loops

    /// All pending values reach the checksum before a top-level loop.
    fold_before_loop: Percent = Percent(35),
    /// A loop's capture reaches the checksum.
    capture_in_checksum: Percent = Percent(75),
    /// A body has a `break`, a `continue` or a `return`.
    jump_in_loop: Percent = Percent(55),
    /// A body that has pending values also marks each iteration in the checksum.
    count_iterations: Percent = Percent(50),
    /// A jump is taken in a later iteration.
    jump_taken_later: Percent = Percent(80),
    /// A range from 0 has a computed end.
    computed_range_end: Percent = Percent(30),
    /// A range has a computed start.
    computed_range_start: Percent = Percent(15),
    /// A loop's array is an operation, and not a leaf.
    computed_loop_array: Percent = Percent(20),
    /// The counter of a `while` ends at the limit of its type.
    counter_to_type_limit: Percent = Percent(30),
    /// A `while` is `while (true)` with a `break`.
    while_true: Percent = Percent(15),
    /// A `while` moves its counter in a step clause.
    while_step: Percent = Percent(50),

    // Shapes for an optimiser

    /// An operand of a repeated operation is a parameter.
    parameter_operand: Percent = Percent(85),
    /// Its right operand is a variable, and not a literal.
    variable_right_operand: Percent = Percent(70),
    /// The operation is repeated with a shift around it.
    shifted_repetition: Percent = Percent(15),
    /// Its left operand is overwritten between the two.
    write_between_repetitions: Percent = Percent(70),
    /// The second one is an operand of another operation.
    nested_repetition: Percent = Percent(50),
    /// After a copy, the copy is changed, and not its source.
    copy_is_changed: Percent = Percent(45),
    /// What is copied is held to a struct or an array.
    aggregate_copy: Percent = Percent(50),
    /// The copy's type is left out.
    untyped_copy: Percent = Percent(75),
    /// A value that is never read comes from a call.
    dead_call: Percent = Percent(50),
    /// It initialises a `const`, and is not assigned to a `var`.
    dead_constant: Percent = Percent(20),
    /// A constant local is a float.
    float_constant: Percent = Percent(25),
    /// An integer one is arithmetic on literals.
    computed_constant: Percent = Percent(35),
    /// Its type is left out.
    untyped_constant: Percent = Percent(35),
    /// It is used beside a typed operand, and not an untyped one.
    constant_beside_typed: Percent = Percent(65),
    /// That operand has a narrower type.
    constant_beside_narrower: Percent = Percent(40),
    /// An aggregate is assigned to itself as `a = a`.
    self_assignment: Percent = Percent(10),
    /// The second operation differs from the first in one thing.
    nearly_repeated: Percent = Percent(30),
    /// A repeated operation has a call as its operand.
    repeated_call: Percent = Percent(15),
    /// A function starts with a repeated operation. This is drawn twice.
    function_starts_with_a_repetition: Percent = Percent(55),
    /// A copy reaches the checksum before its source changes.
    copy_is_read_first: Percent = Percent(70),
    /// A dead value is assigned to `_`.
    dead_value_is_discarded: Percent = Percent(50),
    /// A local that nothing reads is stored to.
    unused_local_is_stored_to: Percent = Percent(25),
    /// A short loop is followed by another.
    second_short_loop: Percent = Percent(30),
    /// A short loop goes over the indices of an array.
    short_loop_over_an_array: Percent = Percent(60),
    /// It then stores to each element.
    short_loop_fills: Percent = Percent(70),
    /// A variable's only read or store is in a block.
    lone_use_in_a_block: Percent = Percent(55),

    // Functions

    /// A parameter or a result is held to an aggregate or a reference.
    aggregate_in_signature: Percent = Percent(35),
    /// An argument of a first call is an operation, and not a leaf.
    computed_argument: Percent = Percent(35),
    /// A function has no result.
    void_function: Percent = Percent(20),
    /// A function is built to be called again with other arguments.
    built_for_reuse: Percent = Percent(30),
    /// A parameter reaches the checksum directly.
    parameter_in_checksum: Percent = Percent(35),
    /// A function ends in an `if` that returns.
    conditional_return: Percent = Percent(25),
    /// That `if` is taken.
    conditional_return_taken: Percent = Percent(75),
    /// It has an `else` that returns too.
    return_in_both_branches: Percent = Percent(30),
    /// A function with a result passes its checksum through the global one.
    checksum_through_global: Percent = Percent(25),
    /// A call with a result stands as a statement.
    result_ignored: Percent = Percent(6),
    /// A result that is a tuple is destructured.
    result_destructured: Percent = Percent(50),
    /// A result is assigned to a place, and not to a new local.
    result_assigned: Percent = Percent(20),
    /// In a function of guards, one returns on the first call.
    guard_returns: Percent = Percent(35),
    /// An integer result is stored in a variable first.
    result_through_a_variable: Percent = Percent(10),

    // The checksum

    /// A case that ends in no trap asserts a wrong checksum.
    wrong_checksum: Percent = Percent(33),
    /// A value goes to the checksum through a new local.
    observed_through_a_local: Percent = Percent(50),
    /// A `bool` becomes a number through an `if`, and not a cast.
    bool_term_by_select: Percent = Percent(70),
    /// An integer result is the checksum combined with another value.
    checksum_mixed_into_result: Percent = Percent(50),

    // Traps, and operations at their boundary

    /// A case ends in a planned trap.
    planned_trap: Percent = Percent(26),
    /// A trap follows a return on a wrong checksum, and is not in an `if` on the right one.
    trap_after_early_return: Percent = Percent(50),
    /// A planned failure is a `@panic`, and not an `assert`.
    panic_for_assert: Percent = Percent(75),
    /// A failing `assert` compares an integer with its own value.
    assert_on_boundary: Percent = Percent(50),
    /// Any other is a plain condition, with no operand that would trap.
    plain_failing_assert: Percent = Percent(70),
    /// The operation that traps is multiplied or masked by 0.
    trap_in_an_absorbed_operand: Percent = Percent(12),
    /// An operand at a boundary is computed from a place, and is not a new `var`.
    boundary_from_place: Percent = Percent(65),
    /// The other operand is a literal.
    literal_boundary_operand: Percent = Percent(50),
    /// A signed product is at its type's minimum, and not its maximum.
    product_below_minimum: Percent = Percent(50),
    /// A signed shift amount is at the lower boundary.
    negative_shift_amount: Percent = Percent(35),
    /// A float that is cast is at the integer type's maximum, and not its minimum.
    float_above_maximum: Percent = Percent(50),

    // Spellings

    /// A spelling that fits nearly anywhere, and would swell the text, is used.
    spelling_with_many_places: Spelling = Spelling { case: Percent(35), node: Percent(10) },
    /// One that few cases have a place for is used.
    spelling_with_few_places: Spelling = Spelling { case: Percent(70), node: Percent(90) },
    /// Any other is used.
    spelling: Spelling = Spelling { case: Percent(35), node: Percent(70) },
}
