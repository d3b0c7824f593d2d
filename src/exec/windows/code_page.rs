//! Reads what tools print in the code page of the user's language.

use std::borrow::Cow;

use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};

/// `bytes` as text: UTF-8 if they are that, but for a character that was cut at either end.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let cut = bytes.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
    let is_utf8 = match std::str::from_utf8(&bytes[cut..]) {
        Ok(rest) => cut == 0 || !rest.is_ascii(),
        Err(error) => error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii(),
    };
    let (Ok(length), false) = (i32::try_from(bytes.len()), is_utf8) else {
        return String::from_utf8_lossy(bytes);
    };
    // No code page makes more than one unit of a byte.
    let mut wide = vec![0; bytes.len()];
    // SAFETY: both buffers have the lengths that are given.
    let written = unsafe {
        MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), length, wide.as_mut_ptr(), length)
    };
    String::from_utf16_lossy(&wide[..written.max(0) as usize]).into()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn utf8_stays_and_anything_else_is_in_the_code_page() {
        assert_eq!(decode("가나".as_bytes()), "가나");
        assert_eq!(decode(&"가나다".as_bytes()[2..8]), "\u{FFFD}나\u{FFFD}");
        // Every code page has these two bytes, as one letter or two.
        let native = decode(b"a\xC7\xD1z");
        assert!(native.starts_with('a') && native.ends_with('z') && !native.contains('\u{FFFD}'));
    }
}
