//! Skimming, and loading simple lines, give what the parser gives.

use proptest::prelude::*;

use super::load::load_with_parser;
use super::{Skimmed, Value, simple};
use crate::fixture::seeded;

/// Each scalar that is not null, with its keys and its place.
fn scalars(file: &Skimmed) -> Vec<String> {
    let show = |entry| {
        let keys = Vec::from_iter(file.upwards(entry).map(|it| file.key(it).unwrap_or("-")));
        let Value { data, span } = Some(file.scalar(entry)).filter(|it| !it.is_null())?;
        Some(format!("{keys:?} {data:?} {span:?}"))
    };
    file.all().filter_map(show).collect()
}

/// A text that does not load, or that loses a value to a duplicate key, has nothing to be compared with.
fn parsed(text: &str) -> Option<Vec<String>> {
    let document = load_with_parser("f".into(), text, false).ok()?;
    let has_duplicates = document
        .warnings
        .iter()
        .any(|it| it.message.contains("twice"));
    (!has_duplicates).then(|| scalars(&Skimmed::of_value(&document.root)))
}

fn skimmed(text: &str) -> Vec<String> {
    scalars(&Skimmed::of_text("f".into(), text.into(), false))
}

#[test]
fn the_usual_forms_are_read_as_the_parser_reads_them() {
    let text = "\u{feff}---\r\na:\n  - b: é # c\n    'd e': \"f: g\"\n  -   - 0644\n      - x#y\n\n# i\nj:\n- []\n- ~\nk: http://l:1 \n";
    assert_eq!(Some(skimmed(text)), parsed(text));
    assert_eq!(skimmed(text).len(), 5);
}

#[test]
fn a_file_that_does_not_load_gives_its_readable_lines() {
    let found = skimmed("a:\n<<<<<<< HEAD\n  b: one\n  c: [two\n  d: |\n    three\n");
    let has = |start: &str| found.iter().any(|it| it.starts_with(start));
    assert!(
        has(r#"["b", "a"] Text("one")"#) && has(r#"["-", "d", "a"] Text("three")"#),
        "{found:#?}"
    );
    assert!(!found.concat().contains("HEAD"));
}

#[test]
fn a_value_that_a_duplicate_key_replaces_is_there() {
    for text in ["a: one\na: two", "{a: one, a: two}"] {
        assert!(skimmed(text).concat().contains("one"), "{text}");
    }
}

fn line() -> impl Strategy<Value = String> {
    let indent = prop::sample::select(vec![
        "", "", "  ", "  ", "    ", " ", "- ", "  - ", "- - ", "-",
    ]);
    let key = prop::sample::select(vec![
        "a: ", "b: ", "c: ", "d e: ", "f:", "'g': ", "\"h\" : ", "~i: ", "j:k: ", "é: ", "", "# ",
        "1: ", "'<<': ", "'l':", "m : ", "--- n: ", "%o: ", "[]: ",
    ]);
    let value = prop::sample::select(vec![
        "",
        "",
        "",
        "",
        "x",
        "x y ",
        "1_0",
        "yes",
        "x # y",
        "x#y",
        "'x: y'",
        "'x''y'",
        "\"x\\ty\"",
        "\"x\" # y",
        "'x",
        "y'",
        "[]",
        "{}",
        "[x]",
        "|",
        ">-",
        "&z x",
        "*z",
        "!!str 1",
        "${a:b}",
        "-x",
        "- x",
        "x:",
        "? x",
        "x\ty",
        "x\r",
        "x\ry",
        "é",
        "---",
        "...",
        "''",
        ":x",
        "# x",
        "0644",
        "~",
        "=",
        "<<",
        "%x",
        "@x",
        ", x",
        "] x",
        "{} x",
        "'x' y",
        "'x'#y",
        "2020-13-01",
        "-",
    ]);
    (indent, key, value).prop_map(|(indent, key, value)| [indent, key, value, "\n"].concat())
}

/// Whether `text` loads without the parser. If so, it must come out as from the parser, which must have no complaint.
fn loads_simply(text: &str, is_yaml_1_2: bool) -> bool {
    let Some(ours) = simple::load("f".into(), text, is_yaml_1_2) else {
        return false;
    };
    let theirs = load_with_parser("f".into(), text, is_yaml_1_2);
    let theirs = theirs.unwrap_or_else(|error| panic!("{text:?}: {error:?}"));
    assert!(theirs.warnings.is_empty(), "{text:?}");
    assert!(
        ours.is_identical(&theirs.root),
        "{text:?}\n{ours:?}\n{:?}",
        theirs.root
    );
    true
}

const SIMPLE: &str = "# head
---
classes:
- a.b # why
- 'c'
parameters:
  empty:
  ~list:
    - name: \"x: y\"
      ports:
      - -80
      - {}
    -   other: []

    - ~
  'quoted key': ${a:b}/c d
  on_off: yes";

#[test]
fn the_usual_forms_load_without_the_parser() {
    assert!(loads_simply(SIMPLE, false) && loads_simply(SIMPLE, true));
}

#[test]
fn no_slip_of_one_character_loads_otherwise_than_with_the_parser() {
    for at in 0..SIMPLE.len() {
        for new in (' '..='~')
            .chain(['\n', '\t'])
            .map(String::from)
            .chain([String::new()])
        {
            for rest in [&SIMPLE[at..], &SIMPLE[at + 1..]] {
                loads_simply(&[&SIMPLE[..at], &new, rest].concat(), false);
            }
        }
    }
}

#[test]
fn nesting_past_the_limit_is_left_to_the_parser() {
    let nested = |depth| String::from_iter((0..depth).map(|it| " ".repeat(it) + "a:\n"));
    assert_eq!(
        [100, 201].map(|it| loads_simply(&nested(it), false)),
        [true, false]
    );
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn lines_among_simple_ones_load_as_with_the_parser(
        lines in prop::collection::vec(line(), 1..3),
        at in 0..SIMPLE.lines().count(),
        is_yaml_1_2: bool,
    ) {
        let mut all = Vec::from_iter(SIMPLE.split_inclusive('\n').map(String::from));
        loads_simply(&lines.concat(), is_yaml_1_2);
        all.splice(at..at, lines);
        loads_simply(&all.concat(), is_yaml_1_2);
    }

    #[test]
    fn any_text_that_loads_is_read_as_the_parser_reads_it(lines in prop::collection::vec(line(), 1..5)) {
        let text = lines.concat();
        let found = skimmed(&text);
        if let Some(expected) = parsed(&text) {
            prop_assert_eq!(found, expected, "{:?}", text);
        }
    }
}
