#pragma once

#include <exception>
#include <vector>

#include "core/memory.hpp"

namespace gpumr {

/// Serves a C library's few, large allocations from the budget. What it frees is kept for its next stream.
class library_heap {
 public:
  explicit library_heap(memory_budget& memory) : memory_(&memory) {}

  /// Callbacks whose first argument is the heap.
  static void* allocate(void* heap, size_t size) noexcept;
  template <class Size>
  static void* allocate_array(void* heap, Size count, Size size) noexcept {
    return allocate(heap, static_cast<size_t>(count) * static_cast<size_t>(size));
  }
  static void release(void* heap, void* address) noexcept;

  /// Throws what made an allocation fail, since the library could not.
  void rethrow_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct entry {
    memory_block block;
    size_t asked;
    bool in_use;
  };

  memory_budget* memory_;
  std::vector<entry> entries_;
  std::exception_ptr failure_;
};

}  // namespace gpumr
