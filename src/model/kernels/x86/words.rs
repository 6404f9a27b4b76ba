//! `Words` in x86 registers.
//!
//! The types are private, and [`run`] hands them out only once it has found their instructions. That
//! is what "detected" means below.

use std::arch::x86_64::*;

use crate::base::lanes::{Instructions, instructions};
use crate::model::kernels::words::{Job, Words};

#[derive(Clone, Copy)]
struct Avx512(__m512i);

#[derive(Clone, Copy)]
struct Avx2(__m256i);

const BYTES_REVERSED: [u8; 16] = [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8];

/// Gives the job back if the processor has no wide words.
pub fn run<J: Job>(job: J) -> Result<J::Output, J> {
    let counts_bits = is_x86_feature_detected!("avx512vpopcntdq")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq");
    match instructions() {
        Instructions::Portable => Err(job),
        Instructions::Avx512 if counts_bits => Ok(job.run::<Avx512>()),
        Instructions::Avx512 | Instructions::Avx2 => Ok(job.run::<Avx2>()),
    }
}

macro_rules! instructions {
    ($features:literal; $($name:ident($first:ident $(, $second:ident)?) = $result:expr;)*) => {
        #[inline(always)]
        fn outlined<R>(body: impl FnOnce() -> R) -> R {
            #[inline(never)]
            #[target_feature(enable = $features)]
            fn enabled<R>(body: impl FnOnce() -> R) -> R {
                body()
            }
            // SAFETY: these features are detected.
            unsafe { enabled(body) }
        }
        $(#[inline(always)]
        fn $name(self $(, $second: Self)?) -> Self {
            let $first = self.0;
            $(let $second = $second.0;)?
            // SAFETY: the features above are detected, and they cover these instructions.
            Self(unsafe { $result })
        })*
    };
}

impl Words for Avx512 {
    const COUNT: usize = 8;

    instructions! {
        "avx512f,avx512bw,avx512cd,avx512dq,avx512vpopcntdq,popcnt,lzcnt,bmi1,bmi2";
        and(a, b) = _mm512_and_epi64(a, b);
        or(a, b) = _mm512_or_epi64(a, b);
        xor(a, b) = _mm512_xor_epi64(a, b);
        plus(a, b) = _mm512_add_epi64(a, b);
        minus(a, b) = _mm512_sub_epi64(a, b);
        times(a, b) = _mm512_mul_epu32(a, b);
        left(a, b) = _mm512_sllv_epi64(a, b);
        right(a, b) = _mm512_srlv_epi64(a, b);
        least(a, b) = _mm512_min_epi64(a, b);
        most(a, b) = _mm512_max_epi64(a, b);
        equals(a, b) = _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b));
        exceeds(a, b) = _mm512_movm_epi64(_mm512_cmpgt_epi64_mask(a, b));
        ones(a) = _mm512_popcnt_epi64(a);
        flipped(a) = _mm512_shuffle_epi8(a, _mm512_broadcast_i32x4(bytemuck::cast(BYTES_REVERSED)));
        highest_and_above(a) = _mm512_srav_epi64(_mm512_set1_epi64(i64::MIN), _mm512_lzcnt_epi64(a));
    }
    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: AVX-512F is detected.
        Self(unsafe { _mm512_set1_epi64(word as i64) })
    }
    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        // SAFETY: AVX-512F is detected, and the slice covers the 64 bytes read.
        Self(unsafe { _mm512_loadu_si512(words[..8].as_ptr().cast()) })
    }
    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        // SAFETY: AVX-512F is detected, and the slice covers the 64 bytes written.
        unsafe { _mm512_storeu_si512(words[..8].as_mut_ptr().cast(), self.0) }
    }
    #[inline(always)]
    fn lanes(self) -> u32 {
        // SAFETY: AVX-512DQ is detected.
        unsafe { _mm512_movepi64_mask(self.0) as u32 }
    }
    #[inline(always)]
    fn packed(self, lanes: u32) -> Self {
        // SAFETY: AVX-512F is detected.
        Self(unsafe { _mm512_mask_compress_epi64(self.0, lanes as u8, self.0) })
    }
}

/// For each set of lanes, the halves of those lanes in order.
const PACKINGS: [[u32; 8]; 16] = {
    let (mut packings, mut lanes) = ([[0; 8]; 16], 0);
    while lanes < 16 {
        let (mut half, mut filled) = (0, 0);
        while half < 8 {
            packings[lanes][filled] = half as u32;
            (half, filled) = (half + 1, filled + (lanes >> (half / 2) & 1));
        }
        lanes += 1;
    }
    packings
};

impl Words for Avx2 {
    const COUNT: usize = 4;

    instructions! {
        "avx2,popcnt,lzcnt,bmi1,bmi2";
        and(a, b) = _mm256_and_si256(a, b);
        or(a, b) = _mm256_or_si256(a, b);
        xor(a, b) = _mm256_xor_si256(a, b);
        plus(a, b) = _mm256_add_epi64(a, b);
        minus(a, b) = _mm256_sub_epi64(a, b);
        times(a, b) = _mm256_mul_epu32(a, b);
        left(a, b) = _mm256_sllv_epi64(a, b);
        right(a, b) = _mm256_srlv_epi64(a, b);
        // The upper half of a small integer is its sign, so the halves can be compared apart.
        least(a, b) = _mm256_min_epi32(a, b);
        most(a, b) = _mm256_max_epi32(a, b);
        equals(a, b) = _mm256_cmpeq_epi64(a, b);
        exceeds(a, b) = _mm256_cmpgt_epi64(a, b);
        flipped(a) = _mm256_shuffle_epi8(a, _mm256_broadcastsi128_si256(bytemuck::cast(BYTES_REVERSED)));
        highest_and_above(a) = {
            let a = _mm256_or_si256(a, _mm256_srli_epi64::<1>(a));
            let a = _mm256_or_si256(a, _mm256_srli_epi64::<2>(a));
            let a = _mm256_or_si256(a, _mm256_srli_epi64::<4>(a));
            _mm256_xor_si256(_mm256_srli_epi64::<1>(a), _mm256_set1_epi8(-1))
        };
        ones(a) = {
            let counts = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
            let (counts, nibble) = (_mm256_broadcastsi128_si256(counts), _mm256_set1_epi8(15));
            let low = _mm256_shuffle_epi8(counts, _mm256_and_si256(a, nibble));
            let high = _mm256_shuffle_epi8(counts, _mm256_and_si256(_mm256_srli_epi16::<4>(a), nibble));
            _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256())
        };
    }
    #[inline(always)]
    fn splat(word: u64) -> Self {
        // SAFETY: AVX2 is detected.
        Self(unsafe { _mm256_set1_epi64x(word as i64) })
    }
    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        // SAFETY: AVX2 is detected, and the slice covers the 32 bytes read.
        Self(unsafe { _mm256_loadu_si256(words[..4].as_ptr().cast()) })
    }
    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        // SAFETY: AVX2 is detected, and the slice covers the 32 bytes written.
        unsafe { _mm256_storeu_si256(words[..4].as_mut_ptr().cast(), self.0) }
    }
    #[inline(always)]
    fn lanes(self) -> u32 {
        // SAFETY: AVX2 is detected.
        unsafe { _mm256_movemask_pd(_mm256_castsi256_pd(self.0)) as u32 }
    }
    #[inline(always)]
    fn packed(self, lanes: u32) -> Self {
        let order = bytemuck::cast(PACKINGS[lanes as usize % 16]);
        // SAFETY: AVX2 is detected.
        Self(unsafe { _mm256_permutevar8x32_epi32(self.0, order) })
    }
}
