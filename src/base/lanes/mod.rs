//! Sixteen floats at a time, and the choice of instructions at run time.

#[cfg(target_arch = "aarch64")]
pub mod neon;
#[cfg(target_arch = "x86_64")]
pub mod x86;

use std::array::from_fn;
use std::sync::LazyLock;

pub const LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

pub fn wish() -> String {
    std::env::var("PLYWOOD_SIMD").unwrap_or_default()
}

/// The widest that the processor has, unless `PLYWOOD_SIMD` asks for less.
pub fn instructions() -> Instructions {
    static CHOSEN: LazyLock<Instructions> = LazyLock::new(|| {
        let wish = wish();
        #[cfg(target_arch = "aarch64")]
        if wish != "portable" {
            return Instructions::Neon;
        }
        #[cfg(target_arch = "x86_64")]
        {
            let avx2 = is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("popcnt")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2");
            if avx2 && wish != "portable" {
                let avx512 = is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512bw")
                    && wish != "avx2";
                return if avx512 { Instructions::Avx512 } else { Instructions::Avx2 };
            }
        }
        Instructions::Portable
    });
    *CHOSEN
}

/// Defines a function whose body, generic over `V: Lanes`, is compiled for each instruction set.
/// Whatever the body calls with `V` must be `#[inline(always)]`, so closures will not do.
macro_rules! vectorised {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $kind:ty),* $(,)?) $(-> $out:ty)? $body:block) => {
        $(#[$doc])*
        $vis fn $name($($arg: $kind),*) $(-> $out)? {
            use std::marker::PhantomData;
            use $crate::base::lanes::{Instructions, Lanes, Portable, instructions};
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            fn body<V: Lanes>(_: PhantomData<V>, $($arg: $kind),*) $(-> $out)? $body
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,popcnt,lzcnt,bmi1,bmi2")]
            fn avx2($($arg: $kind),*) $(-> $out)? {
                body($crate::base::lanes::x86::avx2(), $($arg),*)
            }
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx512f,avx512bw,avx2,fma,popcnt,lzcnt,bmi1,bmi2")]
            fn avx512($($arg: $kind),*) $(-> $out)? {
                body($crate::base::lanes::x86::avx512(), $($arg),*)
            }
            match instructions() {
                Instructions::Portable => body(PhantomData::<Portable>, $($arg),*),
                #[cfg(target_arch = "aarch64")]
                Instructions::Neon => body(PhantomData::<$crate::base::lanes::neon::Neon>, $($arg),*),
                // SAFETY: `instructions` has detected every feature that `avx2` enables.
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2 => unsafe { avx2($($arg),*) },
                // SAFETY: `instructions` has detected every feature that `avx512` enables.
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512 => unsafe { avx512($($arg),*) },
            }
        }
    };
}
pub(crate) use vectorised;

/// Compiles a block again for the narrow widths, where the loops over a row cost more than its sums.
macro_rules! unrolled {
    ($width:ident = $value:expr, $body:block) => {
        match $value {
            32 => {
                let $width: usize = 32;
                $body
            }
            64 => {
                let $width: usize = 64;
                $body
            }
            $width => $body,
        }
    };
}
pub(crate) use unrolled;

pub trait Lanes: Copy {
    /// Whether there are registers for 24 accumulators.
    const MANY_REGISTERS: bool = false;

    fn splat(value: f32) -> Self;
    fn load(values: &[f32; LANES]) -> Self;
    fn to_array(self) -> [f32; LANES];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// `self * factor + term`, rounded once.
    fn fma(self, factor: Self, term: Self) -> Self;
    /// `other` where the two are equal or either is NaN.
    fn max(self, other: Self) -> Self;
    /// The low bits of each lane, moved into the exponent.
    fn bits_to_exponent(self) -> Self;

