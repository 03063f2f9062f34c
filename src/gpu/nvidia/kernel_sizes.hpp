#pragma once

// kernels.cu and the code that launches it must agree on these sizes.
namespace provision::verify {

constexpr unsigned k_block_size = 256;
// A block of the matrix product makes a square of this side.
constexpr unsigned k_tile_size = 128;
// A thread of the memory test moves this many groups of four words.
constexpr unsigned k_quads_per_thread = 4;
// It is odd, so no two quads of a piece are alike.
constexpr unsigned k_pattern_step = 2654435761U;

}  // namespace provision::verify
