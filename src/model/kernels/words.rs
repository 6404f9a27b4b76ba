//! Several 64-bit words at a time: a bitboard, a small integer or a mask in each lane.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

/// The most lanes that any processor gives.
pub const MOST_WORDS: usize = 8;

/// Work that is compiled for each kind of [`Words`]. It is fast only inside [`Words::outlined`],
/// where whatever is called with `W` must be `#[inline(always)]`.
pub trait Job {
    type Output;
    fn run<W: Words>(self) -> Self::Output;
}

pub fn on_widest<J: Job>(job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    let job = match super::x86::words::run(job) {
        Ok(output) => return output,
        Err(job) => job,
    };
    job.run::<u64>()
}

/// The instructions behind [`Wide`], which says what each does.
pub trait Words: Copy {
    const COUNT: usize;

    /// Runs an `#[inline(always)]` closure as a function of its own, with these instructions enabled.
    fn outlined<R>(body: impl FnOnce() -> R) -> R;
    fn splat(word: u64) -> Self;
    fn load(words: &[u64]) -> Self;
    fn store(self, words: &mut [u64]);
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn left(self, places: Self) -> Self;
    fn right(self, places: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn most(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    fn exceeds(self, other: Self) -> Self;
    fn ones(self) -> Self;
    fn lanes(self) -> u32;
    fn packed(self, lanes: u32) -> Self;
    fn flipped(self) -> Self;
    fn highest_and_above(self) -> Self;
}

/// A mask has all bits set where it holds, and none elsewhere.
#[derive(Clone, Copy)]
pub struct Wide<W>(W);

/// A [`Wide`], or a value that is the same in every lane.
pub trait Operand<W>: Copy {
    fn wide(self) -> Wide<W>;
}

impl<W: Words> Operand<W> for Wide<W> {
    #[inline(always)]
    fn wide(self) -> Self {
        self
    }
}

macro_rules! operands {
    ($($value:ident: $kind:ty => $word:expr),*) => {$(
        impl<W: Words> Operand<W> for $kind {
            #[inline(always)]
            fn wide(self) -> Wide<W> {
                let $value = self;
                Wide(W::splat($word))
            }
        }
    )*};
}
operands!(it: u64 => it, it: usize => it as u64, it: i32 => it as u64, it: bool => -i64::from(it) as u64);

macro_rules! operators {
    ($($operator:ident::$name:ident = $instruction:ident),*) => {$(
        impl<W: Words, O: Operand<W>> $operator<O> for Wide<W> {
            type Output = Self;
            #[inline(always)]
            fn $name(self, other: O) -> Self {
                Self(self.0.$instruction(other.wide().0))
            }
        }
    )*};
}
// A shift by 64 places or more gives zero.
operators! {
    BitAnd::bitand = and, BitOr::bitor = or, BitXor::bitxor = xor,
    Add::add = plus, Sub::sub = minus, Shl::shl = left, Shr::shr = right
}

impl<W: Words> Not for Wide<W> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        self ^ true
    }
}

impl<W: Words> Wide<W> {
    #[inline(always)]
    pub fn new(value: impl Operand<W>) -> Self {
        value.wide()
    }

