//! The tuned simulator for inputs of the official size, on processors with AVX2.
//!
//! A cell is `row << 8 | column`, so all the Santas' cells fit in two vectors. From those come
//! Rudolph's target, and the two cells that each Santa would like. The Santas then move one by one
//! on a grid that says only whether a cell is taken. Which three grid cells a move writes does not
//! depend on what it reads, so the processor can overlap one Santa's move with the next.

use std::arch::x86_64::*;
use std::hint::select_unpredictable as select;
use std::mem::transmute;

use super::input::Input;

const MOST_SANTAS: usize = 32;
const LARGEST_BOARD: i32 = 63;
/// The cell of a Santa who is out: further from any cell of the board than any other is.
const NOWHERE: u16 = 0x7F7F;

/// One cell for each Santa, by id.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Cells([u16; MOST_SANTAS]);

impl Cells {
    fn vectors(self) -> [__m256i; 2] {
        // SAFETY: both are 64 bytes, and any bits are valid.
        unsafe { transmute(self.0) }
    }

    fn from_vectors(vectors: [__m256i; 2]) -> Self {
        // SAFETY: both are 64 bytes, and any bits are valid.
        Self(unsafe { transmute::<[__m256i; 2], [u16; MOST_SANTAS]>(vectors) })
    }
}

/// For each cell, 1 if a Santa is on it. It is all zero between games.
pub(super) struct Grid(Box<[u8; 1 << 16]>);

impl Default for Grid {
    fn default() -> Self {
        Self(vec![0; 1 << 16].try_into().expect("the length is the array's"))
    }
}

/// Fills `scores` and returns `true`, unless the input is too large or the processor too old.
pub(super) fn play(input: &Input, grid: &mut Grid, scores: &mut Vec<u32>) -> bool {
    let suits = input.size <= LARGEST_BOARD
        && input.santas.len() <= MOST_SANTAS
        && is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1");
    if suits {
        // SAFETY: the processor has both features.
        unsafe { play_checked(input, grid, scores) };
    }
    suits
}

/// One game in progress. A set of Santas has one bit for each id.
struct Board<'a> {
    size: u32,
    turn: u32,
    rudolph: u16,
    playing: u32,
    /// Those who were hit in this turn.
    hit: u32,
    cells: &'a mut Cells,
    scores: &'a mut [u32; MOST_SANTAS],
    taken: &'a mut [u8; 1 << 16],
}

fn pack(row: i32, column: i32) -> u16 {
    (row << 8 | column) as u16
}

/// The signs of the rows and columns from one cell to another.
fn direction(from: u16, to: u16) -> (i32, i32) {
    let ([from_column, from_row], [column, row]) = (from.to_le_bytes(), to.to_le_bytes());
    (row.cmp(&from_row) as i32, column.cmp(&from_column) as i32)
}

#[target_feature(enable = "avx2,bmi1")]
fn play_checked(input: &Input, grid: &mut Grid, scores: &mut Vec<u32>) {
    let count = input.santas.len();
    let mut board = Board {
        size: input.size as u32,
        turn: 0,
        rudolph: pack(input.rudolph.row, input.rudolph.column),
        playing: u32::MAX >> (MOST_SANTAS - count),
        hit: 0,
        cells: &mut Cells([NOWHERE; MOST_SANTAS]),
        scores: &mut [0; MOST_SANTAS],
        taken: &mut grid.0,
    };
    for &(id, cell) in &input.santas {
        board.cells.0[id] = pack(cell.row, cell.column);
        board.taken[usize::from(board.cells.0[id])] = 1;
    }
    while board.turn < input.turns && board.playing != 0 {
        board.turn += 1;
        let hit_last_turn = std::mem::take(&mut board.hit);
        board.move_rudolph(input.rudolph_strength);
        board.move_santas(board.playing & !(hit_last_turn | board.hit), input.santa_strength);
    }
    // The point a turn is added when a Santa leaves, or here.
    while board.playing != 0 {
        let santa = board.playing.trailing_zeros() as usize;
        board.scores[santa] += board.turn;
        board.taken[usize::from(board.cells.0[santa])] = 0;
        board.playing &= board.playing - 1;
    }
    scores.clear();
    scores.extend_from_slice(board.scores);
    scores.truncate(count);
}

/// The least of 32 unsigned words, in the lowest word.
#[inline]
#[target_feature(enable = "avx2,bmi1")]
fn least([low, high]: [__m256i; 2]) -> __m128i {
    let both = _mm256_min_epu16(low, high);
    let (low, high) = (_mm256_castsi256_si128(both), _mm256_extracti128_si256::<1>(both));
    _mm_minpos_epu16(_mm_min_epu16(low, high))
}

