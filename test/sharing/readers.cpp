// The readers of topologies, profiles and jobs.

#include <ballast/io/read_jobs.hpp>
#include <ballast/io/read_topology.hpp>

#include "test/support/refusal.hpp"

namespace ballast::test {
namespace {

TEST_CASE("a topology reads alike from a terminal, a paste and a spreadsheet") {
  for (const char* text :
       {"\t\x1B[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tGPU NUMA ID\x1B[0m\n"
        "GPU0\t X \tNV12\tSYS\tPIX\t0-3,8-11\tN/A\nGPU1\tNV12\t X \tPXB\tSYS\t0-3\tN/A\n"
        "GPU2\tSYS\tPXB\t X \tSYS\t4-7\tN/A\nNIC0\tPIX\tSYS\tSYS\t X \n\nLegend:\n  X = Self\n",
        "$ nvidia-smi topo -m\r\n [4mGPU0 GPU1 GPU2[0m\r\nGPU0 X NV12 SOC\r\nGPU1 NV12 X PXB\r\n"
        "GPU2 SOC PXB X",
        "```\nGPU0\u00A0GPU1 GPU2\nGPU0\u00A0X NV12 SYS\nGPU1 NV12 X PXB\nGPU2 SYS PXB X\n```\n",
        "\xEF\xBB\xBF;gpu0;gpu1;gpu2\n;;;\ngpu0;x;nv12;sys\ngpu1;nv12;x;pxb\ngpu2;sys;pxb;x\n"}) {
    const node_topology node = io::parse_topology(text, "t");
    REQUIRE(node.gpu_count() == 3);
    CHECK(node.link(0, 1) == nvlink(12));
    CHECK(node.link(0, 2) == gpu_link::sys);
    CHECK(node.link(2, 1) == gpu_link::pxb);
  }
  CHECK(io::parse_topology("GPU0 CPU Affinity\nGPU0 X 0-7\n", "t").gpu_count() == 1);
}

TEST_CASE("a damaged topology is refused") {
  const auto refused = [](const char* words, const std::string& rows) {
    check_refusal(words, [&] { return io::parse_topology("GPU0 GPU1 NIC0 CPU\n" + rows, "t"); });
  };
  refused("t: line 2: the matrix is ragged", "GPU0 X SYS 0-7\nGPU1 SYS X SYS 0-7\n");
  refused("t: line 2: the matrix is ragged", "GPU0 X SYS SYS SYS\n");
  refused("ragged: GPU1 has no row", "GPU0 X SYS SYS\n");
  refused("line 2: 'nv0' is not a link", "GPU0 X NV0 SYS\n");
  refused("line 2: 'GPU1 SYS X SYS' is out of place", "GPU1 SYS X SYS\n");
  refused("t: line 3: GPU1's link to GPU0 is PIX", "GPU0 X SYS SYS\nGPU1 PIX X SYS\n");
  check_refusal("no header", [] { return io::parse_topology("", "t"); });
}

TEST_CASE("a table reads alike in Markdown, and a column that comes twice is refused") {
  const gpu_cluster cluster(node_topology({{gpu_link::self}}));
  for (const char* text :
       {"```csv\nprofile,gpus,nodes,step_s\na,2,1,0.5\n```\n",
        "| profile | gpus | nodes | step_s |\n|---|--:|--:|--:|\n| a | 2 | 1 | 0.5 |\n"}) {
    const io::profile_table profiles = io::parse_profiles(text, "p");
    CHECK(profiles.size() == 1);
    CHECK(profiles.at("a").step_seconds(cluster, {2, 1}) == 0.5);
  }
  check_refusal("p: line 1: the header has two columns 'gpus'", [] {
    return io::parse_profiles("profile,gpus,nodes,step_s,GPUs\na,1,1,2,4", "p");
  });
}

TEST_CASE("profiles and jobs are read by their columns' names") {
  const io::profile_table profiles = io::parse_profiles(
      "Step times\nStep_S;Profile;GPUs;Nodes\r\n0,5;\"a b\";2;1\r\n;;;\r\n", "p");
  const auto jobs =
      io::parse_jobs("steps,gpus,profile,note,submit_s,job\n70,2,a b,,1.5,first\n", "j", profiles);
  REQUIRE(jobs.size() == 1);
  CHECK(jobs[0].name == "first");
  CHECK(jobs[0].submit_seconds == 1.5);
  CHECK(jobs[0].requested_gpus == 2);
  CHECK(jobs[0].steps == 70);
  CHECK(jobs[0].profile == &profiles.at("a b"));
  CHECK(jobs[0].profile->step_seconds(gpu_cluster(node_topology({{gpu_link::self}})), {2, 1}) ==
        0.5);

  const auto refused = [&](const char* words, const std::string& rows) {
    check_refusal(words, [&] {
      return io::parse_jobs("job,submit_s,profile,gpus,steps\n" + rows, "j", profiles, 8);
    });
  };
  refused("j: line 2: the profile 'c' is unknown", "x,0,c,1,1");
  refused("j: line 2: the job 'x' needs 9 GPUs", "x,0,a b,9,1");
  refused("line 3: there is already a job 'x'", "x,0,a b,1,1\nx,0,a b,1,1");
  refused("formula", "=x,0,a b,1,1");
  refused("is negative", "x,-1,a b,1,1");
  refused("'steps' is empty", "x,0,a b,1");
  refused("no jobs", "");
  check_refusal("no column 'nodes'",
                [] { return io::parse_profiles("profile,gpus,step_s\n", "p"); });
  check_refusal("p: line 2: 1 GPUs cannot be spread",
                [] { return io::parse_profiles("profile,gpus,nodes,step_s\na,1,2,1", "p"); });
}

}  // namespace
}  // namespace ballast::test
