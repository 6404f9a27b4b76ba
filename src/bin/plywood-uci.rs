//! The `plywood-uci` engine.

fn main() -> std::process::ExitCode {
    // The model runs on the search's thread; candle's own pool would only spin against it.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    plywood::engine::main()
}
