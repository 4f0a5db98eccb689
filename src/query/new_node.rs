//! Proposes the lines that add a node like another: a definition on its master, or a file of its own.

use std::net::IpAddr;
use std::sync::Arc;

use super::address_plan::{AddressPlan, Usage};
use super::addresses::address_of;
use crate::classify::{Definition, Regenerated, entry_path, host_and_domain};
use crate::edit::set_in_text;
use crate::engine::pillar::{Depth, Rendered, Subject};
use crate::engine::source::{Code, Diagnostic, Fallible, Name, Sources};
use crate::engine::yaml::{Key, KeyPath, Shape, Step, Value};
use crate::model::formula_keys::KEYS;
use crate::model::{Snapshot, Survey, is_own_address};
use crate::settings::Kind;

/// One file, before and after.
pub struct NewNode {
    pub id: Name,
    pub file: Name,
    pub before: Option<Arc<str>>,
    pub after: Arc<str>,
}

pub fn refuse<T>(message: String) -> Fallible<T> {
    Diagnostic::new(Code::NotProposed, message).fail()
}

/// `name` is a host name, or that with the domain of `like`.
pub fn propose(
    regenerated: &Regenerated,
    plan: &AddressPlan,
    survey: &Survey,
    name: &str,
    like: Name,
) -> Fallible<NewNode> {
    let model = &*regenerated.model;
    let ((host, domain), (_, own_domain)) = (host_and_domain(name), host_and_domain(&like));
    let is_valid = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if !host.starts_with(|c: char| c.is_ascii_alphanumeric()) || !host.chars().all(is_valid) {
        return refuse(format!("{name:?} is no host name"));
    }
    if !domain.is_empty() && domain != own_domain {
        return refuse(format!("{name} is not in the domain of {like}"));
    }
    let id = Name::new(format!("{host}.{own_domain}").trim_end_matches('.'));
    if model.file_of(Subject::Node(id)).is_some() {
        return refuse(format!("there is a node {id} already"));
    }

    let node = model.render(Subject::Node(like), Depth::Values);
    let sibling = Sibling {
        model,
        plan,
        node,
        id,
    };
    match (regenerated.definitions.get(&like), sibling.node.file) {
        (Some(definition), _) => sibling.as_definition(*definition, survey),
        (None, Some(file)) if !model.is_generated(file) => sibling.as_file(file),
        _ => {
            let message = format!("no master that can regenerate defines {like}");
            let hint = format!(
                "`check` shows whether its master fails; if it joined by an event, `classify {id}` tries one"
            );
            Diagnostic::new(Code::NotProposed, message)
                .hint(hint)
                .fail()
        }
    }
}

/// The node to take after.
struct Sibling<'a> {
    model: &'a Snapshot,
    plan: &'a AddressPlan,
    node: Rendered,
    /// Of the new node.
    id: Name,
}

