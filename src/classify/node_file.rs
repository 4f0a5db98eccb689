//! The node file that a classify event writes and a declassify event deletes.

use super::collect::Collected;
use crate::model::{Author, Edits, File, Kind, Snapshot};
use crate::source::{Code, Diagnostic, Fallible, Name, Span, Stage};
use crate::yaml::{self, Key, Value, record};

pub fn path_of(model: &Snapshot, id: &str) -> Name {
    Name::new(&format!("{}/{id}.yml", model.generated_folder()))
}

/// The formula's own search, which loads every node file and knows only the `.yml` ending.
pub fn find(model: &Snapshot, id: Name) -> Fallible<Option<Name>> {
    let nodes = || {
        model
            .files()
            .filter(|file| file.kind == Kind::Node && !file.name.starts_with('.'))
    };
    let obstacle = |file: &File| {
        let entity = file.entity(&model.config)?;
        let unloadable = entity
            .errors
            .iter()
            .find(|error| error.code.stage() == Stage::Loading);
        unloadable
            .and_then(|error| error.span)
            .or(entity.null_parameters)
    };
    if let Some(span) = nodes().filter_map(obstacle).min() {
        let message = "Salt loads every node file to look for the node, and fails on this one";
        return Diagnostic::new(Code::NodeListFails, message)
            .at(span)
            .hint("it must be valid YAML, and `parameters` must not be empty")
            .fail();
    }
    let file_name = format!("/{id}.yml");
    Ok(nodes()
        .map(|file| file.path)
        .filter(|path| path.ends_with(&file_name))
        .min())
}

/// On an error, `edits` holds what Salt leaves behind.
pub fn create(
    model: &Snapshot,
    id: Name,
    collected: &Collected,
    has_folder: bool,
    edits: &mut Edits,
) -> Fallible<Option<Diagnostic>> {
    if collected.classes.is_empty() {
        let note = Diagnostic::new(
            Code::NoClasses,
            format!("no rule gives {id} a class, so the rules write no node file"),
        );
        return Ok(Some(note.hint(
            "that is normal for a node that reclass:storage:node defines",
        )));
    }
    if let Some(existing) = find(model, id)? {
        let warning = Diagnostic::new(
            Code::NodeExists,
            format!(
                "{id} has a node file already, so its classes and node parameters are not written"
            ),
        );
        return Ok(Some(
            warning
                .at(Span::start_of(existing))
                .hint("declassify it first, to have the file written anew"),
        ));
    }
    if !has_folder {
        let folder = model.generated_folder();
        let error = Diagnostic::new(
            Code::GeneratedFolderAbsent,
            format!("{folder} does not exist, so Salt cannot write the node file"),
        );
        return error
            .at(collected.classes[0].value.span)
            .hint(format!("create {folder} on the master"))
            .fail();
    }
    let path = path_of(model, &id);
    if let Some(fault) = collected
        .node_params
        .iter()
        .chain(&collected.classes)
        .find_map(|param| param.mapping_fault())
    {
        edits.files.insert(path, Some("".into()));
        return fault.fail();
    }
    let (host, domain) = super::host_and_domain(&id);
    let params: Value = collected
        .node_params
        .iter()
        .map(|param| (Key::text(param.name), param.value.clone()))
        .collect();
    let system = record! {"name" => host, "domain" => domain, "cluster" => "default", "environment" => "prd"};
    let document = record! {
        "classes" => Value::list(collected.classes.iter().map(|class| &class.value)),
        "parameters" => record! {"_param" => params, "linux" => record! {"system" => system}},
    };
    edits
        .files
        .insert(path, Some(yaml::dump(&document.sorted()).into()));
    edits.authors.extend(
        collected
            .node_params
            .iter()
            .map(|param| ((path, param.name), author(id, param))),
    );
    Ok(None)
}

pub fn author(id: Name, param: &super::Assignment) -> Author {
    Author {
        description: format!("classify {id}: {}", param.describe()),
        span: param.value.span,
        copied_from: None,
    }
}
