//! Faults of the settings that show only beside the model's files.

use crate::engine::reclass::Library;
use crate::engine::source::{Code, Diagnostic, Span};
use crate::model::{File, Snapshot};
use crate::settings::Kind;

/// An error for each target that Kapitan and its reclass give different names, which crashes Kapitan.
/// reclass leaves a first folder that starts with `_` out of a composed name, and Kapitan does not.
pub fn misnamed_targets(model: &Snapshot) -> Vec<Diagnostic> {
    let config = &model.config;
    if !config.kapitan_composes_names() {
        return Vec::new();
    }
    let skipped = format!("{}/_", config.path_in_model(&config.nodes));
    let is_below = |path: &str| {
        path.strip_prefix(&skipped)
            .is_some_and(|rest| rest.contains('/'))
    };
    let targets = model
        .files()
        .filter(|file| file.kind == Kind::Node && is_below(&file.path));
    let error = |file: &File| {
        let message = format!(
            "reclass calls this target {}, and Kapitan adds the folder to the name, so Kapitan crashes",
            file.name
        );
        Diagnostic::new(Code::BadConfig, message)
            .at(Span::start_of(file.path))
            .hint("take the _ off the folder's name")
    };
    targets.map(error).collect()
}

/// One warning for each entry of `class_mappings` that matches no node. None while there are no nodes.
pub fn unmatched_mappings(model: &Snapshot) -> Vec<Diagnostic> {
    let (Some(settings), nodes @ [_, ..]) = (model.config.reclass(), model.nodes()) else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for mapping in &settings.class_mappings {
        let by_name = nodes.iter().find(|node| mapping.matches(node));
        let mut paths = nodes.iter().map(|node| model.node_path(*node));
        let by_path = paths.find(|path| mapping.matches(path));
        let cure = match (settings.class_mappings_match_path, by_name, by_path) {
            (false, Some(_), _) | (true, _, Some(_)) => continue,
            (false, None, Some(path)) => {
                format!("with class_mappings_match_path: true it would match the path {path}")
            }
            (true, Some(node), None) => {
                format!("without class_mappings_match_path it would match the name {node}")
            }
            (_, None, None) => "correct its pattern or remove it".into(),
        };
        let message = format!("this class mapping matches no node; {cure}");
        warnings.push(Diagnostic::new(Code::MappingUnmatched, message).at(mapping.span));
    }
    warnings
}
