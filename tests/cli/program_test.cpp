#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "gpumr/gpumr.hpp"
#include "support/files.hpp"

namespace gpumr {
namespace {

namespace fs = std::filesystem;

struct outcome {
  int status = 0;  ///< The signal's number, negated, if one ended it.
  std::string out;
  std::string err;
};

/// Runs shell commands in a folder that holds the file `in`, with the real program on PATH.
class Program : public testing::Test {
 protected:
  Program() { test::write_file(folder / "in", "b a b\n"); }

  pid_t start(const std::string& script, int input = STDIN_FILENO) {
    const std::string line = fmt::format("cd '{}'; PATH='{}':$PATH; exec >.out 2>.err; {}", folder.path().string(),
                                         fs::path(GPUMR_PROGRAM).parent_path().string(), script);
    const pid_t child = fork();
    if (child != 0) return child;
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(number, SIG_DFL);
    dup2(input, STDIN_FILENO);
    execlp("bash", "bash", "-o", "pipefail", "-c", line.c_str(), nullptr);
    _exit(127);
  }

  outcome finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), test::read_file(folder / ".out"),
            test::read_file(folder / ".err")};
  }

  outcome run(const std::string& script) { return finish(start(script)); }

  /// What `command` shows when its stderr is a terminal.
  std::string on_terminal(const std::string& command) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    EXPECT_EQ(unlockpt(terminal), 0);
    EXPECT_EQ(run(fmt::format("unset NO_COLOR; export TERM=xterm; {} 2>{}", command, ptsname(terminal))).status, 0);
    std::string shown;
    for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
    close(terminal);
    return shown;
  }

  test::scratch_folder folder;
};

testing::AssertionResult holds(const std::string& text, std::string_view part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "'" << part << "' in: " << text;
}

TEST_F(Program, CommandsPrintTheirResultAndNothingElse) {
  const std::pair<std::string, std::string> cases[] = {
      {"gpumr --version", fmt::format("gpumr {}\n", version())},
      {"gpumr wordcount in out && cat out/part-r-00000", "a\t1\nb\t2\n"},
      {"cat in | gpumr wordcount - in -", "a\t2\nb\t4\n"},
      {"gpumr map <in | gpumr reduce --top 1", "b\t2\n"},
      {"gpumr wordcount in one && gpumr wordcount in two && gpumr merge one two -", "a\t2\nb\t4\n"},
      {"printf 'k;1,234.5\\nk;1\\n' | gpumr aggregate --sep ';' --thousands --by 1 --agg 'sum(2)' - -", "k\t1235.5\n"},
      {"printf 'k,t,T\\nx,1,100\\n' >t.csv; gpumr aggregate --agg 'sum(t),sum(T)' t.csv -", "1\t100\n"},
      {"printf 'k,3,2\\nx,30,20\\n' >n.csv; gpumr aggregate --agg 'sum(`3`)' --where '\"2\" = 20' n.csv -", "30\n"},
      {"printf 'v\\n1,5\\n2,25\\n' >v.csv; gpumr aggregate --decimal-comma --agg 'sum(v)' v.csv -", "3.75\n"},
      {"printf '\\na\\0012\\n' | gpumr aggregate --agg 'sum(2)' - -", "2\n"},
      {"printf 'a\\0372\\n' | gpumr aggregate --sep '^_' --by 1 - -", "a\t1\n"},
      {"mkdir -p p/d=1; printf 'd\\n2\\n' >p/d=1/f.csv; gpumr aggregate --by d p -", "1\t1\n"},
      {"printf '\\357\\273\\277\\303\\266' | gpumr wordcount --encoding cp1252 - -", "ö\t1\n"},
      {"gpumr convert --output-format seq in table && gpumr wordcount table -", "a\t1\nb\t2\n"},
      {"gpumr cat --sep ' ' --columns 3,2 in", "b\ta\n"},
      {"seq 500000 >many; gpumr wordcount many - | head -1", "1\t1\n"},
  };
  for (const auto& [script, expected] : cases) {
    const auto [status, out, err] = run(script);
    EXPECT_EQ(status, 0) << script;
    EXPECT_EQ(out, expected) << script;
    EXPECT_EQ(err, "") << script;
  }
}

