//! Has a real, local `salt-call` render the states for a pillar. It contacts no master and applies nothing.

mod file_roots;

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use self::file_roots::FileRoots;
use super::child::Child;
use crate::analysis::states::{self, State, StateChange};
use crate::model::{Progress, Snapshot, read_text};
use crate::pillar::{Depth, Rendered};
use crate::source::{Code, Diagnostic, Name, Span, words};
use crate::yaml::{self, Value, json, python, record};

#[derive(Clone, Debug, Default)]
pub struct SaltOptions {
    pub file_roots: Vec<PathBuf>,
    pub grains: Option<PathBuf>,
    pub time_limit: Duration,
}

/// Salt's own complaints about a formula are an answer, not a failure to ask.
pub type Answer<T> = Result<T, Vec<Diagnostic>>;

pub struct Preview {
    pub states: Vec<State>,
    /// Against an earlier model, if there is one.
    pub changes: Option<Vec<StateChange>>,
}

impl SaltOptions {
    /// Says which grains are used.
    pub fn footnote(&self) -> String {
        let grains = self.grains.as_ref().map_or_else(
            || "this host's grains".into(),
            |file| format!("the grains in {}, over this host's", file.display()),
        );
        format!("Rendered by salt-call with {grains}. Nothing was applied.")
    }

    /// Renders `sls`, or else the node's applications. A node that had no pillar earlier had no states.
    pub fn preview(
        &self,
        model: &Snapshot,
        earlier: Option<&Snapshot>,
        node: &Rendered,
        sls: &[String],
        progress: &Progress,
    ) -> Result<Answer<Preview>> {
        let states = self.render(model, node, sls, progress)?;
        let before = match earlier
            .map(|earlier| (earlier, earlier.render(node.subject, Depth::Everything)))
        {
            Some((_, node)) if node.fails() || sls.is_empty() && node.applications.is_empty() => {
                Some(Ok(Vec::new()))
            }
            Some((earlier, node)) if states.is_ok() => {
                Some(self.render(earlier, &node, sls, progress)?)
            }
            _ => None,
        };
        Ok(states.and_then(|states| {
            Ok(Preview {
                changes: before
                    .transpose()?
                    .map(|before| states::compare(before, states.clone())),
                states,
            })
        }))
    }

    fn render(
        &self,
        model: &Snapshot,
        node: &Rendered,
        sls: &[String],
        progress: &Progress,
    ) -> Result<Answer<Vec<State>>> {
        let name = node.subject.name();
        ensure!(
            !node.fails(),
            "the pillar of {name} does not render, so Salt would render no states"
        );
        let sls: Vec<String> = if sls.is_empty() {
            node.applications.iter().map(Name::to_string).collect()
        } else {
            sls.to_vec()
        };
        ensure!(
            !sls.is_empty(),
            "{name} has no applications; name the SLS to render"
        );
        if let Some(odd) = sls.iter().find(|name| {
            name.starts_with('-')
                || !name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "._-/".contains(c))
        }) {
            bail!("{odd:?} is no SLS name");
        }
        let environment = python::str(&node.environment.data);
        let roots = FileRoots::choose(&self.file_roots, &model.config.file_roots, &environment)?;
        let pillar = model.pillar(node);
        let scratch = super::scratch_folder()?;
        let folder = scratch.path();
        std::fs::create_dir(folder.join("pillar"))?;
        create(&folder.join("pillar/top.sls"))?.write_all(b"base:\n  '*': [node]\n")?;
        write!(
            create(&folder.join("pillar/node.sls"))?,
            "#!json\n{}",
            json::compact(&pillar)
        )?;
        create(&folder.join("minion"))?
            .write_all(yaml::dump(&self.minion_config(name, folder, &roots)?).as_bytes())?;
        self.run(folder, &sls, &roots.saltenv, progress)?;

