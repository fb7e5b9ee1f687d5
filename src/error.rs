//! Every failure that reaches JavaScript, with the `EcsError` code that it gets there.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("entity {0} is not alive")]
    DeadEntity(f64),
    #[error("entity {entity} has no {component}: add it first")]
    MissingComponent { entity: f64, component: String },
    #[error(
        "{requested} entities would pass the limit of {limit}: despawn some, or raise maxEntities"
    )]
    EntityLimit { requested: usize, limit: usize },
    #[error(
        "the world would need {requested} bytes, past its limit of {limit}: despawn entities and call compact(), or raise maxBytes"
    )]
    ByteLimit { requested: usize, limit: usize },
    #[error(
        "one table would need {requested} bytes, past the limit of {limit}: use fewer or smaller fields"
    )]
    TableLimit { requested: usize, limit: usize },
    #[error("the system refused {0} bytes of memory")]
    OutOfMemory(usize),
    #[error(
        "{0} in the middle of a change, so this world is lost: dispose of it, and restore a snapshot into a new one"
    )]
    WorldLost(Box<Error>),
    #[error(
        "a reader of {name} fell more than {limit} behind, and {dropped} were dropped: read more often, or raise the world's retention"
    )]
    ReaderOverflow { name: String, dropped: usize, limit: usize },
    #[error("the world has been disposed")]
    Disposed,
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0}")]
    KernelCompile(String),
    #[error("{0}")]
    KernelFault(String),
    /// Says what is wrong with bytes that should be a snapshot or a command log.
    #[error("{0}")]
    Damaged(String),
    #[error("{0}")]
    NewerFormat(String),
    #[error("{0}")]
    SnapshotMismatch(String),
    #[error("{0}")]
    QueueFull(String),
    #[error("{0}")]
    Unsupported(String),
    #[error("the store's shared memory holds {0}: something wrote to it that should not have")]
    Corrupt(&'static str),
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::DeadEntity(_) => "DEAD_ENTITY",
            Self::MissingComponent { .. } => "MISSING_COMPONENT",
            Self::EntityLimit { .. } => "ENTITY_LIMIT",
            Self::ByteLimit { .. } | Self::TableLimit { .. } => "MEMORY_LIMIT",
            Self::OutOfMemory(_) => "OUT_OF_MEMORY",
            Self::WorldLost(_) => "WORLD_LOST",
            Self::ReaderOverflow { .. } => "READER_OVERFLOW",
            Self::Disposed => "WORLD_DISPOSED",
            Self::InvalidArgument(_) => "INVALID_ARGUMENT",
            Self::KernelCompile(_) => "KERNEL_COMPILE",
            Self::KernelFault(_) => "KERNEL_FAULT",
            Self::Damaged(_) => "DAMAGED_DATA",
            Self::NewerFormat(_) => "NEWER_FORMAT",
            Self::SnapshotMismatch(_) => "SNAPSHOT_MISMATCH",
            Self::QueueFull(_) => "QUEUE_FULL",
            Self::Unsupported(_) => "UNSUPPORTED_RUNTIME",
            Self::Corrupt(_) => "CORRUPT_STORE",
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
