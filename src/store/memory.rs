//! Memory that JavaScript can see too.
//!
//! JavaScript may alias any of it, for instance by handing a column to `gather`, so Rust only ever
//! holds it as `Cell`s of plain data: aliasing is then allowed and every bit pattern is valid.
//!
//! A table's buffer can be lent to workers, which write while this thread waits for them, or be forced
//! over to another thread by detaching it. A write from there at any other time is a data race that
//! nothing here can prevent; the range stays valid and every index is checked.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::num::NonZero;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;
#[cfg(not(target_family = "wasm"))]
use memmap2::{MmapMut, MmapRaw};

use crate::error::{Error, Result};
use crate::growth::admit;

pub type Bytes = [Cell<u8>];

/// Node 20 makes no larger `ArrayBuffer`, and Rust no allocation of half the address space.
pub const MAX_BLOCK_BYTES: usize =
    if usize::BITS > 32 { u32::MAX as usize } else { isize::MAX as usize };
pub const CACHE_LINE: usize = 64;
/// From this size on a block has pages of its own, which can be given back early.
#[cfg(not(target_family = "wasm"))]
const MAPPED_FROM: usize = 64 * 1024;

/// Keeps a block's address range valid. It gives no access, so any thread may drop it.
pub struct Allocation(Source);

enum Source {
    Heap(NonNull<u8>, Layout),
    #[cfg(not(target_family = "wasm"))]
    Mapped(#[cfg_attr(not(unix), expect(dead_code))] MmapRaw),
}

// SAFETY: an `Allocation` never reads or writes its memory, and any thread may free it.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`; a shared reference offers nothing but the address.
unsafe impl Sync for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.0 {
            // SAFETY: `Source::zeroed` allocated `base` with this layout, and this is its last owner.
            Source::Heap(base, layout) => unsafe { alloc::dealloc(base.as_ptr(), layout) },
            #[cfg(not(target_family = "wasm"))]
            Source::Mapped(_) => {}
        }
    }
}

impl Source {
    fn zeroed(len: NonZero<usize>) -> Option<(NonNull<u8>, Self)> {
        #[cfg(not(target_family = "wasm"))]
        if len.get() >= MAPPED_FROM {
            let map = MmapRaw::from(MmapMut::map_anon(len.get()).ok()?);
            return Some((NonNull::new(map.as_mut_ptr())?, Self::Mapped(map)));
        }
        // WebAssembly's allocator never finds the hole of an aligned block large enough for the next.
        let (slack, alignment) =
            if cfg!(target_family = "wasm") { (CACHE_LINE, 1) } else { (0, CACHE_LINE) };
        let layout = Layout::from_size_align(len.get().checked_add(slack)?, alignment).ok()?;
        // SAFETY: `len` is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        let base = start.as_ptr().map_addr(|it| it.next_multiple_of(CACHE_LINE));
        Some((NonNull::new(base)?, Self::Heap(start, layout)))
    }
}

/// No two blocks of a process ever have the same one, unless both are empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BlockId(u64);

impl BlockId {
    const EMPTY: Self = Self(0);

    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A zero-initialised range, aligned to a cache line, that stays on the thread that made it.
pub struct Block {
    id: BlockId,
    base: NonNull<u8>,
    len: usize,
    allocation: Option<Arc<Allocation>>,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            id: BlockId::EMPTY,
            base: NonNull::<u64>::dangling().cast(),
            len: 0,
            allocation: None,
        }
    }
}

impl Block {
    pub fn zeroed(len: usize) -> Result<Self> {
        let Some(bytes) = NonZero::new(len) else { return Ok(Self::default()) };
        admit(len)?;
        let (base, source) = Source::zeroed(bytes).ok_or(Error::OutOfMemory(len))?;
        Ok(Self { id: BlockId::next(), base, len, allocation: Some(Arc::new(Allocation(source))) })
    }

    pub fn id(&self) -> BlockId {
        self.id
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> &Bytes {
        // SAFETY: the range is initialised and lives as long as `self`. `Block` is not `Sync`, and
        // no JavaScript runs on this thread while Rust holds the slice. For others, see above.
        unsafe { std::slice::from_raw_parts(self.base.as_ptr().cast(), self.len) }
    }

    /// What an `ArrayBuffer` over this block must hold on to. An empty block has nothing.
    pub fn keep_alive(&self) -> Option<Arc<Allocation>> {
        self.allocation.clone()
    }
}

#[cfg(unix)]
impl Drop for Block {
    /// Finalizers come late, so the pages go back now. On Linux a kept array then reads zeros.
    fn drop(&mut self) {
        if let Some(Allocation(Source::Mapped(map))) = self.allocation.as_deref()
            && self.allocation.as_ref().is_some_and(|it| Arc::strong_count(it) > 1)
        {
            release_pages(map);
        }
    }
}

#[cfg(unix)]
fn release_pages(map: &MmapRaw) {
    // SAFETY: the range stays mapped. An argument of the running call may still view it, but only
    // as `Cell`s, for which turning to zeros is as good as any write. If the advice fails, the
    // pages merely stay until the finalizer runs.
    let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
}

/// Views bytes as whole values; a remainder is left out. Panics if they are misaligned.
#[inline(always)]
pub fn cast<T: Pod>(bytes: &Bytes) -> &[Cell<T>] {
    let start = bytes.as_ptr().cast::<Cell<T>>();
    assert!(start.is_aligned());
    // SAFETY: it is aligned, within `bytes`, and any bytes are a valid `T`, which has no padding.
    unsafe { std::slice::from_raw_parts(start, bytes.len() / size_of::<T>()) }
}

#[inline]
pub fn bytes_of<T: Pod>(values: &[Cell<T>]) -> &Bytes {
    // SAFETY: `T` has no padding and stays valid whatever bytes are written.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Copies between ranges of one length, which may overlap.
#[inline(always)]
pub fn copy<T: Pod>(from: &[Cell<T>], to: &[Cell<T>]) {
    assert_eq!(from.len(), to.len());
    // SAFETY: both are valid for that length, and a `Cell` may be written through a shared slice.
    unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), from.len()) };
}

/// Lends cells as plain bytes. Being `Send`, `read` cannot have captured a cell to write through.
#[inline]
pub fn with_plain<R>(bytes: &Bytes, read: impl FnOnce(&[u8]) -> R + Send) -> R {
    // SAFETY: no cell lives in a static or a thread-local, so nothing writes to these meanwhile.
    read(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) })
}

pub fn cells_of<T: Pod>(values: &mut [T]) -> &Bytes {
    bytes_of(Cell::from_mut(values).as_slice_of_cells())
}

/// Compares bit patterns.
#[inline]
pub fn same<T: Pod>(left: &[Cell<T>], right: &[Cell<T>]) -> bool {
    let plain = |cells: &[Cell<T>]| {
        // SAFETY: `T` has no padding, and nothing can write to the cells during the comparison.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast::<u8>(), size_of_val(cells)) }
    };
    plain(left) == plain(right)
}
