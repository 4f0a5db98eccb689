//! Makes up the payloads with which a machine could join by one of a master's rules.

use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use crate::classify::condition::sides;
use crate::classify::fill::fill;
use crate::classify::{RuleTrace, host_and_domain, payload, rules};
use engine::pillar::Rendered;
use engine::source::Name;
use engine::yaml::Value;
use model::Snapshot;

/// The value of a key about which the model says nothing. A fault that quotes it depends on the payload.
pub(crate) const MADE_UP: &str = "stand-in";

/// Every address in a made-up payload. 192.0.2.0/24 is set aside for examples.
pub(crate) const MADE_UP_ADDRESS: &str = "192.0.2.1";

type Payload = IndexMap<Name, String>;

/// What is needed to make up payloads for the rules of one master.
pub(crate) struct Payloads<'a> {
    model: &'a Snapshot,
    master: &'a Rendered,
    mapping: &'a Value,
    /// The rules, traced with an empty payload.
    pub(crate) rules: Vec<RuleTrace>,
    /// A value for each key that a rule reads.
    usual: Payload,
    /// For each rule, a key of the payload and the text that its value must start with for the rule to match.
    demands: Vec<Option<(Name, String)>>,
}

/// The first condition of `rule` that compares one key of the payload with a fixed text.
fn demand_of(rule: &RuleTrace) -> Option<(Name, String)> {
    rule.conditions.iter().find_map(|condition| {
        let ([left, "equals" | "startswith", right], [key]) =
            (condition.sides()?, &condition.filled.missing[..])
        else {
            return None;
        };
        (left == format!("${{{key}}}") && !right.contains('$')).then(|| (*key, right.into()))
    })
}

impl<'a> Payloads<'a> {
    pub(crate) fn new(model: &'a Snapshot, master: &'a Rendered, mapping: &'a Value) -> Self {
        let rules = rules::trace(mapping, &Value::NULL);
        let on_master = |name: &str| master.parameters.dig(&["_param", name])?.as_text();
        let mut usual = Payload::new();
        for rule in &rules {
            let tests = rule.conditions.iter().map(|it| (None, &it.filled));
            let given = [&rule.classes, &rule.node_params, &rule.cluster_params];
            let given = given.into_iter().flatten();
            for (param, filled) in tests.chain(given.map(|it| (Some(it.name), &it.filled))) {
                for key in &filled.missing {
                    let bare = key.trim_start_matches("node_");
                    let is_whole = filled.text == format!("${{{key}}}");
                    let known = match bare {
                        "hostname" => None,
                        "domain" => Some(host_and_domain(master.subject.name().as_str()).1),
                        _ if bare.ends_with("ip") || bare.ends_with("address") => {
                            Some(MADE_UP_ADDRESS)
                        }
                        _ => on_master(&format!("{bare}_name"))
                            .or_else(|| on_master(&param.filter(|_| is_whole)?)),
                    };
                    let value = usual.entry(*key).or_insert_with(|| MADE_UP.into());
                    if let Some(known) = known.filter(|_| value == MADE_UP) {
                        *value = known.into();
                    }
                }
            }
        }
        Self {
            model,
            master,
            mapping,
            demands: rules.iter().map(demand_of).collect(),
            rules,
            usual,
        }
    }

    /// The rules that `payload` matches, each with its index. The rule at `index` counts as one of them: no payload can
    /// be made up for a condition that joins several keys, yet some payload fits it.
    pub(crate) fn matching(&self, payload: &Value, index: usize) -> Vec<(usize, RuleTrace)> {
        // Each rule has a stand-in, so tracing all rules for each would cost their square.
        let is_ruled_out = |(key, start): &(Name, String)| {
            let sent = payload.get(key).and_then(Value::as_text);
            sent.is_some_and(|text| !text.starts_with(start) && !text.contains('_'))
        };
        let rules = self.mapping.entries().zip(&self.demands).enumerate();
        let candidates =
            rules.filter(|(at, (_, demand))| *at == index || !demand.iter().any(is_ruled_out));
        let traced = candidates.map(|(at, ((name, rule), _))| {
            let mut trace = RuleTrace::new(name.name, rule, payload);
            trace.matched |= at == index;
            (at, trace)
        });
        traced.filter(|(_, trace)| trace.matched).collect()
    }

