#include "server/store/shelf.h"

#include <unistd.h>

#include <filesystem>
#include <span>
#include <stdexcept>
#include <utility>

namespace bezmap {
namespace {

absl::string_view BytesOf(const Vector& vector) {
  return {reinterpret_cast<const char*>(vector.data()),
          vector.size() * sizeof(double)};
}

// A solution of `size` entries at `offset`, and then its gradient.
class SpooledVectors final : public ShelvedVectors {
 public:
  SpooledVectors(std::shared_ptr<const Spool> spool, int64_t offset, Index size)
      : spool_(std::move(spool)), offset_(offset), size_(size) {}

  Vector ReadSolution() const override { return ReadAt(offset_); }
  Vector ReadGradient() const override {
    return ReadAt(offset_ + size_ * int64_t{sizeof(double)});
  }

 private:
  Vector ReadAt(int64_t offset) const {
    Vector vector(size_);
    if (!spool_->ReadInto(
            offset, std::as_writable_bytes(std::span(vector.data(), size_))))
      throw std::runtime_error(
          "a sample cannot be read back from its temporary file");
    return vector;
  }

  std::shared_ptr<const Spool> spool_;
  int64_t offset_;
  Index size_;
};

// Null if the temporary folder cannot be written in.
std::shared_ptr<Spool> CreateTemporary() {
  std::error_code error;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path(error);
  if (error) return nullptr;
  absl::StatusOr<Spool> spool = Spool::Create(folder);
  return spool.ok() ? std::make_shared<Spool>(*std::move(spool)) : nullptr;
}

}  // namespace

std::shared_ptr<const Sample> Shelf::Put(std::shared_ptr<const Sample> sample) {
  const absl::string_view solution = BytesOf(sample->solution);
  const absl::string_view gradient = BytesOf(sample->gradient);
  bytes_ += std::ssize(solution) + std::ssize(gradient);
  if (bytes_ <= kBytesInMemory) return sample;
  if (owner_ != getpid()) {
    owner_ = getpid();
    spool_ = CreateTemporary();
  }
  if (!spool_) return sample;
  const int64_t offset = spool_->size();
  if (!spool_->Append(solution).ok() || !spool_->Append(gradient).ok()) {
    spool_ = nullptr;
    return sample;
  }
  auto light = std::make_shared<Sample>(*sample);
  light->solution.resize(0);
  light->gradient.resize(0);
  light->shelved =
      std::make_shared<SpooledVectors>(spool_, offset, sample->solution.size());
  return light;
}

}  // namespace bezmap