        let read = |file: &str| std::fs::read_to_string(folder.join(file));
        let Ok(answer) = serde_json::from_str::<serde_json::Value>(&read("out")?) else {
            bail!(
                "salt-call gave no result: {}",
                read("err")?
                    .trim()
                    .lines()
                    .last()
                    .unwrap_or("it printed nothing")
            );
        };
        let answer = yaml::to_value(&answer["local"]);
        if answer.as_map().is_some() {
            return Ok(Ok(states::read(&answer)));
        }
        let messages = answer.as_list().unwrap_or(std::slice::from_ref(&answer));
        Ok(Err(messages
            .iter()
            .map(|message| state_error(&python::str(&message.data), &roots.folders).node(name))
            .collect()))
    }

    fn minion_config(&self, id: Name, folder: &Path, roots: &FileRoots) -> Result<Value> {
        let text = |path: PathBuf| Value::from(path.to_string_lossy().as_ref());
        let below_roots = |name: &str| {
            Value::list(
                roots
                    .folders
                    .iter()
                    .map(|root| root.join(name))
                    .filter(|path| path.is_dir())
                    .map(text),
            )
        };
        let grains = match &self.grains {
            Some(path) => {
                let file = Name::new(&path.to_string_lossy());
                let grains = yaml::load(file, &read_text(path, file)?)
                    .map_err(Box::<Diagnostic>::from)?
                    .root;
                ensure!(
                    grains.as_map().is_some(),
                    "{file} holds no mapping of grains"
                );
                // `salt-call grains.items` wraps them in `local`.
                grains
                    .get("local")
                    .filter(|inner| inner.as_map().is_some() && grains.members().len() == 1)
                    .unwrap_or(&grains)
                    .clone()
            }
            None => Value::empty_map(),
        };
        Ok(record! {
            "id" => id,
            "file_client" => "local",
            // It looks up every address in DNS, which can take most of a minute.
            "enable_fqdns_grains" => false,
            "root_dir" => text(folder.into()),
            "file_roots" => &roots.by_environment,
            "pillar_roots" => record! {"base" => Value::list([text(folder.join("pillar"))])},
            "module_dirs" => below_roots("_modules"),
            "states_dirs" => below_roots("_states"),
            "utils_dirs" => below_roots("_utils"),
            "render_dirs" => below_roots("_renderers"),
            "grains_dirs" => below_roots("_grains"),
            "grains" => grains,
        })
    }

    fn run(&self, folder: &Path, sls: &[String], saltenv: &str, progress: &Progress) -> Result<()> {
        // Salt reads each argument as YAML, in which a bare `yes` or `1.10` is no text.
        let sls = serde_json::to_string(sls)?;
        let saltenv = format!("saltenv={}", serde_json::to_string(saltenv)?);
        let mut command = Command::new("salt-call");
        command
            .args(["--local", "--out=json", "--log-level=quiet", "--config-dir"])
            .arg(folder)
            .args(["state.show_sls", &sls, &saltenv]);
        // Python would otherwise write caches beside the formulas' modules, which may lie in the model.
        command
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("TMPDIR", folder)
            .current_dir(folder)
            .stdout(create(&folder.join("out"))?)
            .stderr(create(&folder.join("err"))?);
        let mut child = match Child::spawn(&mut command) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                bail!(
                    "states need salt-call on the PATH: install Salt's salt-common package, or `pip install salt`"
                )
            }
            started => started.context("cannot start salt-call")?,
        };
        let started = Instant::now();
        while child.process.try_wait()?.is_none() {
            progress.check()?;
            ensure!(
                started.elapsed() <= self.time_limit,
                "salt-call took longer than {}; --state-timeout allows more",
                words::count(self.time_limit.as_secs() as usize, "second")
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

fn create(path: &Path) -> std::io::Result<std::fs::File> {
    std::fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

/// Only the first line is kept: the rest quotes the rendered template, secrets included.
fn state_error(message: &str, roots: &[PathBuf]) -> Diagnostic {
    static SLS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"SLS '?[\w.-]+:([\w./-]+)").expect("a valid pattern"));
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"; line (\d+)|"<template>", line (\d+)"#).expect("a valid pattern")
    });
    let stem = SLS
        .captures(message)
        .map(|found| found[1].replace('.', "/"));
    let candidates = stem.iter().flat_map(|stem| {
        roots.iter().flat_map(move |root| {
            [
                root.join(format!("{stem}.sls")),
                root.join(stem).join("init.sls"),
            ]
        })
    });
    let line = LINE
        .captures_iter(message)
        .last()
        .and_then(|found| found.extract::<1>().1[0].parse().ok())
        .unwrap_or(1)
        .max(1);
    let span = candidates
        .into_iter()
        .find(|path| path.is_file())
        .map(|path| Span::new(Name::new(&path.to_string_lossy()), line, 1, 0));
    Diagnostic::new(Code::StateError, message.lines().next().unwrap_or_default()).at(span)
}