    #[inline(always)]
    pub fn counting(first: usize) -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7]) + first
    }

    /// The mask of the first `count` lanes.
    #[inline(always)]
    pub fn first_lanes(count: usize) -> Self {
        Self::counting(0).below(count)
    }

    #[inline(always)]
    pub fn load(words: &[u64]) -> Self {
        Self(W::load(words))
    }

    #[inline(always)]
    pub fn store(self, words: &mut [u64]) {
        self.0.store(words);
    }

    #[inline(always)]
    pub fn lane(self, lane: usize) -> u64 {
        let mut words = [0; MOST_WORDS];
        self.store(&mut words);
        words[lane]
    }

    /// One bit for each lane in which this mask holds.
    #[inline(always)]
    pub fn lanes(self) -> u32 {
        self.0.lanes()
    }

    /// Those lanes, moved to the front.
    #[inline(always)]
    pub fn packed(self, lanes: u32) -> Self {
        Self(self.0.packed(lanes))
    }

    /// `answer` for each lane in which this mask holds, and zero for the others.
    #[inline(always)]
    pub fn ask(self, mut answer: impl FnMut(usize) -> u64) -> Self {
        let (mut words, mut lanes) = ([0; MOST_WORDS], self.lanes());
        if lanes == 0 {
            return 0.wide();
        }
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            (words[lane], lanes) = (answer(lane), lanes & (lanes - 1));
        }
        Self::load(&words)
    }

    /// `holds` where this mask does, and `fails` elsewhere.
    #[inline(always)]
    pub fn pick(self, holds: impl Operand<W>, fails: impl Operand<W>) -> Self {
        (self & holds) | (!self & fails)
    }

    #[inline(always)]
    pub fn is(self, other: impl Operand<W>) -> Self {
        Self(self.0.equals(other.wide().0))
    }

    #[inline(always)]
    pub fn above(self, other: impl Operand<W>) -> Self {
        Self(self.0.exceeds(other.wide().0))
    }

    #[inline(always)]
    pub fn below(self, other: impl Operand<W>) -> Self {
        other.wide().above(self)
    }

    /// Of integers that fit 32 bits, as for `max`.
    #[inline(always)]
    pub fn min(self, other: impl Operand<W>) -> Self {
        Self(self.0.least(other.wide().0))
    }

    #[inline(always)]
    pub fn max(self, other: impl Operand<W>) -> Self {
        Self(self.0.most(other.wide().0))
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self::new(0) - self
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.max(self.negated())
    }

    /// Of the low 32 bits of each, without sign.
    #[inline(always)]
    pub fn times(self, other: impl Operand<W>) -> Self {
        Self(self.0.times(other.wide().0))
    }

    #[inline(always)]
    pub fn any(self) -> Self {
        !self.is(0)
    }

    /// Whether they have a bit in common.
    #[inline(always)]
    pub fn meets(self, other: impl Operand<W>) -> Self {
        (self & other).any()
    }

    #[inline(always)]
    pub fn several(self) -> Self {
        self.meets(self - 1)
    }

    #[inline(always)]
    pub fn lowest(self) -> Self {
        self & self.negated()
    }

    #[inline(always)]
    pub fn count(self) -> Self {
        Self(self.0.ones())
    }

    /// Of the only bit, or 64 if there is none.
    #[inline(always)]
    pub fn place(self) -> Self {
        if W::COUNT == 1 {
            Self::new(self.lane(0).trailing_zeros() as i32)
        } else {
            (self - 1).count()
        }
    }

    #[inline(always)]
    pub fn swap_bytes(self) -> Self {
        Self(self.0.flipped())
    }

    /// In the only byte that may have any set: its highest bit and those above, or all if it has
    /// none. The other bytes mean nothing.
    #[inline(always)]
    pub fn highest_and_above(self) -> Self {
        Self(self.0.highest_and_above())
    }
}

macro_rules! single_word {
    ($($name:ident($first:ident $(, $second:ident)?) = $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $second: Self)?) -> Self {
            let $first = self;
            $result
        }
    )*};
}

impl Words for u64 {
    const COUNT: usize = 1;

    single_word! {
        and(a, b) = a & b;
        or(a, b) = a | b;
        xor(a, b) = a ^ b;
        plus(a, b) = a.wrapping_add(b);
        minus(a, b) = a.wrapping_sub(b);
        times(a, b) = u64::from(a as u32) * u64::from(b as u32);
        left(a, b) = if b < 64 { a << b } else { 0 };
        right(a, b) = if b < 64 { a >> b } else { 0 };
        least(a, b) = (a as i64).min(b as i64) as u64;
        most(a, b) = (a as i64).max(b as i64) as u64;
        equals(a, b) = u64::from(a == b).wrapping_neg();
        exceeds(a, b) = u64::from(a as i64 > b as i64).wrapping_neg();
        ones(a) = a.count_ones().into();
        flipped(a) = a.swap_bytes();
        highest_and_above(a) = u64::MAX << (a | 1).ilog2();
    }
    #[inline(never)]
    fn outlined<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    #[inline(always)]
    fn splat(word: u64) -> Self {
        word
    }
    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        words[0]
    }
    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        words[0] = self;
    }
    #[inline(always)]
    fn lanes(self) -> u32 {
        self as u32 & 1
    }
    #[inline(always)]
    fn packed(self, _: u32) -> Self {
        self
    }
}
