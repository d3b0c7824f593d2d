//! Undoes the CRLF that runtimes write on Windows, so that an output is what a judge would see.

use std::io::{self, BufRead, BufWriter, Write};

use crate::exec::Output;

fn copy_with_lf(mut from: impl BufRead, to: &mut impl Write) -> io::Result<()> {
    let mut holds_cr = false;
    loop {
        let piece = from.fill_buf()?;
        if holds_cr && piece.first() != Some(&b'\n') {
            to.write_all(b"\r")?;
        }
        if piece.is_empty() {
            return to.flush();
        }
        let cr = memchr::memchr(b'\r', piece);
        to.write_all(&piece[..cr.unwrap_or(piece.len())])?;
        let length = cr.map_or(piece.len(), |at| at + 1);
        from.consume(length);
        holds_cr = cr.is_some();
    }
}

pub(in crate::exec) fn normalise(output: &mut Output) -> io::Result<()> {
    let reader = output.content().open(None)?;
    *output = match &*output {
        Output::Bytes(bytes) => {
            let mut plain = Vec::with_capacity(bytes.len());
            copy_with_lf(reader, &mut plain).map(|()| Output::Bytes(plain))?
        }
        Output::File { path, .. } => {
            let path = path.with_extension("lf");
            copy_with_lf(
                reader,
                &mut BufWriter::with_capacity(1 << 16, std::fs::File::create(&path)?),
            )?;
            Output::File { path, _open: None }
        }
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_cr_before_an_lf_goes_wherever_the_pieces_are_cut() {
        for size in 1..12 {
            let (text, mut plain) = (b"a\r\n\rb\r\r\n\n\r", Vec::new());
            let reader = std::io::BufReader::with_capacity(size, &text[..]);
            super::copy_with_lf(reader, &mut plain).unwrap();
            assert_eq!(plain, b"a\n\rb\r\n\n\r");
        }
    }
}
