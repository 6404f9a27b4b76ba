// The one module that `build.rs` compiles. No kernel's result depends on the order of its threads.
#include "attention.cuh"
#include "dense.cuh"
#include "embed.cuh"
#include "loss.cuh"
#include "optimizer.cuh"
#include "shortlist.cuh"
#include "sort.cuh"
