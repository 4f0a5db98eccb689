//! Holds the pages of the manual that are written from tables in the code.

/// Fails unless `docs/<page>` reads `wanted`. With `UPDATE_MANUAL` set, it writes the page instead.
#[track_caller]
pub fn assert_page(page: &str, wanted: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(&path, wanted).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == wanted,
        "docs/{page} is out of date; UPDATE_MANUAL=1 cargo test rewrites it"
    );
}
