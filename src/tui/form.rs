//! The classify form: its fields, and the event that they describe.

use std::collections::HashMap;

use tui_input::Input;

use super::list::{Cursor, RowList};
use crate::classify::{Event, Field, Master, Tag, host_and_domain, payload};
use crate::report::Row;
use crate::source::{Fallible, Name};
use crate::yaml::{self, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Id,
    Master,
    /// A key that the master's rules read.
    Payload(Name),
    /// Any further payload, in any form.
    More,
}

pub const VIEWS: [&str; 3] = ["Effect", "Classes", "Pillar"];

#[derive(Default)]
pub struct Form {
    pub is_open: bool,
    pub declassifies: bool,
    pub cursor: Cursor,
    pub fields: Vec<Field>,
    pub masters: Vec<Name>,
    /// The master of the last preview.
    pub master: Option<Master>,
    pub verdict: Row,
    pub views: [RowList; VIEWS.len()],
    pub view: usize,
    /// A slot that was never typed in follows the minion id or the model.
    inputs: HashMap<Slot, Input>,
}

impl Slot {
    pub fn label(self) -> &'static str {
        match self {
            Self::Id => "minion id",
            Self::Master => "master",
            Self::Payload(key) => key.as_str(),
            Self::More => "more payload",
        }
    }
}

impl Form {
    pub fn slots(&self) -> Vec<Slot> {
        let payload = self
            .fields
            .iter()
            .map(|field| Slot::Payload(field.key))
            .chain([Slot::More])
            .filter(|_| !self.declassifies);
        std::iter::once(Slot::Id)
            .chain((self.masters.len() > 1).then_some(Slot::Master))
            .chain(payload)
            .collect()
    }

    pub fn current(&self) -> Slot {
        self.slots()
            .get(self.cursor.index)
            .copied()
            .unwrap_or(Slot::Id)
    }

    pub fn input(&self, slot: Slot) -> Input {
        self.inputs
            .get(&slot)
            .cloned()
            .unwrap_or_else(|| Input::new(self.implied(slot).unwrap_or_default()))
    }

    pub fn text(&self, slot: Slot) -> String {
        self.input(slot).value().into()
    }

    pub fn set(&mut self, slot: Slot, input: Input) {
        self.inputs.insert(slot, input);
    }

    fn implied(&self, slot: Slot) -> Option<String> {
        let Slot::Payload(key) = slot else {
            return None;
        };
        let id = self.text(Slot::Id);
        let (host, domain) = host_and_domain(&id);
        match key.rsplit('_').next()? {
            "hostname" => Some(host.into()),
            "domain" => Some(domain.into()),
            "cluster" => self.suggestions(slot).into_iter().next(),
            _ => None,
        }
    }

    pub fn suggestions(&self, slot: Slot) -> Vec<String> {
        let of_field = |wanted: &dyn Fn(Name) -> bool| {
            self.fields
                .iter()
                .find(|field| wanted(field.key))
                .map_or_else(Vec::new, |field| field.suggestions.clone())
        };
        match slot {
            Slot::Id => {
                let domain = self
                    .master
                    .and_then(|master| Some(&master.name.as_str()[master.name.find('.')?..]))
                    .unwrap_or_default();
                of_field(&|key| key.ends_with("hostname"))
                    .iter()
                    .map(|host| format!("{host}{domain}"))
                    .collect()
            }
            Slot::Master => self.masters.iter().map(Name::to_string).collect(),
            Slot::Payload(key) => of_field(&|known| known == key),
            Slot::More => Vec::new(),
        }
    }

    pub fn take_suggestion(&mut self) {
        let slot = self.current();
        let (suggestions, text) = (self.suggestions(slot), self.text(slot));
        let next = match suggestions
            .iter()
            .position(|suggestion| *suggestion == text)
        {
            Some(index) => suggestions.get(index + 1),
            None => suggestions
                .iter()
                .find(|suggestion| suggestion.contains(&text)),
        };
        next.or(suggestions.first())
            .inspect(|text| self.set(slot, Input::new((*text).clone())));
    }

    /// Spreads a pasted payload or `salt-call` line over the fields. False for any other text.
    pub fn take_payload(&mut self, text: &str) -> bool {
        let is_structured =
            text.contains(['{', '=', '\n']) || text.contains("event.send") || text.contains(": ");
        let Some(given) = payload::parse(text).ok().filter(|_| is_structured) else {
            return false;
        };
        self.declassifies = given.tag == Some(Tag::Declassify);
        let keys: Vec<Name> = self.fields.iter().map(|field| field.key).collect();
        for key in &keys {
            self.set(
                Slot::Payload(*key),
                Input::new(
                    given
                        .data
                        .get(key)
                        .and_then(Value::as_text)
                        .filter(|text| fits_field(text))
                        .unwrap_or_default()
                        .into(),
                ),
            );
        }
        let rest = given.data.entries().filter(|(key, value)| {
            !(keys.contains(&key.name) && value.as_text().is_some_and(fits_field))
        });
        let rest: Value = rest.map(|(key, value)| (key, value.clone())).collect();
        self.set(
            Slot::More,
            Input::new(if rest.members().is_empty() {
                String::new()
            } else {
                yaml::inline(&rest)
            }),
        );
        let part = |key: &str| given.data.get(key).and_then(Value::as_text);
        if let (Some(host), Some(domain), true) = (
            part("node_hostname"),
            part("node_domain"),
            self.text(Slot::Id).is_empty(),
        ) {
            self.set(Slot::Id, Input::new(format!("{host}.{domain}")));
        }
        true
    }

    /// An empty field is left out of the payload.
    pub fn event(&self) -> Fallible<Event> {
        let id = self.text(Slot::Id).trim().into();
        if self.declassifies {
            return Event::new(Tag::Declassify, &id, Value::NULL);
        }
        let typed = self
            .fields
            .iter()
            .map(|field| (field.key, self.text(Slot::Payload(field.key))))
            .filter(|(_, text)| !text.is_empty());
        let more = payload::parse(&self.text(Slot::More))?;
        let more_entries = more.data.entries().map(|(key, value)| (key, value.clone()));
        Event::new(
            more.tag.unwrap_or(Tag::Classify),
            &id,
            typed
                .map(|(key, text)| payload::text_entry(&key, &text))
                .chain(more_entries)
                .collect(),
        )
    }
}

fn fits_field(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}
