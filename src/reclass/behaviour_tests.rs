//! The manual's page on engines, which is written from the table of behaviours.

use super::{Behaviour, Profile};

const PAGE: &str = "\
# Engines

`--engine` and `--python` choose the reclass to agree with; [The model and its settings](settings.md) says how it is
found without them. Every command and the explorer work under each.

| Flags | Engine | Who runs it |
|---|---|---|
| `--engine 1.4.1` | reclass 1.4.1 under Python 2 | those who installed it from PyPI, and older distributions |
| `--engine 1.5.6` | reclass 1.5.6 under Python 2 | masters set up from the salt-formulas fork in 2018 |
| `--python 2` | reclass 1.7.0 under Python 2 | later masters of that kind |
| none | reclass 1.7.0 under Python 3 | Debian 12 |
| `--engine kapitan` | kapicorp-reclass 2.0.0 | Kapitan 0.36 |

When a node fails and would render under another engine, the hint of its first error says so.

## What an upgrade would change

`reclass-explorer --engine 1.4.1 diff --to-engine 1.7.0` renders the fleet under both engines; `--to-python` sets the
second one's Python. It lists each value that changes and each error that comes or goes, with its line, under the
behaviour that is responsible. It exits with 1 if a node starts to fail, and with `--exit-code` if anything differs.

A behaviour is found by switching it alone, for one node of each finding. In JSON, `causes` holds the parts of `diff`'s
document once more, each with its `behaviours`; `from` and `to` name the engines.

## Behaviours

";

fn engines_with(behaviour: Behaviour) -> String {
    let name = |profile: Profile| profile.to_string().replace("reclass ", "");
    let holders = Profile::all().filter(|profile| profile.has(behaviour));
    holders.map(name).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_manual_lists_every_behaviour() {
    let mut page = format!("{PAGE}| Name | Engines | There | Elsewhere |\n|---|---|---|---|\n");
    for behaviour in Behaviour::ALL {
        let [there, elsewhere] = [true, false].map(|is_on| behaviour.sentence(is_on));
        let (name, engines) = (behaviour.name(), engines_with(*behaviour));
        page += &format!("| `{name}` | {engines} | {there} | {elsewhere} |\n");
    }
    crate::manual::assert_page("engines.md", &page);
}
