//! The library's error. Inside, errors travel as `anyhow`'s, and one of these among the causes gives
//! the whole its kind.

use std::fmt::{self, Display};
use std::io;

/// What a program can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is wrong, such as an illegal move, a FEN, a rating or a config.
    InvalidInput,
    /// A file is damaged, or is not of the kind that was asked for.
    InvalidData,
    /// A file or a folder is not there.
    NotFound,
    /// Reading or writing failed for another reason.
    Io,
    /// A file needs a newer plywood.
    UnknownVersion,
    /// The output would replace something, or another run is writing there.
    AlreadyExists,
    /// A game is not in the state for that: it is over, or it is the other side's move.
    InvalidState,
    /// No game was left to work on.
    NoGames,
    /// The job's [`Monitor`](crate::Monitor) was told to cancel it.
    Cancelled,
    /// Anything else, such as training that diverges. Later releases may name such a fault.
    Other,
}

/// What went wrong: a message for people, and a [kind](Error::kind) for programs.
///
/// ```
/// use plywood::{ErrorKind, Model};
///
/// let error = Model::open("no/such/folder").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotFound);
/// ```
pub struct Error {
    kind: ErrorKind,
    cause: anyhow::Error,
}

impl ErrorKind {
    /// An error of this kind.
    pub fn because(self, message: impl Display) -> Error {
        Error { kind: self, cause: anyhow::anyhow!("{message}") }
    }

    /// Gives this kind to an error whose causes have none.
    pub(crate) fn unless_known(self, cause: impl Into<anyhow::Error>) -> Error {
        let cause = cause.into();
        let own = cause.chain().find_map(|it| it.downcast_ref::<Error>()).map(Error::kind);
        let system = cause.chain().find_map(|it| it.downcast_ref::<io::Error>());
        let system = system.map(|error| match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => Self::InvalidData,
            _ => Self::Io,
        });
        Error { kind: own.or(system).unwrap_or(self), cause }
    }
}

impl Error {
    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the operating system said, if that is the cause.
    pub fn system_error(&self) -> Option<&io::Error> {
        self.cause.chain().find_map(|it| it.downcast_ref())
    }

    pub(crate) fn unknown_version(of: &str, found: impl Display) -> Self {
        ErrorKind::UnknownVersion.because(format_args!(
            "{of} version {found} is unknown to this plywood ({}); it needs a newer plywood",
            env!("CARGO_PKG_VERSION")
        ))
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.cause)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        ErrorKind::Io.unless_known(cause)
    }
}

pub(crate) trait OrKind<T> {
    /// See [`ErrorKind::unless_known`].
    fn or_kind(self, kind: ErrorKind) -> Result<T, Error>;
}

impl<T, E: Into<anyhow::Error>> OrKind<T> for Result<T, E> {
    fn or_kind(self, kind: ErrorKind) -> Result<T, Error> {
        self.map_err(|cause| kind.unless_known(cause))
    }
}

/// `anyhow::ensure!` with a kind.
macro_rules! require {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        if !$holds {
            return Err($crate::base::ErrorKind::$kind.because(format_args!($($message)+)).into());
        }
    };
}
pub(crate) use require;
