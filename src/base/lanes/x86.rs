//! `Lanes` in x86 registers.
//!
//! The types are private. Other code gets them only from [`avx2`] and [`avx512`], which safe code
//! can call only where their instructions are enabled. That is what "detected" means below.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use bytemuck::cast;

use super::{LANES, Lanes};

#[derive(Clone, Copy)]
struct Avx512(__m512);

#[derive(Clone, Copy)]
struct Avx2([__m256; 2]);

#[inline]
#[target_feature(enable = "avx2,fma")]
pub fn avx2() -> PhantomData<impl Lanes> {
    PhantomData::<Avx2>
}

#[inline]
#[target_feature(enable = "avx512f")]
pub fn avx512() -> PhantomData<impl Lanes> {
    PhantomData::<Avx512>
}

macro_rules! avx512_operations {
    ($($name:ident($($other:ident),*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, $($other: Self),*) -> Self {
            // SAFETY: AVX-512F is detected.
            Self(unsafe { $intrinsic(self.0, $($other.0),*) })
        }
    )*};
}

macro_rules! avx2_operations {
    ($($name:ident($($other:ident),*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, $($other: Self),*) -> Self {
            // SAFETY: AVX2 and FMA are detected.
            Self(unsafe {
                [$intrinsic(self.0[0], $($other.0[0]),*), $intrinsic(self.0[1], $($other.0[1]),*)]
            })
        }
    )*};
}

#[inline(always)]
fn first_lanes(count: usize) -> __mmask16 {
    ((1u32 << count.min(LANES)) - 1) as __mmask16
}

impl Lanes for Avx512 {
    const MANY_REGISTERS: bool = true;

    avx512_operations! {
        add(other) = _mm512_add_ps;
        sub(other) = _mm512_sub_ps;
        mul(other) = _mm512_mul_ps;
        max(other) = _mm512_max_ps;
        fma(factor, term) = _mm512_fmadd_ps;
    }
    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: AVX-512F is detected.
        Self(unsafe { _mm512_set1_ps(value) })
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        // SAFETY: AVX-512F is detected, and the reference covers the 64 bytes read.
        Self(unsafe { _mm512_loadu_ps(values.as_ptr()) })
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        // SAFETY: both types are 64 bytes, and any bits are valid in either.
        unsafe { std::mem::transmute(self.0) }
    }
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        // SAFETY: AVX-512F is detected.
        Self(unsafe { _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))) })
    }
    #[inline(always)]
    fn load_part(values: &[f32], filler: f32) -> Self {
        let (filler, mask) = (Self::splat(filler).0, first_lanes(values.len()));
        // SAFETY: AVX-512F is detected, and the mask covers no lane past the end of the slice.
        Self(unsafe { _mm512_mask_loadu_ps(filler, mask, values.as_ptr()) })
    }
    /// Four perfect shuffles.
    #[inline(always)]
    fn transposed(mut rows: [Self; LANES]) -> [Self; LANES] {
        // SAFETY: AVX-512F is detected.
        let (low, high) = unsafe {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            (low, _mm512_add_epi32(low, _mm512_set1_epi32(8)))
        };
        for _ in 0..4 {
            let before = rows;
            for pair in 0..LANES / 2 {
                let (first, second) = (before[pair].0, before[pair + LANES / 2].0);
                // SAFETY: AVX-512F is detected.
                unsafe {
                    rows[2 * pair].0 = _mm512_permutex2var_ps(first, low, second);
                    rows[2 * pair + 1].0 = _mm512_permutex2var_ps(first, high, second);
                }
            }
        }
        rows
    }
    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        // SAFETY: AVX-512F is detected, and the mask covers no lane past the end of the slice.
        unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), first_lanes(values.len()), self.0) }
    }
}

impl Lanes for Avx2 {
    avx2_operations! {
        add(other) = _mm256_add_ps;
        sub(other) = _mm256_sub_ps;
        mul(other) = _mm256_mul_ps;
        max(other) = _mm256_max_ps;
        fma(factor, term) = _mm256_fmadd_ps;
    }
    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: AVX2 is detected.
        Self([unsafe { _mm256_set1_ps(value) }; 2])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(cast(*values))
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.0)
    }
    #[inline(always)]
    fn bits_to_exponent(self) -> Self {
        let [low, high]: [__m256i; 2] = cast(self.0);
        // SAFETY: AVX2 is detected.
        Self(cast(unsafe { [_mm256_slli_epi32::<23>(low), _mm256_slli_epi32::<23>(high)] }))
    }
    #[inline(always)]
    fn load_part(values: &[f32], filler: f32) -> Self {
        if let Some(whole) = values.first_chunk() {
            return Self::load(whole);
        }
        let mut halves = Self::splat(filler).0;
        for (first, half) in [0, 8].into_iter().zip(&mut halves) {
            if first < values.len() {
                let lanes: __m256i = cast([0i32, 1, 2, 3, 4, 5, 6, 7]);
                // SAFETY: AVX2 is detected, and the mask covers no lane past the end of the slice.
                unsafe {
                    let mask =
                        _mm256_cmpgt_epi32(_mm256_set1_epi32((values.len() - first) as i32), lanes);
                    let loaded = _mm256_maskload_ps(values[first..].as_ptr(), mask);
                    *half = _mm256_blendv_ps(*half, loaded, _mm256_castsi256_ps(mask));
                }
            }
        }
        Self(halves)
    }
    /// Masked stores are slow on AMD's processors, and half a vector is the commonest part.
    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        match values.len() {
            LANES.. => values[..LANES].copy_from_slice(&self.to_array()),
            8 => values.copy_from_slice(&self.to_array()[..8]),
            count => values.copy_from_slice(&self.to_array()[..count]),
        }
    }
    /// Each quarter is transposed and put in its mirrored place.
    #[inline(always)]
    fn transposed(rows: [Self; LANES]) -> [Self; LANES] {
        let mut columns = rows;
        for (down, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let mut quarter = [rows[0].0[0]; 8];
            for (row, vector) in quarter.iter_mut().enumerate() {
                *vector = rows[8 * down + row].0[across];
            }
            // SAFETY: AVX2 is detected.
            unsafe {
                // Two perfect shuffles transpose the squares of four, within each half of a register.
                for _ in 0..2 {
                    let before = quarter;
                    for (target, first) in [(0, 0), (2, 1), (4, 4), (6, 5)] {
                        quarter[target] = _mm256_unpacklo_ps(before[first], before[first + 2]);
                        quarter[target + 1] = _mm256_unpackhi_ps(before[first], before[first + 2]);
                    }
                }
                for row in 0..4 {
                    let (upper, lower) = (quarter[row], quarter[row + 4]);
                    columns[8 * across + row].0[down] =
                        _mm256_permute2f128_ps::<0x20>(upper, lower);
                    columns[8 * across + row + 4].0[down] =
                        _mm256_permute2f128_ps::<0x31>(upper, lower);
                }
            }
        }
        columns
    }
}
