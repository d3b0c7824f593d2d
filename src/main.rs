//! The `simgrade` command.

// It belongs to the command alone: a program that uses the library has its own allocator.
mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::ExitWhenFull = allocator::ExitWhenFull;

fn main() -> std::process::ExitCode {
    simgrade::main()
}
