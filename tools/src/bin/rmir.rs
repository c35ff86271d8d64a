//! The `rmir` program.

fn main() -> std::process::ExitCode {
    rllc::run_as_process(rllc::rmir)
}
