// Working memory that starts on a cache line and is not zeroed.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include "effclust/matrix.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace effclust {

template <class T>
class Buffer {
  static_assert(std::is_trivial_v<T>);

 public:
  Buffer() = default;

  explicit Buffer(Index size) {
    const std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
    const std::size_t alignment = bytes >= 2 * kHugePage ? kHugePage : kCacheLine;
    std::size_t space = bytes + alignment;
    memory_.reset(new std::byte[space]);
    void* start = memory_.get();
    data_ = static_cast<T*>(std::align(alignment, bytes, start, space));
#ifdef __linux__
    // Faulting in small pages takes longer than filling them.
    if (alignment == kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  T& operator[](Index i) { return data_[i]; }
  const T& operator[](Index i) const { return data_[i]; }

 private:
  static constexpr std::size_t kCacheLine = 64;
  static constexpr std::size_t kHugePage = std::size_t{1} << 21;

  std::unique_ptr<std::byte[]> memory_;
  T* data_ = nullptr;
};

// A buffer that is made anew, without its contents, whenever more is asked of it.
template <class T>
class GrowingBuffer {
 public:
  T* room_for(Index size) {
    if (size > size_) {
      buffer_ = Buffer<T>(size);
      size_ = size;
    }
    return buffer_.data();
  }

  [[nodiscard]] const T* data() const { return buffer_.data(); }

 private:
  Buffer<T> buffer_;
  Index size_ = 0;
};

}  // namespace effclust
