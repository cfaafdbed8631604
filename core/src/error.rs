//! What can go wrong in the core.

/// A failure that the user can read as one line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An option, a size or a shape is not acceptable.
    #[error("{0}")]
    Invalid(String),
    /// The numbers left the range in which they mean something.
    #[error("training diverged: {0}")]
    Diverged(String),
    /// A back end, a row source or an observer could not do its work.
    #[error("{0}")]
    Failed(String),
}

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Invalid(format!($($message)+))),
        }
    };
}
pub(crate) use ensure;

/// Refuses the first of `(name, value, least, most)` whose value lies outside its range.
pub fn check_ranges(ranges: &[(&str, f64, f64, f64)]) -> Result<()> {
    for &(name, value, least, most) in ranges {
        ensure!((least..=most).contains(&value), "{name} is {value}; it must be from {least} to {most}");
    }
    Ok(())
}
