#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    colonnade_fuzz::saved::command_log(body);
});
