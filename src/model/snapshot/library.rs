//! A snapshot's files, as the two engines ask for them.

use std::path::Path;

use super::Snapshot;
use crate::hierarchy::{PillarFile, PillarTree};
use crate::model::hints;
use crate::reclass::{Entity, Library};
use crate::source::Name;

impl Library for Snapshot {
    fn class(&self, name: Name) -> Option<&Entity> {
        self.index.classes.get(&name)?.entity(&self.config)
    }

    fn node(&self, name: Name) -> Option<&Entity> {
        self.index.nodes.get(&name)?.entity(&self.config)
    }

    fn node_names(&self) -> Vec<Name> {
        self.nodes().to_vec()
    }

    fn node_path(&self, name: Name) -> String {
        let path = self
            .index
            .nodes
            .get(&name)
            .map(|file| self.config.path_on_disk(file.path).with_extension(""))
            .unwrap_or_default();
        let below = path.strip_prefix(&self.config.nodes).unwrap_or(&path);
        let composes = self
            .config
            .reclass()
            .is_some_and(|settings| settings.compose_node_name);
        let at_top = below.parent() == Some(Path::new(""));
        format!(
            "{}{}",
            if at_top && !composes { "./" } else { "" },
            below.display()
        )
    }

    fn missing_class_hint(&self, name: Name) -> Option<String> {
        hints::missing_class(self, name)
    }
}

impl PillarTree for Snapshot {
    fn pillar_file(&self, name: Name) -> Option<&PillarFile> {
        self.index.classes.get(&name)?.pillar_file(&self.config)
    }

    fn missing_file_hint(&self, name: Name) -> Option<String> {
        hints::missing_class(self, name)
    }
}
