#pragma once

#include <cstdint>
#include <functional>

namespace agribot_controllers
{

struct Allocations
{
  /// With a frame of ONNX Runtime on the stack.
  std::uint64_t onnxruntime = 0;
  std::uint64_t other = 0;
};

/// Adds the heap allocations that `work` makes on this thread to `count`. It is slow.
void count_allocations(Allocations & count, const std::function<void()> & work);

}  // namespace agribot_controllers
