#include "core/plan/planner.h"
#include "proto/data.h"
#include "proto/digest.h"
#include "proto/map_file.h"
#include "proto/records.h"
#include "tests/support.h"

namespace bezmap {
namespace {

TEST(MapFileTest, RefusesEveryDamagedByteAndNewerFormats) {
  v1::MapFile file;
  *file.mutable_spec() = CustomSession(2, 1);
  file.mutable_map()->add_control_points(0.1 + 1e-12);
  const std::string content = EncodeMapFile(file);
  EXPECT_EQ(DecodeMapFile(content)->map().control_points(0), 0.1 + 1e-12);
  for (size_t i = 0; i < content.size(); ++i) {
    std::string damaged = content;
    ++damaged[i];
    EXPECT_FALSE(DecodeMapFile(damaged).ok()) << i;
    EXPECT_FALSE(DecodeMapFile(content.substr(0, i)).ok()) << i;
  }
  std::string newer = content;
  newer[8] = 9;
  EXPECT_THAT(DecodeMapFile(newer), FailsWith("format version 9"));
  EXPECT_THAT(DecodeMapFile("a,b\n1,2\n"), FailsWith("not a bezmap map file"));
}

TEST(MapFileTest, RefusesAMapThatDoesNotFitItsProblem) {
  v1::Map map;
  map.set_degree(1);
  map.add_cell_errors(0);
  map.add_control_points(1);
  EXPECT_THAT(FromProto(map, ParseSpec(CustomSession(2, 1))->problem),
              FailsWith("do not fit"));
}

TEST(MapFileTest, EntryCodesAreZigzagVarintsAndMustAllBeThere) {
  const auto problem = MakeBuiltin(PlantedData(20, 3, 0), "lasso").spec.problem;
  v1::Map message;
  *message.mutable_chart() = ToProto(ChooseChart(*problem));
  message.mutable_mesh();
  message.set_degree(2);
  message.set_has_intercept(true);
  message.set_has_objectives(true);
  message.add_cell_errors(0);
  message.mutable_control_points()->Resize(3 * 3, 0);
  message.set_kept_bits(1);
  // With one bit, 1 is the 2,046th number after zero. The ends are (1, -1, 0)
  // and (1, 0, 0), and the middle is (+1, -1, 0) steps from their mean.
  const std::string codes("\xFC\x1F\xFB\x1F\0\xFC\x1F\0\0\2\1\0", 12);
  message.set_entry_codes(codes);
  const auto map = FromProto(message, problem);
  ASSERT_THAT(map, IsOk());
  EXPECT_EQ((*map)->packed.Row(2), Eigen::Vector3d(1.5, -0.75, 0));
  EXPECT_EQ(ToProto(**map).entry_codes(), codes);

  const std::string infinite = "\xFC\x3F" + codes.substr(2);
  for (const std::string& wrong :
       {codes.substr(0, 11), codes + '\0', infinite}) {
    message.set_entry_codes(wrong);
    EXPECT_THAT(FromProto(message, problem), FailsWith("do not fit"));
  }
}

TEST(DataTest, RoundTripsAndIsNamedByItsBytes) {
  const Dataset data = PlantedData(17, 4, 1);
  const std::string content = EncodeData(data);
  EXPECT_EQ(ColumnsOf(*DecodeData(content)), ColumnsOf(data));
  EXPECT_EQ(DecodeData(content)->folds, data.folds);
  EXPECT_EQ(DataVersion(data), HexSha256({content}));
  EXPECT_THAT(DecodeData(content.substr(0, 100)),
              FailsWith("not 17 rows of 4"));
  EXPECT_THAT(HexSha256({"a", "bc"}), testing::StartsWith("ba7816bf8f01cfea"));
}

// A field that a record forgot would make the two runs part ways.
TEST(RecordsTest, ARunRestoredAtEveryRoundEqualsAnUnbrokenOne) {
  const Builtin builtin = MakeBuiltin(PlantedData(40, 8, 2));
  const auto run = [&](bool restore) {
    const Planner planner(builtin.spec.problem, builtin.spec.settings);
    Progress progress{planner.Start()};
    Samples samples;
    while (progress.plan.phase != Phase::kFinished) {
      if (restore)
        progress.plan =
            FromRecord(ToRecord(progress.plan), *builtin.spec.problem).value();
      if (restore && progress.map) {
        progress.map =
            FromProto(ToProto(*progress.map), builtin.spec.problem).value();
      }
      for (const Task& task : progress.plan.tasks) {
        const Sample sample = builtin.regression->Solve(task, {}).value();
        samples.push_back(std::make_shared<Sample>(
            restore ? FromRecord(ToRecord(sample, "")) : sample));
      }
      progress = planner.Advance(progress.plan, progress.map, samples).value();
    }
    return ToProto(*progress.map).DebugString() +
           ToRecord(progress.plan).DebugString();
  };
  EXPECT_EQ(run(true), run(false));
}

TEST(SpecTest, NamesTheFieldThatIsWrong) {
  const auto broken = [](auto change) {
    v1::SessionSpec spec = CustomSession(3, 2);
    change(spec);
    return ParseSpec(spec);
  };
  EXPECT_THAT(ParseSpec({}), FailsWith("builtin or a custom"));
  EXPECT_THAT(ParseSpec(CustomSession(1, 1)), FailsWith("2 to 64 objectives"));
  EXPECT_THAT(ParseSpec(CustomSession(2, 0)), FailsWith("outputs"));
  EXPECT_THAT(broken([](auto& s) { s.set_tolerance(kUndefined); }),
              FailsWith("tolerance is nan"));
  EXPECT_THAT(broken([](auto& s) { s.set_max_samples(0); }),
              FailsWith("max_samples is 0"));
  EXPECT_THAT(broken([](auto& s) { s.set_alpha(0.5); }),
              FailsWith("two penalties"));
  EXPECT_THAT(broken([](auto& s) { s.mutable_custom()->add_outputs("x0"); }),
              FailsWith("'x0' appears twice"));
  EXPECT_THAT(broken([](auto& s) {
                s.mutable_custom()->mutable_penalties()->add_terms();
              }),
              FailsWith("kind must be one of KIND_L1"));
}

}  // namespace

}  // namespace bezmap
