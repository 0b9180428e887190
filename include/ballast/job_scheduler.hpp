// Shares a cluster's GPUs among training jobs, after chapter 4 (Cybertron) of Wu, "Increasing
// Utilization and Throughput of Accelerators in Heterogeneous Computing for Big Data Analytics"
// (2020). The rules are our reconstruction from its abstract and outline.
//
// A profile says how fast a job runs on each count of GPUs, a policy turns profiles into a count
// for each job, and placement turns counts into well-linked GPUs. Plain C++, with no threads and no
// clock: a launcher calls `schedule` once a round.

#pragma once

#include <ballast/job_scheduler/placement.hpp>
#include <ballast/job_scheduler/profile.hpp>
#include <ballast/job_scheduler/schedule.hpp>
#include <ballast/job_scheduler/simulator.hpp>
#include <ballast/job_scheduler/topology.hpp>
