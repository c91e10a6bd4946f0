#ifndef BEZMAP_SERVER_STORE_H_
#define BEZMAP_SERVER_STORE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/map.pb.h"
#include "bezmap/v1/records.pb.h"
#include "core/map/map.h"
#include "proto/api.h"

namespace bezmap {

struct StoredSession {
  std::string name;
  std::string uid;
  v1::SessionSpec spec;
  v1::StateRecord state;
  std::optional<v1::Map> map;
  std::vector<v1::SampleRecord> samples;
};

// What happens to one session in one step.
struct Change {
  std::vector<v1::SampleRecord> added_samples;
  std::optional<std::string> deleted_sample;
  std::optional<v1::StateRecord> state;
  std::optional<const Map*> map;  // Null removes the map.
};

// Where sessions last. Each write happens whole or not at all, and is durable
// once it returns. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  virtual absl::StatusOr<std::vector<std::string>> ListUids() = 0;
  virtual absl::StatusOr<StoredSession> Load(const std::string& uid) = 0;

  // Adds a session with no map or samples. FailedPrecondition if it needs data
  // that is not stored.
  virtual absl::Status Create(const StoredSession& session) = 0;
  // NotFound if the session is gone.
  virtual absl::Status Commit(const std::string& uid, const Change& change) = 0;
  // Also deletes the session's data, unless another session needs it.
  virtual absl::Status Delete(const std::string& uid) = 0;

  virtual absl::Status PutData(const std::string& version,
                               absl::string_view content) = 0;
  virtual absl::Status ReadData(const std::string& version,
                                const Sink<v1::Chunk>& sink) = 0;
};

// Keeps nothing, for a session that ends with its process.
class NoStore : public Store {
 public:
  absl::StatusOr<std::vector<std::string>> ListUids() override {
    return std::vector<std::string>();
  }
  absl::StatusOr<StoredSession> Load(const std::string& /*uid*/) override {
    return Missing();
  }
  absl::Status Create(const StoredSession& /*session*/) override { return {}; }
  absl::Status Commit(const std::string& /*uid*/,
                      const Change& /*change*/) override {
    return {};
  }
  absl::Status Delete(const std::string& /*uid*/) override { return {}; }
  absl::Status PutData(const std::string& /*version*/,
                       absl::string_view /*content*/) override {
    return Missing();
  }
  absl::Status ReadData(const std::string& /*version*/,
                        const Sink<v1::Chunk>& /*sink*/) override {
    return Missing();
  }

 private:
  static absl::Status Missing() {
    return absl::FailedPreconditionError("this service has no store");
  }
};

}  // namespace bezmap

#endif  // BEZMAP_SERVER_STORE_H_
