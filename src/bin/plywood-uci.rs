//! The `plywood-uci` engine.

fn main() -> std::process::ExitCode {
    plywood::cli::engine_main()
}
