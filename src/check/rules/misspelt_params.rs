//! A `_param` that nothing reads, one typo away from one that is read.

use super::{Findings, of_files};
use crate::engine::source::{Code, Diagnostic};
use crate::model::{Progress, Survey};

pub fn check(survey: &Survey, _: &Progress) -> Findings {
    // Short names are one letter away from many others by chance.
    const SHORTEST: usize = 5;
    // It speaks of every file, and a target asks only about those of its nodes.
    if !survey.is_whole() {
        return of_files([]);
    }
    // Numbered names, such as those of node01 and node02, differ on purpose.
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let (params, mut warnings) = (survey.snapshot.params(), Vec::new());
    for (name, spans) in params.unread().filter(|(name, _)| name.len() >= SHORTEST) {
        let close = params
            .read()
            .filter(|read| is_one_typo(&name, read) && letters(read) != letters(&name));
        let Some(meant) = close.min() else { continue };
        let warning = Diagnostic::new(
            Code::MisspeltParam,
            format!("nothing reads _param:{name}; did you mean {meant}, which is read?"),
        );
        warnings.extend(spans.iter().map(|span| warning.clone().at(*span)));
    }
    of_files(warnings)
}

fn is_one_typo(a: &str, b: &str) -> bool {
    // One typo leaves a half of the name as it was, which rules out nearly every pair at once.
    let (x, y, half) = (
        a.as_bytes(),
        b.as_bytes(),
        a.len().min(b.len()).saturating_sub(2) / 2,
    );
    let shares_a_half = x[..half] == y[..half] || x[x.len() - half..] == y[y.len() - half..];
    let differing = || {
        let same_start = x.iter().zip(y).take_while(|(x, y)| x == y).count();
        let same_end = x
            .iter()
            .rev()
            .zip(y.iter().rev())
            .take_while(|(x, y)| x == y)
            .count();
        x.len().max(y.len()).saturating_sub(same_start + same_end)
    };
    a.len().abs_diff(b.len()) <= 1
        && shares_a_half
        && differing() <= 2
        && strsim::osa_distance(a, b) == 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixture::{Fixture, survey};

    #[test]
    fn only_a_slip_in_the_letters_is_a_misspelling() {
        let fixture = Fixture::new(
            "--- nodes/n.yml\nparameters:\n  _param: {db_host: a, db_hots: b, node01: a, node02: b, unrelated: c}\n  x: ${_param:db_host}${_param:node01}",
        );
        let found = check(&survey(&fixture.load()), &Progress::default()).unwrap();
        let messages = Vec::from_iter(found.iter().map(|cause| &cause.diagnostic.message));
        assert_eq!(
            messages,
            ["nothing reads _param:db_hots; did you mean db_host, which is read?"]
        );
    }
}
