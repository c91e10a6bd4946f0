// A killed process leaves its writes with the kernel. A power cut does not.
#include <sqlite3.h>

#include <map>

#include "core/base/mutex.h"
#include "tests/server/calls/service_fixture.h"

namespace bezmap {
namespace {

// SQLite's own file system, which also notes what each file held at its last
// sync.
class SyncRecorder {
 public:
  using Files = std::map<std::string, std::string>;

  // It is the default from then on, so it lives as long as the process.
  static SyncRecorder& Get() {
    static auto* const kRecorder = new SyncRecorder();
    return *kRecorder;
  }

  Files synced() {
    const MutexLock lock(mutex_);
    return synced_;
  }
  void set_synced(Files files) {
    const MutexLock lock(mutex_);
    synced_ = std::move(files);
  }

 private:
  struct OpenFile {
    std::string path;
    const sqlite3_io_methods* real;
    sqlite3_io_methods methods;
  };

  SyncRecorder() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
    vfs_.zName = "sync-recorder";
    vfs_.xOpen = Open;
    vfs_.xDelete = Delete;
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }

  static int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file,
                  int flags, int* out_flags) {
    SyncRecorder& self = Get();
    const int result =
        self.real_->xOpen(self.real_, path, file, flags, out_flags);
    if (result != SQLITE_OK || path == nullptr) return result;
    const MutexLock lock(self.mutex_);
    OpenFile& open = self.open_[file];
    open = {path, file->pMethods, *file->pMethods};
    open.methods.xSync = Sync;
    file->pMethods = &open.methods;
    return result;
  }

  static int Delete(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
    SyncRecorder& self = Get();
    const MutexLock lock(self.mutex_);
    self.synced_.erase(path);
    return self.real_->xDelete(self.real_, path, sync_folder);
  }

  static int Sync(sqlite3_file* file, int flags) {
    SyncRecorder& self = Get();
    const MutexLock lock(self.mutex_);
    const OpenFile& open = self.open_[file];
    sqlite3_int64 size = 0;
    EXPECT_EQ(open.real->xFileSize(file, &size), SQLITE_OK);
    std::string& content = self.synced_[open.path];
    content.resize(size);
    if (size > 0) {
      EXPECT_EQ(
          open.real->xRead(file, content.data(), static_cast<int>(size), 0),
          SQLITE_OK);
    }
    return open.real->xSync(file, flags);
  }

  sqlite3_vfs* const real_;
  sqlite3_vfs vfs_;
  Mutex mutex_;
  std::map<sqlite3_file*, OpenFile> open_ ABSL_GUARDED_BY(mutex_);
  Files synced_ ABSL_GUARDED_BY(mutex_);
};

class PowerCutServiceTest : public ServiceTest {
 protected:
  PowerCutServiceTest() { SyncRecorder::Get().set_synced({}); }

  // Restarts with only what had been synced.
  void CutPower() {
    const SyncRecorder::Files synced = SyncRecorder::Get().synced();
    replicas_.clear();
    for (const char* suffix : {"", "-wal", "-shm"})
      std::filesystem::remove(address_ + suffix);
    for (const auto& [path, content] : synced)
      std::ofstream(path, std::ios::binary) << content;
    SyncRecorder::Get().set_synced(synced);
    Restart();
  }
};

TEST_P(PowerCutServiceTest, KeepsAllThatWasAcknowledged) {
  CutPower();
  const v1::Task task = Lease("w", 1).tasks(0);
  CutPower();
  // Leases are not synced, which shows that the cut does lose writes.
  ASSERT_EQ(Lease("other", 1).tasks(0).id(), task.id());

  ASSERT_THAT(Submit({Solve(task)}), IsOk());
  CutPower();
  EXPECT_EQ(Submit({Solve(task)})->duplicates(), 1);

  ASSERT_THAT(Update("paused: true"), IsOk());
  CutPower();
  EXPECT_TRUE(service().FindSession("s")->paused());
  ASSERT_THAT(Update("paused: false"), IsOk());

  WorkToEnd();
  const v1::SessionStatus finished = Status();
  CutPower();
  EXPECT_EQ(Status().samples(), finished.samples());
  EXPECT_EQ(Query(probe_)->map_version(), finished.map_version());

  ASSERT_THAT(Point("s"), IsOk());
  CutPower();
  EXPECT_THAT(service().FindSession("live"), IsOk());

  ASSERT_THAT(DeleteSample(task.id()), IsOk());
  CutPower();
  EXPECT_EQ(Status().samples(), finished.samples() - 1);
}

INSTANTIATE_TEST_SUITE_P(All, PowerCutServiceTest, testing::Values("sqlite"),
                         NameOfStore);

}  // namespace
}  // namespace bezmap
