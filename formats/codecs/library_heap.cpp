#include "formats/codecs/library_heap.hpp"

namespace gpumr {

void* library_heap::allocate(void* heap, size_t size) noexcept {
  auto& self = *static_cast<library_heap*>(heap);
  for (entry& each : self.entries_) {
    if (each.asked == size && !std::exchange(each.in_use, true)) return each.block.data();
  }
  try {
    std::erase_if(self.entries_, [](const entry& each) { return !each.in_use; });
    self.entries_.push_back({memory_block(*self.memory_, size), size, true});
    return self.entries_.back().block.data();
  } catch (...) {
    self.failure_ = std::current_exception();
    return nullptr;
  }
}

void library_heap::release(void* heap, void* address) noexcept {
  for (entry& each : static_cast<library_heap*>(heap)->entries_) {
    if (each.block.data() == address) each.in_use = false;
  }
}

}  // namespace gpumr
