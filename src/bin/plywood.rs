//! The `plywood` command.

// Training frees and allocates megabytes a step; this allocator keeps its pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Every core has a worker of ours already; candle's own pool would only spin against them.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    plywood::cli::main()
}
