//! Registers every file of a snapshot with the store of secrets. No file is read until secrets are asked for.

use std::sync::Arc;

use engine::bulk::map_on_all_cores;

use super::Snapshot;
use crate::model::{File, listing};
use crate::settings::Config;
use engine::secrets::{FileSecrets, SecretStore};
use engine::yaml::record;

impl Snapshot {
    /// The store that learns the secrets of this snapshot's files. `None` if secrets are not to be hidden.
    pub fn secret_store(&self) -> Option<&Arc<SecretStore>> {
        self.secrets.as_ref()
    }

    /// Registers `files`, which no earlier snapshot had, with the store of secrets.
    pub(super) fn add_secrets_of(&self, files: impl Iterator<Item = Arc<File>>) {
        if let Some(store) = &self.secrets {
            let (config, files) = (self.config.clone(), Vec::from_iter(files));
            store.add_files(move |store| read(&files, &config, store));
        }
    }

    /// Registers with the store of secrets what else feeds the pillars: the master's other `reclass` entries and the
    /// earlier pillar. For an older revision it also registers today's files, as a value that is a secret now was the
    /// same text then.
    pub(super) fn add_secrets_around(&self) {
        let config = self.config.clone();
        let around = move |store: &SecretStore| {
            let (wanted, host) = &config.search;
            let today = config
                .at
                .as_ref()
                .and_then(|_| Config::find(wanted.clone(), host.clone()).ok());
            let mut all = Vec::new();
            for other in config.other_entries.iter().map(|(it, _)| it).chain(&today) {
                all.extend(read(&listing::scan(other).0, other, store));
            }
            let earlier = config.reclass().and_then(|it| it.earlier_pillar.as_ref());
            let earlier = earlier.map(|pillar| record! {"parameters" => pillar});
            all.extend(earlier.map(|it| FileSecrets::of_value(&it, None).into()));
            store.keep(all)
        };
        self.secrets
            .iter()
            .for_each(|store| store.add_files(around.clone()));
    }
}

fn read(files: &[Arc<File>], config: &Config, store: &SecretStore) -> Vec<Arc<FileSecrets>> {
    let facts = map_on_all_cores(files, |file| file.secrets(config, store));
    facts.into_iter().flatten().collect()
}