impl Sibling<'_> {
    fn host(&self) -> &'static str {
        host_and_domain(self.id.as_str()).0
    }

    /// A free address for each of `keys` at which the sibling has one of its own. Keys that share one still do.
    fn addresses(&self, keys: impl Iterator<Item = KeyPath>) -> Fallible<Vec<(KeyPath, Value)>> {
        let entries = self.plan.subnets.iter().flat_map(|subnet| &subnet.entries);
        let held = entries.filter(|entry| {
            matches!(entry.usage, Usage::Own | Usage::Clash)
                && entry
                    .owners
                    .iter()
                    .any(|owner| owner.node == self.node.subject.name())
        });
        let held = Vec::from_iter(held.map(|entry| entry.range[0]));

        let (mut moves, mut found) = (Vec::<[IpAddr; 2]>::new(), Vec::new());
        for key in keys {
            let old = self.node.parameters.descend(&key).and_then(address_of);
            let Some(old) = old.filter(|old| held.contains(old)) else {
                continue;
            };
            let taken = Vec::from_iter(moves.iter().map(|[_, new]| *new));
            let known = moves
                .iter()
                .find(|[same, _]| *same == old)
                .map(|[_, new]| *new);
            let Some(new) = known.or_else(|| self.plan.next_free(old, &taken)) else {
                return refuse(format!(
                    "the subnet of {old}, which is {key}, has no free address"
                ));
            };
            moves.push([old, new]);
            found.push((key, new.to_string().as_str().into()));
        }
        Ok(found)
    }

    fn as_file(&self, path: Name) -> Fallible<NewNode> {
        let written = self
            .model
            .file(path)
            .map(|file| file.written(&self.model.config));
        let written = written.unwrap_or_default();
        let mut keys = vec![KEYS.address.clone()];
        written.walk(&mut |key, value| {
            let names_own = key.starts_with(&KEYS.params)
                && key.last().is_some_and(|it| is_own_address(&it.to_string()));
            if (address_of(value).is_some() || names_own) && key != &KEYS.address[..] {
                keys.push(key.into());
            }
        });
        let mut values = self.addresses(keys.into_iter())?;
        let old_host = host_and_domain(self.node.subject.name().as_str()).0;
        written.walk(&mut |key, value| match value.as_text() {
            Some(text) if text == old_host => values.push((key.into(), self.host().into())),
            Some(text) if text == &*self.node.subject.name() => {
                values.push((key.into(), self.id.into()))
            }
            _ => {}
        });

        let mut text = self.model.text(path).unwrap_or_default().to_string();
        for (key, value) in values {
            text = set_in_text(self.model, path, &text, &key, &value)?;
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let file = match name.strip_prefix(old_host) {
            Some(rest) => format!("{folder}/{}{rest}", self.host()),
            None => return refuse(format!("{path} is not named after its node")),
        };
        Ok(NewNode {
            id: self.id,
            file: file.as_str().into(),
            before: None,
            after: text.into(),
        })
    }

    fn as_definition(
        &self,
        Definition { master, entry, .. }: Definition,
        survey: &Survey,
    ) -> Fallible<NewNode> {
        let master = self.model.render(Subject::Node(master), Depth::Everything);
        let (path, config) = (entry_path(&entry, &[]), &self.model.config);
        let files = master
            .tree
            .merge_order()
            .into_iter()
            .filter_map(|it| self.model.file(it.file?));
        let files = Vec::from_iter(files.map(|file| (file.path, file.written(config))));
        let parts = files
            .iter()
            .filter_map(|(_, written)| written.descend(&path));
        // A definition that a reference brings in is written nowhere under its own key.
        let resolved = master
            .parameters
            .descend(&path)
            .cloned()
            .unwrap_or_default();
        let written = Some(parts.fold(Value::NULL, |below, above| merged(&below, above)));
        let written = written
            .filter(|it| it.get("name").is_some())
            .unwrap_or(resolved.clone());

        // In a class that other clusters share, the definition would add a node to each. No minion needs it.
        let domain = host_and_domain(master.subject.name().as_str()).1;
        let is_shared = |path: Name| {
            let class = self
                .model
                .file(path)
                .filter(|file| file.kind == Kind::Class);
            let users = class
                .map(|file| survey.nodes_with(file.name))
                .unwrap_or_default();
            let is_master = |user: &Name| survey.status(*user).is_some_and(|it| it.role.master);
            users
                .iter()
                .any(|user| host_and_domain(user).1 != domain || !is_master(user))
        };
        let mut mine = Vec::from_iter(files.iter().rev());
        mine.retain(|(file, _)| !self.model.is_theirs(*file) && !is_shared(*file));
        let own_file = |key: &[Step]| {
            mine.iter()
                .find(|(_, written)| written.descend(key).is_some())
                .map(|(file, _)| *file)
        };
        // Without siblings at hand, the master's own class is where a cluster defines its nodes.
        let own_class = || {
            mine.iter()
                .map(|(file, _)| *file)
                .find(|file| Some(*file) != master.file)
        };
        let beside_siblings = own_file(&path).or_else(|| own_file(&path[..path.len() - 1]));
        let Some(file) = beside_siblings
            .or_else(own_class)
            .or(mine.first().map(|(file, _)| *file))
        else {
            return refuse(format!(
                "none of the files of {} is yours to edit",
                master.subject.name()
            ));
        };

        let before = self.model.text(file).unwrap_or_default();
        let after = match self.as_next_count(&resolved) {
            Some(count) => set_in_text(
                self.model,
                file,
                &before,
                &entry_path(&entry, &["repeat", "count"]),
                &count.into(),
            )?,
            None => {
                let key = entry_path(&self.entry_name(entry, &master), &[]);
                let after = set_in_text(self.model, file, &before, &key, &self.fields(&written)?)?;
                with_list_style_of(&before, &after)
            }
        };
        Ok(NewNode {
            id: self.id,
            file,
            before: Some(before),
            after: after.into(),
        })
    }

    /// The count at which a definition with `repeat` gives the new node too, if its addresses are free.
    fn as_next_count(&self, definition: &Value) -> Option<usize> {
        let (name, addresses) = crate::classify::next_repetition(definition)?;
        // Its own range has set them aside, so only a claim on the address itself stands in the way.
        let is_free = |address: &IpAddr| {
            let mut entries = self.plan.subnets.iter().flat_map(|subnet| &subnet.entries);
            entries.all(|entry| entry.range != [*address; 2])
        };
        let count = usize::try_from(definition.dig(&["repeat", "count"])?.as_int()?).ok()?;
        (name == self.host()
            && addresses
                .iter()
                .filter_map(address_of)
                .all(|it| is_free(&it)))
        .then_some(count + 1)
    }

    /// `written` with the new name and addresses, and with what `repeat` gave the sibling in its place.
    fn fields(&self, written: &Value) -> Fallible<Value> {
        let param_path = |key: Key| KEYS.params.join(Step::Key(key));
        let mut params = written.get("params").cloned().unwrap_or_default();
        for (key, _) in written
            .dig(&["repeat", "params"])
            .into_iter()
            .flat_map(Value::entries)
        {
            params = params.with(
                key,
                self.node
                    .parameters
                    .descend(&param_path(key))
                    .cloned()
                    .unwrap_or_default(),
            );
        }
        let keys = Vec::from_iter(params.entries().map(|(key, _)| param_path(key)));
        for (path, address) in self.addresses(keys.into_iter())? {
            params = path
                .last_key()
                .map_or(params.clone(), |key| params.with(key, address));
        }
        let others = written.entries().filter(|(key, _)| &*key.name != "repeat");
        let fields = Value::from_iter(others.map(|(key, value)| (key, value.clone())))
            .with("name", self.host());
        Ok(if params.is_null() {
            fields
        } else {
            fields.with("params", params)
        })
    }

    /// `openstack_compute_node03` beside `openstack_compute_node02`.
    fn entry_name(&self, sibling: Name, master: &Rendered) -> String {
        let stem = |name: &'static str| name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_free = |name: &String| master.parameters.descend(&entry_path(name, &[])).is_none();
        let (host, old_host) = (
            self.host(),
            host_and_domain(self.node.subject.name().as_str()).0,
        );
        let numbered = format!("{}{}", stem(sibling.as_str()), &host[stem(host).len()..]);
        let names = (stem(host) == stem(old_host))
            .then_some(numbered)
            .into_iter()
            .chain([host.into()]);
        names
            .chain((2..).map(|number| format!("{host}_{number}")))
            .find(is_free)
            .unwrap_or_default()
    }
}

