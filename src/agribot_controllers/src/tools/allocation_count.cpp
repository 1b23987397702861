// Stands in front of glibc's allocator, which operator new uses too.
#include "tools/allocation_count.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace
{

thread_local agribot_controllers::Allocations * counter = nullptr;

bool inside_onnxruntime()
{
  void * frames[128];
  const int depth = backtrace(frames, 128);
  for (int i = 0; i < depth; ++i)
  {
    Dl_info place;
    if (dladdr(frames[i], &place) && std::strstr(place.dli_fname, "libonnxruntime"))
    {
      return true;
    }
  }
  return false;
}

void note()
{
  // Looking at the stack may allocate too.
  if (auto * count = std::exchange(counter, nullptr))
  {
    ++(inside_onnxruntime() ? count->onnxruntime : count->other);
    counter = count;
  }
}

}  // namespace

extern "C"
{
  void * __libc_malloc(std::size_t);
  void * __libc_calloc(std::size_t, std::size_t);
  void * __libc_realloc(void *, std::size_t);
  void * __libc_memalign(std::size_t, std::size_t);

  void * malloc(std::size_t size) noexcept
  {
    note();
    return __libc_malloc(size);
  }

  void * calloc(std::size_t count, std::size_t size) noexcept
  {
    note();
    return __libc_calloc(count, size);
  }

  void * realloc(void * block, std::size_t size) noexcept
  {
    note();
    return __libc_realloc(block, size);
  }

  void * aligned_alloc(std::size_t alignment, std::size_t size) noexcept
  {
    note();
    return __libc_memalign(alignment, size);
  }

  int posix_memalign(void ** block, std::size_t alignment, std::size_t size) noexcept
  {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
  }
}

void agribot_controllers::count_allocations(Allocations & count, const std::function<void()> & work)
{
  counter = &count;
  try
  {
    work();
  }
  catch (...)
  {
    counter = nullptr;
    throw;
  }
  counter = nullptr;
}
