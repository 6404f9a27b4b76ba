//! Squares, and what pieces attack from them, in several lanes at once.

use shakmaty::{Bitboard, Color, attacks};

use crate::model::kernels::words::{Operand, Wide, Words};

const A_FILE: u64 = 0x0101_0101_0101_0101;
const STRAIGHT: [i32; 2] = [1, 8];
const DIAGONAL: [i32; 2] = [7, 9];

impl<W: Words> Operand<W> for Bitboard {
    #[inline(always)]
    fn wide(self) -> Wide<W> {
        Wide::new(self.0)
    }
}

/// Toward h8 for a positive step. A square that passes the board's side comes back at the other.
#[inline(always)]
fn moved<W: Words>(squares: Wide<W>, step: i32) -> Wide<W> {
    if step > 0 { squares << step } else { squares >> -step }
}

/// Where a step of up to two files can end without having passed the board's side.
#[inline(always)]
fn landings(step: i32) -> u64 {
    !(A_FILE * [0, 0x01, 0x03, 0, 0, 0, 0xC0, 0x80][(step & 7) as usize])
}

#[inline(always)]
pub fn shift<W: Words>(squares: Wide<W>, step: i32) -> Wide<W> {
    moved(squares, step) & landings(step)
}

#[inline(always)]
pub fn forward<W: Words>(squares: Wide<W>, side: Color) -> Wide<W> {
    squares << side.fold_wb(8, 0) >> side.fold_wb(0, 8)
}

#[inline(always)]
pub fn beside<W: Words>(squares: Wide<W>) -> Wide<W> {
    shift(squares, -1) | shift(squares, 1)
}

#[inline(always)]
pub fn pawn_reach<W: Words>(pawns: Wide<W>, side: Color) -> Wide<W> {
    beside(forward(pawns, side))
}

#[inline(always)]
pub fn knight_reach<W: Words>(knights: Wide<W>) -> Wide<W> {
    let (near, far) = (beside(knights), shift(knights, -2) | shift(knights, 2));
    near << 16 | near >> 16 | far << 8 | far >> 8
}

#[inline(always)]
pub fn king_reach<W: Words>(kings: Wide<W>) -> Wide<W> {
    let row = beside(kings) | kings;
    beside(kings) | row << 8 | row >> 8
}

/// A Kogge-Stone fill: what some pieces attack in one direction.
#[inline(always)]
fn slide<W: Words>(pieces: Wide<W>, occupied: Wide<W>, step: i32) -> Wide<W> {
    let one = !occupied & landings(step);
    let two = one & moved(one, step);
    let four = two & moved(two, 2 * step);
    let pieces = pieces | (one & moved(pieces, step));
    let pieces = pieces | (two & moved(pieces, 2 * step));
    shift(pieces | (four & moved(pieces, 4 * step)), step)
}

/// The squares that some pieces attack, and those that several of them do.
#[derive(Clone, Copy)]
pub struct Cover<W> {
    pub once: Wide<W>,
    pub twice: Wide<W>,
}

impl<W: Words> Cover<W> {
    #[inline(always)]
    pub fn single(once: Wide<W>) -> Self {
        Self { once, twice: Wide::new(0) }
    }

    #[inline(always)]
    pub fn with(self, other: Self) -> Self {
        let twice = self.twice | other.twice | (self.once & other.once);
        Self { once: self.once | other.once, twice }
    }

    /// In one direction, only one piece attacks a square.
    #[inline(always)]
    fn of_directions(a: Wide<W>, b: Wide<W>) -> Self {
        Self::single(a).with(Self::single(b))
    }

    #[inline(always)]
    fn of_steps(pieces: Wide<W>, [a, b]: [i32; 2]) -> Self {
        let along_a = Self::of_directions(shift(pieces, a), shift(pieces, -a));
        along_a.with(Self::of_directions(shift(pieces, b), shift(pieces, -b)))
    }

    #[inline(always)]
    fn of_slides(pieces: Wide<W>, occupied: Wide<W>, [a, b]: [i32; 2]) -> Self {
        if W::COUNT == 1 {
            let mut cover = Self::single(Wide::new(0));
            for from in Bitboard(pieces.lane(0)) {
                cover = cover.with(Self::single(Square::at(from as i32).reach(occupied, [a, b])));
            }
            return cover;
        }
        let along_a = Self::of_directions(slide(pieces, occupied, a), slide(pieces, occupied, -a));
        along_a.with(Self::of_directions(slide(pieces, occupied, b), slide(pieces, occupied, -b)))
    }

    #[inline(always)]
    pub fn of_pawns(pawns: Wide<W>, side: Color) -> Self {
        let ahead = forward(pawns, side);
        Self::of_directions(shift(ahead, -1), shift(ahead, 1))
    }

