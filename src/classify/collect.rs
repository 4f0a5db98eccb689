//! Gathers what the matching rules give, and warns about what the payload does to them.

use super::condition::Verdict;
use super::fill::Filled;
use super::rules::{Assignment, RuleTrace};
use crate::source::{Code, Diagnostic, Name, Severity, Span, words};
use crate::yaml::Value;

/// What the matching rules give together.
#[derive(Default)]
pub struct Collected {
    pub classes: Vec<Assignment>,
    pub node_params: Vec<Assignment>,
    pub cluster_params: Vec<Assignment>,
}

/// Gathers the matching rules in file order, and reports every fault on the way.
pub fn collect(
    traces: &[RuleTrace],
    payload: &Value,
    diagnostics: &mut Vec<Diagnostic>,
) -> Collected {
    let mut collected = Collected::default();
    for rule in traces {
        diagnostics.extend_from_slice(&rule.head_faults);
        for condition in &rule.conditions {
            // A near miss costs nothing in a rule that is for other nodes anyway.
            let is_moot = condition.verdict == Verdict::NearMiss
                && rule
                    .conditions
                    .iter()
                    .any(|other| other.verdict == Verdict::Fails);
            diagnostics.extend(condition.fault(rule.name).map(|fault| {
                if is_moot {
                    fault.with_severity(Severity::Note)
                } else {
                    fault
                }
            }));
            let consequence = "the condition compares the placeholder itself";
            diagnostics.extend(unfilled(
                rule.name,
                &condition.filled,
                condition.written.span,
                payload,
                consequence,
            ));
            diagnostics.extend(empty_values(
                rule.name,
                &condition.filled,
                condition.written.span,
                payload,
            ));
        }
        if !rule.matched {
            continue;
        }
        diagnostics.extend_from_slice(&rule.body_faults);
        if let (Some(earlier), Some(later)) = (collected.classes.last(), rule.classes.first()) {
            diagnostics.push(order_dependent(
                earlier,
                later,
                "both add classes, and the later class wins every shared key",
            ));
        }
        collected.classes.extend_from_slice(&rule.classes);
        for (gathered, given) in [
            (&mut collected.node_params, &rule.node_params),
            (&mut collected.cluster_params, &rule.cluster_params),
        ] {
            for assignment in given {
                if let Some(earlier) = gathered
                    .extract_if(.., |earlier| earlier.name == assignment.name)
                    .last()
                    && earlier.value != assignment.value
                {
                    diagnostics.push(order_dependent(
                        &earlier,
                        assignment,
                        &format!("give {} different values", assignment.name),
                    ));
                }
                gathered.push(assignment.clone());
            }
        }
    }
    let in_node_file = if collected.classes.is_empty() {
        "it would break the node, if a rule gave it a node file"
    } else {
        "the node file gets a dangling reference, which breaks the node"
    };
    let in_overrides =
        "overrides.yml gets a dangling reference, which breaks every node that includes it";
    let in_class = "the node file names a class that cannot be resolved";
    for (assignments, consequence) in [
        (&collected.cluster_params, in_overrides),
        (&collected.classes, in_class),
        (&collected.node_params, in_node_file),
    ] {
        for Assignment {
            rule,
            value,
            filled,
            ..
        } in assignments
        {
            diagnostics.extend(unfilled(*rule, filled, value.span, payload, consequence));
            diagnostics.extend(empty_values(*rule, filled, value.span, payload));
        }
    }
    collected
}

fn order_dependent(earlier: &Assignment, later: &Assignment, clash: &str) -> Diagnostic {
    Diagnostic::new(
        Code::OrderDependent,
        format!("rules {} and {} {clash}", earlier.rule, later.rule),
    )
    .at(later.value.span)
    .also(earlier.value.span, "the other rule")
    .hint("Salt takes rules in hash order, and this dry run in file order; let one rule decide")
}

fn unfilled(
    rule: Name,
    filled: &Filled,
    span: Option<Span>,
    payload: &Value,
    consequence: &str,
) -> Vec<Diagnostic> {
    let warning = |name: &Name| {
        // Payload keys share a prefix, so the nearest is judged by the last word first: node_control_ip for node_ip.
        let last_word = |key: &str| key.rsplit('_').next().map(String::from);
        let likeness = |key: &Name| {
            (
                words::near(name, [key.as_str()]).is_some(),
                last_word(key) == last_word(name),
                key.contains("control"),
                (strsim::jaro(key, name) * 1e3) as u32,
            )
        };
        let hint = match payload
            .entries()
            .map(|(key, _)| key.name)
            .filter(|key| matches!(likeness(key), (true, ..) | (_, true, ..)))
            .max_by_key(likeness)
        {
            Some(nearest) => {
                format!(
                    "send {name}, or change the rule; the nearest key in the payload is {nearest}"
                )
            }
            None => format!("send {name}"),
        };
        Diagnostic::new(
            Code::UnfilledPlaceholder,
            format!("rule {rule} reads {name}, which the payload lacks: {consequence}"),
        )
        .at(span)
        .hint(hint)
    };
    filled.missing.iter().map(warning).collect()
}

fn empty_values(
    rule: Name,
    filled: &Filled,
    span: Option<Span>,
    payload: &Value,
) -> Vec<Diagnostic> {
    let empty = filled
        .used
        .iter()
        .filter(|name| payload.get(name).and_then(Value::as_text) == Some(""));
    let warning = |name| {
        Diagnostic::new(
            Code::EmptyValue,
            format!("the payload's {name} is empty, so rule {rule} fills in nothing for it"),
        )
        .at(span)
    };
    empty.map(warning).collect()
}