    /// Payloads that the rule at `index` matches. There are several where the payload chooses among classes, as
    /// in `role.<<node_role>>`. `clusters` are the class folders that belong to masters, as `cluster.lab.` does.
    pub(crate) fn for_rule(&self, index: usize, clusters: &IndexSet<String>) -> Vec<Value> {
        let (mut usual, mut fixed) = (self.usual.clone(), Payload::new());
        for condition in &self.rules[index].conditions {
            let (Some([left, operator, right]), [key]) =
                (sides(&condition.filled.text), &condition.filled.missing[..])
            else {
                continue;
            };
            let placeholder = format!("${{{key}}}");
            match operator {
                "equals" if left == placeholder => _ = fixed.insert(*key, right.into()),
                "equals" if right == placeholder => _ = fixed.insert(*key, left.into()),
                "startswith" if left == placeholder && !usual[key].starts_with(right) => {
                    usual[key] = format!("{right}-{MADE_UP}");
                }
                _ => {}
            }
        }
        usual.extend(fixed.clone());

        // The other rules that match add their classes too.
        let givers = self.matching(&as_value(&usual), index).into_iter();
        let mut choices = vec![fixed];
        for class in givers.flat_map(|(at, _)| &self.rules[at].classes) {
            let choose = |chosen: &Payload| self.choices(&class.filled.text, chosen, clusters);
            choices = choices.iter().flat_map(choose).collect();
            choices.retain(|chosen| self.may_match(index, chosen));
        }
        let whole = |chosen: Payload| as_value(&usual.clone().into_iter().chain(chosen).collect());
        choices.into_iter().map(whole).collect()
    }

    /// Whether no condition of the rule at `index` fails for the keys that are `chosen`.
    fn may_match(&self, index: usize, chosen: &Payload) -> bool {
        let payload = as_value(chosen);
        self.rules[index].conditions.iter().all(|condition| {
            let tested = crate::classify::Condition::test(&condition.written, &payload);
            tested.truth.lets_match()
                || tested.filled.used.is_empty()
                || !tested.filled.missing.is_empty()
        })
    }

    /// Each way to add payload keys to `chosen` so that `template` names a class. Where the placeholder names a
    /// cluster, only the master's own is chosen if that has such a class, or if all clusters that have one belong to
    /// other masters.
    fn choices(
        &self,
        template: &str,
        chosen: &Payload,
        clusters: &IndexSet<String>,
    ) -> Vec<Payload> {
        let filled = fill(template, &as_value(chosen));
        let Some(first) = filled.missing.first() else {
            return vec![chosen.clone()];
        };
        let placeholder = |key: &Name| format!("${{{key}}}");
        let mut pattern = regex::escape(&filled.text);
        for key in &filled.missing {
            pattern = pattern.replacen(&regex::escape(&placeholder(key)), "([^.]+)", 1);
        }
        let Ok(pattern) = Regex::new(&format!("^{pattern}$")) else {
            return Vec::new();
        };
        let (before, _) = filled
            .text
            .split_once(&placeholder(first))
            .unwrap_or_default();
        let candidates = self.model.class_names().iter();
        let found = candidates
            .filter(|it| it.starts_with(before) && pattern.is_match(it))
            .filter_map(|class| {
                let parts = pattern.captures(class)?;
                let values = parts
                    .iter()
                    .skip(1)
                    .flatten()
                    .map(|it| it.as_str().to_string());
                let mut choice = chosen.clone();
                choice.extend(filled.missing.iter().copied().zip(values));
                Some(choice)
            });

        let folder = |value: &str| format!("{before}{value}.");
        let own = cluster_folder(self.model, self.master);
        let own = own
            .as_deref()
            .and_then(|it| it.strip_prefix(before)?.strip_suffix('.'));
        let own = own.filter(|value| !value.contains('.'));
        let (of_own, mut others): (Vec<_>, Vec<_>) =
            found.partition(|choice| Some(choice[first].as_str()) == own);
        let exists_elsewhere = !others.is_empty();
        others.retain(|choice| !clusters.contains(&folder(&choice[first])));
        match own {
            Some(_) if !of_own.is_empty() => of_own,
            Some(own) if others.is_empty() && exists_elsewhere && filled.missing.len() == 1 => {
                vec![
                    chosen
                        .clone()
                        .into_iter()
                        .chain([(*first, own.into())])
                        .collect(),
                ]
            }
            _ => others,
        }
    }
}

/// The class prefix of a master's own cluster, such as `cluster.lab.`. It is the first two parts of the last class in
/// the master's file under whose prefix the master merges at least two classes.
pub(crate) fn cluster_folder(model: &Snapshot, master: &Rendered) -> Option<String> {
    let includes = model.file_of(master.subject)?.includes(&model.config);
    includes.iter().rev().find_map(|class| {
        let (end, _) = class.match_indices('.').nth(1)?;
        let folder = &class[..=end];
        let mut inside = master.classes.iter().filter(|it| it.starts_with(folder));
        inside.nth(1).map(|_| folder.into())
    })
}

fn as_value(payload: &Payload) -> Value {
    let entries = payload.iter();
    entries
        .map(|(key, value)| payload::text_entry(key, value))
        .collect()
}
