//! The tuned simulator for inputs within the official bounds, on processors with AVX2.
//!
//! A runner never leaves his row or column. In 100 turns, all that the seeker comes within 3 of
//! lies in a window of 16 by 16 cells. So the runners are counted in planes of 256 bytes, one for
//! each way to face, with those who go up and down transposed. A vector holds two lines of a
//! plane, and a step is a shift by one byte. Whoever steps out of the window never matters again.

use std::arch::x86_64::*;

use super::fast::Spiral;
use super::input::View;

const SIDE: usize = 16;
const AREA: usize = SIDE * SIDE;
const VECTOR: usize = 32;
/// The seeker's first row and column in the window.
const CENTRE: [usize; 2] = [8, 7];
/// In the board's cells, beside a runner's d.
const TREE: u8 = 4;

/// A mask of the cells within a Manhattan distance of the one at `MIDDLE`, in lines of `SIDE`.
struct Diamond([u8; AREA]);

static NEAR: Diamond = Diamond::new(3);
static ONE_CELL: Diamond = Diamond::new(0);

impl Diamond {
    const MIDDLE: usize = 6 * SIDE + 8;

    const fn new(reach: usize) -> Self {
        let (mut mask, mut at) = ([0; AREA], 0);
        while at < AREA {
            let rows = (at / SIDE).abs_diff(Self::MIDDLE / SIDE);
            let columns = (at % SIDE).abs_diff(Self::MIDDLE % SIDE);
            mask[at] = if rows + columns <= reach { 0xFF } else { 0 };
            at += 1;
        }
        Self(mask)
    }

    /// The mask for the vector that starts at `start` of a plane, with the middle on `cell`.
    #[inline]
    fn around(&self, cell: usize, start: usize) -> __m256i {
        vector(&self.0[Self::MIDDLE + start - cell..])
    }
}

#[inline]
fn vector(bytes: &[u8]) -> __m256i {
    let bytes: [u8; VECTOR] = *bytes.first_chunk().expect("a whole vector is left");
    // SAFETY: both are 32 bytes, and any bits are valid.
    unsafe { std::mem::transmute(bytes) }
}

/// The runners of two rows or columns: those who face right or down, and those who face back.
#[derive(Clone, Copy)]
struct Lines {
    forward: __m256i,
    backward: __m256i,
}

/// The score, unless the input is beyond the official bounds or the processor too old.
///
/// `board` is scratch memory.
pub(super) fn play(input: View, board: &mut Vec<u8>) -> Option<u64> {
    let is_supported = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
    if input.counts_beyond_official().is_some() || !is_supported {
        return None;
    }
    // SAFETY: the processor has both features.
    unsafe { lay_out(input, board).then(|| play_in_window(input, board)) }
}

/// Puts runners and trees on `board`, and says whether each had a cell of its own.
#[target_feature(enable = "avx2,popcnt")]
fn lay_out(input: View, board: &mut Vec<u8>) -> bool {
    /// Room for any official board, as a power of two so that a mask spares the bounds checks.
    const CELLS: usize = 1 << 14;
    let stride = input.size + 1;
    board.resize(CELLS, 0);
    let board = &mut board[..CELLS];
    let used = ((stride * stride) as usize).next_multiple_of(VECTOR);
    board[..used].fill(0);
    let at = |row: u32, column: u32| (row * stride + column) as usize % CELLS;
    for &[row, column, d] in input.runners {
        board[at(row, column)] = d as u8;
    }
    for &[row, column] in input.trees {
        board[at(row, column)] |= TREE;
    }
    // Two on one cell leave fewer cells marked than there are lines in the input.
    let (mut runners, mut trees) = (0, 0);
    for cells in board[..used].chunks_exact(VECTOR).map(vector) {
        let marked = |bits: u8| {
            let kept = _mm256_and_si256(cells, _mm256_set1_epi8(bits as i8));
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(kept, _mm256_setzero_si256())).count_zeros()
        };
        runners += marked(!TREE) as usize;
        trees += marked(TREE) as usize;
    }
    board[at(stride / 2, stride / 2)] & !TREE == 0
        && (runners, trees) == (input.runners.len(), input.trees.len())
}

