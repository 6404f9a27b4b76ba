//! Matrix products, by cuBLAS. Sums are kept in f32.

use std::ffi::c_void;

use candle_core::Result;
use cudarc::cublas::result::{gemm_ex, gemm_strided_batched_ex};
use cudarc::cublas::sys::cublasComputeType_t::CUBLAS_COMPUTE_32F;
use cudarc::cublas::sys::cublasGemmAlgo_t::CUBLAS_GEMM_DFALT;
use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::sys::cudaDataType_t::{CUDA_R_16BF, CUDA_R_32F};

use super::Matrix;
use super::advice::Advised;
use super::card::Worker;
use crate::model::kernels::Precision;

/// `out = left * right`. Gaps between rows are multiplied too, which keeps the shapes aligned.
pub struct Product {
    matrices: [Matrix; 3],
    transposed: [bool; 2],
    scale: f32,
    /// The share of `out` that is added.
    kept: f32,
    count: usize,
}

impl Product {
    pub fn new(left: &Matrix, right: &Matrix, out: &Matrix) -> Self {
        let matrices = [left, right, out].map(Matrix::widened);
        Self { matrices, transposed: [false; 2], scale: 1.0, kept: 0.0, count: 1 }
    }

    pub fn left_transposed(self) -> Self {
        Self { transposed: [true, false], ..self }
    }

    pub fn right_transposed(self) -> Self {
        Self { transposed: [false, true], ..self }
    }

    /// `out += scale * left * right`
    pub fn added(self, scale: f32) -> Self {
        Self { scale, kept: 1.0, ..self }
    }

    /// Each of the three is so many matrices, one below the other.
    pub fn batched(self, count: usize) -> Self {
        Self { count, ..self }
    }

    /// cuBLAS stores by columns, so it is asked for the transposed product, with the sides swapped.
    pub(super) fn run(&self, worker: &mut Worker) -> Result<()> {
        let ([left, right, out], count) = (&self.matrices, self.count);
        let shape = |matrix: &Matrix, is_transposed| match is_transposed {
            true => [matrix.columns, matrix.rows / count],
            false => [matrix.rows / count, matrix.columns],
        };
        let ([n, k], [depth, m]) =
            (shape(left, self.transposed[0]), shape(right, self.transposed[1]));
        assert!(k == depth && [n, m] == shape(out, false), "the shapes of a product fit");
        let described = |matrix: &Matrix| -> Result<_> {
            let kind = if matrix.precision == Precision::Bf16 { CUDA_R_16BF } else { CUDA_R_32F };
            let address = matrix.buffer.address(&worker.stream)? as *mut c_void;
            Ok((address, kind, matrix.stride as i32, (matrix.length() / count) as i64))
        };
        let (a, b, c) = (described(right)?, described(left)?, described(out)?);
        let [op_b, op_a] = self.transposed.map(|is| if is { CUBLAS_OP_T } else { CUBLAS_OP_N });
        let (handle, [m, n, k]) = (*worker.blas.handle(), [m, n, k].map(|it| it as i32));
        let [alpha, beta] = [&self.scale, &self.kept].map(|it| std::ptr::from_ref(it).cast());
        let (sums, method) = (CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DFALT);
        // SAFETY: the scalars are f32, as the type of the sums asks, and are read before the call
        // returns. The matrices are on the card, with the shapes checked above.
        #[rustfmt::skip]
        let done = unsafe {
            match count {
                1 => gemm_ex(
                    handle, op_a, op_b, m, n, k, alpha, a.0, a.1, a.2, b.0, b.1, b.2,
                    beta, c.0, c.1, c.2, sums, method,
                ),
                _ => gemm_strided_batched_ex(
                    handle, op_a, op_b, m, n, k, alpha, a.0, a.1, a.2, a.3, b.0, b.1, b.2, b.3,
                    beta, c.0, c.1, c.2, c.3, count as i32, sums, method,
                ),
            }
        };
        done.advised()
    }
}
