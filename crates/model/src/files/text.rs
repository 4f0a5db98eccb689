//! Reads a file as text, or says why that cannot be done.

use std::fs::{Metadata, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use engine::source::{Code, Diagnostic, Fallible, Name, Sources, Span, limits};

/// Reads a regular file from the disk. Fails if it is unreadable, too large or not UTF-8. `file` is its name in
/// diagnostics.
pub fn read_text(path: &Path, file: Name) -> Fallible<Arc<str>> {
    read_text_with_metadata(path, file).map(|(text, _)| text)
}

/// The same, with the metadata that the file had before it was read.
pub(crate) fn read_text_with_metadata(path: &Path, file: Name) -> Fallible<(Arc<str>, Metadata)> {
    let refuse =
        |code, message: String| Box::new(Diagnostic::new(code, message).at(Span::start_of(file)));
    let unreadable = |error: std::io::Error| match path.read_link() {
        Ok(target) => refuse(
            Code::Unreadable,
            format!(
                "cannot read {}, which this link points to: {error}",
                target.display()
            ),
        ),
        Err(_) => refuse(Code::Unreadable, format!("cannot read the file: {error}")),
    };
    // Without the first flag, opening a FIFO would wait for a writer.
    let open = OpenOptions::new()
        .read(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
        .open(path)
        .map_err(unreadable)?;
    let meta = open.metadata().map_err(unreadable)?;
    if !meta.is_file() {
        return Err(refuse(
            Code::Unreadable,
            "this is not a regular file".into(),
        ));
    }
    let mut bytes = Vec::with_capacity(meta.len().min(limits::FILE_BYTES) as usize + 1);
    open.take(limits::FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    Ok((text_of(&bytes, file)?, meta))
}

/// Turns the content of a file into text. Fails if it is too large or not UTF-8. `file` is its name in diagnostics.
pub fn text_of(bytes: &[u8], file: Name) -> Fallible<Arc<str>> {
    if bytes.len() as u64 > limits::FILE_BYTES {
        let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Diagnostic::new(Code::LimitExceeded, message)
            .at(Span::start_of(file))
            .fail();
    }
    std::str::from_utf8(bytes).map(Arc::from).map_err(|error| {
        let place = Span::after(
            file,
            &String::from_utf8_lossy(&bytes[..error.valid_up_to()]),
        );
        Box::new(
            Diagnostic::new(Code::NotUtf8, "the file is not UTF-8 text")
                .at(place)
                .hint("save it as UTF-8"),
        )
    })
}

/// Supplies the source excerpts of diagnostics about files outside any model. It reads the disk at the path that a span
/// carries.
pub struct Disk;

impl Sources for Disk {
    fn text(&self, file: Name) -> Option<Arc<str>> {
        read_text(&file.to_path(), file).ok()
    }
}
