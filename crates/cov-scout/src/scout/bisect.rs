//! Finding the inputs of a batch that reached something new.
//!
//! A region's count is a sum of counters, so the change that a batch makes is the sum of the
//! changes that its inputs make. Only the first half of a batch is therefore run again: what is
//! left of each change is the second half's. A half that changed nothing which is still sought is
//! dropped.

/// Counter expressions in ascending order, each with the change of its count.
pub(super) type Changes = Vec<(u32, i64)>;

/// What a bisection needs of the scout.
pub(super) trait Bisected {
    type Error;

    fn is_sought(&self, expr: u32) -> bool;

    /// Runs `inputs` again, and gives their changes to the expressions in `changes`.
    fn measure_again(
        &mut self,
        changes: &Changes,
        inputs: &[&[u8]],
    ) -> Result<Changes, Self::Error>;

    /// Hears of one input that made a change. It may stop seeking what that reached.
    fn isolated(&mut self, input: &[u8]) -> Result<(), Self::Error>;
}

/// `inputs` made these `changes` together.
pub(super) fn bisect<S: Bisected>(
    scout: &mut S,
    inputs: &[&[u8]],
    mut changes: Changes,
) -> Result<(), S::Error> {
    changes.retain(|&(expr, count)| count > 0 && scout.is_sought(expr));
    match inputs {
        _ if changes.is_empty() => Ok(()),
        [] => Ok(()),
        [input] => scout.isolated(input),
        _ => {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            let by_first = scout.measure_again(&changes, first)?;
            let by_second = less(&changes, &by_first);
            bisect(scout, first, by_first)?;
            bisect(scout, second, by_second)
        }
    }
}

pub(super) fn less(whole: &Changes, part: &Changes) -> Changes {
    let of_part = |expr| part.binary_search_by_key(&expr, |&(expr, _)| expr).map(|at| part[at].1);
    whole.iter().map(|&(expr, count)| (expr, count - of_part(expr).unwrap_or(0))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each byte of an input raises the count of the expression with its number.
    #[derive(Default)]
    struct Counting {
        found: Vec<Vec<u8>>,
        runs: usize,
    }

    impl Bisected for Counting {
        type Error = ();

        fn is_sought(&self, expr: u32) -> bool {
            expr != 0 && !self.found.concat().contains(&(expr as u8))
        }

        fn measure_again(&mut self, changes: &Changes, inputs: &[&[u8]]) -> Result<Changes, ()> {
            self.runs += inputs.len();
            let count = |expr| inputs.concat().iter().filter(|&&at| u32::from(at) == expr).count();
            Ok(changes.iter().map(|&(expr, _)| (expr, count(expr) as i64)).collect())
        }

        fn isolated(&mut self, input: &[u8]) -> Result<(), ()> {
            self.found.push(input.into());
            Ok(())
        }
    }

    #[test]
    fn the_first_input_to_reach_each_expression_is_isolated_and_no_second_half_is_run() {
        let mut inputs: Vec<&[u8]> = vec![&[0]; 64];
        (inputs[5], inputs[40], inputs[63]) = (&[1, 0], &[1], &[1, 2, 2]);
        let mut scout = Counting::default();
        bisect(&mut scout, &inputs, vec![(0, 62), (1, 3), (2, 2)]).unwrap();
        assert_eq!(scout.found, [vec![1, 0], vec![1, 2, 2]]);
        assert_eq!(scout.runs, 32 + 2 * (16 + 8 + 4 + 2 + 1));
    }
}