TEST_F(Program, AnOptionGivenToMergeReplacesTheShardsEvenIfItIsTheDefault) {
  const std::pair<std::string, std::string> options[] = {
      {"--reducers 2", "--reducers 1"},           {"--sort count", "--sort key"},
      {"--min-count 2", "--min-count 0"},         {"--output-format csv", "--output-format text"},
      {"--output-sep ,", R"(--output-sep '\t')"}, {"--compress gzip", "--compress none"}};
  const std::string usual = "a\t1\nb\t2\n";
  for (const auto& [recorded, given] : options) {
    const auto merged = [&, &recorded = recorded](const std::string& option) {
      return run(fmt::format("gpumr wordcount --overwrite --shard 0/1 {} in shard && "
                             "gpumr merge --overwrite {} shard out && cat out/part-r-00000*",
                             recorded, option))
          .out;
    };
    EXPECT_NE(merged(""), usual) << recorded;
    EXPECT_EQ(merged(given), usual) << given;
  }
  EXPECT_TRUE(holds(run("gpumr wordcount --top 2 --sort key in -").err, "--sort key was not applied"));
}

TEST_F(Program, FailureIs1AndWrongUsageIs2) {
  const std::tuple<std::string, int, std::string> cases[] = {
      {"gpumr", 2, "Commands:"},
      {"gpumr wordcount --split '[a-' in out", 2, "--split"},
      {"gpumr bench - <in", 2, "several times"},
      {"gpumr wordcount $'\\e[2J' out", 1, "\\x1b[2J"},
      {"gpumr aggregate --where '1 > 2, 1 < 9' in -", 2, "'and'"},
      {"gpumr aggregate --where '1 > 1 000' in -", 2, "write a number"},
      {"printf 'a;b, c\\nx;1,5\\n' >c.csv; gpumr aggregate --decimal-comma --by 1 c.csv -", 1, "give --sep"},
      {"printf 'Report,\\nk,v\\n' >c.csv; gpumr aggregate c.csv -", 1, "title"},
      {"printf 'Report\\nk;v\\n' >c.csv; gpumr aggregate c.csv -", 1, "title"},
      {"printf 'a,1\\nb,2\\n' >c.csv; gpumr aggregate --agg 'sum(2)' c.csv -", 1, "--no-header"},
      {"mkdir -p r/y=1; cp in r/y=1; gpumr aggregate --schema y:int,k:string --by 1 r -", 1, "partition column"},
      {"{ gzip <in; head -c 20 /dev/zero; gzip <in; } | gpumr wordcount - -", 1, "zeros"},
      {"gpumr convert --compress snappy in s; gzip s/part*; gpumr wordcount s -", 1, "twice"},
      {"gpumr wordcount in o; touch o/report-m-20240101.xlsx; gpumr wordcount --overwrite in o", 1, "report"},
      {"gpumr wordcount in w; gpumr wordcount --stopwords w/part-r-00000 --overwrite in w", 1, "holds the input"},
      {fmt::format("head -c 128 /dev/zero | cat {} - >zeroed; gpumr aggregate zeroed -",
                   test::fixture("hadoop/none.seq").string()),
       1, "zeroed"},
      {"mkdir -p q/a=1/a=2; cp in q/a=1/a=2; gpumr aggregate --by a q -", 1, "repeats a partition column"},
      {"gpumr wordcount in - >/dev/full", 1, "No space left"},
      {"gpumr --help >/dev/full", 1, "No space left"},
      {"seq 50000 >many; ulimit -f 8; gpumr wordcount many out", 1, "too large"},
  };
  for (const auto& [script, expected_status, message] : cases) {
    const auto [status, out, err] = run(script);
    EXPECT_EQ(status, expected_status) << script;
    EXPECT_TRUE(holds(err, message));
    EXPECT_EQ(out, "") << script;
    EXPECT_FALSE(fs::exists(folder / "out"));
  }
}

