//! Settings that are wrong or have no effect, as a user meets them.

use crate::support::Scratch;

fn model(settings: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m/nodes/attic/n.yml", "");
    scratch.write("m/classes/c.yml", "");
    scratch.write("m/reclass-config.yml", settings);
    scratch
}

#[test]
fn a_folder_that_was_named_must_exist() {
    for (settings, flags, message) in [
        ("\nnodes_uri: nodez", "", "reclass-config.yml:2:12"),
        ("classes_uri: classez", "", "classes_uri names classez"),
        ("", "-u nodez", "-u names nodez, which does not exist"),
        ("", "-c reclass-config.yml", "which is no folder"),
        ("classes_uri: nodes-classes", "", "overlap"),
    ] {
        let run = model(settings).run(&format!("-b m check {flags}"));
        assert!(run.status == 2 && run.err.contains(message), "{}", run.err);
    }
}

#[test]
fn a_warning_names_the_file_by_its_path_in_the_model() {
    let scratch = model("allow_none_overide: true");
    let warning = &scratch.run("-b m config -o json").json()["diagnostics"][0];
    assert_eq!(warning["file"], "reclass-config.yml");
    assert_eq!(scratch.run("-b m check --strict").status, 1);
}
