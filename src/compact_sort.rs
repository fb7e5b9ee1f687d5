//! Sorting, for lists that are short or seldom sorted. The standard one takes some kilobytes of code for
//! each kind of item and comparison, which in WebAssembly every user downloads.

use std::cmp::Ordering;

/// Items that compare as equal must be interchangeable, since hosts may order them differently.
pub trait CompactSort<T> {
    fn sort_compact_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn sort_compact_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.sort_compact_by(|a, b| key(a).cmp(&key(b)));
    }

    fn sort_compact(&mut self)
    where
        T: Ord,
    {
        self.sort_compact_by(T::cmp);
    }
}

impl<T> CompactSort<T> for [T] {
    fn sort_compact_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if cfg!(target_family = "wasm") {
            heapsort(self, |a, b| compare(a, b).is_lt());
        } else {
            self.sort_unstable_by(compare);
        }
    }
}

fn heapsort<T>(items: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    let count = items.len();
    if items.is_sorted_by(|a, b| !is_less(b, a)) {
        return;
    }
    // The first turns build the heap, and each of the others takes its greatest.
    for turn in (0..count + count / 2).rev() {
        let (mut node, end) = if turn < count { (0, turn) } else { (turn - count, count) };
        if turn < count {
            items.swap(0, turn);
        }
        while let Some(left) = Some(2 * node + 1).filter(|&it| it < end) {
            let child =
                left + usize::from(left + 1 < end && is_less(&items[left], &items[left + 1]));
            if !is_less(&items[node], &items[child]) {
                break;
            }
            items.swap(node, child);
            node = child;
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn heapsort_sorts(mut items: Vec<u8>) {
        let mut expected = items.clone();
        expected.sort_unstable();
        heapsort(&mut items, u8::lt);
        assert_eq!(items, expected);
    }
}
