//! Gives a program a deep stack where that is set in its file, and not by a limit.
//!
//! Windows gives 1 MiB unless the program's header asks for more. macOS caps the limit at 64 MiB,
//! but its linker can ask for more.

use std::path::Path;

use super::language::Family;

/// The linker takes only hexadecimal, and at most 512 MiB on Apple silicon.
const APPLE_FLAG: &str = "-Wl,-stack_size,0x20000000";

/// What a usual compiler of `family` must be told.
pub(super) fn linker_flag(family: Family) -> Option<String> {
    match family {
        _ if !cfg!(target_os = "macos") => None,
        Family::C | Family::Cpp => Some(APPLE_FLAG.into()),
        Family::Rust => Some(format!("-Clink-arg={APPLE_FLAG}")),
        _ => None,
    }
}

/// Lets the stack of our own copy of a Windows program, at `path`, grow to `memory` bytes.
pub(super) fn deepen(path: &Path, memory: u64) {
    if cfg!(windows)
        && let Ok(mut bytes) = std::fs::read(path)
        && reserve(&mut bytes, memory).is_some()
    {
        let _ = std::fs::write(path, bytes);
    }
}

/// Raises `SizeOfStackReserve` in the PE file `bytes`. `None` if it is left as it is.
fn reserve(bytes: &mut [u8], memory: u64) -> Option<()> {
    let number = |at: usize, width: usize| {
        let digits = bytes.get(at..at.checked_add(width)?)?.iter().rev();
        Some(digits.fold(0, |sum, &digit| sum << 8 | u64::from(digit)))
    };
    let header = number(0x3C, 4).filter(|_| bytes.starts_with(b"MZ"))? as usize;
    bytes.get(header..)?.starts_with(b"PE\0\0").then_some(())?;
    let optional = header + 24;
    // Each thread reserves as much, and a 32-bit program has only 2 GiB of addresses.
    let (width, certificates, most) = match number(optional, 2)? {
        0x10B => (4, 128, 128 << 20),
        0x20B => (8, 144, 4 << 30),
        _ => return None,
    };
    let is_signed = number(optional + certificates, 8)? != 0;
    let (at, wanted) = (optional + 72, memory.min(most).next_multiple_of(1 << 16));
    (!is_signed && number(at, width)? < wanted).then_some(())?;
    bytes[at..at + width].copy_from_slice(&wanted.to_le_bytes()[..width]);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::reserve;

    #[test]
    fn only_the_stack_of_an_unsigned_program_is_changed() {
        let mut program = vec![0; 512];
        for (at, bytes) in [(0, &b"MZ"[..]), (0x3C, b"\x80"), (0x80, b"PE"), (0x98, b"\x0B\x02")] {
            program[at..at + bytes.len()].copy_from_slice(bytes);
        }
        let (mut deeper, mut wanted) = (program.clone(), program.clone());
        wanted[0x98 + 72 + 3] = 0x10;
        assert_eq!((reserve(&mut deeper, 256 << 20), &deeper), (Some(()), &wanted));
        assert_eq!(reserve(&mut deeper, 64 << 20), None);
        for length in 0..0x98 + 152 {
            assert_eq!(reserve(&mut program[..length], 256 << 20), None);
        }
        program[0x98 + 144] = 1;
        assert_eq!(reserve(&mut program, 256 << 20), None);
    }
}
