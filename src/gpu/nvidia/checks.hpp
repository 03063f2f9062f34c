#pragma once

#include "gpu/nvidia/card.hpp"

// These checks run in the child process. Each throws an Error if it fails.
namespace provision::verify {

Pass describe_device(const Driver& driver, int number);
// Returns the card's row of the peer-to-peer matrix.
Pass describe_peers(const Driver& driver, int number, int count);

Pass check_addition(const Card& card, Depth depth);
Pass check_small_product(const Card& card, Depth depth);
Pass check_large_product(const Card& card, Depth depth);
Pass check_reduction(const Card& card, Depth depth);
Pass check_memory(const Card& card, Depth depth);
Pass check_host_copies(const Card& card, Depth depth);
Pass check_peer_copies(const Card& from, const std::vector<Card>& all, Depth depth);

Pass check_cublas(const Card& card, const std::string& library, Reporter& reporter);
Pass check_cudnn(const Card& card, const std::string& library, Reporter& reporter);

// Returns the rate in thousands of millions a second, to about three digits.
double giga_rate(double amount, double seconds);

}  // namespace provision::verify