#[target_feature(enable = "avx2")]
fn play_in_window(input: View, board: &[u8]) -> u64 {
    let half = input.size as usize / 2;
    let on_board = |centre: usize| centre.saturating_sub(half)..SIDE.min(centre + half + 1);
    // Axis 0 is the rows, along which runners with d = 1 go; axis 1 is the columns.
    let (mut windows, mut left) = ([[0; AREA]; 2], 0);
    for row in on_board(CENTRE[0]) {
        let start = (row + half + 1 - CENTRE[0]) * (2 * half + 2) + half + 1;
        for column in on_board(CENTRE[1]) {
            let cell = board[start + column - CENTRE[1]];
            (windows[0][row * SIDE + column], windows[1][column * SIDE + row]) = (cell, cell >> 1);
            left += u32::from(cell & !TREE != 0);
        }
    }
    let zero = _mm256_setzero_si256();
    let mut planes = [[Lines { forward: zero, backward: zero }; AREA / VECTOR]; 2];
    for (plane, window) in planes.iter_mut().zip(&windows) {
        for (lines, cells) in plane.iter_mut().zip(window.chunks(VECTOR)) {
            lines.forward = _mm256_and_si256(vector(cells), _mm256_set1_epi8(1));
        }
    }
    let places = vector(&std::array::from_fn::<u8, VECTOR, _>(|at| (at % SIDE) as u8));
    let wall = |place: usize| _mm256_cmpeq_epi8(places, _mm256_set1_epi8(place as i8));
    let walls = |centre: usize| [wall(centre.wrapping_sub(half)), wall(centre + half)];
    let walls = [walls(CENTRE[1]), walls(CENTRE[0])];

    // A cell is its index in each axis's planes. The steps go up, right, down and left.
    const STEPS: [[i8; 2]; 4] = [[-16, -1], [1, 16], [16, 1], [-1, -16]];
    let ahead = |cell: [u8; 2], facing: usize| {
        [0, 1].map(|axis| cell[axis].wrapping_add_signed(STEPS[facing][axis]))
    };
    let mut seeker = [0, 1].map(|axis| (CENTRE[axis] * SIDE + CENTRE[1 - axis]) as u8);
    let (mut spiral, mut score) = (Spiral::new(input.size), 0);
    for turn in 1..=u64::from(input.turns) {
        for axis in 0..2 {
            let cell = usize::from(seeker[axis]);
            // Four vectors hold the seven lines near him, and his own is in the middle two.
            let first = (cell - 3 * SIDE) / VECTOR;
            for (index, lines) in planes[axis][first..][..4].iter_mut().enumerate() {
                let start = (first + index) * VECTOR;
                let own = matches!(index, 1 | 2).then(|| ONE_CELL.around(cell, start));
                lines.run(NEAR.around(cell, start), walls[axis], own);
            }
        }
        seeker = ahead(seeker, spiral.facing());
        spiral.advance();
        let (mut seen, mut caught) = (seeker, zero);
        for _ in 0..3 {
            // Two lines before the cell, the mask is empty.
            let hidden = usize::from(windows[0][usize::from(seen[0])] & TREE != 0) * VECTOR;
            for axis in 0..2 {
                let cell = usize::from(seen[axis]);
                let mask = ONE_CELL.around(cell % VECTOR + hidden, 0);
                caught = _mm256_add_epi8(caught, planes[axis][cell / VECTOR].take(mask));
            }
            seen = ahead(seen, spiral.facing());
        }
        let both =
            _mm_add_epi8(_mm256_castsi256_si128(caught), _mm256_extracti128_si256::<1>(caught));
        let halves = _mm_sad_epu8(both, _mm_setzero_si128());
        let caught = (_mm_cvtsi128_si32(halves) + _mm_extract_epi16::<4>(halves)) as u32;
        score += turn * u64::from(caught);
        left -= caught;
        if left == 0 {
            break;
        }
    }
    score
}

impl Lines {
    /// Moves the runners on the cells `near`. `seeker` is his cell, if he may be on these lines.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn run(&mut self, near: __m256i, [first, last]: [__m256i; 2], seeker: Option<__m256i>) {
        let (forward, backward) =
            (_mm256_and_si256(self.forward, near), _mm256_and_si256(self.backward, near));
        // Those who turn about at the last cell, less those who do so at the first.
        let turned =
            _mm256_sub_epi8(_mm256_and_si256(forward, last), _mm256_and_si256(backward, first));
        let mut forward = _mm256_slli_si256::<1>(_mm256_sub_epi8(forward, turned));
        let mut backward = _mm256_srli_si256::<1>(_mm256_add_epi8(backward, turned));
        if let Some(seeker) = seeker {
            let back = _mm256_srli_si256::<1>(_mm256_and_si256(forward, seeker));
            forward = _mm256_add_epi8(_mm256_andnot_si256(seeker, forward), back);
            let back = _mm256_slli_si256::<1>(_mm256_and_si256(backward, seeker));
            backward = _mm256_add_epi8(_mm256_andnot_si256(seeker, backward), back);
        }
        self.forward = _mm256_add_epi8(_mm256_andnot_si256(near, self.forward), forward);
        self.backward = _mm256_add_epi8(_mm256_andnot_si256(near, self.backward), backward);
    }

    /// Takes the runners off `cells`, and returns how many were on each.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn take(&mut self, cells: __m256i) -> __m256i {
        let taken = _mm256_and_si256(_mm256_add_epi8(self.forward, self.backward), cells);
        self.forward = _mm256_andnot_si256(cells, self.forward);
        self.backward = _mm256_andnot_si256(cells, self.backward);
        taken
    }
}