impl Board<'_> {
    #[inline]
    #[target_feature(enable = "avx2,bmi1")]
    fn santa_on(&self, cell: u16) -> usize {
        let ([low, high], cell) = (self.cells.vectors(), _mm256_set1_epi16(cell as i16));
        let bits = |cells| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi16(cells, cell)) as u32);
        (bits(low) | bits(high) << 32).trailing_zeros() as usize / 2 % MOST_SANTAS
    }

    #[inline]
    #[target_feature(enable = "avx2,bmi1")]
    fn move_rudolph(&mut self, strength: i32) {
        let ([low, high], rudolph) = (self.cells.vectors(), _mm256_set1_epi16(self.rudolph as i16));
        let squared_distance = |cells| {
            let apart = _mm256_abs_epi8(_mm256_sub_epi8(cells, rudolph));
            _mm256_maddubs_epi16(apart, apart)
        };
        let distances = [squared_distance(low), squared_distance(high)];
        let nearest = least(distances);
        // The largest cell wins a tie, and its complement is the least.
        let tied = |cells, distances| {
            let is_nearest = _mm256_cmpeq_epi16(distances, _mm256_broadcastw_epi16(nearest));
            _mm256_xor_si256(_mm256_and_si256(cells, is_nearest), _mm256_set1_epi8(-1))
        };
        let target = least([tied(low, distances[0]), tied(high, distances[1])]);
        let target = !_mm_cvtsi128_si32(target) as u16;

        let step = direction(self.rudolph, target);
        self.rudolph = self.rudolph.wrapping_add(((step.0 << 8) + step.1) as u16);
        if _mm_cvtsi128_si32(nearest) as u16 <= 2 {
            self.fly(self.santa_on(target), target, step, strength);
        }
    }

    /// The best and second-best cell for each Santa; the second is his own if there is none.
    #[inline]
    #[target_feature(enable = "avx2,bmi1")]
    fn wishes(&self) -> (Cells, Cells) {
        let ones = _mm256_set1_epi8(1);
        let wish = |cells| {
            let offset = _mm256_sub_epi8(_mm256_set1_epi16(self.rudolph as i16), cells);
            let signs = _mm256_sign_epi8(ones, offset);
            let columns_less_rows =
                _mm256_maddubs_epi16(_mm256_abs_epi8(offset), _mm256_set1_epi16(-0xFF));
            // On a tie, only right beats down, and nothing beats up.
            let down_and_right = _mm256_cmpeq_epi16(signs, ones);
            let sideways = _mm256_cmpgt_epi16(columns_less_rows, down_and_right);
            let first_axis = _mm256_xor_si256(sideways, _mm256_set1_epi16(-0x100));
            (
                _mm256_add_epi8(cells, _mm256_and_si256(first_axis, signs)),
                _mm256_add_epi8(cells, _mm256_andnot_si256(first_axis, signs)),
            )
        };
        let [low, high] = self.cells.vectors();
        let (low, high) = (wish(low), wish(high));
        (Cells::from_vectors([low.0, high.0]), Cells::from_vectors([low.1, high.1]))
    }

    #[inline]
    #[target_feature(enable = "avx2,bmi1")]
    fn move_santas(&mut self, mut waiting: u32, strength: i32) {
        let (mut bests, mut seconds) = self.wishes();
        while waiting != 0 {
            let santa = waiting.trailing_zeros() as usize;
            waiting &= waiting - 1;
            let (from, best, second) = (self.cells.0[santa], bests.0[santa], seconds.0[santa]);
            if best == self.rudolph {
                if self.fly(santa, from, direction(best, from), strength) {
                    (bests, seconds) = self.wishes();
                    waiting &= self.playing;
                }
                continue;
            }
            let best_taken = self.taken[usize::from(best)];
            let second_taken = self.taken[usize::from(second)];
            self.taken[usize::from(best)] = 1;
            self.taken[usize::from(second)] = best_taken | second_taken;
            self.taken[usize::from(from)] = best_taken & second_taken;
            self.cells.0[santa] =
                select(best_taken == 0, best, select(second_taken == 0, second, from));
        }
    }

    /// Sends `santa`, who is on `from`, flying from Rudolph. It says whether anyone was pushed.
    #[inline]
    #[target_feature(enable = "avx2,bmi1")]
    fn fly(&mut self, mut santa: usize, from: u16, step: (i32, i32), strength: i32) -> bool {
        self.taken[usize::from(from)] = 0;
        self.scores[santa] += strength as u32;
        self.hit |= 1 << santa;
        let mut row = i32::from(self.rudolph >> 8) + step.0 * strength;
        let mut column = i32::from(self.rudolph & 0xFF) + step.1 * strength;
        let mut pushed = false;
        while ((row - 1) as u32).max((column - 1) as u32) < self.size {
            let cell = pack(row, column);
            if std::mem::replace(&mut self.taken[usize::from(cell)], 1) == 0 {
                self.cells.0[santa] = cell;
                return pushed;
            }
            let under = self.santa_on(cell);
            self.cells.0[santa] = cell;
            (santa, row, column, pushed) = (under, row + step.0, column + step.1, true);
        }
        self.cells.0[santa] = NOWHERE;
        self.scores[santa] += self.turn - 1;
        self.playing &= !(1 << santa);
        pushed
    }
}
