#pragma once

// What kernels.cu and those who launch it must agree on.
namespace provision::verify {

constexpr unsigned k_block_size = 256;
// A block of the matrix product makes a square of this side.
constexpr unsigned k_tile_size = 128;
// A thread of the memory test moves this many groups of four words.
constexpr unsigned k_quads_per_thread = 4;
constexpr unsigned k_pattern_step = 2654435761U;  // Odd, so no two quads of a piece are alike.

}  // namespace provision::verify
