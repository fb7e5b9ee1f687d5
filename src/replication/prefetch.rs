//! Asks the CPU for memory that will soon be needed, where it cannot guess that by itself.
#![allow(unsafe_code)]

/// An array's address, which is only ever a hint, and the bytes of an element.
#[derive(Clone, Copy, Default)]
pub struct Stride(usize, usize);

impl Stride {
    pub fn of<T>(list: &[T]) -> Self {
        Self(list.as_ptr() as usize, size_of::<T>())
    }

    #[inline]
    pub fn prefetch(self, element: u32) {
        let address = self.0.wrapping_add(self.1 * element as usize) as *const i8;
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address);
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = address;
    }
}
