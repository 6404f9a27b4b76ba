//! `Lanes` in NEON registers, which every 64-bit ARM processor has. Each `unsafe` here is sound for
//! that reason alone: no instruction touches memory.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::{LANES, Lanes};

#[derive(Clone, Copy)]
pub struct Neon([float32x4_t; 4]);

macro_rules! operations {
    ($($name:ident($own:ident $(, $other:ident)*) = $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self, $($other: Self),*) -> Self {
            for (index, quarter) in self.0.iter_mut().enumerate() {
                let ($own, _index, $($other),*) = (*quarter, index, $($other.0[index]),*);
                // SAFETY: NEON is there.
                *quarter = unsafe { $result };
            }
            self
        }
    )*};
}

impl Lanes for Neon {
    operations! {
        add(own, other) = vaddq_f32(own, other);
        sub(own, other) = vsubq_f32(own, other);
        mul(own, other) = vmulq_f32(own, other);
        fma(own, factor, term) = vfmaq_f32(term, own, factor);
        // NEON's own maximum treats NaN and signed zeros differently.
        max(own, other) = vbslq_f32(vcgtq_f32(own, other), own, other);
        bits_to_exponent(own) = vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(own)));
    }
    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: NEON is there.
        Self([unsafe { vdupq_n_f32(value) }; 4])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(cast(*values))
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.0)
    }
    /// Each square of four is transposed by two perfect shuffles, and put in its mirrored place.
    #[inline(always)]
    fn transposed(rows: [Self; LANES]) -> [Self; LANES] {
        let mut columns = rows;
        for down in 0..4 {
            for across in 0..4 {
                let mut square = [0, 1, 2, 3].map(|row| rows[4 * down + row].0[across]);
                for _ in 0..2 {
                    let [a, b, c, d] = square;
                    // SAFETY: NEON is there.
                    square = unsafe {
                        [vzip1q_f32(a, c), vzip2q_f32(a, c), vzip1q_f32(b, d), vzip2q_f32(b, d)]
                    };
                }
                for (row, vector) in square.into_iter().enumerate() {
                    columns[4 * across + row].0[down] = vector;
                }
            }
        }
        columns
    }
}
