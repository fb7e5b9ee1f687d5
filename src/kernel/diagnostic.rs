//! Messages that point into a kernel's source.

use std::fmt::Write;

use unicode_width::UnicodeWidthStr;

use super::{KernelSpec, Use};

/// Characters shown on each side of the caret, as a minified line may be the whole source.
const WINDOW: usize = 60;
/// Calls shown under a message, innermost first.
const CALLS_SHOWN: usize = 8;

/// Why a kernel was refused, what to do about it, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CompileError(String);

impl CompileError {
    /// A failure that is not the kernel's fault.
    pub(super) fn internal(cause: impl std::fmt::Display) -> Self {
        Self(format!(
            "the kernel compiler failed ({cause}): run the system as `each`, and report this"
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Kernel,
    /// An index into `uses`.
    Helper(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub origin: Origin,
    pub offset: usize,
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub callee: String,
    pub at: Position,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub at: Position,
    /// The calls that led there, outermost first.
    pub calls: Vec<CallSite>,
}

pub type Outcome<T> = Result<T, Box<Diagnostic>>;

impl Diagnostic {
    pub fn new(at: Position, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), at, calls: Vec::new() })
    }

    pub fn to_error(&self, spec: &KernelSpec) -> CompileError {
        CompileError(self.render(spec))
    }

    pub fn render(&self, spec: &KernelSpec) -> String {
        let mut text = format!("{}\n{}", self.message, excerpt(spec, self.at));
        for call in self.calls.iter().rev().take(CALLS_SHOWN) {
            let _ =
                write!(text, "\nin `{}`, called here:\n{}", call.callee, excerpt(spec, call.at));
        }
        if self.calls.len() > CALLS_SHOWN {
            let _ = write!(text, "\nand {} more calls", self.calls.len() - CALLS_SHOWN);
        }
        text
    }
}

impl Origin {
    pub fn source(self, spec: &KernelSpec) -> &str {
        match self {
            Self::Kernel => &spec.source,
            Self::Helper(index) => match &spec.uses[index].1 {
                Use::Function(source) => source,
                _ => unreachable!("only functions have a source"),
            },
        }
    }
}

fn is_line_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

/// The line at `at` with a caret under it.
fn excerpt(spec: &KernelSpec, at: Position) -> String {
    let source = at.origin.source(spec);
    let (before, after) = source.split_at(source.floor_char_boundary(at.offset));
    let line = 1 + before.matches(is_line_break).count() - before.matches("\r\n").count();
    let before = before.rsplit(is_line_break).next().unwrap_or_default().trim_start();
    let after = after.split(is_line_break).next().unwrap_or_default().trim_end();
    let before = match before.char_indices().nth_back(WINDOW) {
        Some((cut, _)) => format!("...{}", &before[cut..]),
        None => before.to_owned(),
    };
    let after = match after.char_indices().nth(WINDOW) {
        Some((cut, _)) => format!("{}...", &after[..cut]),
        None => after.to_owned(),
    };
    // How wide a tab is depends on the terminal, so none is printed.
    let [before, after] = [before, after].map(|text| text.replace(char::is_control, " "));
    let gutter = " ".repeat(line.to_string().len());
    let indent = " ".repeat(before.width());
    format!("  {line} | {before}{after}\n  {gutter} | {indent}^")
}
