//! Differences between texts. `similar`'s own entry points would link all six of its algorithms, many times over.

use std::hash::Hash;

use similar::{
    DiffOp,
    algorithms::{Capture, Compact, Replace, myers},
    udiff::UnifiedHunkHeader,
};

/// The steps from `old` to `new`, those that keep a part included.
pub fn steps<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut steps, old, 0..old.len(), new, 0..new.len());
    steps.into_inner().into_inner().into_ops()
}

/// The hunks of a unified diff, with `context` lines around each change.
pub fn unified(old: &str, new: &str, context: usize) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut diff = String::new();
    for hunk in similar::group_diff_ops(steps(&old, &new), context) {
        diff += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for line in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let end = if line.value().ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            diff += &format!("{}{}{end}", line.tag(), line.value());
        }
    }
    diff
}

/// The share of their characters that two words have in common, from 0 to 1.
pub fn likeness(one: &str, other: &str) -> f32 {
    let [one, other] = [one, other].map(|word| Vec::from_iter(word.split_inclusive(|_| true)));
    similar::diff_ratio(&steps(&one, &other), one.len(), other.len())
}

#[cfg(test)]
mod tests {
    use similar::TextDiff;

    use super::*;

    #[test]
    fn the_results_are_those_of_the_librarys_own_entry_points() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let mut text = || -> String {
                (0..random.usize(..=round)).map(|_| random.choice(['a', 'b', 'é', '\n']).unwrap()).collect()
            };
            let (old, new, context) = (text(), text(), round % 4);
            let lines = TextDiff::from_lines(&old, &new);
            assert_eq!(
                unified(&old, &new, context),
                lines.unified_diff().context_radius(context).to_string()
            );
            assert_eq!(likeness(&old, &new), TextDiff::from_chars(&old, &new).ratio());
        }
    }
}
