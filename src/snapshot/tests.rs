use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fuzzing;

const SNAPSHOT: &[u8] = include_bytes!("../../__test__/timeline/snapshot/fixtures/snapshot-1.bin");
const SECOND: &[u8] = include_bytes!("../../__test__/timeline/snapshot/fixtures/snapshot-2.bin");
const HISTORY: &[u8] =
    include_bytes!("../../__test__/timeline/snapshot/fixtures/snapshot-2-history.bin");
const LOG: &[u8] = include_bytes!("../../__test__/timeline/snapshot/fixtures/command-log-1.bin");

fn altered(file: &[u8], changes: &[(usize, u8)]) -> Vec<u8> {
    let mut body = file[20..file.len() - 8].to_vec();
    let length = body.len();
    changes.iter().for_each(|&(at, byte)| body[at % length] = byte);
    body
}

#[test]
fn the_fuzzer_starts_from_inputs_that_are_accepted() {
    assert!([SNAPSHOT, SECOND, HISTORY].iter().all(|it| fuzzing::snapshot(&altered(it, &[]))));
    assert!(fuzzing::command_log(&altered(LOG, &[])));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn altered_bodies_are_refused_or_leave_a_sound_store(
        changes in prop::collection::vec((any::<usize>(), prop_oneof![0..4u8, any::<u8>()]), 1..4),
    ) {
        for snapshot in [SNAPSHOT, SECOND, HISTORY] {
            fuzzing::snapshot(&altered(snapshot, &changes));
        }
        fuzzing::command_log(&altered(LOG, &changes));
    }
}
