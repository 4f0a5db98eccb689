//! One file of a model, read and parsed when it is first needed.

mod facts;

use std::fs::Metadata;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use self::facts::Facts;
use super::listing::{Blob, Source};
use super::paths::name_of;
use crate::files::read_text_with_metadata;
use crate::settings::{Config, Dialect, Kind};
use engine::hierarchy::PillarFile;
use engine::reclass::{Behaviour, Entity};
use engine::source::{Diagnostic, Fallible, Name};
use engine::yaml::{self, SyntaxError};

/// One node or class file of a model. It is read and parsed when it is first needed.
pub struct File {
    /// Relative to the model's root, or absolute for a file outside it.
    pub path: Name,
    pub kind: Kind,
    /// The name of the node or class that the file defines, such as `system.linux` for `classes/system/linux/init.yml`.
    pub name: Name,
    /// The folder of the class set that this file belongs to. `None` unless environments have classes of their own.
    pub(super) class_set: Option<Name>,
    source: Source,
    // These are boxed, as an answer about one node lists thousands of files and reads few.
    content: OnceLock<Box<Content>>,
    parsed: OnceLock<Parsed>,
    facts: Facts,
}

struct Content {
    text: Fallible<Arc<str>>,
    /// The file's metadata when it was read. `None` if the text must be compared to know whether the file has changed.
    stamp: Mutex<Option<Stamp>>,
}

enum Parsed {
    Entity(Box<Entity>),
    PillarFile(Box<PillarFile>),
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: (u64, u64),
    size: u64,
    changed: SystemTime,
}

impl Stamp {
    /// The stamp of a file. `None` for a file so fresh that another write could get the same time, as
    /// clocks tick coarsely.
    fn of(meta: &Metadata) -> Option<Self> {
        const COARSEST_CLOCK: Duration = Duration::from_secs(3);
        Self::however_fresh(meta).filter(|stamp| {
            stamp
                .changed
                .elapsed()
                .is_ok_and(|age| age > COARSEST_CLOCK)
        })
    }

    fn however_fresh(meta: &Metadata) -> Option<Self> {
        let since_epoch = Duration::new(
            meta.ctime().try_into().ok()?,
            meta.ctime_nsec().try_into().ok()?,
        );
        Some(Self {
            inode: (meta.dev(), meta.ino()),
            size: meta.len(),
            changed: SystemTime::UNIX_EPOCH + since_epoch,
        })
    }
}

impl File {
    /// `below` is the path below the nodes or classes folder.
    pub(crate) fn new(config: &Config, kind: Kind, path: Name, below: &str) -> Self {
        Self::named(kind, path, name_of(config, kind, below), Source::Folder)
    }

    pub(super) fn named(kind: Kind, path: Name, name: Name, source: Source) -> Self {
        Self {
            path,
            kind,
            name,
            class_set: None,
            source,
            content: OnceLock::new(),
            parsed: OnceLock::new(),
            facts: Facts::default(),
        }
    }

    /// A copy of this file with `text` as its content, which exists only in memory.
    pub(crate) fn with_text(&self, config: &Config, text: Arc<str>) -> Self {
        let file = Self {
            class_set: self.class_set,
            ..Self::named(self.kind, self.path, self.name, Source::Overlay(text))
        };
        file.content(config);
        file
    }

    /// This file of a folder, not read yet, for a model with other settings.
    pub(super) fn unread(&self) -> Self {
        Self::named(self.kind, self.path, self.name, Source::Folder)
    }

    /// The file's blob, if it comes from a git branch.
    pub(super) fn blob(&self) -> Option<&Blob> {
        match &self.source {
            Source::Git(blob) => Some(blob),
            Source::Folder | Source::Overlay(_) => None,
        }
    }

    /// The file's URI as reclass's `nodeinfo` shows it: `yaml_fs://PATH`, or `git_fs://ADDRESS BRANCH PATH`.
    pub fn uri(&self, config: &Config) -> String {
        match self.blob() {
            Some(blob) => blob.uri.clone(),
            None => format!("yaml_fs://{}", config.path_on_disk(self.path).display()),
        }
    }

    fn content(&self, config: &Config) -> &Content {
        self.content.get_or_init(|| {
            let (stamp, text) = match &self.source {
                Source::Folder => {
                    let path = config.path_on_disk(self.path);
                    let on_disk = config
                        .tree
                        .is_the_disk()
                        .then(|| read_text_with_metadata(&path, self.path));
                    match on_disk {
                        Some(Ok((text, meta))) => (Stamp::of(&meta), Ok(text)),
                        // A file that the disk lacks may still be in git, as in a sparse checkout.
                        _ => {
                            let stamp = path.metadata().ok().as_ref().and_then(Stamp::of);
                            (stamp, config.tree.text(&path, self.path))
                        }
                    }
                }
                Source::Git(blob) => (None, blob.text.clone()),
                Source::Overlay(text) => (None, Ok(text.clone())),
            };
            Box::new(Content {
                text,
                stamp: Mutex::new(stamp),
            })
        })
    }

