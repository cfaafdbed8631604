//! The one-line errors of this crate.

/// What went wrong, in one line that names the file and, where there is one, the cell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Puts a file's name in front of the message.
    pub(crate) fn within(self, source: &str) -> Self {
        Self(format!("{source}: {}", self.0))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self("the file is cut short".into()),
            _ => Self(error.to_string()),
        }
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error(format!($($message)*)))
    };
}
pub(crate) use bail;

/// A user's text, shortened and with control characters escaped, so that it fits in a message.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `texts`, quoted.
pub(crate) fn list<T: AsRef<str>>(texts: &[T]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = texts.iter().take(SHOWN).map(|t| quote(t.as_ref())).collect();
    match texts.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `count` and a noun that agrees with it.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
