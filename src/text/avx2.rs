//! The number scanner for processors with AVX2, 32 bytes at a time.
//!
//! At every byte it works out the value of the two digits before it, then keeps the values at
//! the bytes that end a number. The rare longer numbers are patched in afterwards.

use std::arch::x86_64::*;

const BLOCK: usize = 32;

/// For each byte-sized mask, the positions of its set bits, one per byte.
static POSITIONS: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// Like `scan::scan`, but `false` only means that the plain scanner must decide.
pub(super) fn scan(text: &[u8], most: usize, out: &mut Vec<u32>) -> bool {
    // SAFETY: the features that `scan_blocks` needs are checked first.
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("popcnt")
        && unsafe { scan_blocks(text, most, out) }
}

#[target_feature(enable = "avx2,popcnt")]
fn scan_blocks(text: &[u8], most: usize, out: &mut Vec<u32>) -> bool {
    out.clear();
    // Rounded up, so that a slightly longer input does not move the list to untouched memory.
    out.reserve(((text.len() / 2).min(most) + 2 * BLOCK).next_power_of_two());
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let mut tail = [b' '; BLOCK];
    tail[..rest.len()].copy_from_slice(rest);

    let table = |low: i64, high: i64| _mm256_setr_epi64x(low, high, low, high);
    let spaces = table(0x20, 0x0000_0D0C_0B0A_0900);
    let tens = table(0x463C_3228_1E14_0A00, 0x5A50);
    let numbers = out.as_mut_ptr();
    let (mut count, mut last_digits, mut last_mask) = (0, _mm256_setzero_si256(), 0u32);

    for index in 0..=blocks.len() {
        let block = blocks.get(index).unwrap_or(&tail);
        // A large input is seldom in the nearest caches. A prefetch past its end does nothing.
        _mm_prefetch::<_MM_HINT_T0>(block.as_ptr().wrapping_add(32 * BLOCK).cast());
        // SAFETY: `block` is 32 bytes long.
        let bytes = unsafe { _mm256_loadu_si256(block.as_ptr().cast()) };
        let shifted = _mm256_sub_epi8(bytes, _mm256_set1_epi8(b'0' as i8));
        let is_digit = _mm256_cmpeq_epi8(_mm256_min_epu8(shifted, _mm256_set1_epi8(9)), shifted);
        let is_space = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(spaces, bytes), bytes);
        if _mm256_movemask_epi8(_mm256_or_si256(is_digit, is_space)) != -1 {
            return false;
        }
        let digits = _mm256_and_si256(shifted, is_digit);
        let carried = _mm256_permute2x128_si256::<0x21>(last_digits, digits);
        let values = _mm256_add_epi8(
            _mm256_alignr_epi8::<15>(digits, carried),
            _mm256_shuffle_epi8(tens, _mm256_alignr_epi8::<14>(digits, carried)),
        );
        let mask = _mm256_movemask_epi8(is_digit) as u32;
        let digit_before =
            |by: u32| ((u64::from(mask) << 32 | u64::from(last_mask)) >> (32 - by)) as u32;
        let ends = !mask & digit_before(1);
        let mut long = ends & digit_before(2) & digit_before(3);

        let first = count;
        let (low, high) = (_mm256_castsi256_si128(values), _mm256_extracti128_si256::<1>(values));
        let eighths = [low, _mm_srli_si128::<8>(low), high, _mm_srli_si128::<8>(high)];
        for (eight, ends) in eighths.into_iter().zip(ends.to_le_bytes()) {
            let order = _mm_cvtsi64_si128(POSITIONS[usize::from(ends)] as i64);
            let kept = _mm256_cvtepu8_epi32(_mm_shuffle_epi8(eight, order));
            // SAFETY: `first` is at most `most`, and at most half the bytes so far. A block adds
            // up to 16 numbers and a store reaches 8 further; 64 spare ones are reserved.
            unsafe { _mm256_storeu_si256(numbers.add(count).cast(), kept) };
            count += ends.count_ones() as usize;
        }
        while long != 0 {
            let before = &text[..index * BLOCK + long.trailing_zeros() as usize];
            let length = before.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
            let Some(value) = super::scan::number(&before[before.len() - length..]) else {
                return false;
            };
            let slot = first + (ends & !long & (long - 1)).count_ones() as usize;
            // SAFETY: `slot` is below `count`.
            unsafe { numbers.add(slot).write(value) };
            long &= long - 1;
        }
        if count > most {
            break;
        }
        (last_digits, last_mask) = (digits, mask);
    }
    // SAFETY: the first `count` numbers were written above.
    unsafe { out.set_len(count) };
    true
}
