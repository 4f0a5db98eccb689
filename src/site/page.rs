//! What the template fills in. All text in here is redacted already, and the template escapes it.

use askama::Template;

use super::picture::Picture;

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page<'a> {
    /// From this page to the handbook's top.
    pub top: &'static str,
    pub model: &'a str,
    /// What makes this another view than that of the files as they are.
    pub badges: &'a [String],
    pub kind: &'static str,
    pub title: String,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub title: &'static str,
    pub body: Body,
}

pub enum Body {
    Lines(Vec<Line>),
    /// The first row has the headings.
    Table(Vec<Vec<Piece>>),
    Picture(Picture),
    /// The scripts that hold its values.
    Pillar([String; 3]),
    Source(Vec<String>),
    Search,
}

pub struct Line {
    pub indent: usize,
    pub pieces: Vec<Piece>,
    pub aside: Option<Piece>,
}

pub struct Piece {
    /// A class of the style sheet.
    pub tone: &'static str,
    pub text: String,
    pub link: Option<String>,
}