    /// Up to 16 values, with `filler` after them.
    #[inline(always)]
    fn load_part(values: &[f32], filler: f32) -> Self {
        match values.first_chunk() {
            Some(whole) => Self::load(whole),
            None => Self::load(&from_fn(|lane| values.get(lane).copied().unwrap_or(filler))),
        }
    }

    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        match values.first_chunk_mut() {
            Some(whole) => *whole = self.to_array(),
            None => values.copy_from_slice(&self.to_array()[..values.len()]),
        }
    }

    #[inline(always)]
    fn transposed(rows: [Self; LANES]) -> [Self; LANES] {
        let mut square = [[0.0; LANES]; LANES];
        for (row, vector) in rows.iter().enumerate() {
            for (column, value) in vector.to_array().into_iter().enumerate() {
                square[column][row] = value;
            }
        }
        let mut columns = rows;
        for (column, values) in columns.iter_mut().zip(&square) {
            *column = Self::load(values);
        }
        columns
    }

    /// Upper half onto lower half, four times.
    #[inline(always)]
    fn sum(self) -> f32 {
        let lanes = self.to_array();
        let half: [f32; 8] = from_fn(|lane| lanes[lane] + lanes[lane + 8]);
        let quarter: [f32; 4] = from_fn(|lane| half[lane] + half[lane + 4]);
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }

    #[inline(always)]
    fn largest(self) -> f32 {
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let lanes = self.to_array();
        let half: [f32; 8] = from_fn(|lane| larger(lanes[lane], lanes[lane + 8]));
        let quarter: [f32; 4] = from_fn(|lane| larger(half[lane], half[lane + 4]));
        larger(larger(quarter[0], quarter[2]), larger(quarter[1], quarter[3]))
    }

    /// For arguments up to 88. Exactly zero below -87.7.
    #[inline(always)]
    fn exp(self) -> Self {
        // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits, here biased by 127.
        let rounder = Self::splat(12_582_912.0 + 127.0);
        let x = Self::splat(-88.0).max(self);
        let shifted = x.fma(Self::splat(std::f32::consts::LOG2_E), rounder);
        let power = shifted.sub(rounder);
        let rest = power.fma(Self::splat(-355.0 / 512.0), x);
        let rest = power.fma(Self::splat(2.121_944_4e-4), rest);
        let mut series = Self::splat(1.0 / 720.0);
        for term in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = series.fma(rest, Self::splat(term));
        }
        series.mul(shifted.bits_to_exponent())
    }
}

#[derive(Clone, Copy)]
pub struct Portable([f32; LANES]);

impl Lanes for Portable {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; LANES])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(*values)
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] + other.0[lane]))
    }
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] - other.0[lane]))
    }
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] * other.0[lane]))
    }
    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        // x86 may lack the instruction, and the C library's stand-in is slow. In f64 the product is
        // exact, and rounding the sum twice errs only halfway between two f32, or below the normal ones.
        if cfg!(all(target_arch = "x86_64", not(target_feature = "fma"))) {
            let (mut rounded, mut is_doubtful) = ([0.0; LANES], false);
            for (lane, rounded) in rounded.iter_mut().enumerate() {
                let sum =
                    f64::from(self.0[lane]) * f64::from(factor.0[lane]) + f64::from(term.0[lane]);
                *rounded = sum as f32;
                is_doubtful |= (sum.to_bits() as u32) << 3 == 1 << 31;
                is_doubtful |= (rounded.abs() <= f32::MIN_POSITIVE) & (sum != 0.0);
            }
            if !is_doubtful {
                return Self(rounded);
            }
        }
        Self(from_fn(|lane| self.0[lane].mul_add(factor.0[lane], term.0[lane])))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(from_fn(
            |lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] },
        ))
    }
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        Self(self.0.map(|lane| f32::from_bits(lane.to_bits() << 23)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_multiply_add_rounds_once() {
        let (near_one, tiny) = (1.0 + 2f32.powi(-12), f32::from_bits(1));
        // Rounded to f64 first, these sums would lie exactly halfway between two f32.
        let cases = [
            [near_one, near_one, 1e-30],
            [near_one, near_one, -1e-30],
            [tiny * 641.0, 6_700_417.0 * 2f32.powi(-33), f32::from_bits(1 << 22)],
            [0.1, 0.7, 0.3],
        ];
        for [a, b, c] in cases {
            let fused = Portable::splat(a).fma(Portable::splat(b), Portable::splat(c));
            assert_eq!(fused.to_array()[0].to_bits(), a.mul_add(b, c).to_bits(), "{a} {b} {c}");
        }
    }
}
