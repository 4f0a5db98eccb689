//! Opens a file at a line in the user's editor.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn open(path: &Path, line: u32) -> Result<()> {
    let setting = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let mut command = command(setting.as_deref().unwrap_or("vi"), path, line)?;
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .with_context(|| format!("cannot start {program}; set $VISUAL or $EDITOR"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}

/// No shell is involved, so a file's name stays a name.
fn command(editor: &str, path: &Path, line: u32) -> Result<Command> {
    let words = shlex::split(editor).unwrap_or_default();
    let (program, options) = words
        .split_first()
        .context("$VISUAL or $EDITOR is not a command")?;
    let mut command = Command::new(program);
    let at_line = format!("{}:{line}", path.display());
    match program.rsplit('/').next() {
        Some("code" | "codium") => command.args(options).args(["--goto", &at_line]),
        Some("hx" | "subl" | "zed") => command.args(options).arg(at_line),
        _ => command.args(options).arg(format!("+{line}")).arg(path),
    };
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_one_argument() {
        let arguments = |editor| {
            command(editor, Path::new("/m/a b;$(x).yml"), 7)
                .unwrap()
                .get_args()
                .map(|word| word.display().to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(arguments("vim -n"), ["-n", "+7", "/m/a b;$(x).yml"]);
        assert_eq!(
            arguments("/usr/bin/code -w"),
            ["-w", "--goto", "/m/a b;$(x).yml:7"]
        );
    }
}