TEST_F(Program, ASignalEndsTheJobAndLeavesNothing) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    int ends[2];
    ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);
    const pid_t child = start("mkdir -p here; exec gpumr wordcount - here/out", ends[0]);
    close(ends[0]);
    // More than a pipe holds, so the job is under way when this returns.
    const std::string lines(size_t{4} << 20, '\n');
    EXPECT_EQ(write(ends[1], lines.data(), lines.size()), std::ssize(lines));
    kill(child, signal);
    const outcome ended = finish(child);
    close(ends[1]);
    EXPECT_EQ(ended.status, -signal);
    EXPECT_EQ(ended.err, "");
    EXPECT_TRUE(fs::is_empty(folder / "here"));
  }
}

TEST_F(Program, TheSummaryIsForTerminals) {
  EXPECT_TRUE(holds(on_terminal("gpumr wordcount in -"), "\x1b[32mDone:\x1b[0m 2 rows from 6 B in 1 file"));
  EXPECT_TRUE(on_terminal("NO_COLOR=1 gpumr wordcount in -").starts_with("Done: 2 rows"));
  EXPECT_TRUE(holds(on_terminal("gpumr wordcount in counts.csv"), "counts.csv is a directory of part files"));
  EXPECT_EQ(on_terminal("gpumr wordcount --quiet in -"), "");
}

TEST_F(Program, QuietKeepsWarnings) {
  EXPECT_TRUE(holds(run("gpumr aggregate --quiet --agg 'sum(1)' --bad-values null in -").err, "gpumr: warning: "));
}

TEST_F(Program, StatsCountTheJob) {
  EXPECT_TRUE(holds(run("gpumr wordcount --stats in -").err, "Output rows"));
  const auto stats = nlohmann::json::parse(run("gpumr wordcount --stats=json in -").err);
  EXPECT_EQ(stats["input_bytes"], 6);
  EXPECT_EQ(stats["output_rows"], 2);
  EXPECT_FALSE(stats["stages"].empty());
}

TEST_F(Program, ReportsToHadoop) {
  const std::string messages = run("mapreduce_task_id=task_1 gpumr map <in").err;
  EXPECT_TRUE(messages.starts_with("reporter:status:"));
  EXPECT_TRUE(holds(messages, "reporter:counter:gpumr,Output rows,2\n"));
}

TEST_F(Program, InspectKeepsNamesAsText) {
  test::write_file(folder / "odd/\"\x1b", "a\n");
  EXPECT_TRUE(holds(run("gpumr inspect odd").out, "odd/\"\\x1b\n"));
  EXPECT_EQ(nlohmann::json::parse(run("gpumr inspect --json odd").out)[0]["name"], "odd/\"\x1b");
}

TEST_F(Program, BenchSaysWhatItMeasuredAndCleansUp) {
  const auto found = nlohmann::json::parse(run("mkdir temp; gpumr bench --json --size 64K --temp-dir temp").out);
  EXPECT_GE(found["runs"]["cpu"]["input_bytes"], 64 << 10);
  EXPECT_TRUE(fs::is_empty(folder / "temp"));
  const bool has_gpu = !devices().gpus.empty();
  EXPECT_EQ(found["runs"].size(), has_gpu ? 3 : 1);
  EXPECT_TRUE(holds(run("gpumr bench --lower in").out, has_gpu ? "The results are identical" : "There is no GPU"));
  EXPECT_TRUE(holds(run("gpumr devices").out, has_gpu ? "GPU 0: " : "GPU: none ("));
}

TEST_F(Program, CompletionOffersTheRealOptions) {
  const auto offered = [&](const std::string& line) {
    return run(fmt::format(
                   ". \"$(dirname '{}')/src/gpumr.bash\"; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1));"
                   "_gpumr; echo ${{COMPREPLY[*]}}",
                   GPUMR_PROGRAM, line))
        .out;
  };
  EXPECT_EQ(offered("gpumr m"), "merge map\n");
  EXPECT_EQ(offered("gpumr aggregate --b"), "--by --bad-values --backend --batch-size\n");
  EXPECT_EQ(offered("gpumr wordcount --compress z"), "zstd\n");
}

}  // namespace
}  // namespace gpumr