/// Two files' parts of one definition, as reclass merges them. The result is proven by a render.
fn merged(below: &Value, above: &Value) -> Value {
    match (below.shape(), above.shape()) {
        (Shape::List, Shape::List) => Value::list([below.items(), above.items()].concat()),
        (Shape::Map, Shape::Map) => above.entries().fold(below.clone(), |whole, (key, value)| {
            match key.name.strip_prefix('~') {
                Some(bare) => whole.with(bare, value),
                None => whole.with(
                    key,
                    merged(below.child(Step::Key(key)).unwrap_or(&Value::NULL), value),
                ),
            }
        }),
        _ => above.clone(),
    }
}

/// Indents the list items that `after` adds, if `before` has its first list deeper than that list's key.
fn with_list_style_of(before: &str, after: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let old = Vec::from_iter(before.split_inclusive('\n'));
    let first = old
        .windows(2)
        .find(|pair| pair[0].trim_end().ends_with(':') && is_item(pair[1]));
    let extra = first.map_or(0, |pair| indent(pair[1]).saturating_sub(indent(pair[0])));

    let new = Vec::from_iter(after.split_inclusive('\n'));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let added = start..start + new.len().saturating_sub(old.len());
    // An item that is a mapping has more lines, which would have to move too.
    let is_plain = |line: &&str| {
        !is_item(line) || !line.contains(": ") && !line.trim_end().ends_with([':', '|'])
    };
    let extra = if new[added.clone()].iter().all(is_plain) {
        extra
    } else {
        0
    };
    let line = |(index, line): (usize, &&str)| match added.contains(&index) && is_item(line) {
        true => " ".repeat(extra) + line,
        false => line.to_string(),
    };
    new.iter().enumerate().map(line).collect()
}
