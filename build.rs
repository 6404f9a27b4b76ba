//! With the feature `cuda`, compiles the kernels to PTX, which the driver fits to the card at hand.

use std::path::PathBuf;
use std::process::{Command, exit};
use std::{env, fs};

const SOURCES: &str = "src/model/kernels/cuda/device";
/// The first compute capability with warp matching, and the first with tensor cores for bf16.
const VOLTA: u32 = 70;
const AMPERE: u32 = 80;

fn nvcc(arguments: &[&str]) -> String {
    let roots = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os);
    let installed =
        roots.chain(["/usr/local/cuda".into()]).map(|it| PathBuf::from(it).join("bin/nvcc"));
    let mut places =
        env::var_os("NVCC").map(PathBuf::from).into_iter().chain(["nvcc".into()]).chain(installed);
    let Some(output) = places.find_map(|nvcc| Command::new(nvcc).args(arguments).output().ok())
    else {
        eprintln!(
            "the feature cuda needs the CUDA toolkit's nvcc; put it on PATH, or name it in NVCC"
        );
        exit(1)
    };
    if !output.status.success() {
        eprintln!("nvcc failed:\n{}", String::from_utf8_lossy(&output.stderr));
        exit(1)
    }
    String::from_utf8_lossy(&output.stdout).into()
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut capabilities = vec![];
    if env::var_os("CARGO_FEATURE_CUDA").is_some() {
        println!("cargo::rerun-if-env-changed=NVCC");
        let known = nvcc(&["--list-gpu-arch"]);
        let known = known.lines().filter_map(|it| it.trim().strip_prefix("compute_")?.parse().ok());
        capabilities.push(AMPERE);
        capabilities.extend(known.filter(|it| (VOLTA..AMPERE).contains(it)).min());
    }
    let mut modules = String::new();
    for capability in capabilities {
        let ptx = out.join(format!("{capability}.ptx")).display().to_string();
        let (target, source) = (format!("-arch=compute_{capability}"), format!("{SOURCES}/all.cu"));
        nvcc(&["--ptx", "-std=c++17", "-O3", &target, &source, "-o", &ptx]);
        modules += &format!("({capability}, include_str!({ptx:?})), ");
    }
    fs::write(out.join("modules.rs"), format!("&[{modules}]"))
}
