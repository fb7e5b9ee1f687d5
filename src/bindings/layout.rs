//! The numbers by which JavaScript reads shared memory, handed over so that they stand once.

use napi_derive::napi;

use super::spatial::Search;
use crate::commands::log::Code;
use crate::executor::MAX_THREADS;
use crate::growth::LARGE;
use crate::growth::admit;
use crate::query::FilterOp;
use crate::store::changes::Interest;
use crate::store::header::Word;
use crate::store::record::{self, Op};
use crate::store::sets::pages::PAGE_BITS;
use crate::store::{TableId, entities};

/// That of the package which this layout belongs to.
#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}

/// Whether an array of this size would leave the memory free that native growth leaves.
#[napi(catch_unwind)]
pub fn can_allocate(bytes: f64) -> bool {
    admit(bytes as usize).is_ok()
}

macro_rules! layout {
    ($($name:ident: $value:expr,)*) => {
        #[napi(object)]
        pub struct Layout {
            $(pub $name: i32,)*
        }

        #[napi]
        pub fn layout() -> Layout {
            Layout { $($name: $value as i32,)* }
        }
    };
}

layout! {
    word_slots: Word::Slots,
    word_slot_capacity: Word::SlotCapacity,
    word_alive: Word::Alive,
    word_free_head: Word::FreeHead,
    word_free_count: Word::FreeCount,
    word_free_runs: Word::FreeRuns,
    word_first_generation: Word::FirstGeneration,
    word_journal_length: Word::JournalLength,
    word_eager: Word::Eager,
    word_layout: Word::Layout,
    word_table_capacity: Word::TableCapacity,
    word_tables: Word::Tables,
    max_slots: entities::MAX_SLOTS,
    max_generation: entities::MAX_GENERATION,
    spare_slots: entities::SPARE_SLOTS,
    slot_words: entities::SLOT_WORDS,
    slot_generation: entities::GENERATION,
    slot_table: entities::TABLE,
    slot_row: entities::ROW,
    nowhere: TableId::NOWHERE.0,
    op_bits: record::OP_BITS,
    head_words: record::HEAD_WORDS,
    op_spawn: Op::Spawn,
    op_despawn: Op::Despawn,
    op_add: Op::Add,
    op_remove: Op::Remove,
    op_repeat: record::REPEAT,
    op_emit: Op::Emit,
    page_bits: PAGE_BITS,
    large_bytes: LARGE,
    interest_added: Interest::Added,
    interest_changed: Interest::Changed,
    interest_backlog: Interest::Backlog,
    interest_compared: Interest::Compared,
    filter_where: FilterOp::Where,
    filter_member: FilterOp::Member,
    filter_related: FilterOp::Related,
    filter_unseen: FilterOp::Unseen,
    filter_target: FilterOp::Target,
    filter_has: FilterOp::Has,
    filter_all: FilterOp::All,
    filter_any: FilterOp::Any,
    filter_none: FilterOp::None,
    search_within: Search::Within,
    search_count: Search::Count,
    search_nearest: Search::Nearest,
    search_raycast: Search::Raycast,
    search_in_box: Search::InBox,
    search_pairs: Search::Pairs,
    ack_bytes: crate::replication::ACK_BYTES,
    log_command: Code::Command,
    log_startup: Code::Startup,
    log_tick: Code::Tick,
    log_frame: Code::Frame,
    log_threw: Code::Threw,
    log_hash: Code::Hash,
    log_draw: Code::Draw,
    log_flush: Code::Flush,
    log_skip: Code::Skip,
    max_threads: MAX_THREADS,
}
