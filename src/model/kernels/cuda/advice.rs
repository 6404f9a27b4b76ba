//! CUDA's errors as sentences that say what to do.

use candle_core::Error;
use cudarc::cublas::result::CublasError;
use cudarc::cublas::sys::cublasStatus_t as Status;
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult as Code;

const FULL: &str = "the card's memory is full; stop what else runs on it (see nvidia-smi), or train with a smaller --set data.plies_per_batch=N";

pub trait Advised<T> {
    fn advised(self) -> Result<T, Error>;
}

impl<T> Advised<T> for Result<T, DriverError> {
    fn advised(self) -> Result<T, Error> {
        self.map_err(|DriverError(code)| {
            Error::Msg(match code {
                Code::CUDA_ERROR_UNSUPPORTED_PTX_VERSION | Code::CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER => {
                    "the driver is older than the CUDA toolkit of this build; update it, or build with a toolkit no newer than the CUDA version that nvidia-smi shows".into()
                }
                Code::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
                | Code::CUDA_ERROR_STUB_LIBRARY
                | Code::CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
                | Code::CUDA_ERROR_JIT_COMPILER_NOT_FOUND => {
                    "NVIDIA's driver is not installed whole, or its libraries are not those of the running kernel module; see whether nvidia-smi works".into()
                }
                Code::CUDA_ERROR_NO_DEVICE | Code::CUDA_ERROR_INVALID_DEVICE => {
                    "there is no such card; see nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu".into()
                }
                Code::CUDA_ERROR_OUT_OF_MEMORY => FULL.into(),
                _ => format!("the card's driver reports {code:?}"),
            })
        })
    }
}

impl<T> Advised<T> for Result<T, CublasError> {
    fn advised(self) -> Result<T, Error> {
        self.map_err(|CublasError(status)| {
            Error::Msg(match status {
                Status::CUBLAS_STATUS_ALLOC_FAILED => FULL.into(),
                Status::CUBLAS_STATUS_NOT_INITIALIZED => {
                    "cuBLAS does not start; see in nvidia-smi that the card has free memory, and that the driver's CUDA version is no older than cuBLAS's".into()
                }
                _ => format!("cuBLAS reports {status:?}"),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_troubles_get_one_sentence_and_others_their_name() {
        let said = |code| Err::<(), _>(DriverError(code)).advised().unwrap_err().to_string();
        for (code, advice) in [
            (Code::CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "update it"),
            (Code::CUDA_ERROR_NO_DEVICE, "--device cpu"),
            (Code::CUDA_ERROR_STUB_LIBRARY, "nvidia-smi"),
            (Code::CUDA_ERROR_OUT_OF_MEMORY, "plies_per_batch"),
            (Code::CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ] {
            assert!(said(code).contains(advice) && !said(code).contains('\n'), "{}", said(code));
        }
    }
}
