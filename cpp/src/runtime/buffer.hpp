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

constexpr std::size_t kHugePage = std::size_t{1} << 21;

// Faulting in small pages takes longer than filling them.
inline void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes, MADV_HUGEPAGE);
  }
#endif
}

// A matrix of zeros that may be large enough for that to matter.
inline Matrix<double> large_matrix(Index rows, Index cols) {
  Matrix<double> matrix(0, cols);
  matrix.values.reserve(rows * cols);
  ask_for_huge_pages(matrix.values.data(), rows * cols * sizeof(double));
  matrix.values.resize(rows * cols);
  matrix.rows = rows;
  return matrix;
}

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
    ask_for_huge_pages(data_, bytes);
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  T& operator[](Index i) { return data_[i]; }
  const T& operator[](Index i) const { return data_[i]; }

 private:
  static constexpr std::size_t kCacheLine = 64;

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