    /// The name against which this file's relative class names are resolved. For a file in a git branch, reclass counts
    /// from the repository's top.
    fn whole_name(&self, config: &Config) -> Name {
        match self.blob() {
            Some(blob) => name_of(config, self.kind, &blob.path),
            None if !has(config, Behaviour::NamesFromFolders) => self.name,
            None if self.kind == Kind::Node => Name::new(""),
            None => {
                let stem = self
                    .path
                    .rsplit('/')
                    .next()
                    .and_then(|it| it.rsplit_once('.'));
                let folder = stem.and_then(|(stem, _)| self.name.strip_suffix(stem));
                folder.map_or(self.name, |folder| Name::new(&format!("{folder}_")))
            }
        }
    }

    /// The full name of the class that this file means by `written`, which may be relative, such as `.common`.
    pub fn class_named(&self, config: &Config, written: &str) -> Name {
        let (includer, written) = (self.whole_name(config), Name::new(written));
        let settings = config.reclass();
        settings.map_or(written, |it| it.class_named(includer, written))
    }

    fn parsed(&self, config: &Config) -> &Parsed {
        self.parsed.get_or_init(|| {
            let text = self.content(config).text.as_ref();
            let document = text
                .map_err(|error| SyntaxError::from((**error).clone()))
                .and_then(|text| yaml::load_as(self.path, text, has(config, Behaviour::Yaml12)));
            match &config.dialect {
                Dialect::Reclass(settings) => {
                    let name = self.whole_name(config);
                    Parsed::Entity(Box::new(Entity::read(name, self.path, document, settings)))
                }
                Dialect::Hierarchy(_) => {
                    Parsed::PillarFile(Box::new(PillarFile::read(self.path, document)))
                }
            }
        })
    }

    /// Whether the file's text has been asked for yet. Files are read only when they are first needed.
    pub fn is_read(&self) -> bool {
        self.content.get().is_some()
    }

    /// The file's text, which is read on the first call. `None` if it is unreadable, too large or not UTF-8.
    pub fn text(&self, config: &Config) -> Option<Arc<str>> {
        self.content(config).text.as_ref().ok().cloned()
    }

    /// Whether this file and `other` have the same text. False if either cannot be read. `other` belongs to the model
    /// of `other_config`.
    pub(super) fn has_text_of(&self, config: &Config, other: &Self, other_config: &Config) -> bool {
        self.text(config)
            .is_some_and(|text| Some(text) == other.text(other_config))
    }

    /// The file parsed as a reclass node or class, even if it has errors. `None` in a hierarchy_pillar tree.
    pub fn entity(&self, config: &Config) -> Option<&Entity> {
        if let Parsed::Entity(entity) = self.parsed(config) {
            Some(entity)
        } else {
            None
        }
    }

    pub(crate) fn pillar_file(&self, config: &Config) -> Option<&PillarFile> {
        if let Parsed::PillarFile(pillar_file) = self.parsed(config) {
            Some(pillar_file)
        } else {
            None
        }
    }

    /// The errors, and then the warnings, that reading and parsing this file alone gives.
    pub fn faults(&self, config: &Config) -> (&[Diagnostic], &[Diagnostic]) {
        match self.parsed(config) {
            Parsed::Entity(entity) => (&entity.errors, &entity.warnings),
            Parsed::PillarFile(pillar_file) => (&pillar_file.errors, &pillar_file.warnings),
        }
    }

    /// Whether this file has been read from the disk, and was last changed there at a time in `period`.
    pub(super) fn was_written_in(&self, period: &Range<SystemTime>, config: &Config) -> bool {
        let (Some(content), Source::Folder) = (self.content.get(), &self.source) else {
            return false;
        };
        let stamp = *content.stamp.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = stamp
            .or_else(|| Stamp::however_fresh(&config.path_on_disk(self.path).metadata().ok()?));
        stamp.is_some_and(|stamp| period.contains(&stamp.changed))
    }

    /// Whether `listed`, the file that is now at this file's path, still has the text that was read. `None` if nothing
    /// was read yet.
    pub(super) fn is_current(&self, listed: &Self, config: &Config) -> Option<bool> {
        if let (Some(ours), Some(theirs)) = (self.blob(), listed.blob()) {
            return Some(ours.text == theirs.text);
        }
        let content = self.content.get()?;
        let path = config.path_on_disk(self.path);
        let (mut known, now) = (
            content.stamp.lock().unwrap_or_else(PoisonError::into_inner),
            path.metadata().ok().as_ref().and_then(Stamp::of),
        );
        let current =
            now.is_some() && now == *known || config.tree.text(&path, self.path) == content.text;
        if current {
            *known = now;
        }
        Some(current)
    }
}

fn has(config: &Config, behaviour: Behaviour) -> bool {
    config
        .reclass()
        .is_some_and(|settings| settings.has(behaviour))
}
