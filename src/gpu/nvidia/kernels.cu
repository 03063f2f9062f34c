// After a change here, run scripts/make-ptx. One PTX serves every card from Kepler on, so the
// kernels use only loads, stores, arithmetic, barriers and one atomic addition.

#include "kernel_sizes.hpp"

#ifdef __CUDA__  // Not so in the stand-in driver, which runs this file on the CPU.
// Stands in for the toolkit's headers, so that making the PTX needs no toolkit.
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#endif

using provision::verify::k_block_size;
using provision::verify::k_pattern_step;
using provision::verify::k_quads_per_thread;
using provision::verify::k_tile_size;

using Quad = unsigned __attribute__((vector_size(16)));

namespace {

// Zero outside the matrix.
__device__ float element(const float* matrix, unsigned rows, unsigned columns, unsigned row,
                         unsigned column) {
  return row < rows && column < columns ? matrix[row * columns + column] : 0;
}

// Neighbouring threads take neighbouring quads.
__device__ unsigned quad_index(unsigned turn) {
  return (blockIdx.x * k_quads_per_thread + turn) * k_block_size + threadIdx.x;
}

__device__ Quad pattern_at(unsigned index, unsigned seed, unsigned flip) {
  const unsigned word = (index * k_pattern_step + seed) ^ flip;
  return Quad{word, ~word, word ^ 0xaaaaaaaaU, word ^ 0x0f0f0f0fU};
}

}  // namespace

extern "C" __global__ void provision_add(const float* a, const float* b, float* out,
                                         unsigned count) {
  const unsigned i = blockIdx.x * k_block_size + threadIdx.x;
  if (i < count) {
    out[i] = a[i] + b[i];
  }
}

// out (rows x columns) = a (rows x depth) times b (depth x columns), all stored row by row.
extern "C" __global__ void provision_multiply(const float* a, const float* b, float* out,
                                              unsigned rows, unsigned columns, unsigned depth) {
  constexpr unsigned k_slice = 8;  // Of `depth`, held in shared memory at a time.
  constexpr unsigned k_side = 16;  // Threads along each side of the tile.
  constexpr unsigned k_share = k_tile_size / k_side;
  // The padding keeps the turned stores of `a` in different banks.
  alignas(16) __shared__ float a_slice[k_slice][k_tile_size + 4];
  alignas(16) __shared__ float b_slice[k_slice][k_tile_size];

  const unsigned tiles_across = (columns + k_tile_size - 1) / k_tile_size;
  const unsigned top = blockIdx.x / tiles_across * k_tile_size;
  const unsigned left = blockIdx.x % tiles_across * k_tile_size;
  // A thread makes runs of four, so that it can load each run at once.
  const auto spot = [](unsigned thread, unsigned i) {
    return i / 4 * 4 * k_side + thread * 4 + i % 4;
  };
  const unsigned y = threadIdx.x / k_side;
  const unsigned x = threadIdx.x % k_side;
  float sums[k_share][k_share] = {};

  for (unsigned start = 0; start < depth; start += k_slice) {
#pragma unroll
    for (unsigned part = 0; part < k_slice * k_tile_size / k_block_size; ++part) {
      const unsigned i = part * k_block_size + threadIdx.x;
      a_slice[i % k_slice][i / k_slice] =
          element(a, rows, depth, top + i / k_slice, start + i % k_slice);
      b_slice[i / k_tile_size][i % k_tile_size] =
          element(b, depth, columns, start + i / k_tile_size, left + i % k_tile_size);
    }
    __syncthreads();
#pragma unroll 2
    for (unsigned k = 0; k < k_slice; ++k) {
#pragma unroll
      for (unsigned i = 0; i < k_share; ++i) {
#pragma unroll
        for (unsigned j = 0; j < k_share; ++j) {
          sums[i][j] += a_slice[k][spot(y, i)] * b_slice[k][spot(x, j)];
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned i = 0; i < k_share; ++i) {
#pragma unroll
    for (unsigned j = 0; j < k_share; ++j) {
      if (top + spot(y, i) < rows && left + spot(x, j) < columns) {
        out[(top + spot(y, i)) * columns + left + spot(x, j)] = sums[i][j];
      }
    }
  }
}

// Leaves a sum for each block. Sums wrap around.
extern "C" __global__ void provision_reduce(const unsigned* in, unsigned* out, unsigned count) {
  __shared__ unsigned sums[k_block_size];
  unsigned sum = 0;
  for (unsigned i = blockIdx.x * k_block_size + threadIdx.x; i < count;
       i += gridDim.x * k_block_size) {
    sum += in[i];
  }
  sums[threadIdx.x] = sum;
  for (unsigned half = k_block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = sums[0];
  }
}

extern "C" __global__ void provision_fill(Quad* memory, unsigned seed, unsigned flip) {
  for (unsigned turn = 0; turn < k_quads_per_thread; ++turn) {
    memory[quad_index(turn)] = pattern_at(quad_index(turn), seed, flip);
  }
}

// Adds the number of quads that differ from the pattern to faults[0], and leaves the index of one
// in faults[1].
extern "C" __global__ void provision_inspect(const Quad* memory, unsigned seed, unsigned flip,
                                             unsigned* faults) {
  Quad differences[k_quads_per_thread];  // All loads are under way before the first is judged.
  for (unsigned turn = 0; turn < k_quads_per_thread; ++turn) {
    differences[turn] = memory[quad_index(turn)] ^ pattern_at(quad_index(turn), seed, flip);
  }
  for (unsigned turn = 0; turn < k_quads_per_thread; ++turn) {
    const Quad difference = differences[turn];
    if ((difference[0] | difference[1] | difference[2] | difference[3]) != 0) {
      __atomic_fetch_add(faults, 1, __ATOMIC_RELAXED);
      faults[1] = quad_index(turn);
    }
  }
}
