#include "client/training_data.h"
#include "core/base/status.h"
#include "io/csv.h"
#include "io/groups.h"
#include "io/weights.h"
#include "tests/support.h"

namespace bezmap {
namespace {

class ReadersTest : public testing::Test {
 protected:
  struct TrainingData {
    Dataset data;
    std::vector<std::string> features;
  };

  absl::StatusOr<TrainingData> Read(const std::string& content,
                                    const std::string& target = "y",
                                    const ColumnChoices& choices = {}) {
    v1::SessionSpec spec;
    v1::BuiltinProblem& problem = *spec.mutable_builtin();
    problem.set_family(v1::BuiltinProblem::FAMILY_GAUSSIAN);
    problem.mutable_recipe()->set_target(target);
    problem.mutable_recipe()->set_folds(2);
    BEZMAP_ASSIGN_OR_RETURN(
        Dataset data, ReadTrainingData(scratch_.Write(content), choices, spec));
    return TrainingData{std::move(data), ListOf(problem.features())};
  }

  Scratch scratch_;
  Matrix clean_{{1.5, 4}, {-2, 5.25}, {3, 600}};
};

TEST_F(ReadersTest, FilesAsPeopleSaveThemGiveTheCleanResult) {
  for (const char* content : {
           "a,b,y\n1.5,-2,3\n4,5.25,600\n",
           "a;b;y\n1.5;-2;3\n4;5.25;600",
           "a;b;y\n1,5;-2;3\n4;5,25;600\n",
           "a,b,y\n\"1,5\",-2,3\n4,\"5,25\",600\n",
           "a\tb\ty\r\n1.5\t-2\t3\r\n4\t5.25\t600\r\n",
           "a|b|y\r1.5|-2|3\r4|5.25|600\r",
           "# a  b y\n  1.5 -2   3\n4 5.25 600 \n",
           "\xEF\xBB\xBF\"a\",b,y\n\"1.5\",\"-2\",3\n+4,5.25,6E+02\n",
           "\n\n a , b , Y \n\n1.5, -2, 3\n,,\n4 ,5.25,600\n\n",
           "Results, 2026\nsep=;\n;;\na;b;y\n1.5;-2;3\n4;5.25;600\n",
           "Title,,\na,b,y\n1.5,-2,3\n4,5.25,600\n",
           "a,b,y,\n1.5,-2,3,\n4,5.25,600,\n",
           ",a,b,y\n0,1.5,-2,3\n1,4,5.25,600\n",
           "Unnamed: 0,a,b,y\nfirst,1.5,-2,3\nsecond,4,5.25,600\n",
           "a,y,b\n1.5,3,-2\n4,600,5.25\n",
       }) {
    SCOPED_TRACE(content);
    const absl::StatusOr<TrainingData> read = Read(content);
    ASSERT_THAT(read, IsOk());
    ASSERT_THAT(read->features, testing::ElementsAre("a", "b"));
    EXPECT_EQ(ColumnsOf(read->data), clean_);
  }
}

TEST_F(ReadersTest, ColumnsMayHaveNumbersForNamesOrNone) {
  EXPECT_EQ(ColumnsOf(Read("1.5,-2,3\n4,5.25,600\n", "3")->data), clean_);
  EXPECT_EQ(ColumnsOf(Read("0,1,2\n1.5,-2,3\n4,5.25,600\n", "2")->data),
            clean_);
  EXPECT_EQ(ColumnsOf(Read("900,902,y\n1.5,-2,3\n4,5.25,600\n")->data), clean_);
}

TEST_F(ReadersTest, ErrorsGiveThePlaceAndTheCause) {
  for (const auto& [content, cause] :
       std::vector<std::pair<const char*, const char*>>{
           {"a,y\n1,2\n\n3x,4\n",
            "line 4, column 'a': '3x' is not a finite number"},
           {"a,y\n1,2\n3,\n",
            "line 3, column 'y': an empty cell is a missing value"},
           {"a,y\nNA,2\n3,4\n", "line 2, column 'a': 'NA' is a missing value"},
           {"a,y\n1,inf\n3,4\n", "'inf' is not a finite"},
           {"a,y\n1,2\n3,4,5\n6,7\n8,9\n",
            "line 3: the row has 3 cells but the header has 2"},
           {"a,b,y\n1,2,3\n4,5\n6,7,8\n", "line 3: the row has 2 cells"},
           {"a;y\n1,234;2\n3;4\n", "decimal comma or a thousands separator"},
           {"a;y\n1,5;2\n1.234;4\n", "'1,5' has a decimal comma, but line 3"},
           {"a,a,y\n1,2,3\n", "names two columns 'a'"},
           {"a,,y\n1,2,3\n4,5,6\n", "column 2 has no name"},
           {"a,b\n1,2\n", "no column 'y'; its columns are a, b"},
           {"1,2\n3,4\n", "it has no header row"},
           {"a,y\n", "no rows of data"},
           {"", "the file is empty"},
           {"caf\xE9,y\n1,2\n", "line 1, column 1: this is not UTF-8"},
           {"y\n1\n2\n", "no feature column"},
       }) {
    EXPECT_THAT(Read(content), FailsWith(cause)) << content;
  }
}

TEST_F(ReadersTest, TextColumnsBecomeDummies) {
  const auto read = Read(
      "c,b,y\nred,no,1\nBlue,yes,2\ngreen,no,3\nred,no,4\nred,no,5\nred,yes,"
      "6\n");
  ASSERT_THAT(read, IsOk());
  EXPECT_THAT(read->features,
              testing::ElementsAre("c=green", "c=red", "b=yes"));
  EXPECT_EQ(ColumnsOf(read->data), Matrix({{0, 0, 1, 0, 0, 0},
                                           {1, 0, 0, 1, 1, 1},
                                           {0, 1, 0, 0, 0, 1},
                                           {1, 2, 3, 4, 5, 6}}));
  EXPECT_THAT(
      Read("c,z,y\n10,1,1\n9,1,2\n9.0,1,3\n3+,1,4\n", "y", {{"Z"}, {"c"}})
          ->features,
      testing::ElementsAre("c=9.0", "c=10", "c=3+"));
}

TEST_F(ReadersTest, OnlyColumnsThatAreClearlyTextBecomeDummies) {
  for (const auto& [content, cause] :
       std::vector<std::pair<const char*, const char*>>{
           {"a,y\nl.5,1\n2,2\n2,3\n",
            "line 2, column 'a': 'l.5' is not a finite number"},
           {"a,y\n2,2\n2,3\nl.5,1\n",
            "line 4, column 'a': 'l.5' is not a finite number"},
           {"a,y\n5%,1\n7%,2\n", "'5%' is not a finite number"},
           {"a,y\n$5,1\n$7,2\n", "'$5' is not a finite number"},
           {"a,y\n2026-01-02,1\n2026-01-03,2\n", "'2026-01-02' is a date"},
           {"a,y\nmale,1\nMale,2\n",
            "line 3, column 'a': 'Male' may be meant as 'male'"},
           {"a,y\ncaf\u00e9,1\nCAFE\u0301,2\n", "may be meant as 'caf"},
           {"a,y\nab,1\n\uff41\uff42,2\n", "may be meant as 'ab'"},
           {"a,y\nred,1\nN/A,2\n",
            "line 3, column 'a': 'N/A' is a missing value"},
           {"a,y\nann,1\nbob,2\ncy,3\n",
            "3 different values in 3 rows, like an ID"},
           {"a,y\n1,no\n2,yes\n", "use --family binomial"},
       }) {
    EXPECT_THAT(Read(content), FailsWith(cause)) << content;
  }
  EXPECT_THAT(
      Read("ID,patient_id,visitId,acid,y\n1,1,1,1,1\n2,2,2,2,2\n")->features,
      testing::ElementsAre("acid"));
}

TEST_F(ReadersTest, SvmlightFilesStaySparse) {
  for (const char* content : {"3 1:1.5 3:-2\n600 1:4\n0\n",
                              "# made by hand\r\n+3 qid:1 3:-2 1:1.5 # "
                              "note\r\n\r\n6e2\t1:4 2:0\r\n0 ",
                              "\xEF\xBB\xBF"
                              "3 1:1,5 3:-2\r600 1:4\r0"}) {
    const auto read = Read(content, "");
    ASSERT_THAT(read, IsOk()) << content;
    EXPECT_THAT(read->features, testing::ElementsAre("1", "2", "3"));
    EXPECT_EQ(ColumnsOf(read->data), Matrix({{3, 600, 0}}));
    EXPECT_THAT(read->data.sparse.starts, testing::ElementsAre(0, 2, 2, 3));
    EXPECT_THAT(read->data.sparse.rows, testing::ElementsAre(0, 1, 0));
    EXPECT_THAT(read->data.sparse.values, testing::ElementsAre(1.5, 4, -2));
  }
  EXPECT_THAT(Read("1 0:1\n2 1:1\n")->features, testing::ElementsAre("0", "1"));
  EXPECT_THAT(Read("1 1:1\n2 1:x\n"), FailsWith("line 2: index 1: 'x' is not"));
  EXPECT_THAT(Read("1 1:1 1:2\n2 1:1\n"),
              FailsWith("line 1: index 1 appears twice"));
  EXPECT_THAT(Read("1 1:1\n2 99999999:1\n")->features,
              testing::ElementsAre("1", "99999999"));
  EXPECT_THAT(Read("1 1:1\n2 4294967296:1\n"),
              FailsWith("an index from 0 to 4294967295"));
}

TEST_F(ReadersTest, LargeFilesKeepTheirOrderAndLineNumbers) {
  std::string content = ",a,y\n";
  for (int i = 0; i < 150000; ++i)
    content += "\"two\nlines\"," + std::to_string(i) + ",1\n";
  EXPECT_EQ(Vector(ColumnsOf(Read(content)->data).row(0)),
            Vector::LinSpaced(150000, 0, 149999));
  EXPECT_THAT(Read(content + "last,oops,1\n"),
              FailsWith("line 300002, column 'a'"));
}

TEST_F(ReadersTest, GroupsComeInRowsOrInColumns) {
  const std::vector<Input> features = {{"a"}, {"b"}, {"c"}};
  for (const char* content :
       {"a,1\nb,2\nc,1\n", "Feature;Group\nC;1\nb;2\na;1\n", "a,b,c\n1,2,1\n",
        "group,note,feature\n1,,a\n2,x,b\n1,,c\n",
        "Title\n,c,b,a\n0,1,2,1\n"}) {
    const absl::StatusOr<Groups> groups =
        ReadGroups(scratch_.Write(content), features);
    ASSERT_THAT(groups, IsOk()) << content;
    EXPECT_THAT(groups->of_feature, testing::ElementsAre(0, 1, 0)) << content;
  }
  EXPECT_THAT(ReadGroups(scratch_.Write("a,1\nb,2\n"), features),
              FailsWith("no group for the feature 'c'"));
  EXPECT_THAT(ReadGroups(scratch_.Write("a,1\nd,2\n"), features),
              FailsWith("line 2: 'd' is not a feature"));
  EXPECT_THAT(ReadGroups(scratch_.Write("a,1\na,2\n"), features),
              FailsWith("in two groups"));
  EXPECT_THAT(ReadGroups(scratch_.Write("a,age\nb,Age\n"), features),
              FailsWith("may be meant as 'age'"));
}

TEST_F(ReadersTest, WeightsGoByNameOrByPosition) {
  const Spec spec = ParseSpec(CustomSession(2, 1)).value();
  const auto read = [&](const char* content) {
    return ReadWeights(Table::OpenNumbers(scratch_.Write(content)).value(),
                       *spec.problem);
  };
  for (const char* content : {"0.25,0.75\n1,0\n", "u v\n0.25 0.75\n1 0\n",
                              "note,w.f1,F0\nx,0.75,0.25\ny,0,1\n"}) {
    EXPECT_EQ(read(content).value(), Matrix({{0.25, 0.75}, {1, 0}})) << content;
  }
  EXPECT_THAT(read("0.5,x\n1,0\n"), FailsWith("line 1, column '2': 'x'"));
  EXPECT_THAT(read("1,0\n0.5,0.6\n"),
              FailsWith("line 2: the weight is off the simplex"));
  EXPECT_THAT(read("0.5,0.25,0.25\n"), FailsWith("has 3 columns but needs 2"));
  EXPECT_THAT(read("f1,other\n1,0\n"), FailsWith("no column 'f0'"));
}

TEST(CsvTest, RecordsKeepHowTheirCellsWereWritten) {
  for (const std::string end : {"", "\n", "\r\n"}) {
    const std::string text =
        "\n a ,\"b \", \"c,\"\"\" ,3\",\"\"\r\n\"d\n\ne\",\"f,\"" + end;
    const std::vector<Record> records = LeadingRecords(text, ',', 9);
    ASSERT_EQ(records.size(), 2);
    EXPECT_THAT(records[0].cells,
                testing::ElementsAre("a", "b", "c,\"", "3\"", ""));
    EXPECT_EQ(records[0].Untrimmed(0), " a ");
    EXPECT_EQ(records[0].Untrimmed(1), "b ");
    EXPECT_EQ(records[0].Untrimmed(2), "c,\"");
    EXPECT_TRUE(records[0].IsQuoted(2));
    EXPECT_FALSE(records[0].IsQuoted(3));
    EXPECT_THAT(records[1].cells, testing::ElementsAre("d\n\ne", "f,"));
    EXPECT_EQ(records[1].line, 5);
    EXPECT_EQ(records[1].stray_quote, 0);
  }
}

TEST(CsvCellTest, KeepsTextText) {
  EXPECT_EQ(CsvCell("a b"), "a b");
  EXPECT_EQ(CsvCell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(CsvCell("=1+1"), "'=1+1");
}

}  // namespace

}  // namespace bezmap
