//! The master on this machine. The five commands in this file are all that is ever run against it.

use std::io::{self, Read};
use std::time::Duration;

use anyhow::Result;

use super::bus::Bus;
use super::call::Call;
use super::{Heard, Questions, listener};
use crate::engine::source::{Code, Diagnostic, Name};
use crate::engine::yaml::{self, Value};
use crate::model::Progress;
use crate::salt::live::{Keys, Pillars, json};
use crate::settings::{Host, MasterConfig};

/// How long one command may take, unless the user allows more.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);
/// What each minion adds to that, for the one call that reads all their pillars.
const TIME_FOR_A_MINION: Duration = Duration::from_millis(50);

/// Its commands inherit `SALT_CONFIG_DIR`, and so find the configuration that we read.
pub struct SaltMaster {
    host: Host,
    time_limit: Duration,
}

impl SaltMaster {
    pub fn new(time_limit: Duration) -> Result<Self> {
        Ok(Self {
            host: Host::this_one()?,
            time_limit,
        })
    }

    fn bus(&self) -> Option<Bus> {
        Bus::of(&MasterConfig::read(&self.host))
    }
}

fn whole(output: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    output.read_to_end(&mut text).map(|_| text)
}

impl Questions for SaltMaster {
    fn keys(&self, progress: &Progress) -> Result<Keys> {
        Call::start("salt-key", &["-L", "--out=json"])?.answer(
            self.time_limit,
            progress,
            |output| {
                Keys::read(&json::mapping(&whole(output)?, "keys")?)
                    .ok_or_else(|| io::Error::other("it lists no minions"))
            },
        )
    }

    fn cached_pillars(&self, minions: usize, progress: &Progress) -> Result<Pillars> {
        let limit = self
            .time_limit
            .saturating_add(TIME_FOR_A_MINION * minions as u32);
        Call::start("salt-run", &["cache.pillar", "*", "--out=json"])?.answer(
            limit,
            progress,
            |output| {
                let mut reader = json::PillarGatherer::default();
                reader.add_all(output).map(|()| reader.finish())
            },
        )
    }

    fn computed_pillar(&self, id: Name, progress: &Progress) -> Result<Option<Vec<u8>>> {
        // A runner takes `a=b` for a keyword argument, however it is quoted.
        if id.contains('=') {
            return Ok(None);
        }
        let call = Call::start(
            "salt-run",
            &["pillar.show_pillar", &argument(&id), "--out=json"],
        )?;
        call.answer(self.time_limit, progress, |output| {
            let text = whole(output)?;
            json::PillarGatherer::default()
                .add(id, &text)
                .map(|()| Some(text))
        })
    }

    fn grains(&self, id: Name, progress: &Progress) -> Result<Value> {
        let call = Call::start(
            "salt-run",
            &["cache.grains", &argument(&only(&id)), "--out=json"],
        )?;
        let by_id = call.answer(self.time_limit, progress, |output| {
            json::mapping(&whole(output)?, "grains")
        })?;
        Ok(by_id.get(&id).cloned().unwrap_or_else(Value::empty_map))
    }

    fn listen(&self, tell: &dyn Fn(Heard), progress: &Progress) -> Result<()> {
        let start = || Call::start("salt-run", &["state.event", "reclass/*"]);
        listener::listen(&start, self.bus().as_ref(), self.time_limit, tell, progress)
    }

    fn options(&self) -> Value {
        MasterConfig::read(&self.host).options
    }

    fn caveats(&self) -> Vec<Diagnostic> {
        let down = self
            .bus()
            .filter(|bus| bus.look().server.is_none())
            .map(|_| {
                Diagnostic::new(
                    Code::MasterDown,
                    "the Salt master is not running, so this is what it knew when it stopped",
                )
                .hint("no minion can refresh until it runs: systemctl start salt-master")
            });
        down.into_iter().collect()
    }
}

/// `text` as one argument that Salt reads back as that text. It reads each as YAML, and a `-` starts an option.
fn argument(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let stays_text = || {
        text != "None"
            && yaml::load("id".into(), text).is_ok_and(|read| read.root.as_text() == Some(text))
    };
    if is_word && stays_text() {
        return text.into();
    }
    // Salt leaves the quotes on an argument that holds a `#`.
    yaml::json::compact(&text.into()).replace('#', "\\u0023")
}

/// The glob that matches `id` alone.
fn only(id: &str) -> String {
    id.chars()
        .map(|c| {
            if "*?[=".contains(c) {
                format!("[{c}]")
            } else {
                c.into()
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_never_an_option_a_pattern_or_another_type() {
        let cases = [
            ("cmp01.lab.local", "cmp01.lab.local"),
            ("--async", r#""--async""#),
            ("yes", r#""yes""#),
            ("None", r#""None""#),
            ("1.10", r#""1.10""#),
            ("a #b", r#""a \u0023b""#),
            ("*", r#""[*]""#),
            ("a[0]?", r#""a[[]0][?]""#),
            ("tgt=*", r#""tgt[=][*]""#),
            ("a\n\x1b", r#""a\n\u001b""#),
        ];
        for (id, expected) in cases {
            assert_eq!(argument(&only(id)), expected);
        }
    }
}
