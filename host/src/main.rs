//! The `gradless` command.

fn main() -> std::process::ExitCode {
    gradless::commands::main()
}
