//! Intel's matrix unit. Rust has no stable intrinsics for it, so this is assembly.

use std::arch::asm;
use std::arch::x86_64::__cpuid_count;

use super::bf16::Tile;

/// Only on Linux, where a process must ask before it may use the tiles.
pub fn is_usable() -> bool {
    const BF16_AND_TILES: u32 = 1 << 22 | 1 << 24;
    #[cfg(target_os = "linux")]
    let is_allowed = || {
        const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
        const XFEATURE_XTILEDATA: libc::c_long = 18;
        // SAFETY: the call takes no pointer, and changes only which registers the kernel saves.
        unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) == 0 }
    };
    #[cfg(not(target_os = "linux"))]
    let is_allowed = || false;
    __cpuid_count(7, 0).edx & BF16_AND_TILES == BF16_AND_TILES && is_allowed()
}

/// While it lives, this thread has eight tiles of 16 rows of 64 bytes.
pub struct Tiles(std::marker::PhantomData<*const ()>);

impl Tiles {
    /// # Safety
    /// [`is_usable`] must hold, and the thread must have no other.
    pub unsafe fn new() -> Self {
        const CONFIG: [u8; 64] = {
            let (mut config, mut tile) = ([0; 64], 0);
            config[0] = 1;
            while tile < 8 {
                (config[16 + 2 * tile], config[48 + tile]) = (64, 16);
                tile += 1;
            }
            config
        };
        // SAFETY: the unit is usable, and the instruction reads these 64 bytes.
        unsafe { asm!("ldtilecfg [{}]", in(reg) &CONFIG, options(nostack, readonly)) };
        Self(std::marker::PhantomData)
    }

    /// Writes or adds a block of 32 by 32, whose rows are `step` apart.
    #[inline(always)]
    pub fn block(
        &self,
        out: &mut [f32],
        step: usize,
        adds: bool,
        left: &[[Tile; 2]],
        right: &[[Tile; 2]],
    ) {
        assert!(!left.is_empty() && left.len() == right.len() && out.len() >= 31 * step + 32);
        let upper = out.as_mut_ptr();
        // SAFETY: the tiles are configured. The assertion covers the 32 rows of 128 bytes that are
        // read and written, and the loop reads each pair of tiles of `left` and `right` once.
        unsafe {
            asm!(
                "test {adds:e}, {adds:e}",
                "jz 2f",
                "tileloadd tmm0, [{upper} + {step}]",
                "tileloadd tmm1, [{upper} + {step} + 64]",
                "tileloadd tmm2, [{lower} + {step}]",
                "tileloadd tmm3, [{lower} + {step} + 64]",
                "jmp 3f",
                "2:",
                "tilezero tmm0",
                "tilezero tmm1",
                "tilezero tmm2",
                "tilezero tmm3",
                "3:",
                "tileloadd tmm4, [{left} + {row}]",
                "tileloadd tmm6, [{right} + {row}]",
                "tdpbf16ps tmm0, tmm4, tmm6",
                "tileloadd tmm7, [{right} + {row} + 1024]",
                "tdpbf16ps tmm1, tmm4, tmm7",
                "tileloadd tmm5, [{left} + {row} + 1024]",
                "tdpbf16ps tmm2, tmm5, tmm6",
                "tdpbf16ps tmm3, tmm5, tmm7",
                "add {left}, 2048",
                "add {right}, 2048",
                "dec {count}",
                "jnz 3b",
                "tilestored [{upper} + {step}], tmm0",
                "tilestored [{upper} + {step} + 64], tmm1",
                "tilestored [{lower} + {step}], tmm2",
                "tilestored [{lower} + {step} + 64], tmm3",
                adds = in(reg) u32::from(adds),
                upper = in(reg) upper,
                lower = in(reg) upper.add(16 * step),
                step = in(reg) 4 * step,
                row = in(reg) 64usize,
                left = inout(reg) left.as_ptr() => _,
                right = inout(reg) right.as_ptr() => _,
                count = inout(reg) left.len() => _,
                out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _,
                out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
                options(nostack),
            );
        }
    }
}

impl Drop for Tiles {
    /// Otherwise the kernel would save 8 KB more at each switch of threads.
    fn drop(&mut self) {
        // SAFETY: the unit is usable, and nothing is kept in the tiles.
        unsafe { asm!("tilerelease", options(nostack, nomem)) };
    }
}