    #[inline(always)]
    pub fn of_knights(knights: Wide<W>) -> Self {
        Self::of_steps(knights, [6, 10]).with(Self::of_steps(knights, [15, 17]))
    }

    #[inline(always)]
    pub fn of_kings(kings: Wide<W>) -> Self {
        Self::of_steps(kings, [1, 8]).with(Self::of_steps(kings, [7, 9]))
    }

    #[inline(always)]
    pub fn of_bishops(bishops: Wide<W>, occupied: Wide<W>) -> Self {
        Self::of_slides(bishops, occupied, DIAGONAL)
    }

    #[inline(always)]
    pub fn of_rooks(rooks: Wide<W>, occupied: Wide<W>) -> Self {
        Self::of_slides(rooks, occupied, STRAIGHT)
    }
}

/// One square in each lane.
#[derive(Clone, Copy)]
pub struct Square<W> {
    pub bit: Wide<W>,
    pub index: Wide<W>,
}

impl<W: Words> Square<W> {
    #[inline(always)]
    pub fn at(index: impl Operand<W>) -> Self {
        Self { bit: Wide::new(1) << index, index: index.wide() }
    }

    /// Where there is no bit, it attacks nothing.
    #[inline(always)]
    pub fn of(bit: Wide<W>) -> Self {
        Self { bit, index: bit.place() }
    }

    #[inline(always)]
    pub fn file(self) -> Wide<W> {
        self.index & 7
    }

    #[inline(always)]
    pub fn rank(self) -> Wide<W> {
        self.index >> 3
    }

    #[inline(always)]
    pub fn whole_file(self) -> Wide<W> {
        Wide::new(A_FILE) << self.file()
    }

    #[inline(always)]
    pub fn files_to(self, other: Self) -> Wide<W> {
        (self.file() - other.file()).abs()
    }

    #[inline(always)]
    pub fn distance(self, other: Self) -> Wide<W> {
        self.files_to(other).max((self.rank() - other.rank()).abs())
    }

    /// A line's squares above this one and below it. `ray` is the upper part as seen from a1.
    #[inline(always)]
    fn rays(self, ray: u64) -> (Wide<W>, Wide<W>) {
        (Wide::new(ray) << self.index, Wide::new(ray.reverse_bits()) >> (self.index ^ 63))
    }

    /// Hyperbola quintessence: a subtraction finds the first piece upward, and on the flipped board downward.
    #[inline(always)]
    fn across_ranks(self, line: Wide<W>, occupied: Wide<W>) -> Wide<W> {
        let blockers = line & occupied;
        line & ((blockers - self.bit)
            ^ (blockers.swap_bytes() - self.bit.swap_bytes()).swap_bytes())
    }

    /// What a queen here attacks along the rank, the file and the two diagonals.
    #[inline(always)]
    pub fn lines(self, occupied: Wide<W>) -> [Wide<W>; 4] {
        let west = self.whole_file() - A_FILE;
        let east = !(west | self.whole_file());
        let ((right, left), rising, falling) =
            (self.rays(0xFE), self.rays(0x8040_2010_0804_0200), self.rays(0x0002_0408_1020_4080));
        let (right, left) = (right & east, left & west);
        let blockers = right & occupied;
        [
            (right & (blockers ^ (blockers - 1))) | (left & (left & occupied).highest_and_above()),
            self.across_ranks(self.whole_file() ^ self.bit, occupied),
            self.across_ranks((rising.0 & east) | (rising.1 & west), occupied),
            self.across_ranks((falling.0 & west) | (falling.1 & east), occupied),
        ]
    }

    #[inline(always)]
    fn reach(self, occupied: Wide<W>, steps: [i32; 2]) -> Wide<W> {
        // With a single lane, a look into shakmaty's tables is quicker.
        if W::COUNT == 1 {
            let square = shakmaty::Square::ALL[self.index.lane(0) as usize % 64];
            let table =
                if steps == STRAIGHT { attacks::rook_attacks } else { attacks::bishop_attacks };
            return self.bit.any() & table(square, Bitboard(occupied.lane(0)));
        }
        let [rank, file, rising, falling] = self.lines(occupied);
        if steps == STRAIGHT { rank | file } else { rising | falling }
    }

    #[inline(always)]
    pub fn rook_reach(self, occupied: Wide<W>) -> Wide<W> {
        self.reach(occupied, STRAIGHT)
    }

    #[inline(always)]
    pub fn bishop_reach(self, occupied: Wide<W>) -> Wide<W> {
        self.reach(occupied, DIAGONAL)
    }

    /// Empty unless the two share a line.
    #[inline(always)]
    pub fn between(self, other: Wide<W>) -> Wide<W> {
        let mut shared = Wide::new(0);
        for squares in self.lines(Wide::new(0)) {
            shared = squares.meets(other).pick(squares, shared);
        }
        shared & ((self.bit - 1) ^ (other - 1)) & !other
    }
}
