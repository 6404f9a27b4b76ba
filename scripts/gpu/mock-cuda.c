// Stands in for NVIDIA's driver, cuBLAS and cuRAND. It computes nothing, and all that is read back is
// zero. But candle's CUDA code runs, with its checks of layouts and types; a kernel must exist in its
// PTX; and what a card would be sent is counted, and each library adds a line to the file
// MOCK_CUDA_COUNTS. MOCK_CUDA_ERROR is an error to give when a module is loaded.
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_long kernels, products, unaligned, copies, held, peak;

#define SUCCEEDS(name) int name() { return 0; }
#define GIVES_HANDLE(name) int name(void **handle) { *handle = &kernels; return 0; }
#define COUNTS(name, counter) int name() { counter++; return 0; }

SUCCEEDS(cuInit) SUCCEEDS(cuCtxDestroy_v2) SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord)
SUCCEEDS(cuModuleUnload) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cublasDestroy_v2) SUCCEEDS(cublasSetStream_v2)
SUCCEEDS(curandDestroyGenerator) SUCCEEDS(curandSetPseudoRandomGeneratorSeed) SUCCEEDS(curandSetStream)
GIVES_HANDLE(cuCtxGetCurrent) GIVES_HANDLE(cuDevicePrimaryCtxRetain) GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cuModuleLoad) GIVES_HANDLE(cublasCreate_v2) GIVES_HANDLE(curandCreateGenerator)
COUNTS(cuLaunchKernel, kernels) COUNTS(cuMemsetD8Async, kernels) COUNTS(cuMemcpyDtoDAsync_v2, kernels)
COUNTS(cuMemcpyHtoDAsync_v2, copies) COUNTS(cuMemcpyPeerAsync, copies)
COUNTS(cublasDgemmStridedBatched, products)

int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetAttribute(int *value) { *value = 8; return 0; }
int cuStreamIsCapturing(void *stream, int *status) { *status = 0; return 0; }
int cuGetErrorString(int error, const char **text) { *text = "from the mock driver"; return 0; }

// An address is never read, so it can be the size, shifted past any offset.
int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
    long now = held += bytes;
    if (now > peak) peak = now;
    *address = (uint64_t)bytes << 24;
    return 0;
}
int cuMemFree_v2(uint64_t address) { held -= address >> 24; return 0; }
int cuMemAllocAsync(uint64_t *address, size_t bytes) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeAsync(uint64_t address) { return cuMemFree_v2(address); }
int cuMemcpyDtoHAsync_v2(void *host, uint64_t address, size_t bytes) { memset(host, 0, bytes); return 0; }

int cuModuleLoadData(char **module, const char *ptx) {
    *module = strdup(ptx);
    return getenv("MOCK_CUDA_ERROR") ? atoi(getenv("MOCK_CUDA_ERROR")) : 0;
}

int cuModuleGetFunction(const char **function, const char *module, const char *name) {
    enum { NOT_FOUND = 500 };
    char entry[256];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    return (*function = strstr(module, entry)) ? 0 : NOT_FOUND;
}

int cublasGemmStridedBatchedEx(void *handle, int flip_a, int flip_b, int m, int n, int k, void *alpha,
                               void *a, int type, int lda, long stride_a, void *b, int type_b, int ldb,
                               long stride_b, void *beta, void *c, int type_c, int ldc) {
    enum { BF16 = 14 };
    products++;
    unaligned += type == BF16 && m >= 8 && n >= 8 && k >= 8 && (lda | ldb | ldc) % 8;
    return 0;
}

__attribute__((destructor)) static void report(void) {
    FILE *file = getenv("MOCK_CUDA_COUNTS") ? fopen(getenv("MOCK_CUDA_COUNTS"), "a") : NULL;
    if (file) {
        fprintf(file, "%ld %ld %ld %ld\n", kernels + products, unaligned, (long)copies, peak >> 20);
        fclose(file);
    }
}
